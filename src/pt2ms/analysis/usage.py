"""How one file uses names, as far as that bears on converting others."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pt2ms.analysis.tree import Tree, arguments_of, last_name, string_of

LIST_MUTATORS = frozenset({"append", "extend", "insert", "pop", "remove", "clear", "add_module"})


@dataclass
class Usage:
    buffers: set[str] = field(default_factory=set)
    cell_lists: set[str] = field(default_factory=set)
    class_values: set[str] = field(default_factory=set)
    """Capitalised names that are subclassed or passed around, and not just called."""
    taken_apart: set[str] = field(default_factory=set)
    """Attributes that are indexed or iterated."""
    read_outside: set[str] = field(default_factory=set)
    """Attributes that are read or assigned on something other than `self`."""
    changed_outside: set[str] = field(default_factory=set)
    """Attributes that are assigned or mutated on something other than `self`."""
    given_selections: set[str] = field(default_factory=set)
    """The callees of calls such as `loss(scores[mask])`, whose argument may be empty."""

    def update(self, other: "Usage") -> None:
        for name, names in vars(other).items():
            getattr(self, name).update(names)


def is_self(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == "self"


def is_changed(tree: Tree, node: ast.Attribute | ast.Name) -> bool:
    """Whether this mention rebinds `node`, or changes the list that it holds."""
    above = tree.parent[node]
    if type(node.ctx) is not ast.Load:
        return True
    if type(above) is ast.Subscript:
        return above.value is node and type(above.ctx) is not ast.Load
    return type(above) is ast.Attribute and above.attr in LIST_MUTATORS


def is_taken_apart(tree: Tree, node: ast.AST) -> bool:
    above = tree.parent[node]
    if type(above) is ast.Attribute:
        return above.attr in ("children", "named_children", "_modules")
    if type(above) is ast.Call:
        return above.func is not node and last_name(above) in ("enumerate", "zip", "list")
    return type(above) in (ast.Subscript, ast.For, ast.comprehension, ast.Starred)


def buffers(tree: Tree) -> Iterator[tuple[ast.AST, str]]:
    """Where each is registered, and its name, which is empty if it is computed."""
    for _, call in tree.method_calls("register_buffer"):
        yield call, next((string_of(name) or "" for name in arguments_of(call)), "")
    for target in _assigned_from(tree, "Buffer"):
        yield target, last_name(target)


def _assigned_from(tree: Tree, constructor: str) -> Iterator[ast.expr]:
    """The `target` of each `target = constructor(...)`."""
    for callee in (*tree.attributes.get(constructor, ()), *tree.names.get(constructor, ())):
        if isinstance(holder := tree.parent.get(tree.parent[callee]), ast.Assign):
            yield holder.targets[0]


def own_attributes(tree: Tree) -> Iterator[tuple[ast.AST, str]]:
    """Where each attribute of `self` is assigned or mutated, and its name."""
    for node in tree.all(ast.Attribute):
        if is_self(node.value) and is_changed(tree, node):
            yield node, node.attr
    for _, call in tree.method_calls("add_module"):
        if name := call.args and string_of(call.args[0]):
            yield call, name


def read_usage(tree: Tree) -> Usage:
    usage = Usage()
    for node in tree.all(ast.Attribute):
        if tree.call_of(node):
            continue
        if is_taken_apart(tree, node):
            usage.taken_apart.add(node.attr)
        if not is_self(node.value):
            usage.read_outside.add(node.attr)
            if is_changed(tree, node):
                usage.changed_outside.add(node.attr)
    usage.buffers = {name for _, name in buffers(tree)}
    usage.cell_lists = {
        last_name(t) for name in ("ModuleList", "CellList") for t in _assigned_from(tree, name)
    }
    selections = (node for node in tree.all(ast.Subscript) if _looks_like_mask(node.slice))
    usage.given_selections = {
        last_name(call) for node in selections if isinstance(call := tree.parent[node], ast.Call)
    }
    usage.class_values = set(_class_values(tree))
    return usage


def _looks_like_mask(index: ast.expr) -> bool:
    return isinstance(index, ast.Compare) or "mask" in last_name(getattr(index, "operand", index))


def _class_values(tree: Tree) -> Iterator[str]:
    if any(node.value == "reset_parameters" for node in tree.all(ast.Constant)):  # As in `hasattr`.
        yield from ("Linear", "GroupNorm")  # Only their helpers have that method.
    renamed = {alias.asname: alias.name for alias in tree.all(ast.alias) if alias.asname}
    spelled: list[tuple[str, Sequence[ast.AST]]] = [*tree.names.items(), *tree.attributes.items()]
    for name, mentions in spelled:
        original = renamed.get(name, name)
        if original[0].isupper() and any(_is_class_value(tree, node) for node in mentions):
            yield original


def _is_class_value(tree: Tree, node: ast.AST) -> bool:
    return not (tree.call_of(node) or tree.in_instance_check(node) or tree.in_annotation(node))
