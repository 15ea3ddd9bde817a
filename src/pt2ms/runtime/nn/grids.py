"""Sampling an image at given coordinates."""

from __future__ import annotations

from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, mint, ops

from pt2ms.runtime.nn.arguments import _from_shapes, _ints
from pt2ms.runtime.nn.taps import _cubic_far, _cubic_near
from pt2ms.runtime.tensor.promotion import _in_dtype, _widened


@_from_shapes
def _homogeneous_grid(lengths: Any, align_corners: bool) -> Tensor:
    """A row (x, y, ..., 1) for each pixel; the image reaches from -1 to 1."""
    axes = [np.linspace(-1, 1, n) * (1 if align_corners and n > 1 else (n - 1) / n) for n in lengths]
    columns = [*np.meshgrid(*axes, indexing="ij")[::-1], np.ones(lengths)]
    return Tensor(np.stack(columns, -1).reshape(-1, len(columns)))


def affine_grid(theta: Tensor, size: Any, align_corners: bool | None = None) -> Tensor:
    """`ops.affine_grid` refuses a list for `size`, None for `align_corners`, and float64."""
    shape, matrices = _ints(size), _widened(theta)
    pixels = _in_dtype(_homogeneous_grid(shape[2:], bool(align_corners)), matrices.dtype)
    grid = ops.dense(matrices, pixels).swapaxes(1, 2).contiguous()
    return _in_dtype(grid.reshape((shape[0], *shape[2:], len(shape) - 2)), theta.dtype)


def _cubic_samples(
    coordinate: Tensor, length: int, padding_mode: str, align_corners: bool
) -> tuple[Tensor, Tensor]:
    """The four pixels around each coordinate on one axis, and their weights, on a new last axis."""
    centre = (coordinate + 1) * (length - 1) / 2 if align_corners else ((coordinate + 1) * length - 1) / 2
    first = ops.stop_gradient(ops.floor(centre))
    part = centre - first
    near, far = _cubic_near, _cubic_far
    weights = ops.stack(
        [far(part + 1, -0.75), near(part, -0.75), near(1 - part, -0.75), far(2 - part, -0.75)], -1
    )
    places = ops.cast(first, mindspore.int64).unsqueeze(-1) + ops.arange(-1, 3)
    if padding_mode == "zeros":
        weights = weights * _in_dtype(mint.logical_and(places >= 0, places < length), weights.dtype)
    elif padding_mode == "reflection":
        period = max(2 * length - 2, 1) if align_corners else 2 * length
        places = places % period
        places = mint.minimum(places, period - (0 if align_corners else 1) - places)
    return mint.clamp(places, 0, length - 1), weights


def _sample_bicubic(input: Tensor, grid: Tensor, padding_mode: str, align_corners: bool) -> Tensor:
    batch, channels, height, width = input.shape
    columns, across = _cubic_samples(grid[..., 0], width, padding_mode, align_corners)
    rows, down = _cubic_samples(grid[..., 1], height, padding_mode, align_corners)
    rows = rows + ops.arange(batch).reshape(-1, 1, 1, 1) * height
    places = (rows.unsqueeze(-1) * width + columns.unsqueeze(-2)).reshape(-1, 16)
    weights = (down.unsqueeze(-1) * across.unsqueeze(-2)).reshape(-1, 16, 1)
    pixels = ops.gather(input.permute(0, 2, 3, 1).reshape(-1, channels), places, 0)
    output = mint.sum(pixels * weights, 1).reshape((*grid.shape[:3], channels))
    return output.permute(0, 3, 1, 2).contiguous()


def _at_pixel_centres(grid: Tensor, lengths: Any, padding_mode: str, align_corners: bool) -> Tensor:
    """Halfway between two pixels PyTorch takes the even one, and the kernel the one further from zero."""
    grid = _widened(grid)
    sizes = Tensor(lengths, grid.dtype)
    span, start = (sizes - 1, 0.0) if align_corners else (sizes, -0.5)
    places = (grid + 1) * span / 2
    if padding_mode == "reflection":
        places = span - ops.abs(ops.abs(places) % (2 * span) - span)
    places = places + start
    if padding_mode != "zeros":
        places = mint.minimum(mint.clamp(places, min=0), sizes - 1)
    return (ops.round(places) - start) * 2 / mint.clamp(span, min=1) - 1


def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    """`ops.grid_sample` has no bicubic mode, and its nearest mode breaks ties differently."""
    if padding_mode not in ("zeros", "border", "reflection"):
        raise ValueError(f"padding_mode must be zeros, border or reflection, not {padding_mode}")
    if input.shape[0] == 0 or grid.size == 0:
        return ops.zeros(input.shape[:2] + grid.shape[1:-1], input.dtype)
    if padding_mode == "reflection" and align_corners:
        # Reflecting on an axis of one pixel crashes the kernel; two equal pixels give the same samples.
        for axis in range(2, input.ndim):
            if input.shape[axis] == 1:
                input = mint.cat([input, input], axis)
    if mode == "nearest":
        grid = _at_pixel_centres(grid, input.shape[:1:-1], padding_mode, bool(align_corners))
        padding_mode = "zeros"
    if mode == "bicubic":
        output = _sample_bicubic(_widened(input), _widened(grid), padding_mode, bool(align_corners))
    else:
        output = ops.grid_sample(_widened(input), _widened(grid), mode, padding_mode, bool(align_corners))
    return _in_dtype(output, input.dtype)
