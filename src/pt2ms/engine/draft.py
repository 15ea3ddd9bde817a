"""One file while it is being rewritten."""

import ast
import re
from collections import Counter

import libcst as cst

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.libraries import SUPPORT
from pt2ms.engine import fragments, templates
from pt2ms.engine.codemod import Rewrite
from pt2ms.engine.edits import Edits
from pt2ms.engine.imports import Imports
from pt2ms.engine.options import Options

_SHALLOW = 200  # Text shorter than this cannot be nested past the limit.


class Draft:
    def __init__(self, text: str, facts: Facts, options: Options, support_import: str) -> None:
        self.facts, self.tree, self.options = facts, facts.tree, options
        self.edits = Edits(text)
        self.imports = Imports(facts, self.edits, options.removes_torch, support_import)
        self.planned: dict[ast.AST, list[tuple[str, Rewrite]]] = {}
        self.comments: dict[int, list[str]] = {}
        self.settled: set[ast.AST] = set()
        """Names that no longer need their PyTorch import."""
        self.namespaces: dict[str, dict[str, str]] = {}
        self.rewrites: Counter[str] = Counter()
        self.plain = self.helped = 0
        self.removed: set[ast.AST] = set()
        self._is_atom: dict[ast.AST, bool] = {}

    def text(self, node: ast.AST) -> str:
        """The node's source as rewritten so far."""
        return self.edits.text(*self.edits.span(node))

    def checked_text(self, node: ast.AST) -> str:
        """As `text`, for what is to be handed to libcst."""
        text = self.text(node)
        if len(text) > _SHALLOW:
            fragments.check_nesting(node)
        return text

    def operand(self, node: ast.AST, is_tight: bool) -> str:
        """The node's source, in parentheses if its new place needs them."""
        text = self.checked_text(node)
        is_atom = self._is_atom.get(node, templates.is_atom(node))
        if isinstance(node, ast.Tuple | ast.GeneratorExp) and node not in self._is_atom:
            is_atom = (text.startswith("(") and isinstance(node, ast.GeneratorExp)) or _is_enclosed(text)
            return text if is_atom else f"({text})"
        always = isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom)
        return f"({text})" if always or (is_tight and not is_atom) else text

    def parse(self, node: ast.AST) -> cst.CSTNode:
        text = self.checked_text(node)
        if isinstance(node, ast.Module):
            return cst.parse_module(text)
        if isinstance(node, ast.stmt):
            return fragments.parse_statement(text, self.edits.indent(node))
        return fragments.parse_expression(text)

    def count(self, codemod: str, old: str, new: str) -> None:
        self.rewrites[codemod] += 1
        if new.count(f"{SUPPORT}.") > old.count(f"{SUPPORT}."):
            self.helped += 1
        else:
            self.plain += 1

    def replace(self, node: ast.AST, new: cst.CSTNode, codemod: str) -> None:
        old = self.text(node)
        if isinstance(node, ast.stmt):
            text = fragments.statement_code(new, self.edits.indent(node), self.edits.newline)
        else:
            text = self._expression_code(node, old, new)
        if text != old:
            self.edits.replace(*self.edits.span(node), text)
            self.count(codemod, old, text)
            self._rescue_comments(node, old, text)
        else:
            self.imports.note_use(text, node)  # `nn.Linear` stays, but its `nn` is now MindSpore's.

    def _expression_code(self, node: ast.AST, old: str, new: cst.CSTNode) -> str:
        text = fragments.expression_code(new, self.edits.newline)
        is_atom = not isinstance(new, cst.BaseExpression) or fragments.is_atom(new)
        was_loose = not self._is_atom.get(node, templates.is_atom(node))
        is_tight = templates.is_tight(node, self.tree.parent[node]) and not is_atom and not was_loose
        breaks_line = "\n" in text and not fragments.stands_alone(text) and fragments.stands_alone(old)
        if is_tight or breaks_line:
            text, is_atom = f"({text})", True
        self._is_atom[node] = is_atom
        return self._fit_quotes(node, old, text) if "'" in text or '"' in text else text

    def _fit_quotes(self, node: ast.AST, old: str, text: str) -> str:
        """Before Python 3.12, an f-string's own quote cannot appear inside it."""
        string = self.tree.enclosing(node, ast.JoinedStr)
        if string is None:
            return text
        quote = self.edits.original(*self.edits.span(string))[-1]
        return text if quote in old else text.replace(quote, "'" if quote == '"' else '"')

    def _rescue_comments(self, node: ast.AST, old: str, new: str) -> None:
        if "#" in old:
            lost = Counter(fragments.comments_in(old)) - Counter(fragments.comments_in(new))
            if lost:
                self.comments.setdefault(getattr(node, "end_lineno", 0), []).extend(lost.elements())

    def stands_on_own_lines(self, statement: ast.AST) -> bool:
        begin, end = self.edits.span(statement)
        before = self.edits.original(self.edits.line_start(statement.lineno), begin)  # type: ignore[attr-defined]
        after = self.edits.original(end, self.edits.line_end(statement.end_lineno))  # type: ignore[attr-defined]
        return before.strip() in ("", "@") and after.strip()[:1] in ("", "#")

    def remove(self, node: ast.stmt | ast.expr, codemod: str) -> None:
        """Remove a statement or a decorator, and keep its comments."""
        edits, old = self.edits, self.text(node)
        self.removed.add(node)
        self.count(codemod, old, "")
        if isinstance(node, ast.stmt):
            block = self.tree.block_of(node)
            is_last = self.tree.parent[node] is not self.tree.root and self.removed.issuperset(block)
            if is_last or not self.stands_on_own_lines(node):
                edits.replace(*edits.span(node), "pass")
                self._rescue_comments(node, old, "")
                return
        last_line = node.end_lineno or node.lineno
        begin, end = edits.line_start(node.lineno), edits.line_start(last_line + 1)
        lines = edits.original(begin, edits.line_end(last_line))
        indent = re.match(r"[ \t]*", lines).group()  # type: ignore[union-attr]
        edits.replace(
            begin, end, "".join(indent + text + edits.newline for text in fragments.comments_in(lines))
        )

    def insert_after(self, statement: ast.stmt, lines: list[str]) -> None:
        edits = self.edits
        is_simple = not hasattr(statement, "body")
        if is_simple and not self.stands_on_own_lines(statement):
            edits.insert(edits.span(statement)[1], "".join(f"; {line}" for line in lines))
            return
        indent = edits.indent(statement)
        last_line = statement.end_lineno or statement.lineno
        text = edits.newline.join(indent + line if line else "" for line in lines)
        if (offset := edits.line_start(last_line + 1)) > edits.line_end(last_line):
            edits.insert(offset, text + edits.newline)
        else:
            edits.insert(offset, edits.newline + text)

    def insert_before(self, statement: ast.stmt, lines: list[str]) -> None:
        first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
        indent, edits = self.edits.indent(statement), self.edits
        edits.insert(
            edits.line_start(first), "".join((line and indent + line) + edits.newline for line in lines)
        )


def _is_enclosed(text: str) -> bool:
    """Whether a tuple's text is in parentheses of its own, unlike `(a), (b)`."""
    return text.startswith("(") and bool(fragments.parse_expression(text).lpar)
