"""Finding where two traces part: down through the calls whose results differ, to a layer or a line."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Union

import numpy as np

from pt2ms.verify.child.pairing import owner_of
from pt2ms.verify.child.records import Call, Snapshot, Step
from pt2ms.verify.results import Divergence, Line

Event = Union[Call, Step]
_LINES_SHOWN = 3


class Pair(NamedTuple):
    original: Any
    converted: Any


def _gap(expected: Any, actual: Any) -> float:
    """Of two sketches, relative to the larger; None stands for zeros."""
    expected, actual = (0.0 if sketch is None else sketch for sketch in (expected, actual))
    size = max(np.linalg.norm(expected), np.linalg.norm(actual))
    return float(np.linalg.norm(expected - actual) / size) if size else 0.0


def _calls_within(call: Call) -> Iterator[Call]:
    for event in call.events:
        if isinstance(event, Call):
            yield event
            yield from _calls_within(event)


def _flattened(call: Call, is_shared: Callable[[str], bool]) -> Iterator[Event]:
    """The call's events, where a layer that only one side calls counts as its own lines."""
    for event in call.events:
        if isinstance(event, Step) or is_shared(event.layer.module):
            yield event
        else:
            yield from _flattened(event, is_shared)


def _call_positions(events: list[Event], rename: Callable[[str], str]) -> dict[tuple[str, int], int]:
    """By the layer's path, and by how often it has been called."""
    counts: Counter[str] = Counter()
    positions = {}
    for index, event in enumerate(events):
        if isinstance(event, Call):
            path = rename(event.layer.module)
            counts[path] += 1
            positions[path, counts[path]] = index
    return positions


def _variables(events: list[Event]) -> list[tuple[int, str, Snapshot]]:
    steps = ((index, event) for index, event in enumerate(events) if isinstance(event, Step))
    return [(index, name, snapshot) for index, step in steps for name, snapshot in step.assigned.items()]


def _distinct(lines: Any) -> tuple[Line, ...]:
    return tuple(dict.fromkeys(lines))[:_LINES_SHOWN]


def _lines_using(events: list[Event], name: str) -> tuple[Line, ...]:
    """The lines that read a variable, until it is assigned again."""
    lines = []
    for step in (event for event in events if isinstance(event, Step)):
        if name in re.findall(r"\w+", step.line.code):
            lines.append(step.line)
        if name in step.assigned:
            break
    return _distinct(lines)


def _found(calls: Pair, what: str, lines: Pair | None = None) -> Divergence:
    """In the layer itself, or else at `lines` of its code."""
    own = [_distinct(call.called_at + call.layer.lines) for call in calls]
    places = (
        replace(call.layer, lines=(lines and lines[side]) or own[side]) for side, call in enumerate(calls)
    )
    return Divergence("step" if lines and any(lines) else "layer", what, *places)


class Locator:
    def __init__(self, original_path: Callable[[str], str], threshold: float) -> None:
        self.original_path = original_path
        self.threshold = threshold

    def difference(self, expected: Snapshot, actual: Snapshot) -> str | None:
        if expected.shape != actual.shape:
            return f"has the shape {actual.shape} instead of {expected.shape}"
        gap = _gap(expected.value, actual.value)
        return f"differs by {gap:.1e}" if gap > self.threshold else None

    def first_difference(self, expected: list[Snapshot], actual: list[Snapshot]) -> str | None:
        return next(filter(None, map(self.difference, expected, actual)), None)

    def gradients_differ(self, expected: list[Snapshot], actual: list[Snapshot]) -> bool:
        pairs = ((a, b) for a, b in zip(expected, actual) if a.shape == b.shape)
        return any(_gap(a.gradient, b.gradient) > self.threshold for a, b in pairs)

    def timelines(self, calls: Pair) -> tuple[Pair, list[Pair]]:
        """Both sides' events, and the positions of the calls that correspond."""
        theirs = {inner.layer.module for inner in _calls_within(calls.original)}
        shared = theirs & {self.original_path(inner.layer.module) for inner in _calls_within(calls.converted)}
        events = Pair(
            list(_flattened(calls.original, lambda path: path in shared)),
            list(_flattened(calls.converted, lambda path: self.original_path(path) in shared)),
        )
        original, converted = (
            _call_positions(events.original, str),
            _call_positions(events.converted, self.original_path),
        )
        return events, [Pair(original[key], converted[key]) for key in original if key in converted]

    def forward(self, calls: Pair) -> Divergence | None:
        """Within a call whose inputs agree and whose outputs do not."""
        events, children = self.timelines(calls)
        for position in children:
            child = Pair(events.original[position.original], events.converted[position.converted])
            if difference := self.first_difference(child.original.inputs, child.converted.inputs):
                before = Pair(*(side[:end] for side, end in zip(events, position)))
                what = f"the input of {child.original.layer.module} {difference}"
                return self.step(calls, before, what, Pair(*(call.called_at for call in child)))
            if child.converted.outputs is None or self.first_difference(*(call.outputs for call in child)):
                return self.forward(child)
        if calls.converted.outputs is None:
            return None  # The crash is the first thing to go wrong.
        difference = self.first_difference(calls.original.outputs, calls.converted.outputs)
        last_lines = Pair(*(tuple(e.line for e in side[-1:] if isinstance(e, Step)) for side in events))
        return self.step(calls, events, f"its output {difference or 'differs'}", last_lines)

    def step(self, calls: Pair, events: Pair, what: str, last_lines: Pair) -> Divergence:
        """The first variable whose value the other side never has, preferring one that both have by name."""
        ours, theirs = _variables(events.original), _variables(events.converted)
        odd = Pair(
            [mine for mine in ours if all(self.difference(mine[2], other[2]) for other in theirs)],
            [mine for mine in theirs if all(self.difference(other[2], mine[2]) for other in ours)],
        )
        pairs = [Pair(a, b) for a in odd.original for b in odd.converted if a[1] == b[1]]
        if not pairs and all(odd):
            pairs = [Pair(odd.original[0], odd.converted[0])]
        if not pairs:
            return _found(calls, what, last_lines)
        (_, name, expected), (_, _, actual) = pairs[0]
        lines = Pair(*((side[variable[0]].line,) for side, variable in zip(events, pairs[0])))
        return _found(calls, f"`{name}` {self.difference(expected, actual)}", lines)

    def backward(self, calls: Pair, wrong: list[str]) -> Divergence:
        """Within a call whose output's gradient agrees; `wrong` names the parameters whose do not."""
        events, children = self.timelines(calls)
        theirs = _variables(events.converted)
        suspects: list[tuple[int, Any, Any]] = [(position.original, None, position) for position in children]
        for index, name, snapshot in _variables(events.original):
            twins = [other for other in theirs if not self.difference(snapshot, other[2])]
            twins = [other for other in twins if other[1] == name] or twins
            if twins and all(self.gradients_differ([snapshot], [twin[2]]) for twin in twins):
                suspects.append((index, Pair(name, twins[0][1]), Pair(index, twins[0][0])))
        for _, names, position in sorted(suspects, key=lambda suspect: -suspect[0]):
            if names:
                uses = (_lines_using(side[at + 1 :], name) for side, at, name in zip(events, position, names))
                return _found(calls, f"the gradient of `{names.original}` differs", Pair(*uses))
            child = Pair(events.original[position.original], events.converted[position.converted])
            path = child.original.layer.module
            if self.gradients_differ(*(call.outputs or [] for call in child)):
                called_at = Pair(*(call.called_at for call in child))
                return _found(calls, f"the gradient that reaches {path} differs", called_at)
            inside = [name for name in wrong if name.startswith(f"{path}.")]
            if inside or self.gradients_differ(*(call.inputs for call in child)):
                return self.backward(child, inside)
        own = [name for name in wrong if owner_of(name) == calls.original.layer.module] or wrong
        if not own:
            return _found(calls, "the gradient that it hands back differs")
        uses = (_lines_using(side, own[0].rpartition(".")[2]) for side in events)
        return _found(calls, f"the gradient of {own[0]} differs", Pair(*uses))
