"""Expression templates: Python source in which some names stand for the user's code."""

import ast
from functools import lru_cache
from typing import NamedTuple

_ATOMS = (
    *(ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.Constant, ast.JoinedStr),
    *(ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp),
)
_OPERATORS = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Await, ast.Starred)


class Slot(NamedTuple):
    before: str
    name: str
    is_tight: bool


def is_atom(node: ast.AST) -> bool:
    """Whether an expression can stand anywhere without parentheses."""
    return isinstance(node, _ATOMS)


def is_tight(node: ast.AST, parent: ast.AST | None) -> bool:
    """Whether an operator expression in the place of `node` could need parentheses."""
    if isinstance(parent, ast.Call):
        return parent.func is node
    if isinstance(parent, ast.Attribute | ast.Subscript):
        return parent.value is node
    return isinstance(parent, (*_OPERATORS, ast.comprehension, ast.FormattedValue))


@lru_cache(maxsize=4096)
def slots(template: str) -> tuple[tuple[Slot, ...], str]:
    """Each name in a template with the text before it, and the text after the last."""
    root = ast.parse(template, mode="eval")
    names = [
        (child, parent)
        for parent in ast.walk(root)
        for child in ast.iter_child_nodes(parent)
        if isinstance(child, ast.Name)
    ]
    encoded, offset, found = template.encode(), 0, []
    for name, parent in sorted(names, key=lambda pair: pair[0].col_offset):
        found.append(Slot(encoded[offset : name.col_offset].decode(), name.id, is_tight(name, parent)))
        offset = name.end_col_offset or 0
    return tuple(found), encoded[offset:].decode()
