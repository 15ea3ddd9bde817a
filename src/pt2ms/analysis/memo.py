"""Remembers inferred kinds, and ends the recursion that loops and very long chains would cause."""

from collections.abc import Callable, Hashable
from typing import Any

from pt2ms.analysis.kinds import NEVER, UNKNOWN, Kind

_SETTLED = 1000  # Deeper than any open question.


class Memo:
    def __init__(self, deepest: int) -> None:
        self._deepest = deepest
        self._known: dict[Hashable, Kind] = {}
        self._open: dict[Hashable, int] = {}
        # Results that rest on an open question, with that question's depth. They last until it is answered.
        self._provisional: dict[Hashable, tuple[Kind, int]] = {}
        self._rests_on = _SETTLED

    @property
    def is_provisional(self) -> bool:
        return self._rests_on != _SETTLED

    def get(self, key: Hashable, compute: Callable[..., Kind], *arguments: Any) -> Kind:
        if (kind := self._known.get(key)) is not None:
            return kind
        if key in self._open or key in self._provisional:
            kind, depth = self._provisional.get(key) or (NEVER, self._open[key])
            self._rests_on = min(self._rests_on, depth)
            return kind
        depth = len(self._open)
        if depth > self._deepest:
            self._rests_on = 0  # Asked for themselves, the steps on the way may get further.
            return UNKNOWN
        outer, self._rests_on = self._rests_on, _SETTLED
        self._open[key] = depth
        kind = compute(*arguments)
        del self._open[key]
        if self._rests_on < depth:
            self._provisional[key] = (kind, self._rests_on)
            self._rests_on = min(outer, self._rests_on)
            return kind
        if self._rests_on == depth:
            self._provisional = {k: entry for k, entry in self._provisional.items() if entry[1] < depth}
        self._rests_on = outer
        self._known[key] = kind
        return kind
