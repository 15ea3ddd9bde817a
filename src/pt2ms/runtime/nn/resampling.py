"""Resizing."""

from __future__ import annotations

import math
from typing import Any

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.nn.arguments import _ints, _on_batch, _repeated, _settings, _while_compiling
from pt2ms.runtime.nn.base import Layer
from pt2ms.runtime.nn.pooling import _adaptive_avg_pool
from pt2ms.runtime.nn.taps import _antialias_taps, _interpolation_taps, _nearest_places, _weighted_taps
from pt2ms.runtime.tensor.promotion import _in_dtype, _widened

_SMOOTH_MODE_DIMS = {"linear": 1, "bilinear": 2, "bicubic": 2, "lanczos": 2, "trilinear": 3}


def _sample_step(old: int, new: int, scale: float | None, mode: str, align_corners: Any) -> float:
    """How far apart the new samples lie on the old axis."""
    if align_corners:
        return (old - 1) / (new - 1) if new > 1 else 0.0
    # Some of PyTorch's kernels see only the sizes where an axis keeps its size or doubles.
    if (
        scale is None
        or (new == old and mode in ("linear", "bilinear", "trilinear", "antialias"))
        or (mode == "nearest2d" and new in (old, 2 * old))
    ):
        return old / new
    return 1 / scale


@_while_compiling
def _resized_axes(
    lengths: Any, size: Any, scale_factor: Any, recompute: Any, mode: str, align_corners: Any
) -> tuple[Any, Any]:
    """The new sizes and the steps between samples."""
    if (size is None) == (scale_factor is None):
        raise ValueError("exactly one of size and scale_factor should be defined")
    scales = None if scale_factor is None else [float(each) for each in _repeated(scale_factor, len(lengths))]
    given = _repeated(size, len(lengths)) if scales is None else scales
    if len(given) != len(lengths):
        raise ValueError(f"{len(given)} sizes or scale factors do not suit the spatial shape {lengths}")
    sizes = _ints(given if scales is None else [length * scale for length, scale in zip(lengths, scales)])
    if min(sizes) <= 0:
        raise RuntimeError(f"Output sizes should be greater than 0, but got {sizes}")
    kept = [None] * len(sizes) if scales is None or recompute else scales
    mode = "nearest2d" if mode == "nearest" and len(sizes) == 2 else mode
    return sizes, tuple(_sample_step(*axis, mode, align_corners) for axis in zip(lengths, sizes, kept))


@_while_compiling
def _fits_kernel(lengths: Any, sizes: Any, steps: Any, whole: bool) -> bool:
    """The kernels work out their steps from the sizes, which a fractional scale factor does not match."""
    axes = zip(lengths, sizes, steps)
    return all(
        math.isclose(step * new, old, rel_tol=1e-7) and not (whole and new % old) for old, new, step in axes
    )


def _resize_batch(
    input: Tensor, sizes: Any, steps: Any, mode: str, align_corners: bool, antialias: bool
) -> Tensor:
    lengths = input.shape[2:]
    if input.dtype == mindspore.float32 and not antialias:
        if mode == "nearest" and _fits_kernel(lengths, sizes, steps, True):
            return mint.nn.functional.interpolate(input, sizes)
        if mode == "bilinear" and (align_corners or _fits_kernel(lengths, sizes, steps, False)):
            return ops.interpolate(input, sizes, mode=mode, align_corners=align_corners)
    output = _widened(input) if mode in _SMOOTH_MODE_DIMS or input.is_floating_point() else input
    for axis in range(2, input.ndim):
        length, size, step = lengths[axis - 2], sizes[axis - 2], steps[axis - 2]
        if mode not in _SMOOTH_MODE_DIMS:
            output = ops.gather(output, _nearest_places(length, size, step, mode == "nearest-exact"), axis)
        elif antialias:
            output = _weighted_taps(output, axis, *_antialias_taps(length, size, step, mode))
        else:
            taps = _interpolation_taps(length, size, step, align_corners, mode == "bicubic")
            output = _weighted_taps(output, axis, *taps)
    if input.dtype == mindspore.uint8 and mode in _SMOOTH_MODE_DIMS:
        output = mint.clamp(ops.floor(output + 0.5), 0, 255)
    return _in_dtype(output, input.dtype)


def interpolate(
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """`ops.interpolate` refuses most scale factors and `antialias`, and its bicubic filter differs."""
    dims = input.ndim - 2
    if mode in ("nearest", "nearest-exact", "area"):
        if align_corners is not None:
            raise ValueError(f"align_corners cannot be set with mode {mode}")
    elif _SMOOTH_MODE_DIMS.get(mode) != dims:
        raise NotImplementedError(f"Mode {mode} does not take a {input.ndim}D input")
    if (antialias and mode not in ("bilinear", "bicubic", "lanczos")) or (
        mode == "lanczos" and not antialias
    ):
        raise ValueError(f"Mode {mode} does not take antialias={antialias}")
    sizes, steps = _resized_axes(
        input.shape[2:],
        size,
        scale_factor,
        recompute_scale_factor,
        "antialias" if antialias else mode,
        align_corners,
    )
    if mode == "area":
        return _adaptive_avg_pool(dims, input, sizes)
    return _on_batch(_resize_batch, input, dims, sizes, steps, mode, bool(align_corners), antialias)


def upsample_nearest(input: Tensor, size: Any = None, scale_factor: Any = None) -> Tensor:
    """MindSpore has no `upsample_nearest`."""
    return interpolate(input, size, scale_factor)


def upsample_bilinear(input: Tensor, size: Any = None, scale_factor: Any = None) -> Tensor:
    """MindSpore has no `upsample_bilinear`."""
    return interpolate(input, size, scale_factor, "bilinear", True)


class Upsample(Layer):
    """`nn.Upsample` refuses most scale factors, and its bicubic filter differs."""

    def __init__(
        self,
        size: Any = None,
        scale_factor: Any = None,
        mode: str = "nearest",
        align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
    ) -> None:
        super().__init__()
        self.name = type(self).__name__
        self.size = size
        if isinstance(scale_factor, tuple):
            self.scale_factor: Any = tuple(float(factor) for factor in scale_factor)
        else:
            self.scale_factor = float(scale_factor) if scale_factor else None
        self.mode = mode
        self.align_corners = align_corners
        self.recompute_scale_factor = recompute_scale_factor

    def construct(self, input: Tensor) -> Tensor:
        return interpolate(
            input, self.size, self.scale_factor, self.mode, self.align_corners, self.recompute_scale_factor
        )

    def extend_repr(self) -> str:
        return _settings(self, "size mode" if self.scale_factor is None else "scale_factor mode")


class UpsamplingNearest2d(Upsample):
    """MindSpore has no such layer."""

    def __init__(self, size: Any = None, scale_factor: Any = None) -> None:
        super().__init__(size, scale_factor)


class UpsamplingBilinear2d(Upsample):
    """MindSpore has no such layer."""

    def __init__(self, size: Any = None, scale_factor: Any = None) -> None:
        super().__init__(size, scale_factor, "bilinear", True)
