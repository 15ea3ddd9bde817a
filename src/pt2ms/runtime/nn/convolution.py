"""Convolutions and transposed convolutions, as functions."""

from __future__ import annotations

from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, ops

from pt2ms.runtime.nn.arguments import _from_shapes, _ints, _on_batch, _primitive, _reverse_repeat_tuple
from pt2ms.runtime.nn.padding import _constant_pad
from pt2ms.runtime.tensor.products import _real_matmul
from pt2ms.runtime.tensor.promotion import _in_dtype


def _padding_widths(padding: Any, kernel: Any, dilation: Any) -> tuple[int, ...]:
    """A convolution's padding in the order that `pad` takes: both sides of the last axis first."""
    if not isinstance(padding, str):
        return _reverse_repeat_tuple(_ints(padding, len(kernel)), 2)
    if padding not in ("same", "valid"):
        raise ValueError(f"Invalid padding string {padding}: use 'same' or 'valid'")
    widths: tuple[int, ...] = ()
    for size, step in zip(kernel, dilation):
        total = step * (size - 1) if padding == "same" else 0
        widths = (total // 2, total - total // 2, *widths)
    return widths


@_from_shapes
def _window_places(shape: Any, kernel: Any, stride: Any, dilation: Any) -> Tensor:
    """Flat places in an array of this shape, as (place in the window, *position of the window)."""
    places = np.arange(np.prod(shape)).reshape(shape)
    spans = tuple(step * (size - 1) + 1 for size, step in zip(kernel, dilation))
    windows = np.lib.stride_tricks.sliding_window_view(places, spans)
    windows = windows[tuple(slice(None, None, step) for step in stride + dilation)]
    return Tensor(np.moveaxis(windows.reshape(*windows.shape[: len(shape)], -1), -1, 0).copy())


def _convolve_by_product(input: Tensor, weight: Tensor, stride: Any, dilation: Any, groups: int) -> Tensor:
    """For float64 and integers, which the convolution kernels refuse."""
    places = _window_places(input.shape[2:], weight.shape[2:], stride, dilation)
    windows = ops.gather(input.double().flatten(start_dim=2), places.reshape(-1), 2)
    filters = weight.double().reshape(1, groups, weight.shape[0] // groups, -1)
    output = _real_matmul(filters, windows.reshape(input.shape[0], groups, filters.shape[3], -1))
    return output.reshape((input.shape[0], weight.shape[0], *places.shape[1:])).astype(input.dtype)


def _has_convolution_kernel(input: Tensor) -> bool:
    return input.dtype in (mindspore.float32, mindspore.float16, mindspore.bfloat16)


def _convolve_batch(
    input: Tensor, weight: Tensor, widths: Any, stride: Any, dilation: Any, groups: int
) -> Tensor:
    if not _has_convolution_kernel(input):
        return _convolve_by_product(_constant_pad(input, widths), weight, stride, dilation, groups)
    if input.dtype == mindspore.bfloat16:
        output = _convolve_batch(input.float(), weight.float(), widths, stride, dilation, groups)
        return output.astype(input.dtype)
    if weight.ndim == 3:
        row, filters = input.unsqueeze(2), weight.unsqueeze(2)
        return _convolve_batch(row, filters, (*widths, 0, 0), (1, *stride), (1, *dilation), groups).squeeze(2)
    build = _primitive(ops.Conv2D if weight.ndim == 4 else ops.Conv3D)
    sides = widths[4:] + widths[2:4] + widths[:2]
    convolve = build(weight.shape[0], weight.shape[2:], 1, "pad", sides, stride, dilation, groups)
    return convolve(input, weight)


def _with_bias(output: Tensor, bias: Tensor | None, dims: int) -> Tensor:
    if bias is None:
        return output
    # The kernel's gradient refuses three dimensions with a last one of size 1.
    if dims > 1 and output.ndim == dims + 2 and output.dtype == mindspore.float32 and output.shape[0] > 0:
        return ops.bias_add(output, bias)
    wide = output.float() if output.dtype == mindspore.bfloat16 else output
    return _in_dtype(wide + _in_dtype(bias, wide.dtype).reshape((-1,) + (1,) * dims), output.dtype)


def _convolve(
    dims: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Any,
    padding: Any,
    dilation: Any,
    groups: int,
) -> Tensor:
    stride, dilation, shape = _ints(stride, dims), _ints(dilation, dims), weight.shape
    if len(shape) != dims + 2:
        raise RuntimeError(f"conv{dims}d needs a {dims + 2}D weight, but got shape {shape}")
    if isinstance(padding, str) and padding == "same" and max(stride) > 1:
        raise RuntimeError("padding='same' is not supported for strided convolutions")
    widths = _padding_widths(padding, shape[2:], dilation)
    output = _on_batch(_convolve_batch, input, dims, weight, widths, stride, dilation, int(groups))
    return _with_bias(output, bias, dims)


def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Tensor:
    """`ops.conv1d` has `pad_mode` before `padding`, and refuses a single sample and float64."""
    return _convolve(1, input, weight, bias, stride, padding, dilation, groups)


def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Tensor:
    """`ops.conv2d` has `pad_mode` before `padding`, and refuses a single sample and float64."""
    return _convolve(2, input, weight, bias, stride, padding, dilation, groups)


def conv3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Tensor:
    """`ops.conv3d` has `pad_mode` before `padding`, and refuses a single sample and float64."""
    return _convolve(3, input, weight, bias, stride, padding, dilation, groups)


def _spread_by_product(
    input: Tensor, weight: Tensor, stride: Any, dilation: Any, groups: int, size: Any
) -> Tensor:
    """The transpose of `_convolve_by_product`."""
    places = _window_places(size, weight.shape[2:], stride, dilation).reshape(-1)
    batch, channels = input.shape[0], input.shape[1] // groups
    filters = weight.double().reshape(1, groups, channels, -1).swapaxes(2, 3)
    windows = _real_matmul(filters, input.double().reshape(batch, groups, channels, -1))
    count = 1
    for length in size:
        count *= length
    output = ops.unsorted_segment_sum(windows.reshape(-1, places.shape[0]).T, places, count)
    return output.T.reshape((batch, -1, *size)).astype(input.dtype)


def _spread_batch(input: Tensor, weight: Tensor, stride: Any, dilation: Any, groups: int) -> Tensor:
    """A transposed convolution without any padding."""
    inputs, channels, kernel = weight.shape[0], weight.shape[1] * groups, weight.shape[2:]
    axes = range(len(kernel))
    size = tuple([(input.shape[2 + i] - 1) * stride[i] + dilation[i] * (kernel[i] - 1) + 1 for i in axes])
    if not _has_convolution_kernel(input) or (weight.ndim == 5 and dilation[0] > 1):
        return _spread_by_product(input, weight, stride, dilation, groups, size)
    if input.dtype == mindspore.bfloat16:
        return _spread_batch(input.float(), weight.float(), stride, dilation, groups).astype(input.dtype)
    if weight.ndim == 3:
        flat = _spread_batch(input.unsqueeze(2), weight.unsqueeze(2), (1, *stride), (1, *dilation), groups)
        return flat.squeeze(2)
    if weight.ndim == 4:
        spread = _primitive(ops.Conv2DTranspose)(inputs, kernel, "pad", 0, None, 1, stride, dilation, groups)
        return spread(input, weight, (input.shape[0], channels, *size))
    spread = _primitive(ops.Conv3DTranspose)(
        inputs, channels, kernel, 1, "valid", 0, stride, dilation, groups
    )
    output = spread(input, weight)
    for axis in axes:  # A stride that is longer than the kernel leaves zeros at the end.
        output = output.narrow(2 + axis, 0, size[axis])
    return output


def _convolve_transposed(
    dims: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Any,
    padding: Any,
    output_padding: Any,
    groups: int,
    dilation: Any,
) -> Tensor:
    output = _on_batch(
        _spread_batch, input, dims, weight, _ints(stride, dims), _ints(dilation, dims), int(groups)
    )
    widths: tuple[int, ...] = ()
    for cut, extra in zip(_ints(padding, dims), _ints(output_padding, dims)):
        widths = (-cut, extra - cut, *widths)
    return _with_bias(_constant_pad(output, widths), bias, dims).contiguous()


def conv_transpose1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    groups: int = 1,
    dilation: Any = 1,
) -> Tensor:
    """MindSpore has no `conv_transpose1d` that runs on CPU."""
    return _convolve_transposed(1, input, weight, bias, stride, padding, output_padding, groups, dilation)


def conv_transpose2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    groups: int = 1,
    dilation: Any = 1,
) -> Tensor:
    """MindSpore has no `conv_transpose2d` that runs on CPU."""
    return _convolve_transposed(2, input, weight, bias, stride, padding, output_padding, groups, dilation)


def conv_transpose3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    groups: int = 1,
    dilation: Any = 1,
) -> Tensor:
    """MindSpore has no `conv_transpose3d` that runs on CPU."""
    return _convolve_transposed(3, input, weight, bias, stride, padding, output_padding, groups, dilation)


def conv_tbc(input: Tensor, weight: Tensor, bias: Tensor, pad: int = 0) -> Tensor:
    """MindSpore has no convolution over (time, batch, channel)."""
    return conv1d(input.permute(1, 2, 0), weight.permute(2, 1, 0), bias, padding=pad).permute(2, 0, 1)
