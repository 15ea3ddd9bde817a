"""Every rule, and what they find in one file once the suppression comments are heeded."""

import re
from collections.abc import Iterable, Iterator

from pt2ms.analysis.compiled import source_lines
from pt2ms.analysis.facts import Facts
from pt2ms.checks import (
    attributes,
    cells,
    graph_flow,
    graph_state,
    graph_syntax,
    graph_values,
    graph_writes,
    leftovers,
    loops,
)
from pt2ms.checks.rule import Hit, Rule

RULES: tuple[Rule, ...] = tuple(
    value
    for module in (
        cells,
        attributes,
        leftovers,
        loops,
        graph_syntax,
        graph_flow,
        graph_state,
        graph_writes,
        graph_values,
    )
    for value in vars(module).values()
    if isinstance(value, Rule)
)

_SUPPRESSION = re.compile(r"#\s*pt2ms:\s*ignore\b(?:\[([^\]]*)\])?")


def _is_suppressed(line: str, rule: Rule) -> bool:
    comments = _SUPPRESSION.finditer(line)
    return any(found[1] is None or rule.name in map(str.strip, found[1].split(",")) for found in comments)


def hits_of(facts: Facts, rules: Iterable[Rule]) -> Iterator[tuple[Rule, Hit]]:
    lines = facts.once(source_lines)
    for rule in rules:
        for hit in dict.fromkeys(rule.find(facts)):
            if not _is_suppressed(lines[hit.node.lineno - 1], rule):  # type: ignore[attr-defined]
                yield rule, hit
