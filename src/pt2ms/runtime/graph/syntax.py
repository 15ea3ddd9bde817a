"""Stand-ins for Python that graph mode refuses."""

from __future__ import annotations

from typing import Any

import mindspore


def chained(lists: list[list[Any]]) -> list[Any]:
    """Graph mode allows one `for` in a comprehension, so several become nested ones, which this flattens."""
    items: list[Any] = []
    for inner in lists:
        items = items + inner
    return items


@mindspore.jit_class
class no_context:
    """Graph mode allows `with` only on a `jit_class`, which `contextlib.nullcontext` is not."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass
