"""What a rule is given: a node, the facts about it, and the means to build its replacement."""

import ast
import re
from typing import Any, Generic, TypeVar

from libcst import BaseExpression, CSTNode

from pt2ms.engine import fragments, marks, templates
from pt2ms.engine.codemod import Rewrite
from pt2ms.engine.draft import Draft

N_co = TypeVar("N_co", bound=ast.AST, covariant=True)
M = TypeVar("M", bound=ast.AST)

_DEFINED_NAME = re.compile(rb"(?:async\s+)?(?:def|class)[\s\\]+")


class Site(Generic[N_co]):
    """`node` is the original, from `ast`, and is what facts are about. `cst` is its current libcst form."""

    __slots__ = ("codemod", "draft", "facts", "node")

    def __init__(self, draft: Draft, codemod: str, node: N_co) -> None:
        self.draft, self.codemod, self.node = draft, codemod, node
        self.facts = draft.facts

    @property
    def parent(self) -> ast.AST:
        return self.facts.tree.parent[self.node]

    @property
    def cst(self) -> Any:
        """The node with the rewrites so far, inner ones included. Parsed only when asked for."""
        return self.draft.parse(self.node)

    @property
    def in_graph_mode(self) -> bool:
        return self.draft.options.mode == "graph"

    def at(self, node: M) -> "Site[M]":
        return Site(self.draft, self.codemod, node)

    def code(self, template: str, /, **parts: ast.AST | str) -> str:
        """Fill a template such as `ops.relu(x)`: each part is a node of the file, or source text.

        Modules such as `ops` and `ms_compat` get the names that they have in this file, and are imported.
        """
        found, tail = templates.slots(template)
        pieces: list[str] = []
        for before, name, is_tight in found:
            part = parts.get(name)
            if part is None:
                part = self.draft.imports.spell(name, self.node)
            pieces += (before, part if isinstance(part, str) else self.draft.operand(part, is_tight))
        return "".join([*pieces, tail])

    def expression(self, template: str, /, **parts: ast.AST | str) -> BaseExpression:
        """As `code`, parsed."""
        return fragments.parse_expression(self.code(template, **parts))

    def wrapped(self, function: str) -> BaseExpression:
        """`function(node)`."""
        return self.expression(f"{function}(value)", value=self.node)

    def statement(self, code: str) -> CSTNode:
        assert isinstance(self.node, ast.stmt)
        return fragments.parse_statement(code, self.draft.edits.indent(self.node))

    def later(self, node: ast.AST, rewrite: Rewrite, first: bool = False) -> None:
        """Apply `rewrite` to a node that the traversal has not left yet, before the rules for that node.

        With `first`, it also comes before what others have planned for the node.
        """
        planned = self.draft.planned.setdefault(node, [])
        planned.insert(0 if first else len(planned), (self.codemod, rewrite))

    def replace(self, node: ast.AST, new: CSTNode) -> None:
        """Replace a child of this node, leaving the rest of it alone."""
        self.draft.replace(node, new, self.codemod)

    def remove(self, node: ast.stmt | ast.expr) -> None:
        """Remove a statement or decorator that the traversal has left."""
        self.draft.remove(node, self.codemod)

    def rename(self, name: str) -> None:
        """Change the identifier of this definition or attribute."""
        node: Any = self.node
        edits = self.draft.edits
        begin, end = edits.span(node)
        if isinstance(node, ast.Attribute):
            old = node.attr
            if edits.covers(end - 1):  # An earlier rule has rewritten the whole of it.
                return
            begin = end - len(old.encode())
        else:
            old = node.name
            begin = _DEFINED_NAME.match(edits.source, begin).end()  # type: ignore[union-attr]
        edits.replace(begin, begin + len(old.encode()), name)
        self.draft.count(self.codemod, old, name)

    def insert_after(self, statement: ast.stmt, *lines: str) -> None:
        self.draft.insert_after(statement, list(lines))
        self.draft.count(self.codemod, "", "".join(lines))

    def insert_before(self, statement: ast.stmt, *lines: str) -> None:
        self.draft.insert_before(statement, list(lines))
        self.draft.count(self.codemod, "", "".join(lines))

    def mark(self, name: str, message: str) -> None:
        """Say, on this node's line, that `name` was left and what to do about it."""
        self.draft.comments.setdefault(self.node.lineno, []).append(marks.comment(name, message))  # type: ignore[attr-defined]
