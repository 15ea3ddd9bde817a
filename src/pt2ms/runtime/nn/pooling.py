"""Pooling and unpooling, as functions."""

from __future__ import annotations

import math
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, ops

from pt2ms.runtime.nn.arguments import _from_shapes, _ints, _lacks_batch, _on_batch, _primitive, _repeated
from pt2ms.runtime.nn.convolution import _convolve_batch
from pt2ms.runtime.nn.padding import _constant_pad
from pt2ms.runtime.tensor.promotion import _in_dtype, _widened


def _pool_window(dims: int, kernel_size: Any, stride: Any, padding: Any) -> tuple[Any, Any, Any]:
    kernel = _ints(kernel_size, dims)
    steps = () if stride is None else _ints(stride, dims)
    return kernel, steps if len(steps) > 0 else kernel, _ints(padding, dims)


@_from_shapes
def _window_reach(
    lengths: Any, kernel: Any, stride: Any, padding: Any, ceil_mode: bool, count_include_pad: bool
) -> tuple[Any, Tensor, int]:
    """The padding that the windows reach, as `pad` takes it, and the places in each and in a whole one."""
    widths: tuple[int, ...] = ()
    counts = np.ones(())
    for length, size, step, side in zip(lengths, kernel, stride, padding):
        starts = np.arange(-side, length + side - size + (step if ceil_mode else 1), step)
        starts = starts[starts < length]
        if not len(starts) or 2 * side > size:
            raise RuntimeError(f"Windows of {kernel} with padding {padding} do not suit the size {lengths}")
        low, high = (-side, length + side) if count_include_pad else (0, length)
        counts = np.multiply.outer(counts, (starts + size).clip(max=high) - starts.clip(low))
        widths = (side, max(int(starts[-1]) + size - length, 0), *widths)
    return widths, Tensor(counts.astype(np.float32)), math.prod(kernel)


def _pooled_by_kernel(kind: Any, input: Tensor, kernel: Any, stride: Any, widths: Any, fill: float) -> Tensor:
    """The fast kernels are 2-D, and cannot pad as PyTorch does."""
    padded = _constant_pad(input, widths, fill)
    if len(kernel) == 1:
        return _primitive(kind)((1, *kernel), (1, *stride))(padded.unsqueeze(2)).squeeze(2)
    return _primitive(kind)(kernel, stride)(padded)


def _max_pool_batch(input: Tensor, kernel: Any, stride: Any, padding: Any, ceil_mode: bool) -> Tensor:
    widths = _window_reach(input.shape[2:], kernel, stride, padding, ceil_mode, True)[0]
    return _pooled_by_kernel(ops.MaxPool, input, kernel, stride, widths, -math.inf)


def _pooled_maxima(function: Any, input: Tensor, dims: int, return_indices: bool, *arguments: Any) -> Any:
    """Apply a 2-D or 3-D function that gives values and indices for a batch. A line gets a height of one."""
    single, empty = _lacks_batch(input, dims), input.shape[0] == 0
    batch = ops.zeros((1, *input.shape[1:]), input.dtype) if empty else input
    batch = batch.float() if input.dtype == mindspore.bfloat16 else batch
    batch = batch.unsqueeze(0) if single else batch
    values, indices = function(batch.unsqueeze(2) if dims == 1 else batch, *arguments)
    shape = input.shape[:-dims] + values.shape[-dims:]
    if empty:
        values, indices = ops.zeros(shape, input.dtype), ops.zeros(shape, mindspore.int64)
    values = _in_dtype(values if values.shape == shape else values.reshape(shape), input.dtype)
    return (values, _in_dtype(indices, mindspore.int64).reshape(shape)) if return_indices else values


def _window_maxima(
    input: Tensor, kernel: Any, stride: Any, padding: Any, dilation: Any, ceil_mode: bool
) -> Any:
    if len(kernel) == 1:
        return _window_maxima(input, (1, *kernel), (1, *stride), (0, *padding), (1, *dilation), ceil_mode)
    pool = ops.max_pool2d if len(kernel) == 2 else ops.max_pool3d
    return pool(input, kernel, stride, padding, dilation, ceil_mode=ceil_mode, return_indices=True)


def _max_pool(
    dims: int,
    input: Tensor,
    kernel_size: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    ceil_mode: bool,
    return_indices: bool,
) -> Any:
    window = _pool_window(dims, kernel_size, stride, padding)
    if dims < 3 and input.dtype == mindspore.float32 and max(_ints(dilation)) == 1 and not return_indices:
        return _on_batch(_max_pool_batch, input, dims, *window, bool(ceil_mode))
    return _pooled_maxima(
        _window_maxima, input, dims, return_indices, *window, _ints(dilation, dims), bool(ceil_mode)
    )


def max_pool1d(
    input: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """MindSpore has no `max_pool1d`."""
    return _max_pool(1, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


def max_pool2d(
    input: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """`ops.max_pool2d` refuses a single sample, lists and NumPy integers."""
    return _max_pool(2, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


def max_pool3d(
    input: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """`ops.max_pool3d` refuses a single sample, lists and NumPy integers."""
    return _max_pool(3, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


def _average_batch(
    input: Tensor,
    kernel: Any,
    stride: Any,
    padding: Any,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor: int,
) -> Tensor:
    """Not by the 3-D kernel of `ops.avg_pool2d`: its second derivative is wrong."""
    widths, counts, area = _window_reach(
        input.shape[2:], kernel, stride, padding, ceil_mode, count_include_pad
    )
    wide, channels = _widened(input), input.shape[1]
    if wide.dtype == mindspore.float32 and len(kernel) < 3:
        means = _pooled_by_kernel(ops.AvgPool, wide, kernel, stride, widths, 0.0)
        if divisor == 0 and (max(widths) == 0 or (count_include_pad and not ceil_mode)):
            return _in_dtype(means, input.dtype)
        return _in_dtype(means * (area / (divisor if divisor else counts)), input.dtype)
    ones = ops.ones((channels, 1, *kernel), wide.dtype)
    sums = _convolve_batch(wide, ones, widths, stride, (1,) * len(kernel), channels)
    return _in_dtype(sums / (divisor if divisor else counts), input.dtype)


def _avg_pool(
    dims: int,
    input: Tensor,
    kernel_size: Any,
    stride: Any,
    padding: Any,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor: int | None = None,
) -> Tensor:
    window = _pool_window(dims, kernel_size, stride, padding)
    options = (bool(ceil_mode), bool(count_include_pad), 0 if divisor is None else int(divisor))
    return _on_batch(_average_batch, input, dims, *window, *options)


def avg_pool1d(
    input: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """The stride of `ops.avg_pool1d` is 1 by default, and it refuses a single sample."""
    return _avg_pool(1, input, kernel_size, stride, padding, ceil_mode, count_include_pad)


def avg_pool2d(
    input: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """The stride of `ops.avg_pool2d` is 1 by default, and it refuses a single sample."""
    return _avg_pool(2, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)


def avg_pool3d(
    input: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """The stride of `ops.avg_pool3d` is 1 by default, and it refuses a single sample."""
    return _avg_pool(3, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)


def _lp_pool(
    dims: int, input: Tensor, norm_type: float, kernel_size: Any, stride: Any, ceil_mode: bool
) -> Tensor:
    if norm_type == float("inf"):
        return _max_pool(dims, ops.abs(input), kernel_size, stride, 0, 1, ceil_mode, False)
    total = _avg_pool(dims, input**norm_type, kernel_size, stride, 0, ceil_mode, True)
    for size in _ints(kernel_size, dims):
        total = total * size
    # A sum of zero has a gradient of zero, where the root's would be infinite.
    empty = total == 0
    return ops.where(empty, 0, ops.where(empty, 1, total) ** (1 / norm_type))


def lp_pool1d(
    input: Tensor, norm_type: float, kernel_size: Any, stride: Any = None, ceil_mode: bool = False
) -> Tensor:
    """`ops.lp_pool1d` refuses a single sample."""
    return _lp_pool(1, input, norm_type, kernel_size, stride, ceil_mode)


def lp_pool2d(
    input: Tensor, norm_type: float, kernel_size: Any, stride: Any = None, ceil_mode: bool = False
) -> Tensor:
    """`ops.lp_pool2d` refuses a single sample."""
    return _lp_pool(2, input, norm_type, kernel_size, stride, ceil_mode)


def lp_pool3d(
    input: Tensor, norm_type: float, kernel_size: Any, stride: Any = None, ceil_mode: bool = False
) -> Tensor:
    """MindSpore has no `lp_pool3d`."""
    return _lp_pool(3, input, norm_type, kernel_size, stride, ceil_mode)


def _adaptive_size(input: Tensor, dims: int, output_size: Any) -> tuple[int, ...]:
    """None keeps an axis as it is."""
    sizes = _repeated(output_size, dims)
    if len(sizes) != dims:
        raise RuntimeError(f"output_size must have {dims} entries, but got {output_size}")
    return tuple([input.shape[i - dims] if sizes[i] is None else int(sizes[i]) for i in range(dims)])


def _adaptive_average_batch(input: Tensor, size: tuple[int, ...]) -> Tensor:
    if len(size) == 1:
        return _adaptive_average_batch(input.unsqueeze(2), (1, *size)).squeeze(2)
    pool = ops.adaptive_avg_pool2d if len(size) == 2 else ops.adaptive_avg_pool3d
    return _in_dtype(pool(_widened(input), size), input.dtype)


def _adaptive_avg_pool(dims: int, input: Tensor, output_size: Any) -> Tensor:
    size = _adaptive_size(input, dims, output_size)
    if max(size) == 1 and input.size > 0:  # PyTorch takes any number of dimensions here.
        return input.mean(tuple(range(input.ndim - dims, input.ndim)), True)
    return _on_batch(_adaptive_average_batch, input, dims, size)


def _adaptive_maxima(input: Tensor, size: tuple[int, ...]) -> Any:
    if len(size) == 3:
        return ops.adaptive_max_pool3d(input, size, True)
    return ops.adaptive_max_pool2d(input, (1, *size)[-2:], True)


def _adaptive_max_pool(dims: int, input: Tensor, output_size: Any, return_indices: bool) -> Any:
    return _pooled_maxima(
        _adaptive_maxima, input, dims, return_indices, _adaptive_size(input, dims, output_size)
    )


def adaptive_avg_pool1d(input: Tensor, output_size: Any) -> Tensor:
    """`ops.adaptive_avg_pool1d` refuses sizes that do not divide the length."""
    return _adaptive_avg_pool(1, input, output_size)


def adaptive_avg_pool2d(input: Tensor, output_size: Any) -> Tensor:
    """`ops.adaptive_avg_pool2d` refuses lists and NumPy integers."""
    return _adaptive_avg_pool(2, input, output_size)


def adaptive_avg_pool3d(input: Tensor, output_size: Any) -> Tensor:
    """`ops.adaptive_avg_pool3d` refuses lists and NumPy integers."""
    return _adaptive_avg_pool(3, input, output_size)


def adaptive_max_pool1d(input: Tensor, output_size: Any, return_indices: bool = False) -> Any:
    """`ops.adaptive_max_pool1d` refuses sizes that do not divide the length."""
    return _adaptive_max_pool(1, input, output_size, return_indices)


def adaptive_max_pool2d(input: Tensor, output_size: Any, return_indices: bool = False) -> Any:
    """`ops.adaptive_max_pool2d` refuses bfloat16."""
    return _adaptive_max_pool(2, input, output_size, return_indices)


def adaptive_max_pool3d(input: Tensor, output_size: Any, return_indices: bool = False) -> Any:
    """`ops.adaptive_max_pool3d` refuses bfloat16."""
    return _adaptive_max_pool(3, input, output_size, return_indices)


def _max_unpool(
    dims: int, input: Tensor, indices: Tensor, kernel_size: Any, stride: Any, padding: Any, output_size: Any
) -> Tensor:
    kernel, stride, padding = _pool_window(dims, kernel_size, stride, padding)
    if output_size is None:
        output_size = [
            (input.shape[i - dims] - 1) * stride[i] + kernel[i] - 2 * padding[i] for i in range(dims)
        ]
    outer = input.shape[:-dims]
    output = ops.zeros(outer + _ints(output_size)[-dims:], input.dtype)
    rows = (*outer, -1)
    filled = ops.tensor_scatter_elements(
        output.reshape(rows), indices.reshape(rows), input.reshape(rows), len(outer)
    )
    return filled.reshape(output.shape)


def max_unpool1d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    output_size: Any = None,
) -> Tensor:
    """`ops.max_unpool1d` refuses a list for `output_size`."""
    return _max_unpool(1, input, indices, kernel_size, stride, padding, output_size)


def max_unpool2d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    output_size: Any = None,
) -> Tensor:
    """`ops.max_unpool2d` refuses a list for `output_size`."""
    return _max_unpool(2, input, indices, kernel_size, stride, padding, output_size)


def max_unpool3d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    output_size: Any = None,
) -> Tensor:
    """`ops.max_unpool3d` refuses a list for `output_size`."""
    return _max_unpool(3, input, indices, kernel_size, stride, padding, output_size)
