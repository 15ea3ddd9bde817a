"""Stand-ins for Python that graph mode refuses."""

from __future__ import annotations

from typing import Any


def chained(lists: list[list[Any]]) -> list[Any]:
    """Graph mode allows one `for` in a comprehension, so several become nested ones, which this flattens."""
    items: list[Any] = []
    for inner in lists:
        items = items + inner
    return items
