"""Gradients and state, in code that is compiled."""

from __future__ import annotations

from typing import Any

from mindspore import Parameter, Tensor, ops

from pt2ms.runtime.internals import _COMPILING


def without_gradient(value: Any) -> Any:
    """In a graph, `no_grad` does nothing, so each value that leaves it is cut off here."""
    if _COMPILING:  # @jit.cond: True
        return ops.stop_gradient(value)
    return value


def as_state(buffer: Any) -> Any:
    """A graph takes a plain tensor for a constant, and loses writes to it. A Parameter keeps them."""
    return Parameter(buffer, requires_grad=False) if isinstance(buffer, Tensor) else buffer
