"""Writes that graph mode does not pass on to a second name, and one that it does."""

import ast
from collections.abc import Iterator

from pt2ms.analysis.compiled import compiled
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.index import Dialect
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.libraries import SUPPORT
from pt2ms.analysis.rules import Hit, quoted, rule
from pt2ms.analysis.tree import Function, contains, last_name, start
from pt2ms.transforms.graph_writes import can_rebind, written_by
from pt2ms.transforms.support.compiled_tensors import is_tensor
from pt2ms.transforms.support.sharing import other_name, read_after, whole_of


@rule(
    "graph-shared-write",
    "An item is assigned or appended through an alias, a view, a parameter or a closure.",
    error="no error: the other name, or the caller, still has the old contents",
    remedy="write through the name that is read later, and assign or return the changed value",
    scope="graph",
)
def shared_write(facts: Facts) -> Iterator[Hit]:
    for write in compiled(facts, ast.Subscript, ast.Call):
        target = written_by(facts, write)
        match write:
            case ast.Call(ast.Attribute(ast.Name() as items, "append" | "extend" | "insert")):
                target = items
        if target is None or not (name := whole_of(facts, target)):
            continue
        is_rebound = can_rebind(facts, target) and (
            isinstance(write, ast.Subscript) or isinstance(facts.tree.parent[write], ast.Expr)
        )
        is_rebound |= "setitem" in map(last_name, facts.tree.ancestors(write))  # As `convert` leaves it.
        if target is not name and not is_rebound and read_after(facts, name, write):
            yield Hit(write, f"in graph mode, a write to {quoted(target)} does not reach `{name.id}`")
        elif is_rebound and _is_helper_statement(facts, write):
            yield Hit(
                write,
                f"in graph mode, this write is lost if `{name.id}` is a constant or a view",
                "graph-writes",
            )
        elif who := _who_misses(facts, name, write):
            yield Hit(write, f"in graph mode, {who} does not see this change to `{name.id}`")


def _is_helper_statement(facts: Facts, write: ast.AST) -> bool:
    is_helper = isinstance(write, ast.Call) and facts.qualified(write.func).startswith(f"{SUPPORT}.")
    return is_helper and isinstance(facts.tree.parent[write], ast.Expr)


def _who_misses(facts: Facts, target: ast.Name, write: ast.AST) -> str | None:
    variable, function = facts.scopes.variable(target), facts.tree.function_of(target)
    if variable is None or function is None:
        return None
    if variable.scope is not function and isinstance(variable.scope, Function | ast.Module):
        return "the code around this function"
    is_for_effect = isinstance(write, ast.Subscript) or isinstance(facts.tree.parent[write], ast.Expr)
    if is_for_effect and any(isinstance(binding, ast.arg) for binding in facts.scopes.reaching(target)):
        returned = (value for value in facts.tree.return_values(function) if value)
        is_used = any(start(load) > start(write) and not _is_written(facts, load) for load in variable.loads)
        is_passed_on = is_used or any(contains(value, load) for value in returned for load in variable.loads)
        return None if is_passed_on or last_name(function) in ("construct", "forward") else "the caller"
    other = other_name(facts, target, write)
    return quoted(other) if other else None


def _is_written(facts: Facts, name: ast.Name) -> bool:
    above = facts.tree.parent[name]
    return isinstance(getattr(above, "ctx", None), ast.Store) or last_name(above) in ("append", "extend")


@rule(
    "graph-in-place",
    "`+=` and its kin write into a tensor that has a second name.",
    error="no error: graph mode changes the other name too, and PyNative does not",
    remedy="write `x = x + y`",
    scope="graph",
)
def in_place(facts: Facts) -> Iterator[Hit]:
    for node in compiled(facts, ast.AugAssign) if facts.dialect is Dialect.MINDSPORE else ():
        if not isinstance(target := node.target, ast.Name) or facts.kind(target).tag is Tag.LIST:
            continue
        if not (is_tensor(facts, target) or is_tensor(facts, node.value)):
            continue
        if other := other_name(facts, target, node) or _first_term(facts, target, node):
            yield Hit(node, f"in graph mode, this also changes {quoted(other)}", "graph-writes")


def _first_term(facts: Facts, target: ast.Name, node: ast.AugAssign) -> ast.Name | None:
    """After `total = 0; total += x`, the graph has just one tensor under both names."""
    for binding in facts.scopes.reaching(target):
        match facts.tree.parent[binding]:
            case ast.AugAssign(ast.Name() as earlier, ast.Add(), ast.Name() as term):
                values = map(facts.scopes.assigned_value, facts.scopes.reaching(earlier))
                variable = facts.scopes.variable(term)
                if (
                    variable
                    and any(getattr(value, "value", None) == 0 for value in values)
                    and any(start(load) > start(node.value) for load in variable.loads)
                ):
                    return term
    return None
