"""Runs all codemods over one file in a single traversal."""

import ast
import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import libcst as cst

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.index import ProjectIndex
from pt2ms.analysis.libraries import SUPPORT
from pt2ms.analysis.tree import check_syntax, last_name, parse
from pt2ms.engine import fragments, marks
from pt2ms.engine.codemod import Rewrite, Rule
from pt2ms.engine.draft import Draft
from pt2ms.engine.options import Options
from pt2ms.engine.site import Site
from pt2ms.findings import Finding, SourceError

_HELPER = re.compile(rf"\b{SUPPORT}\.(?!py\b)(\w+)")


@dataclass(frozen=True)
class Rewritten:
    code: str
    findings: tuple[Finding, ...]
    rewrites: Counter[str]
    """By codemod."""
    plain: int
    helped: int
    """How many rewrites did without a helper, and how many added one."""
    helpers: frozenset[str]
    namespaces: dict[str, dict[str, str]]
    """Tables of names for look-ups such as `getattr(nn, name)`, which `ms_compat.py` must define."""


def rewrite(
    path: Path, text: str, index: ProjectIndex, options: Options, support_import: str = f"import {SUPPORT}"
) -> Rewritten:
    draft = Draft(text, Facts(os.fspath(path), index, options.table), options, support_import)
    rules = [
        (codemod.name, rule)
        for codemod in options.codemods
        if draft.facts.dialect in codemod.dialects
        for rule in codemod.rules
    ]
    _plan(draft, [pair for pair in rules if pair[1].early])
    _traverse(draft, [pair for pair in rules if not pair[1].early])
    marks.append_comments(draft.tree, draft.edits, draft.comments)
    draft.imports.add()
    code = _transform(draft.edits.result(), options) if options.transformers else draft.edits.result()
    if code != text:
        _check(code)
    helpers = frozenset(_HELPER.findall(code))
    findings = tuple(marks.findings_in(code))
    return Rewritten(code, findings, draft.rewrites, draft.plain, draft.helped, helpers, draft.namespaces)


def _plan(draft: Draft, rules: list[tuple[str, Rule]]) -> None:
    for codemod, rule in rules:
        for node_type in rule.node_types:
            for node in draft.tree.all(node_type):
                if rule.named is None or last_name(node) in rule.named:
                    rule.rewrite(Site(draft, codemod, node))


def _traverse(draft: Draft, rules: list[tuple[str, Rule]]) -> None:
    by_type: dict[type[ast.AST], list[tuple[str, Rule]]] = {}
    for codemod, rule in rules:
        for node_type in rule.node_types:
            by_type.setdefault(node_type, []).append((codemod, rule))

    matching: dict[tuple[type[ast.AST], str], list[tuple[str, Rewrite]]] = {}
    planned = draft.planned
    for node in draft.tree.nodes:
        if node in planned:
            _apply(draft, node, planned[node])
        if candidates := by_type.get(type(node)):
            key = (type(node), name := last_name(node))
            if key not in matching:
                matching[key] = [(c, r.rewrite) for c, r in candidates if r.named is None or name in r.named]
            if matching[key]:
                _apply(draft, node, matching[key])


def _apply(draft: Draft, node: ast.AST, rewrites: Iterable[tuple[str, Rewrite]]) -> None:
    for codemod, function in rewrites:
        try:
            new = None if node in draft.removed else function(Site(draft, codemod, node))
            if isinstance(new, cst.RemovalSentinel):
                assert isinstance(node, ast.stmt | ast.expr)
                draft.remove(node, codemod)
            elif new is not None:
                draft.replace(node, new, codemod)
        except (RecursionError, cst.ParserSyntaxError):  # Such as thousands of adjacent strings.
            message = "nested too deeply, or too unusual, for libcst; split or simplify the expression"
            raise SourceError(message, getattr(node, "lineno", None)) from None


def _transform(code: str, options: Options) -> str:
    fragments.check_nesting(parse(code))
    module = cst.parse_module(code)
    for make in options.transformers:
        module = cst.MetadataWrapper(module, unsafe_skip_copy=True).visit(make())
    return module.code


def _check(code: str) -> None:
    try:
        check_syntax(code)
    except SourceError as error:
        raise SourceError(f"internal error: the converted code would not parse ({error})") from None
