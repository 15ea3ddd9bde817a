"""Arithmetic on whole weights and gradients, for optimizers and clipping.

On CPU a MindSpore kernel costs ten to thirty times what NumPy takes for the same elementwise step, and
`asnumpy` shares the tensor's memory. So formulas are written once for both kinds of array, and run in NumPy
where that holds.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, ops

from pt2ms.runtime.internals import _finish_launches
from pt2ms.runtime.tensor.writes import write
from pt2ms.runtime.training.grad_mode import no_grad

_HOST_DTYPES = (mindspore.float32, mindspore.float64)


@contextlib.contextmanager
def _updating_weights() -> Iterator[None]:
    _finish_launches()  # Kernels that are still queued may read what is about to change.
    with no_grad(), np.errstate(all="ignore"):
        yield


@functools.cache
def _on_cpu() -> bool:
    return bool(mindspore.get_context("device_target") == "CPU")


def _as_arrays(tensors: Sequence[Tensor]) -> tuple[Any, list[Any]]:
    """The library to compute with, and the tensors as its arrays. `_write_back` makes a change last."""
    if _on_cpu() and all(t.dtype in _HOST_DTYPES and t.is_contiguous() for t in tensors):
        return np, [tensor.asnumpy().reshape(-1) for tensor in tensors]
    return ops, [ops.stop_gradient(tensor) for tensor in tensors]


def _write_back(tensor: Tensor, before: Any, after: Any) -> None:
    """NumPy's `+=` has reached the tensor already; MindSpore's has made a new one."""
    if after is before:
        return
    if isinstance(before, np.ndarray):
        before[...] = after
    else:
        write(tensor, after)
