"""Results whose parts have names, as in `x.max(1).values`."""

from __future__ import annotations

from typing import Any, NamedTuple

from mindspore import Tensor

from pt2ms.runtime.internals import _COMPILING


class ValuesIndices(NamedTuple):
    """MindSpore returns plain tuples, which have no `.values` or `.indices`."""

    values: Tensor
    indices: Tensor


def _named(kind: Any, *parts: Any) -> Any:
    # A compiled graph that builds a named tuple loses all its gradients, so it gets a plain one.
    if _COMPILING:  # @jit.cond: True
        return parts
    return kind(*parts)
