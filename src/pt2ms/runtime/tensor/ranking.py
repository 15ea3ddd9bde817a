"""Extremes and sorting. Indices are int64, NaN is kept, and results have names."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.elementwise import nan_to_num
from pt2ms.runtime.tensor.logic import maximum, minimum
from pt2ms.runtime.tensor.promotion import _axes, _axis, _countable, _in_dtype, _is_exact
from pt2ms.runtime.tensor.reductions import _reduced_count, _reduced_shape
from pt2ms.runtime.tensor.results import ValuesIndices, _named


class _MinMax(NamedTuple):
    min: Tensor
    max: Tensor


def _order_key(input: Tensor, nan_largest: bool = True) -> Tensor:
    """Values in the same order as the input's, with NaN at one end, since MindSpore's kernels skip it."""
    if _is_exact(input):
        return _countable(input)
    if nan_largest:
        return nan_to_num(ops.stop_gradient(input), math.inf, None, -math.inf)
    return nan_to_num(ops.stop_gradient(input), -math.inf, math.inf, None)


def _ranked(input: Tensor, indices: Tensor, dim: int, keepdim: bool = True) -> Any:
    """The values at `indices`, with the indices."""
    indices = _in_dtype(indices, mindspore.int64)
    if input.ndim == 0:
        return _named(ValuesIndices, ops.deepcopy(input), indices.reshape(()))
    values = mint.gather(input, dim, indices)
    if not keepdim:
        values, indices = values.squeeze(dim), indices.squeeze(dim)
    return _named(ValuesIndices, values, indices)


def _require_values(input: Tensor, dim: Any) -> None:
    if _reduced_count(input, dim) == 0:
        error = RuntimeError if dim is None else IndexError
        raise error("Expected the reduced dimensions to have non-zero size")


def _extreme_index(input: Tensor, dim: int | None, keepdim: bool, largest: bool) -> Tensor:
    _require_values(input, dim)
    shape = _reduced_shape(input, dim, keepdim)
    if input.ndim == 0 or 0 in input.shape:
        return ops.zeros(shape, mindspore.int64)
    key = _order_key(input, largest)
    pick = mint.max if largest else mint.min
    return (pick(key.reshape(-1), 0) if dim is None else pick(key, int(dim)))[1].reshape(shape)


@tensor_method("argmax")
def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """MindSpore's `argmax` skips NaN, and ignores `keepdim` when there is no `dim`."""
    return _extreme_index(input, dim, keepdim, True)


@tensor_method("argmin")
def argmin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """MindSpore's `argmin` gives int32, and skips NaN."""
    return _extreme_index(input, dim, keepdim, False)


def _extreme_value(reduce: Any, input: Tensor, dim: Any, keepdim: bool) -> Tensor:
    _require_values(input, dim)
    axes = _axes(dim, input.ndim)
    result = reduce(_countable(input), axes, keepdim)
    if _is_exact(input):
        return _in_dtype(result, input.dtype)
    return mint.where(ops.any(ops.isnan(input), axes, keepdim), math.nan, result)


@tensor_method("amax")
def amax(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    """MindSpore's `amax` skips NaN and refuses booleans, and the method has no `dim`."""
    return _extreme_value(mint.amax, input, dim, keepdim)


@tensor_method("amin")
def amin(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    """MindSpore's `amin` skips NaN and refuses booleans, and the method has no `dim`."""
    return _extreme_value(mint.amin, input, dim, keepdim)


@tensor_method("aminmax")
def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> Any:
    """The result of `ops.aminmax` has no names, and it reduces only the first axis by default."""
    return _named(_MinMax, amin(input, dim, keepdim), amax(input, dim, keepdim))


@tensor_method("max")
def tensor_max(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Tensor | None = None) -> Any:
    """MindSpore's `max` skips NaN, refuses booleans, and its result has no `.values` or `.indices`."""
    if other is not None or isinstance(dim, Tensor):
        return maximum(input, dim if other is None else other)
    return amax(input) if dim is None else _ranked(input, argmax(input, dim, True), dim, keepdim)


@tensor_method("min")
def tensor_min(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Tensor | None = None) -> Any:
    """MindSpore's `min` skips NaN, refuses booleans, and its result has no `.values` or `.indices`."""
    if other is not None or isinstance(dim, Tensor):
        return minimum(input, dim if other is None else other)
    return amin(input) if dim is None else _ranked(input, argmin(input, dim, True), dim, keepdim)


@tensor_method("argsort")
def argsort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Tensor:
    """MindSpore's `argsort` gives int32, and leaves values unsorted around a NaN."""
    axis = _axis(dim, input.ndim)
    if input.ndim == 0 or 0 in input.shape:
        return ops.zeros(input.shape, mindspore.int64)
    return ops.cast(ops.sort(_order_key(input), axis, bool(descending))[1], mindspore.int64)


@tensor_method("sort")
def sort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Any:
    """MindSpore's `sort` gives int32 indices in a plain tuple, and leaves values unsorted around a NaN."""
    return _ranked(input, argsort(input, dim, descending), dim)


@tensor_method("msort")
def msort(input: Tensor) -> Tensor:
    """`ops.msort` leaves values unsorted around a NaN."""
    return sort(input, 0)[0]


def _checked_rank(input: Tensor, k: int, dim: int, least: int) -> int:
    if not least <= k <= _reduced_count(input, dim):
        raise RuntimeError(f"selected index k={k} is out of range")
    return int(k)


@tensor_method("topk")
def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    """MindSpore's `topk` gives int32 indices in a plain tuple, skips NaN, and refuses `k=0`."""
    k, axis = _checked_rank(input, k, dim, 0), _axis(dim, input.ndim)
    if input.ndim == 0 or k == 0 or 0 in input.shape:
        shape = [k if each == axis else size for each, size in enumerate(input.shape)]
        return _ranked(input, ops.zeros(tuple(shape), mindspore.int64), axis)
    key = _order_key(input)
    if not largest:
        # `ops.topk` would negate the values itself, which wraps around for integers.
        key = -1 - ops.cast(key, mindspore.int64) if _is_exact(input) else -key
    return _ranked(input, ops.topk(key, k, axis)[1], axis)


@tensor_method("kthvalue")
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    """MindSpore has no `kthvalue`."""
    k = _checked_rank(input, k, dim, 1)
    return _ranked(input, ops.atleast_1d(argsort(input, dim)).narrow(dim, k - 1, 1), dim, keepdim)
