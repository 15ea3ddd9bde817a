"""For rules that put a new statement, and perhaps a new name, in front of an old one."""

import ast
from collections.abc import Iterator
from itertools import count
from keyword import iskeyword

from pt2ms.analysis.compiled import source_lines
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.tree import contains

_CONDITIONAL = (ast.IfExp, ast.BoolOp, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def opens_its_line(facts: Facts, statement: ast.stmt) -> bool:
    line = facts.once(source_lines)[statement.lineno - 1]
    return not line[: statement.col_offset].strip() and not line.lstrip().startswith("elif")


def runs_once_with(facts: Facts, node: ast.expr) -> ast.stmt | None:
    """The statement that always evaluates `node` exactly once, if another can be put before it."""
    statement = facts.tree.statement_of(node)
    below: ast.AST = node
    while (above := facts.tree.parent[below]) is not statement:
        is_first = isinstance(above, ast.BoolOp) and above.values[0] is below
        if isinstance(above, _CONDITIONAL) and not is_first:
            return None
        below = above
    is_simple = isinstance(statement, ast.Assign | ast.AugAssign | ast.Return | ast.Expr | ast.If)
    return statement if is_simple and opens_its_line(facts, statement) else None


def names_in(node: ast.AST, identifier: str) -> Iterator[ast.Name]:
    return (inner for inner in ast.walk(node) if isinstance(inner, ast.Name) and inner.id == identifier)


def unused_name(facts: Facts, function: ast.AST, wish: str) -> str:
    """A name that means nothing in the function, nor at the top of its file."""

    def is_free(name: str) -> bool:
        scopes = facts.scopes.variables(name)
        is_bound = any(scope is facts.tree.root or contains(function, scope) for scope in scopes)
        is_reserved = iskeyword(name) or name in ("nn", "ops", "mint", "math") or facts.names.unbound(name)
        return not (is_bound or is_reserved or any(names_in(function, name)))

    return next(filter(is_free, (f"{wish}_{number}" if number > 1 else wish for number in count(1))))
