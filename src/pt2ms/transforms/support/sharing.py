"""A second name for the same tensor or list, where one function plainly shows it."""

import ast

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.tree import end, start
from pt2ms.transforms.support.compiled_tensors import is_tensor

_VIEWS = frozenset(
    {"view", "view_as", "reshape", "flatten", "squeeze", "unsqueeze", "transpose", "swapaxes", "permute", "t"}
    | {"narrow", "select", "diagonal", "detach"}
)


def other_name(facts: Facts, target: ast.Name, write: ast.AST) -> ast.Name | None:
    """A read, after `write`, of a name that `target` was assigned from or to. Slices of tensors count."""
    variable, bindings = facts.scopes.variable(target), facts.scopes.reaching(target)
    for binding in bindings:
        source = whole_of(facts, facts.scopes.assigned_value(binding))
        if source and source.id != target.id and (later := read_after(facts, source, write)):
            return later
    for load in variable.loads if variable else ():
        statement = facts.tree.statement_of(load)
        if isinstance(statement, ast.Assign) and whole_of(facts, statement.value) is load:
            is_same = end(statement) <= start(write) and set(facts.scopes.reaching(load)) >= set(bindings)
            for copy in statement.targets if is_same else ():
                if (
                    isinstance(copy, ast.Name)
                    and copy.id != target.id
                    and (later := read_after(facts, copy, write))
                ):
                    return later
    return None


def whole_of(facts: Facts, value: ast.expr | None) -> ast.Name | None:
    """The name that `value` is, or is a view of."""
    match value:
        case ast.Subscript(whole) if is_basic_index(facts, value) and is_tensor(facts, whole):
            return whole_of(facts, whole)
        case ast.Call(ast.Attribute(whole, name)) if name in _VIEWS and is_tensor(facts, whole):
            return whole_of(facts, whole)
        case ast.Attribute(whole, "data" | "T"):
            return whole_of(facts, whole)
    return value if isinstance(value, ast.Name) else None


def is_basic_index(facts: Facts, node: ast.Subscript) -> bool:
    parts = getattr(node.slice, "elts", [node.slice])
    return all(isinstance(part, ast.Slice | ast.Constant) or facts.kind(part).is_number for part in parts)


def read_after(facts: Facts, name: ast.Name, write: ast.AST) -> ast.Name | None:
    variable = facts.scopes.variable(name)
    bindings = {name} if isinstance(name.ctx, ast.Store) else set(facts.scopes.reaching(name))
    for load in variable.loads if variable else ():
        is_description = getattr(facts.tree.parent[load], "attr", "") in ("shape", "size", "dtype", "device")
        if start(load) >= end(write) and not is_description and bindings & set(facts.scopes.reaching(load)):
            return load
    return None
