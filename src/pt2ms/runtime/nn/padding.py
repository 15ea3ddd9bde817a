"""Padding."""

from __future__ import annotations

from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, mint, ops

from pt2ms.runtime.nn.arguments import _from_shapes, _ints, _settings
from pt2ms.runtime.nn.base import Layer
from pt2ms.runtime.tensor.promotion import _in_dtype


@_from_shapes
def _padded_sources(length: int, before: int, after: int, mode: str) -> Tensor:
    """For each place on the padded axis, the place that it is copied from."""
    if mode == "reflect" and max(before, after) >= length:
        raise RuntimeError(f"Reflection padding ({before}, {after}) must be less than the size {length}")
    if mode == "circular":  # It alone crops before it pads.
        kept = np.arange(max(-before, 0), length - max(-after, 0))
        return Tensor(np.pad(kept, (max(before, 0), max(after, 0)), "wrap"))
    places = np.arange(-before, length + after)
    if mode == "replicate":
        return Tensor(places.clip(0, length - 1))
    return Tensor(length - 1 - np.abs(length - 1 - np.abs(places)))


def _border(input: Tensor, axis: int, width: int, value: Any) -> Tensor:
    return ops.full((*input.shape[:axis], width, *input.shape[axis + 1 :]), value, dtype=input.dtype)


def _constant_pad(input: Tensor, widths: tuple[int, ...], value: Any = 0) -> Tensor:
    if max(widths) == 0 and min(widths) == 0:
        return input
    shape = list(input.shape)
    for place, width in enumerate(widths):
        shape[-1 - place // 2] += width
    if input.size == 0 or min(shape) <= 0:
        return ops.full(tuple(shape), value, dtype=input.dtype)
    if input.dtype == mindspore.bfloat16:
        return _constant_pad(input.float(), widths, value).astype(input.dtype)
    # Not by `ops.pad`: in a graph its gradient is wrong from the second call on.
    for step in range(len(widths) // 2):
        axis, before, after = input.ndim - 1 - step, widths[2 * step], widths[2 * step + 1]
        parts = [input]
        if before > 0:
            parts = [_border(input, axis, before, value), *parts]
        if after > 0:
            parts = [*parts, _border(input, axis, after, value)]
        if len(parts) > 1:
            input = mint.cat(parts, axis)
        if min(before, after) < 0:
            input = input.narrow(axis, max(-before, 0), shape[axis])
    return input


def pad(input: Tensor, pad: Any, mode: str = "constant", value: Any = None) -> Tensor:
    """`ops.pad` can hang on negative widths, and refuses NumPy integers and 3-D reflection."""
    widths = _ints(pad)
    if len(widths) % 2 or len(widths) > 2 * input.ndim:
        raise RuntimeError(f"{len(widths)} padding widths do not suit an input of shape {input.shape}")
    if mode == "constant" or not any(widths):
        return constant_pad_nd(input, widths, 0 if value is None else value)
    if mode not in ("reflect", "replicate", "circular"):
        raise NotImplementedError(f"Unrecognised padding mode {mode}")
    if value:
        raise RuntimeError(f"Padding mode {mode} does not take a value")
    if min(widths) >= 0 and len(widths) <= 4 and input.dtype == mindspore.float32 and input.size > 0:
        return ops.pad(input, widths, mode)
    output = input.float() if input.dtype == mindspore.bfloat16 else input
    for step in range(len(widths) // 2):
        axis = input.ndim - 1 - step
        sources = _padded_sources(input.shape[axis], widths[2 * step], widths[2 * step + 1], mode)
        output = ops.gather(output, sources, axis)
    return _in_dtype(output, input.dtype)


def constant_pad_nd(input: Tensor, pad: Any, value: Any = 0) -> Tensor:
    """MindSpore has no `constant_pad_nd`."""
    widths = _ints(pad)
    if not any(widths):
        return ops.deepcopy(input)
    padded = _constant_pad(input, widths, value if isinstance(value, (int, float)) else value.item())
    return padded if min(widths) >= 0 else ops.deepcopy(padded)  # A crop is a view.


class _PadNd(Layer):
    _dims = 0
    _pad_mode = ""

    def __init__(self, padding: Any) -> None:
        super().__init__()
        self.padding = _ints(padding, 2 * self._dims)

    def construct(self, input: Tensor) -> Tensor:
        return pad(input, self.padding, self._pad_mode)

    def extend_repr(self) -> str:
        return _settings(self, "padding")


class _ConstantPadNd(_PadNd):
    def __init__(self, padding: Any, value: float) -> None:
        super().__init__(padding)
        self.value = value

    def construct(self, input: Tensor) -> Tensor:
        return pad(input, self.padding, "constant", self.value)


class _ReflectionPadNd(_PadNd):
    _pad_mode = "reflect"


class _ReplicationPadNd(_PadNd):
    _pad_mode = "replicate"


class _CircularPadNd(_PadNd):
    _pad_mode = "circular"


class ConstantPad1d(_ConstantPadNd):
    """MindSpore's layer refuses NumPy integers."""

    _dims = 1


class ConstantPad2d(_ConstantPadNd):
    """MindSpore's layer refuses NumPy integers."""

    _dims = 2


class ConstantPad3d(_ConstantPadNd):
    """MindSpore's layer refuses NumPy integers."""

    _dims = 3


class ReflectionPad1d(_ReflectionPadNd):
    """MindSpore's layer refuses NumPy integers."""

    _dims = 1


class ReflectionPad2d(_ReflectionPadNd):
    """MindSpore's layer refuses NumPy integers."""

    _dims = 2


class ReflectionPad3d(_ReflectionPadNd):
    """MindSpore's layer refuses NumPy integers."""

    _dims = 3


class ReplicationPad1d(_ReplicationPadNd):
    """MindSpore's layer refuses NumPy integers."""

    _dims = 1


class ReplicationPad2d(_ReplicationPadNd):
    """MindSpore's layer refuses NumPy integers."""

    _dims = 2


class ReplicationPad3d(_ReplicationPadNd):
    """MindSpore's layer refuses NumPy integers."""

    _dims = 3


class CircularPad1d(_CircularPadNd):
    """MindSpore has no such layer."""

    _dims = 1


class CircularPad2d(_CircularPadNd):
    """MindSpore has no such layer."""

    _dims = 2


class CircularPad3d(_CircularPadNd):
    """MindSpore has no such layer."""

    _dims = 3


class ZeroPad1d(ConstantPad1d):
    """MindSpore has no such layer on CPU."""

    def __init__(self, padding: Any) -> None:
        super().__init__(padding, 0.0)


class ZeroPad2d(ConstantPad2d):
    """MindSpore's layer refuses NumPy integers."""

    def __init__(self, padding: Any) -> None:
        super().__init__(padding, 0.0)


class ZeroPad3d(ConstantPad3d):
    """MindSpore has no such layer on CPU."""

    def __init__(self, padding: Any) -> None:
        super().__init__(padding, 0.0)
