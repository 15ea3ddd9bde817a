"""A second name for the same tensor or list, where one function plainly shows it."""

import ast

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.tree import end, start
from pt2ms.transforms.support.compiled_tensors import is_tensor


def other_name(facts: Facts, target: ast.Name, write: ast.AST) -> ast.Name | None:
    """A read, after `write`, of a name that `target` was assigned from or to. Slices of tensors count."""
    variable, bindings = facts.scopes.variable(target), facts.scopes.reaching(target)
    for binding in bindings:
        source = _whole(facts, facts.scopes.assigned_value(binding))
        if source and source.id != target.id and (later := _read_after(facts, source, write)):
            return later
    for load in variable.loads if variable else ():
        statement = facts.tree.statement_of(load)
        if isinstance(statement, ast.Assign) and _whole(facts, statement.value) is load:
            is_same = end(statement) <= start(write) and set(facts.scopes.reaching(load)) >= set(bindings)
            for copy in statement.targets if is_same else ():
                if (
                    isinstance(copy, ast.Name)
                    and copy.id != target.id
                    and (later := _read_after(facts, copy, write))
                ):
                    return later
    return None


def _whole(facts: Facts, value: ast.expr | None) -> ast.Name | None:
    while isinstance(value, ast.Subscript) and _is_view(facts, value):
        value = value.value
    return value if isinstance(value, ast.Name) else None


def _is_view(facts: Facts, node: ast.Subscript) -> bool:
    parts = getattr(node.slice, "elts", [node.slice])
    is_basic = all(isinstance(part, ast.Slice | ast.Constant) or facts.kind(part).is_number for part in parts)
    return is_basic and is_tensor(facts, node.value)


def _read_after(facts: Facts, name: ast.Name, write: ast.AST) -> ast.Name | None:
    variable = facts.scopes.variable(name)
    bindings = {name} if isinstance(name.ctx, ast.Store) else set(facts.scopes.reaching(name))
    for load in variable.loads if variable else ():
        is_description = getattr(facts.tree.parent[load], "attr", "") in ("shape", "size", "dtype", "device")
        if start(load) >= end(write) and not is_description and bindings & set(facts.scopes.reaching(load)):
            return load
    return None
