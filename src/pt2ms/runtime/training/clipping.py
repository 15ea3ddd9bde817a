"""Gradient clipping."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor

from pt2ms.runtime.internals import _stored_grad
from pt2ms.runtime.training.arrays import _as_arrays, _updating_weights, _write_back


def _present_grads(parameters: Tensor | Iterable[Tensor]) -> list[Tensor]:
    gradients = map(_stored_grad, [parameters] if isinstance(parameters, Tensor) else parameters)
    return [gradient for gradient in gradients if gradient is not None]


def _scale_in_place(tensors: Iterable[Tensor], factor: float) -> None:
    with _updating_weights():
        for tensor in tensors:
            _, (before,) = _as_arrays([tensor])
            after = before
            after *= factor
            _write_back(tensor, before, after)


def _norm_of(tensor: Tensor, order: float) -> float:
    library, (values,) = _as_arrays([tensor if tensor.itemsize >= 4 else tensor.astype(mindspore.float32)])
    if order == 2:
        return math.sqrt(float((values * values).sum()))
    if library is np or math.isinf(order) or order == 0:
        return float(np.linalg.norm(values if library is np else values.asnumpy().ravel(), order))
    return float((abs(values) ** order).sum() ** (1 / order))


def get_total_norm(
    tensors: Tensor | Iterable[Tensor],
    norm_type: Any = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """MindSpore has no norm over several tensors."""
    tensors = [tensor for tensor in ([tensors] if isinstance(tensors, Tensor) else tensors) if tensor.size]
    if not tensors:
        return Tensor(0.0, mindspore.float32)
    with _updating_weights():
        total = float(np.linalg.norm([_norm_of(t, float(norm_type)) for t in tensors], float(norm_type)))
    if error_if_nonfinite and not math.isfinite(total):
        raise RuntimeError(f"the total norm of order {norm_type} is {total}, so it cannot be clipped")
    return Tensor(np.array(total), max(tensors, key=lambda tensor: tensor.itemsize).dtype)


def clip_grads_with_norm_(
    parameters: Tensor | Iterable[Tensor], max_norm: float, total_norm: Tensor, foreach: bool | None = None
) -> None:
    """MindSpore has no such function."""
    factor = float(max_norm) / (float(total_norm) + 1e-6)
    if not factor >= 1:  # A NaN is passed on.
        _scale_in_place(_present_grads(parameters), factor)


def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    norm_type: Any = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """`ops.clip_by_norm` returns new gradients, and not their norm."""
    parameters = [parameters] if isinstance(parameters, Tensor) else list(parameters)
    total = get_total_norm(_present_grads(parameters), norm_type, error_if_nonfinite)
    clip_grads_with_norm_(parameters, max_norm, total)
    return total


def clip_grad_value_(
    parameters: Tensor | Iterable[Tensor], clip_value: float, foreach: bool | None = None
) -> None:
    """`ops.clip_by_value` returns new gradients."""
    with _updating_weights():
        for gradient in _present_grads(parameters):
            _, (values,) = _as_arrays([gradient])
            _write_back(gradient, values, values.clip(-float(clip_value), float(clip_value)))
