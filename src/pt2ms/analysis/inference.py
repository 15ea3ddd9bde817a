"""Works out the kind of an expression on demand, following assignments, attributes and calls across files."""

import ast
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, NamedTuple

from pt2ms.analysis import known_calls
from pt2ms.analysis.classes import ClassRef
from pt2ms.analysis.contents import member, with_additions
from pt2ms.analysis.declarations import annotation, instance, parameter, returned
from pt2ms.analysis.index import ProjectIndex
from pt2ms.analysis.kinds import (
    BOOL,
    BY_RETURNS,
    CELL,
    NEVER,
    NONE,
    OBJECT,
    PRESUMED_TENSOR,
    SEQUENCES,
    STR,
    TENSOR,
    UNKNOWN,
    Kind,
    Tag,
    iterable,
    join,
    join_all,
    tuple_of,
)
from pt2ms.analysis.libraries import CONTAINER_METHODS, NUMPY_METHODS
from pt2ms.analysis.memo import Memo
from pt2ms.analysis.modules import Symbol
from pt2ms.analysis.names import Names
from pt2ms.analysis.operators import arithmetic, comparison, constant_kind
from pt2ms.analysis.scopes import Variable
from pt2ms.analysis.tree import Position, arguments_of, last_name, start, tree_of
from pt2ms.analysis.usage import is_self
from pt2ms.mappings.row import Role, Row
from pt2ms.mappings.table import Table

# Calling one of these on a value shows that it is a tensor.
_TENSOR_SIGNS = frozenset(
    {"contiguous", "detach", "dim", "expand", "expand_as", "masked_fill", "new_zeros", "numel", "permute"}
    | {"size", "type_as", "unsqueeze", "view_as"}
)


_FARTHEST = 3  # How many files a question may pass through.
_DEEPEST_HERE, _DEEPEST_ELSEWHERE = 70, 16  # Each level takes a few of Python's frames.


class Definition(NamedTuple):
    """A function or lambda of the project."""

    path: str
    position: Position


def _names_of(path: str, index: ProjectIndex, table: Table) -> Names:
    return Names(path, tree_of(path, index.modules.summaries[path].text), index, table)


# Only files that others ask about are kept, or those being converted would push them out.
_kept_names_of = lru_cache(maxsize=32)(_names_of)


class Inference:
    """One file's. `distance` counts the files between it and the one being converted."""

    def __init__(self, path: str, index: ProjectIndex, table: Table, distance: int = 0) -> None:
        self.path, self.index, self.table, self.distance = path, index, table, distance
        self.names = (_kept_names_of if distance else _names_of)(path, index, table)
        self.tree, self.scopes = self.names.tree, self.names.scopes
        self.memo = Memo(_DEEPEST_ELSEWHERE if distance else _DEEPEST_HERE)

    def in_file(self, path: str) -> "Inference":
        return self if path == self.path else Inference(path, self.index, self.table, self.distance + 1)

    def ask(self, path: str, question: Callable[..., Kind], *arguments: Hashable) -> Kind:
        """`question(file, *arguments)` for any file of the project.

        Another file answers from a clean slate. So its answers can be kept for the whole project, and do not
        depend on the order in which files are converted.
        """
        if path == self.path:
            return self.memo.get((question, arguments), question, self, *arguments)
        if self.distance >= _FARTHEST:
            return UNKNOWN
        key = (path, question, arguments, self.distance, self.table)
        if key not in self.index.answers:
            self.index.answers[key] = self.in_file(path).ask(path, question, *arguments)
        return self.index.answers[key]

    def kind(self, node: ast.AST) -> Kind:
        rule = _BY_NODE_TYPE.get(type(node))
        return self.memo.get(node, rule, self, node) if rule else UNKNOWN

    # Names

    def _name(self, node: ast.Name) -> Kind:
        if target := self.names.target(node):
            return self._of_target(target)
        variable = self.scopes.variable(node)
        if variable is None:
            return UNKNOWN
        kind = join_all(map(self.of_binding, self.scopes.reaching(node)))
        if kind.tag is Tag.UNKNOWN or kind.presumed:
            shown = self.memo.get((variable, "uses"), self._shown_by_use, variable)
            kind = (
                shown._replace(optional=kind.optional, placeholder=kind.placeholder)
                if shown.tag is not Tag.UNKNOWN
                else kind
            )
        return kind

    def _shown_by_use(self, variable: Variable) -> Kind:
        """What a variable must be, given what is done with it."""
        program = self.index.program(self.path)
        methods = {last_name(call) for load in variable.loads if (call := self.tree.method_call_on(load))}
        if not methods or any(self._is_type_tested(load) for load in variable.loads):
            return UNKNOWN
        if (methods & _TENSOR_SIGNS) - program.methods and len(variable.bindings) == 1:
            return TENSOR
        if {"step", "zero_grad"} <= methods:
            return OBJECT  # An optimizer.
        is_called = any(self.tree.call_of(load) for load in variable.loads)
        return (
            CELL
            if is_called and methods & {"train", "eval", "parameters"} - program.other_methods
            else UNKNOWN
        )

    def _is_type_tested(self, load: ast.Name) -> bool:
        return last_name(self.tree.parent[load]) in ("isinstance", "is_tensor", "type")

    def _of_target(self, target: Symbol | str) -> Kind:
        if isinstance(target, str):
            return known_calls.named_value(target, self.table)
        if not target.name:
            return OBJECT
        if ref := self.index.classes.named(target):
            return Kind(Tag.CALLABLE, target=ref)
        return self.ask(target.path, Inference._top_level, target.name)

    def _top_level(self, name: str) -> Kind:
        variable = self.scopes.variables(name).get(self.tree.root)
        return join_all(map(self.of_binding, variable.bindings)) if variable else UNKNOWN

    def of_binding(self, binding: ast.AST) -> Kind:
        return self.memo.get((binding, "bound"), self._bound, binding)

    def _bound(self, binding: ast.AST) -> Kind:
        match binding:
            case ast.arg():
                return parameter(self, binding)
            case ast.alias():
                return self._of_target(self.names.of_alias(binding) or "")
            case ast.ClassDef():
                return Kind(Tag.CALLABLE, target=ClassRef(self.path, binding.lineno))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return Kind(Tag.CALLABLE, target=Definition(self.path, start(binding)))
            case ast.Name() if variable := self.scopes.variable(binding):
                return with_additions(self, self.stored(binding), variable.loads + variable.bindings)
        return UNKNOWN

    def stored(self, target: ast.AST) -> Kind:
        """The kind of what a statement puts into `target`."""
        match holder := self.tree.parent[target]:
            case ast.AnnAssign(_, written, value):
                declared = annotation(self, written)
                found = self.kind(value) if value else declared
                return declared if found.is_unknown else found
            case ast.Assign(_, value) | ast.NamedExpr(_, value):
                return self.kind(value)
            case ast.AugAssign(_, operator, value):
                before = self.kind(target) if isinstance(target, ast.Name) else NEVER
                added = self.kind(value)
                if before is NEVER and added.tag in (*SEQUENCES, Tag.CELL_LIST):
                    return NEVER
                return before if before.tag is Tag.CELL_LIST else arithmetic(before, operator, added)
            case ast.For(_, source) | ast.comprehension(_, source):
                return self.iterated(self.kind(source))
            case ast.Tuple(targets) | ast.List(targets):
                whole = self.stored(holder)
                is_exact = len(whole.items) == len(targets)
                return whole.items[targets.index(target)] if is_exact else self.iterated(whole)  # type: ignore[arg-type]
            case ast.Starred():
                return Kind(Tag.LIST, item=self.stored(self.tree.parent[holder]).element)
        return UNKNOWN

    @staticmethod
    def iterated(kind: Kind) -> Kind:
        return UNKNOWN if kind.tag is Tag.DICT else kind.element

    # Attributes

    def _attribute(self, node: ast.Attribute) -> Kind:
        if target := self.names.target(node):
            return self._of_target(target)
        owner = self.kind(node.value)
        if isinstance(owner.target, ClassRef):
            found = self.ask(self.path, member, owner.target, node.attr)
            if found.tag is not Tag.NEVER or self.memo.is_provisional:
                return found
        return known_calls.attribute(owner, node.attr, self.table)

    def class_at(self, line: int) -> ast.ClassDef:
        return self.tree.class_at(line)

    def self_mentions(self, owner: ast.ClassDef, name: str) -> list[ast.Attribute]:
        mentions = self.tree.attributes.get(name, [])
        first = bisect_left(mentions, owner.lineno, key=lambda node: node.lineno)
        last = bisect_right(mentions, owner.end_lineno or 0, key=lambda node: node.lineno)
        return [node for node in mentions[first:last] if is_self(node.value)]

    # Calls

    def row_of(self, call: ast.Call) -> Row | None:
        """The row that describes a call's result, whether it is of a function or of a method."""
        if name := self.names.qualified(call.func):
            return self.table.describe(name)
        if not isinstance(call.func, ast.Attribute):
            return None
        name, owner = call.func.attr, self.kind(call.func.value)
        if owner.is_cell:
            return None if self.is_overridden(owner, name) else self.table.rows.get(f"Module.{name}")
        if owner.tag is Tag.SHAPE:
            return self.table.rows.get(f"Size.{name}")
        if not owner.may_be_tensor:
            return None
        if owner.is_unknown or owner.presumed:
            is_shared = name in CONTAINER_METHODS or (owner.is_unknown and name in NUMPY_METHODS)
            is_shared |= owner.is_unknown and name in self.index.program(self.path).methods
            is_shared |= (
                owner.is_unknown
                and f"Module.{name}" in self.table.rows
                and f"Tensor.{name}" in self.table.rows
            )
            if is_shared and not any(keyword.arg in ("dim", "keepdim") for keyword in call.keywords):
                return self.table.rows.get("Tensor.view") if name == "view" and len(call.args) > 1 else None
        row = self.table.rows.get(f"Tensor.{name}")
        return row or (self.table.rows.get(f"Module.{name}") if owner.is_unknown else None)

    def is_overridden(self, owner: Kind, method: str) -> bool:
        return isinstance(owner.target, ClassRef) and bool(self.index.classes.definer(owner.target, method))

    def _call(self, node: ast.Call) -> Kind:
        name = self.names.qualified(node.func)
        if name == "builtins.super":
            owner = self.tree.enclosing(node, ast.ClassDef)
            return instance(self, ClassRef(self.path, owner.lineno)) if owner else UNKNOWN
        if (kind := known_calls.call(self, node, name, self.row_of(node))) is not None:
            return kind
        return self.result(self.kind(node.func), node)

    def result(self, callee: Kind, call: ast.Call | None) -> Kind:
        """What calling a value gives."""
        if callee.is_cell:
            return (
                BY_RETURNS.get(callee.trait, PRESUMED_TENSOR) if callee.trait != "view" else PRESUMED_TENSOR
            )
        if callee.tag is Tag.NEVER:
            return NEVER
        if callee.trait == "cell":
            return CELL
        if callee.tag is Tag.CALLABLE:
            if isinstance(callee.target, ClassRef):
                return instance(self, callee.target)
            if isinstance(callee.target, Definition):
                found = self.ask(callee.target.path, returned, callee.target.position)
                if found.tag is not Tag.UNKNOWN or found.optional:
                    return found
            elif isinstance(callee.target, str) and (row := self.table.describe(callee.target)):
                is_layer = row.role is Role.LAYER
                return (
                    CELL._replace(target=callee.target) if is_layer else BY_RETURNS.get(row.returns, UNKNOWN)
                )
        is_own = call is not None and (not isinstance(call.func, ast.Attribute) or is_self(call.func.value))
        if call and is_own and any(self.kind(argument).tag is Tag.TENSOR for argument in arguments_of(call)):
            return PRESUMED_TENSOR
        return UNKNOWN

    # Other expressions

    def _subscript(self, node: ast.Subscript) -> Kind:
        whole, index = self.kind(node.value), node.slice
        if isinstance(index, ast.Slice) and not whole.is_unknown:
            return whole._replace(item=whole.element, items=()) if whole.items else whole
        if whole.items and isinstance(index, ast.Constant) and index.value in range(len(whole.items)):
            return whole.items[index.value]  # type: ignore[index]
        if whole.tag is Tag.CELL:
            return whole.item or UNKNOWN
        return whole.element

    def _sequence(self, node: ast.List | ast.Tuple) -> Kind:
        items = [self.kind(item) for item in node.elts]
        if isinstance(node, ast.List):
            return Kind(Tag.LIST, item=join_all(items))
        is_fixed = items and not any(isinstance(item, ast.Starred) for item in node.elts)
        return tuple_of(*items) if is_fixed else Kind(Tag.TUPLE, item=join_all(items))

    def _unary(self, node: ast.UnaryOp) -> Kind:
        return BOOL if isinstance(node.op, ast.Not) else self.kind(node.operand)

    def _boolean(self, node: ast.BoolOp) -> Kind:
        *first, last = map(self.kind, node.values)
        if isinstance(node.op, ast.Or):
            first = [kind._replace(optional=False, placeholder=False) for kind in first if kind != NONE]
        return join_all([*first, last])


_BY_NODE_TYPE: dict[type[ast.AST], Callable[[Inference, Any], Kind]] = {
    ast.Name: Inference._name,
    ast.Attribute: Inference._attribute,
    ast.Call: Inference._call,
    ast.Subscript: Inference._subscript,
    ast.List: Inference._sequence,
    ast.Tuple: Inference._sequence,
    ast.UnaryOp: Inference._unary,
    ast.BoolOp: Inference._boolean,
    ast.Constant: lambda _, node: constant_kind(node.value),
    ast.JoinedStr: lambda _, node: STR,
    ast.BinOp: lambda file, node: arithmetic(file.kind(node.left), node.op, file.kind(node.right)),
    ast.Compare: lambda file, node: comparison(
        file.kind(node.left), node.ops[0], file.kind(node.comparators[0])
    ),
    ast.IfExp: lambda file, node: join(file.kind(node.body), file.kind(node.orelse)),
    ast.NamedExpr: lambda file, node: file.kind(node.value),
    ast.Starred: lambda file, node: file.kind(node.value).element,
    ast.ListComp: lambda file, node: Kind(Tag.LIST, item=file.kind(node.elt)),
    ast.GeneratorExp: lambda file, node: iterable(file.kind(node.elt)),
    ast.Dict: lambda file, node: Kind(Tag.DICT, item=join_all(map(file.kind, node.values))),
    ast.DictComp: lambda file, node: Kind(Tag.DICT, item=file.kind(node.value)),
    ast.Set: lambda _, node: OBJECT,
    ast.SetComp: lambda _, node: OBJECT,
    ast.Slice: lambda _, node: OBJECT,
    ast.Lambda: lambda file, node: Kind(Tag.CALLABLE, target=Definition(file.path, start(node))),
}
