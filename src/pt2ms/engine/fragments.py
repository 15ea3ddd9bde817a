"""Hands single expressions and statements to libcst, and takes them back."""

import ast
import contextlib
import io
import tokenize
from functools import lru_cache

import libcst as cst

from pt2ms.findings import SourceError

NESTING_LIMIT = 100
"""libcst recurses, natively too, so it gets no expression deeper than this."""

_ATOMS = (
    *(cst.Name, cst.Attribute, cst.Call, cst.Subscript, cst.BaseNumber, cst.BaseString, cst.Ellipsis),
    *(cst.BaseList, cst.BaseDict, cst.BaseSet),
)


def check_nesting(node: ast.AST) -> None:
    pending = [(node, 0)]
    while pending:
        inner, depth = pending.pop()
        # libcst nests `a or b or c`, where `ast` has a flat list.
        depth += len(inner.values) if isinstance(inner, ast.BoolOp | ast.JoinedStr) else 1
        if depth > NESTING_LIMIT:
            message = f"nested more than {NESTING_LIMIT} levels deep; split the expression"
            raise SourceError(message, getattr(node, "lineno", getattr(inner, "lineno", None)))
        pending += [(child, depth) for child in ast.iter_child_nodes(inner)]


@lru_cache(maxsize=8192)
def parse_expression(text: str) -> cst.BaseExpression:
    if "\n" not in text and "\r" not in text:
        with contextlib.suppress(cst.ParserSyntaxError):
            return cst.parse_expression(text)
    # Line breaks, `:=`, `yield` and bare generators all need parentheses, which are not theirs to keep.
    node = cst.parse_expression(f"({text})")
    return node.with_changes(lpar=node.lpar[1:], rpar=node.rpar[:-1])


def parse_statement(text: str, indent: str) -> cst.CSTNode:
    module = cst.parse_module(f"if 1:\n{indent}{text}\n" if indent else f"{text}\n")
    statement = module.body[0].body.body[0] if indent else module.body[0]  # type: ignore[union-attr]
    return statement.body[0] if isinstance(statement, cst.SimpleStatementLine) else statement


def statement_code(node: cst.CSTNode, indent: str, newline: str) -> str:
    line = cst.SimpleStatementLine([node]) if isinstance(node, cst.BaseSmallStatement) else node
    block = cst.If(cst.Integer("1"), cst.IndentedBlock([line], indent=indent)) if indent else line  # type: ignore[list-item]
    code = cst.Module([], default_newline=newline).code_for_node(block)
    return (code.partition(newline)[2] if indent else code).strip()


@lru_cache(maxsize=8192)
def expression_code(node: cst.CSTNode, newline: str) -> str:
    return _empty_module(newline).code_for_node(node)


@lru_cache
def _empty_module(newline: str) -> cst.Module:
    return cst.Module([], default_newline=newline)


def is_atom(node: cst.BaseExpression) -> bool:
    return isinstance(node, _ATOMS) or bool(node.lpar)


def stands_alone(text: str) -> bool:
    """False where line breaks rely on brackets around the text."""
    try:
        ast.parse(text, mode="eval")
    except SyntaxError:
        return False
    return True


def comments_in(text: str) -> list[str]:
    if "#" not in text:
        return []
    tokens = tokenize.generate_tokens(io.StringIO(f"({text}\n)", newline=None).readline)
    return [token.string for token in tokens if token.type == tokenize.COMMENT]
