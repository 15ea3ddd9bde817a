"""Faults in how a Cell is put together."""

import ast
import re
from collections.abc import Iterator

from pt2ms.analysis.classes import ClassRef, Family
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.inference import Definition
from pt2ms.analysis.kinds import Kind, Tag
from pt2ms.analysis.known_calls import CELL_LISTS
from pt2ms.analysis.mentions import relatives
from pt2ms.analysis.rules import Hit, quoted, rule
from pt2ms.analysis.tree import arguments_of, contains, is_none, last_name, method_of, start
from pt2ms.analysis.usage import is_self
from pt2ms.transforms.direct_iteration import indexed_lists
from pt2ms.transforms.forward_to_construct import is_renamed

_CONTAINERS = (*CELL_LISTS, "mindspore.nn.SequentialCell")
_REGISTRARS = re.compile(r"setattr|add_module|register_module|insert_child_to_cell")
_WITHOUT_PARAMETERS = re.compile(
    r"\.(?!PReLU)\w*(Pool|LU|Pad|Loss|Upsample|Shuffle|Identity|Flatten|Sigmoid|Tanh|Soft|Swish|Mish)\w*$"
)


def cell_classes(facts: Facts) -> Iterator[ast.ClassDef]:
    return (
        node for node in facts.tree.all(ast.ClassDef) if facts.family(node) in (Family.CELL, Family.TORCH)
    )


@rule(
    "missing-construct",
    "A Cell has `forward` and no `construct`.",
    error="AttributeError: For 'Cell', the method 'construct' is not defined",
    remedy="rename `forward` to `construct`",
)
def missing_construct(facts: Facts) -> Iterator[Hit]:
    for owner in cell_classes(facts):
        ref, forward = facts.ref(owner), method_of(owner, "forward")
        if (
            forward
            and is_renamed(facts, ref)
            and not method_of(owner, "construct")
            and not any("__call__" in facts.classes.summaries[r].methods for r in facts.classes.lineage(ref))
        ):
            yield Hit(forward, f"MindSpore never calls `{owner.name}.forward`", "forward-to-construct")


@rule(
    "missing-super-init",
    "A Cell's constructor calls `super().__init__()` too late, or never.",
    error="AttributeError: The 'Net' object has no attribute '_params' (or '_auto_prefix')",
    remedy="call `super().__init__()` first",
)
def missing_super_init(facts: Facts) -> Iterator[Hit]:
    calls = [call for _, call in facts.tree.method_calls("__init__")]
    for owner in cell_classes(facts):
        if not (constructor := method_of(owner, "__init__")) or isinstance(constructor.body[-1], ast.Raise):
            continue
        if not any(contains(owner, call) for call in calls):
            yield Hit(constructor, f"`{owner.name}.__init__` never calls `super().__init__()`")
        first = min((start(call) for call in calls if contains(constructor, call)), default=(0, 0))
        for statement in constructor.body:
            match statement:
                case ast.Assign([ast.Attribute(ast.Name("self")) as target], value) if start(target) < first:
                    if facts.kind(value).is_cell or last_name(value) == "Parameter":
                        yield Hit(target, f"{quoted(target)} is assigned before `super().__init__()`")


@rule(
    "non-cell-in-list",
    "A CellList or SequentialCell is given None, or something else that is no Cell.",
    error="TypeError: For 'CellList', each cell must be subclass of Cell, but got NoneType",
    remedy="wrap a function in a Cell; for None, put a placeholder cell there and test for that",
)
def non_cell_in_list(facts: Facts) -> Iterator[Hit]:
    for container, item in _container_items(facts):
        if not (what := _what_is_wrong(facts, item)):
            continue
        is_list = container in CELL_LISTS
        error = (
            "" if is_list else "AttributeError: 'NoneType' object has no attribute 'update_parameters_name'"
        )
        if not is_list and "None" not in what:
            error = "TypeError: For 'insert_child_to_cell', the argument 'child_cell' must be 'Cell'"
        message = f"{container.rpartition('.')[2]} is given {what}"
        yield Hit(item, message, "cell-list" if is_list and "None" in what else None, error)


def _container_items(facts: Facts) -> Iterator[tuple[str, ast.expr]]:
    for node, name in facts.outside_names:
        if name in _CONTAINERS and (call := facts.tree.call_of(node)):
            given = arguments_of(call) if name in CELL_LISTS else call.args
            is_spread = len(given) > 1 and name not in CELL_LISTS
            for argument in given if is_spread else given[:1]:
                found = _elements(facts, argument) if is_spread else _items(facts, argument)
                yield from ((name, item) for item in found)
    for method in ("append", "insert", "extend"):
        for receiver, call in facts.tree.method_calls(method):
            kind = facts.kind(receiver)
            name = "mindspore.nn.CellList" if kind.tag is Tag.CELL_LIST else kind.target
            if call.args and kind.is_cell and name in _CONTAINERS:
                found = (_items if method == "extend" else _elements)(facts, call.args[-1])
                yield from ((name, item) for item in found)


def _elements(facts: Facts, node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.Starred):
        yield from _items(facts, node.value)
    elif isinstance(node, ast.IfExp):
        yield from (item for side in (node.body, node.orelse) for item in _elements(facts, side))
    else:
        yield node


def _items(facts: Facts, node: ast.expr) -> Iterator[ast.expr]:
    """The expressions that a list is made of."""
    match node:
        case ast.Starred(inner):
            yield from _items(facts, inner)
        case ast.List(items) | ast.Tuple(items):
            yield from (found for item in items for found in _elements(facts, item))
        case ast.ListComp(item) | ast.GeneratorExp(item):
            yield from _elements(facts, item)
        case ast.BinOp(left, ast.Add() | ast.Mult(), right):
            yield from (found for side in (left, right) for found in _items(facts, side))
        case ast.Name() if isinstance(value := facts.scopes.sole_value(node), ast.List | ast.ListComp):
            variable = facts.scopes.variable(node)
            earlier = [load for load in (variable.loads if variable else ()) if start(load) < start(node)]
            uses = [facts.tree.parent[load] for load in earlier if facts.scopes.sole_value(load) is value]
            if not any(isinstance(getattr(use, "ctx", None), ast.Store) for use in uses):
                yield from _items(facts, value)
            for use in uses:
                if last_name(use) in ("append", "insert") and (call := facts.tree.call_of(use)) and call.args:
                    yield from _elements(facts, call.args[-1])


def _what_is_wrong(facts: Facts, item: ast.expr) -> str | None:
    kind, value = facts.kind(item), facts.scopes.sole_value(item)
    if is_none(item):
        return "None"
    if kind.may_be_none and not _is_tested(facts, item):
        return f"{quoted(item)}, which can be None"
    if isinstance(value, ast.Call) and re.fullmatch(r"mindspore\.ops\.[\w.]+", facts.qualified(value.func)):
        return f"{quoted(value)}, which is no Cell"
    is_function = isinstance(kind.target, Definition) or facts.qualified(value).startswith("mindspore.")
    if kind.tag is Tag.CALLABLE and (is_function or isinstance(kind.target, ClassRef)):
        return f"{quoted(value)}, which is a function or a class, not a Cell"
    return None


def _is_tested(facts: Facts, item: ast.expr) -> bool:
    """Whether a condition might keep the None out."""
    scope, spelled = facts.tree.function_of(item) or facts.tree.root, ast.unparse(item)
    if any(isinstance(above, ast.If) for above in facts.tree.ancestors(item)):
        return True
    tests = [node.test for node in ast.walk(scope) if isinstance(node, ast.If | ast.IfExp | ast.Assert)]
    tests += [test for node in ast.walk(scope) if isinstance(node, ast.comprehension) for test in node.ifs]
    return any(
        ast.unparse(part) == spelled for test in tests for part in ast.walk(test) if type(part) is type(item)
    )


@rule(
    "cells-in-plain-list",
    "A Cell keeps other cells in a plain list, tuple or dict.",
    error="no error: their parameters are not trained, saved or loaded, and `set_train` misses them",
    remedy="use `nn.CellList` or `nn.CellDict`",
)
def cells_in_plain_list(facts: Facts) -> Iterator[Hit]:
    for statement in facts.tree.all(ast.Assign):
        target, owner = statement.targets[0], facts.tree.enclosing(statement, ast.ClassDef)
        if not (isinstance(target, ast.Attribute) and is_self(target.value) and owner):
            continue
        if facts.family(owner) not in (Family.CELL, Family.TORCH):
            continue
        if facts.kind(statement.value).tag not in (Tag.LIST, Tag.TUPLE, Tag.DICT):
            continue
        kind = facts.kind(target)
        if (
            kind.tag in (Tag.LIST, Tag.TUPLE, Tag.DICT)
            and _may_have_state(kind.element)
            and not _is_registered_otherwise(facts, owner, statement, target.attr)
        ):
            yield Hit(target, f"{quoted(target)} is a plain {kind.tag.name.lower()} of cells")


def _may_have_state(kind: Kind) -> bool:
    return kind.is_cell and not (isinstance(kind.target, str) and _WITHOUT_PARAMETERS.search(kind.target))


def _is_registered_otherwise(facts: Facts, owner: ast.ClassDef, statement: ast.Assign, name: str) -> bool:
    classes = (facts.in_file(ref.path).class_at(ref.line) for ref in relatives(facts, facts.ref(owner)))
    for call in (node for found in classes for node in ast.walk(found) if isinstance(node, ast.Call)):
        is_container = last_name(call).endswith(("List", "Dict", "Sequential", "SequentialCell"))
        names = {name, last_name(statement.value)} - {""}
        wraps_it = is_container and any(last_name(inner) in names for inner in ast.walk(call))
        if wraps_it or _REGISTRARS.search(last_name(call)):
            return True
    added = [statement.value]
    for mention in facts.self_mentions(owner, name):
        if addition := facts.tree.call_of(facts.tree.parent[mention]):
            added += [ast.List(addition.args[-1:])]
    items = (item for value in added for item in getattr(value, "values", None) or _items(facts, value))
    roots = (item.value if isinstance(item, ast.Subscript) else item for item in items)
    return any(isinstance(root, ast.Attribute) and root.attr != name for root in roots)


@rule(
    "indexed-cell-loop",
    "A loop indexes a CellList that it could iterate over. Only old versions of MindSpore refuse this.",
    error="none on MindSpore 2.10; old versions failed to compile `self.layers[i].method()`",
    remedy="iterate over the list itself",
    level="warning",
)
def indexed_cell_loop(facts: Facts) -> Iterator[Hit]:
    loops: list[ast.For | ast.comprehension] = [*facts.tree.all(ast.For), *facts.tree.all(ast.comprehension)]
    for loop in loops:
        lists, _ = indexed_lists(facts, loop)
        if lists:
            yield Hit(
                loop.iter, f"{quoted(lists[0].cells)} is indexed by the loop's counter", "direct-iteration"
            )
