"""A codemod is a named set of rules. A rule looks at one node and may return its replacement."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import libcst as cst

from pt2ms.analysis.index import Dialect

if TYPE_CHECKING:
    from pt2ms.engine.site import Site

Replacement = cst.CSTNode | cst.RemovalSentinel | None
Rewrite = Callable[["Site[Any]"], Replacement]
R = TypeVar("R", bound=Rewrite)

TORCH_CODE = frozenset({Dialect.TORCH, Dialect.NEIGHBOUR})
ANY_CODE = frozenset(Dialect)


class Rule(NamedTuple):
    node_types: tuple[type[ast.AST], ...]
    named: frozenset[str] | None
    early: bool
    rewrite: Rewrite


@dataclass(eq=False)
class Codemod:
    name: str
    summary: str
    dialects: frozenset[Dialect] = ANY_CODE
    """The files that it applies to."""
    rules: list[Rule] = field(default_factory=list, repr=False)

    def on(
        self, *node_types: type[ast.AST], named: str | Iterable[str] | None = None, early: bool = False
    ) -> Callable[[R], R]:
        """Register a rule for nodes of these types.

        Inner nodes come before outer ones, and on one node codemods run in their listed order. `named`
        narrows the rule to names, attributes, calls and definitions with that identifier. An `early` rule
        runs before any rewriting, to plan with `site.later`.
        """
        names = None if named is None else frozenset(named.split() if isinstance(named, str) else named)

        def register(rewrite: R) -> R:
            self.rules.append(Rule(node_types, names, early, rewrite))
            return rewrite

        return register
