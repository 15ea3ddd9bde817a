"""Sums, means and products. MindSpore leaves the result of reducing nothing uninitialised."""

from __future__ import annotations

import math
from typing import Any

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.complex_numbers import tensor_complex
from pt2ms.runtime.tensor.promotion import _axes, _floated, _in_dtype, _is_exact


def _reduced_shape(input: Tensor, dim: Any, keepdim: bool) -> tuple[int, ...]:
    axes = _axes(dim, input.ndim)
    sizes = [
        1 if axis in axes else size for axis, size in enumerate(input.shape) if keepdim or axis not in axes
    ]
    return tuple(sizes)


def _reduced(reduce: Any, input: Tensor, dim: Any, keepdim: bool, of_nothing: Any) -> Tensor:
    if 0 in input.shape:
        # A constant also keeps the backward pass away from empty tensors, where its sums are arbitrary too.
        return ops.full(_reduced_shape(input, dim, keepdim), of_nothing, dtype=input.dtype)
    return reduce(input, _axes(dim, input.ndim), keepdim)


def _reduced_count(input: Tensor, dim: Any) -> int:
    count = 1
    for axis in _axes(dim, input.ndim):
        count *= input.shape[axis]
    return count


def _accumulable(input: Tensor, dtype: Any) -> Tensor:
    """The input in the dtype that PyTorch sums and multiplies it in."""
    return _in_dtype(input, mindspore.int64 if dtype is None and _is_exact(input) else dtype)


@tensor_method("sum")
def tensor_sum(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """MindSpore's sum of an empty selection is an arbitrary value."""
    return _in_dtype(_reduced(mint.sum, _accumulable(input, dtype), dim, keepdim, 0), dtype)


@tensor_method("mean")
def mean(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """MindSpore's mean of an empty selection is an arbitrary value, and a complex one has no gradient."""
    input = _in_dtype(input, dtype)
    if _is_exact(input):
        raise RuntimeError("mean(): the input dtype must be floating point or complex")
    if input.is_complex():
        parts = [_reduced(mint.mean, part(input), dim, keepdim, math.nan) for part in (ops.real, ops.imag)]
        return tensor_complex(parts[0], parts[1])
    return _reduced(mint.mean, input, dim, keepdim, math.nan)


@tensor_method("prod")
def prod(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """MindSpore's product of an empty selection is an arbitrary value."""
    return _reduced(ops.prod, _accumulable(input, dtype), dim, keepdim, 1)


@tensor_method("nansum")
def nansum(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """`ops.nansum` does not widen integers."""
    numbers = input if _is_exact(input) else mint.where(input != input, ops.zeros_like(input), input)
    return tensor_sum(numbers, dim, keepdim, dtype=dtype)


@tensor_method("nanmean")
def nanmean(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """`ops.nanmean` of an empty selection is an arbitrary value."""
    return nansum(input, dim, keepdim, dtype=dtype) / tensor_sum(input == input, dim, keepdim)


@tensor_method("count_nonzero")
def count_nonzero(input: Tensor, dim: Any = None) -> Tensor:
    """`ops.count_nonzero` gives int32, and refuses booleans."""
    return tensor_sum(input != 0, dim)


def _truth_over(reduce: Any, input: Tensor, dim: Any, keepdim: bool, of_nothing: bool) -> Tensor:
    truth = input if input.dtype == mindspore.bool_ else input != 0
    if not isinstance(dim, (tuple, list)) or len(dim) > 0:
        truth = _reduced(reduce, truth, dim, keepdim, of_nothing)
    return _in_dtype(truth, mindspore.uint8) if input.dtype == mindspore.uint8 else truth


@tensor_method("any")
def tensor_any(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    """MindSpore's `any` is wrong for empty tensors, and for those that do not hold booleans."""
    return _truth_over(ops.any, input, dim, keepdim, False)


@tensor_method("all")
def tensor_all(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    """MindSpore's `all` is wrong for empty tensors, and for those that do not hold booleans."""
    return _truth_over(ops.all, input, dim, keepdim, True)


@tensor_method("logsumexp")
def logsumexp(input: Tensor, dim: Any, keepdim: bool = False) -> Tensor:
    """`ops.logsumexp` gives NaN where the largest value is infinite, as in a row that is masked whole."""
    input = _floated(input)
    peak = _reduced(mint.amax, ops.stop_gradient(input), dim, True, 0)
    peak = mint.where(ops.isinf(peak), 0, peak)
    total = tensor_sum(ops.exp(input - peak), dim, keepdim)
    return ops.log(total) + peak.reshape(total.shape)
