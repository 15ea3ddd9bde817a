"""A rule is one kind of finding: its texts, and a function that looks for it in a file."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from types import ModuleType
from typing import Literal, NamedTuple

from pt2ms.analysis.compiled import source_lines
from pt2ms.analysis.facts import Facts

Level = Literal["error", "warning"]
Scope = Literal["always", "both", "graph"]

_LONGEST_QUOTE = 40
_SUPPRESSION = re.compile(r"#\s*pt2ms:\s*ignore\b(?:\[([^\]]*)\])?")


class Hit(NamedTuple):
    node: ast.AST
    """Anything with a line and a column."""
    message: str
    fixed_by: str | None = None
    """The codemod that mends this very place."""
    error: str = ""
    remedy: str = ""
    """Both replace the rule's, where they are given."""


Finder = Callable[[Facts], Iterable[Hit]]


@dataclass(frozen=True)
class Rule:
    name: str
    summary: str
    error: str
    """What MindSpore says, or what it silently does."""
    remedy: str
    level: Level
    """A warning depends on something that the source does not show, such as a shape or a version."""
    scope: Scope
    """"graph" rules need `--mode graph`. "both" rules are about graph mode too, but always run."""
    find: Finder = field(repr=False)


def rule(
    name: str, summary: str, *, error: str, remedy: str, level: Level = "error", scope: Scope = "always"
) -> Callable[[Finder], Rule]:
    return lambda find: Rule(name, summary, error, remedy, level, scope, find)


def quoted(node: ast.AST) -> str:
    text = " ".join(ast.unparse(node).split())
    return f"`{text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + '...'}`"


def _is_suppressed(line: str, rule: Rule) -> bool:
    comments = _SUPPRESSION.finditer(line)
    return any(found[1] is None or rule.name in map(str.strip, found[1].split(",")) for found in comments)


def hits_of(facts: Facts, rules: Iterable[Rule]) -> Iterator[tuple[Rule, Hit]]:
    lines = facts.once(source_lines)
    for rule in rules:
        for hit in dict.fromkeys(rule.find(facts)):
            if not _is_suppressed(lines[hit.node.lineno - 1], rule):  # type: ignore[attr-defined]
                yield rule, hit


def rules_in(*modules: ModuleType) -> tuple[Rule, ...]:
    return tuple(value for module in modules for value in vars(module).values() if isinstance(value, Rule))
