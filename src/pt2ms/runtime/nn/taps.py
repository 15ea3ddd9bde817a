"""Resampling of one axis: each output is a weighted sum of a few inputs, its taps."""

from __future__ import annotations

import numpy as np
from mindspore import Tensor, mint, ops

from pt2ms.runtime.nn.arguments import _from_shapes
from pt2ms.runtime.tensor.promotion import _in_dtype, _widened


def _weighted_taps(input: Tensor, axis: int, places: Tensor, weights: Tensor) -> Tensor:
    """`places` and `weights` have a row for each output."""
    taken = ops.gather(_widened(input), places, axis)
    weights = _in_dtype(weights, taken.dtype).reshape(weights.shape + (1,) * (input.ndim - axis - 1))
    return _in_dtype(mint.sum(taken * weights, axis + 1), input.dtype)


def _cubic_near(distance: Tensor, a: float) -> Tensor:
    """Keys' cubic filter up to a distance of 1, for tensors and arrays."""
    return ((a + 2) * distance - (a + 3)) * distance * distance + 1


def _cubic_far(distance: Tensor, a: float) -> Tensor:
    """The same from 1 to 2."""
    return (((distance - 5) * distance + 8) * distance - 4) * a


@_from_shapes
def _nearest_places(length: int, size: int, step: float, exact: bool) -> Tensor:
    # In float32, as PyTorch computes them: float64 falls on the other side of some whole numbers.
    places = (np.arange(size, dtype=np.float32) + np.float32(0.5 * exact)) * np.float32(step)
    return Tensor(np.minimum(places.astype(np.int64), length - 1))


@_from_shapes
def _interpolation_taps(
    length: int, size: int, step: float, align_corners: bool, cubic: bool
) -> tuple[Tensor, Tensor]:
    centres = np.arange(size) * step if align_corners else (np.arange(size) + 0.5) * step - 0.5
    centres = centres if cubic else centres.clip(0)
    places = np.floor(centres)[:, None] + (np.arange(-1, 3) if cubic else np.arange(2))
    distance = np.abs(places - centres[:, None])
    weights = 1 - distance
    if cubic:
        weights = np.where(distance <= 1, _cubic_near(distance, -0.75), _cubic_far(distance, -0.75))
    return Tensor(places.clip(0, length - 1).astype(np.int64)), Tensor(weights)


@_from_shapes
def _antialias_taps(length: int, size: int, step: float, mode: str) -> tuple[Tensor, Tensor]:
    """The filter widens as the axis shrinks, and is cut off at the borders."""
    width = max(step, 1.0)
    reach = {"bilinear": 1, "bicubic": 2, "lanczos": 3}[mode]
    centres = (np.arange(size)[:, None] + 0.5) * step
    places = np.floor(centres - reach * width + 0.5) + np.arange(2 * np.ceil(reach * width) + 1)
    distance = np.abs(places + 0.5 - centres) / width
    weights = 1 - distance
    if mode == "bicubic":
        weights = np.where(distance < 1, _cubic_near(distance, -0.5), _cubic_far(distance, -0.5))
    elif mode == "lanczos":
        weights = np.sinc(distance) * np.sinc(distance / reach)
    weights = weights * ((distance < reach) & (places >= 0) & (places < length))
    return Tensor(places.clip(0, length - 1).astype(np.int64)), Tensor(
        weights / weights.sum(1, keepdims=True)
    )
