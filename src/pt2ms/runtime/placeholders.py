"""None in a cell list."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from mindspore import nn


class Placeholder(nn.Identity):
    """CellList refuses None, so this holds its place. Unlike a real Identity, it is false."""

    def __bool__(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return other is None or other is self  # For `in`, `count` and `index`.

    __hash__ = nn.Identity.__hash__


def is_absent(cell: Any) -> bool:
    """`cell is None` would miss a placeholder, and run what the original skipped."""
    return cell is None or isinstance(cell, Placeholder)


def or_none(cell: Any) -> Any:
    """Code that does not know about placeholders must get None."""
    return None if isinstance(cell, Placeholder) else cell


def or_placeholder(cell: Any) -> Any:
    """CellList refuses None."""
    return Placeholder() if cell is None else cell


def with_placeholders(cells: Iterable[Any] | None) -> list[Any]:
    """CellList takes only a list, and only without None."""
    return [] if cells is None else [or_placeholder(cell) for cell in cells]
