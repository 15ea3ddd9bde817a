"""Spread, order statistics and correlation."""

from __future__ import annotations

import math
from typing import Any

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.complex_numbers import _real_only, _root_of
from pt2ms.runtime.tensor.logic import clamp, isnan
from pt2ms.runtime.tensor.norms import _squared_magnitude
from pt2ms.runtime.tensor.promotion import _in_dtype, _is_exact, _widened
from pt2ms.runtime.tensor.ranking import _order_key, _ranked, _require_values, amax, argmax, argsort, sort
from pt2ms.runtime.tensor.reductions import _reduced_count, _reduced_shape, mean, tensor_any, tensor_sum


def _variance_and_mean(
    input: Tensor, dim: Any, unbiased: bool | None, keepdim: bool, correction: float | None, root: bool
) -> tuple[Tensor, Tensor]:
    if isinstance(dim, bool):  # As in `x.var(False)`.
        dim, unbiased = None, dim
    if correction is None:
        correction = 1 if unbiased is None or unbiased else 0
    precise = input if _is_exact(input) else _widened(input)
    centre = mean(precise, dim, True)
    squares = tensor_sum(_squared_magnitude(precise - centre), dim, keepdim)
    variance = squares / max(_reduced_count(input, dim) - correction, 0)
    spread = _in_dtype(_root_of(variance) if root else variance, None if input.is_complex() else input.dtype)
    return spread, _in_dtype(centre.reshape(spread.shape), input.dtype)


@tensor_method("var")
def var(
    input: Tensor, dim: Any = None, unbiased: Any = None, keepdim: bool = False, *, correction: Any = None
) -> Tensor:
    """MindSpore's `var` has no Bessel correction by default, and a NaN gradient for equal values."""
    return _variance_and_mean(input, dim, unbiased, keepdim, correction, False)[0]


@tensor_method("std")
def std(
    input: Tensor, dim: Any = None, unbiased: Any = None, keepdim: bool = False, *, correction: Any = None
) -> Tensor:
    """MindSpore's `std` has no Bessel correction by default, and a NaN gradient for equal values."""
    return _variance_and_mean(input, dim, unbiased, keepdim, correction, True)[0]


def var_mean(
    input: Tensor, dim: Any = None, unbiased: Any = None, keepdim: bool = False, *, correction: Any = None
) -> tuple[Tensor, Tensor]:
    """`ops.var_mean` has no Bessel correction by default, and a NaN gradient for equal values."""
    return _variance_and_mean(input, dim, unbiased, keepdim, correction, False)


def std_mean(
    input: Tensor, dim: Any = None, unbiased: Any = None, keepdim: bool = False, *, correction: Any = None
) -> tuple[Tensor, Tensor]:
    """`ops.std_mean` has no Bessel correction by default, and a NaN gradient for equal values."""
    return _variance_and_mean(input, dim, unbiased, keepdim, correction, True)


def _median(input: Tensor, dim: int | None, keepdim: bool, skip_nan: bool) -> Any:
    if dim is not None:
        return _median_along(input, dim, keepdim, skip_nan)
    if 0 in input.shape:
        return Tensor(math.nan, input.dtype)
    value = _median_along(input.reshape(-1), 0, False, skip_nan)[0]
    if _is_exact(input):
        return value
    # Equal values share the gradient, as they do in `amax`.
    return mint.where(isnan(value), value, amax(mint.where(input == value, input, -math.inf)))


def _median_along(input: Tensor, dim: int, keepdim: bool, skip_nan: bool) -> Any:
    _require_values(input, dim)
    rows = ops.atleast_1d(input)
    missing = isnan(rows)
    middle = clamp(tensor_sum(~missing, dim, True) - 1, min=0) // 2
    indices = mint.gather(argsort(rows, dim), dim, middle)
    if not skip_nan:
        indices = mint.where(tensor_any(missing, dim, True), argmax(missing, dim, True), indices)
    return _ranked(input, indices, dim, keepdim)


@tensor_method("median")
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """MindSpore's `median` reduces only the last axis by default, and always returns a plain pair."""
    return _median(input, dim, keepdim, False)


@tensor_method("nanmedian")
def nanmedian(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """`ops.nanmedian` reduces only the last axis by default, and always returns a plain pair."""
    return _median(input, dim, keepdim, True)


@tensor_method("mode")
def tensor_mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> Any:
    """MindSpore has no `mode`."""
    _require_values(input, dim)
    values, order = sort(_order_key(ops.atleast_1d(input)).swapaxes(dim, -1))
    values = _in_dtype(values, mindspore.int64 if _is_exact(input) else mindspore.float64)
    ends = ops.searchsorted(values, values, right=True)
    longest = argmax(ends - ops.searchsorted(values, values), -1, True)
    indices = mint.gather(order, -1, mint.gather(ends, -1, longest) - 1)
    return _ranked(input, indices.swapaxes(dim, -1), dim, keepdim)


def _quantile(input: Tensor, q: Any, dim: int | None, keepdim: bool, how: str, skip_nan: bool) -> Tensor:
    _require_values(input, dim)
    if not isinstance(q, Tensor) and not 0 <= q <= 1:
        raise RuntimeError(f"quantile() q must be in the range [0, 1] but got {q}")
    q = _in_dtype(q, input.dtype)
    rows = input.reshape(-1) if dim is None else ops.atleast_1d(input).movedim(dim, -1)
    rows = sort(rows)[0]
    last = rows.shape[-1] - 1
    missing = tensor_sum(isnan(rows), -1, True)
    # NaN sorts last, so a row that holds one gives NaN when read at its end.
    ranks = q.reshape(-1) * clamp(last - missing, min=0)
    ranks = ranks if skip_nan else mint.where(missing > 0, last, ranks)
    if how in ("lower", "higher", "nearest"):
        ranks = {"lower": ops.floor, "higher": ops.ceil, "nearest": ops.round}[how](ranks)
    elif how not in ("linear", "midpoint"):
        raise RuntimeError(f"quantile() got an unknown interpolation: {how}")
    result = mint.gather(rows, -1, ranks.long())
    if how in ("linear", "midpoint"):
        weight = 0.5 if how == "midpoint" else ranks - ops.floor(ranks)
        result = result + (mint.gather(rows, -1, ops.ceil(ranks).long()) - result) * weight
    return result.movedim(-1, 0).reshape(q.shape + _reduced_shape(input, dim, keepdim))


@tensor_method("quantile")
def quantile(
    input: Tensor, q: Any, dim: int | None = None, keepdim: bool = False, *, interpolation: str = "linear"
) -> Tensor:
    """MindSpore's `quantile` does not run."""
    return _quantile(input, q, dim, keepdim, interpolation, False)


@tensor_method("nanquantile")
def nanquantile(
    input: Tensor, q: Any, dim: int | None = None, keepdim: bool = False, *, interpolation: str = "linear"
) -> Tensor:
    """MindSpore's `nanquantile` does not run."""
    return _quantile(input, q, dim, keepdim, interpolation, True)


@tensor_method("corrcoef")
def corrcoef(input: Tensor) -> Tensor:
    """MindSpore has no `corrcoef`."""
    _real_only("corrcoef", input)
    covariance = ops.cov(input)
    if covariance.ndim == 0:
        return covariance / covariance
    spread = ops.sqrt(ops.diagonal(covariance))
    return clamp(covariance / spread[:, None] / spread, -1, 1)
