"""A rule is one kind of finding: its texts, and a function that looks for it in a file."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pt2ms.analysis.facts import Facts

Level = Literal["error", "warning"]
Scope = Literal["always", "both", "graph"]

_LONGEST_QUOTE = 40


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

    @property
    def is_about_graphs(self) -> bool:
        return self.scope != "always"


def rule(
    name: str, summary: str, *, error: str, remedy: str, level: Level = "error", scope: Scope = "always"
) -> Callable[[Finder], Rule]:
    return lambda find: Rule(name, summary, error, remedy, level, scope, find)


def quoted(node: ast.AST) -> str:
    text = " ".join(ast.unparse(node).split())
    return f"`{text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + '...'}`"
