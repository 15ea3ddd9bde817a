"""Writes that graph mode does not pass on to a second name, and one that it does."""

import ast
from collections.abc import Iterator

from pt2ms.analysis.compiled import compiled
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.index import Dialect
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.tree import Function, contains, last_name, start
from pt2ms.checks.graph_syntax import compiled_calls
from pt2ms.checks.rule import Hit, quoted, rule
from pt2ms.transforms.support.compiled_tensors import is_tensor
from pt2ms.transforms.support.sharing import other_name


@rule(
    "graph-shared-write",
    "An item is assigned or appended through an alias, a view, a parameter or a closure.",
    error="no error: the other name, or the caller, still has the old contents",
    remedy="write through the name that is read later, or return the changed value",
    scope="graph",
)
def shared_write(facts: Facts) -> Iterator[Hit]:
    changed: list[tuple[ast.expr, ast.AST]] = [
        (node.value, node) for node in compiled(facts, ast.Subscript) if isinstance(node.ctx, ast.Store)
    ]
    for call, name in facts.once(compiled_calls).items():
        if name in ("append", "extend", "insert") and isinstance(call.func, ast.Attribute):
            changed.append((call.func.value, call))
    for target, write in changed:
        if isinstance(target, ast.Name) and (who := _who_misses(facts, target, write)):
            yield Hit(write, f"in graph mode, {who} does not see this change to `{target.id}`")


def _who_misses(facts: Facts, target: ast.Name, write: ast.AST) -> str | None:
    variable, function = facts.scopes.variable(target), facts.tree.function_of(target)
    if variable is None or function is None:
        return None
    if variable.scope is not function and isinstance(variable.scope, Function | ast.Module):
        return "the code around this function"
    if any(isinstance(binding, ast.arg) for binding in facts.scopes.reaching(target)):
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
