"""Running sums, products and extremes, and differences between neighbours."""

from __future__ import annotations

from typing import Any

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.arithmetic import logaddexp, mul
from pt2ms.runtime.tensor.complex_numbers import _real_only
from pt2ms.runtime.tensor.promotion import _axis, _floated, _in_dtype, _is_exact, _promoted
from pt2ms.runtime.tensor.ranking import _order_key, _ranked
from pt2ms.runtime.tensor.reductions import _accumulable, tensor_sum


def _nothing_to_scan(input: Tensor, dim: int) -> bool:
    _axis(dim, input.ndim)
    return input.ndim == 0 or 0 in input.shape


@tensor_method("cumsum")
def cumsum(input: Tensor, dim: int, *, dtype: Any = None) -> Tensor:
    """MindSpore's `cumsum` counts in int32, drifts on long float32 rows, and refuses empty tensors."""
    input = _accumulable(input, dtype)
    if _nothing_to_scan(input, dim):
        return ops.deepcopy(input)
    precise = _in_dtype(input, mindspore.float64) if input.is_floating_point() else input
    return _in_dtype(ops.cumsum(precise, int(dim)), input.dtype)


@tensor_method("cumprod")
def cumprod(input: Tensor, dim: int, *, dtype: Any = None) -> Tensor:
    """The gradient of MindSpore's `cumprod` is NaN at a zero."""
    _real_only("cumprod", input)
    input = _accumulable(input, dtype)
    if _nothing_to_scan(input, dim):
        return ops.deepcopy(input)
    if _is_exact(input):
        return _in_dtype(mint.cumprod(input, dim), input.dtype)
    zero = input == 0
    zeros_so_far = cumsum(zero, dim)
    # The first zero stays a factor, so that it has a gradient; after a second one nothing has.
    first_zero = ops.cumsum(mint.where(zero, input, 0), dim)
    factor = mint.where(zeros_so_far == 0, 1, mint.where(zeros_so_far == 1, first_zero, 0))
    return mint.cumprod(mint.where(zero, 1, input), dim) * factor


@tensor_method("logcumsumexp")
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    """`ops.logcumsumexp` gives NaN after an infinity."""
    total = _floated(input)
    if _nothing_to_scan(input, dim):
        return ops.deepcopy(total)
    length = input.shape[dim]
    reach = 1
    while reach < length:
        joined = logaddexp(total.narrow(dim, 0, length - reach), total.narrow(dim, reach, length - reach))
        total = mint.cat([total.narrow(dim, 0, reach), joined], dim)
        reach *= 2
    return total


def _running_extreme(input: Tensor, dim: int, largest: bool) -> Any:
    if _nothing_to_scan(input, dim):
        return _ranked(input, ops.zeros(input.shape, mindspore.int64), dim)
    scan = ops.cummax if largest else ops.cummin
    return _ranked(input, scan(_order_key(input, largest), _axis(dim, input.ndim))[1], dim)


@tensor_method("cummax")
def cummax(input: Tensor, dim: int) -> Any:
    """`ops.cummax` has no gradient kernel, and its result has no names."""
    return _running_extreme(input, dim, True)


@tensor_method("cummin")
def cummin(input: Tensor, dim: int) -> Any:
    """`ops.cummin` gives int32 indices, and its result has no names."""
    return _running_extreme(input, dim, False)


def _neighbours(input: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """Each element but the last, and the one after it."""
    before = (slice(None),) * _axis(dim, input.ndim)
    return input[(*before, slice(None, -1))], input[(*before, slice(1, None))]


@tensor_method("diff")
def diff(
    input: Tensor, n: int = 1, dim: int = -1, prepend: Tensor | None = None, append: Tensor | None = None
) -> Tensor:
    """`ops.diff` takes only first differences."""
    if n == 0:
        return ops.deepcopy(input)
    input = mint.cat(_promoted(*[part for part in (prepend, input, append) if part is not None]), dim)
    for _ in range(min(n, input.shape[dim])):
        left, right = _neighbours(input, dim)
        input = right != left if input.dtype == mindspore.bool_ else right - left
    return input


def _trapezoid_areas(y: Tensor, x: Tensor | None, dx: Any, dim: int) -> Tensor:
    if x is not None:
        if x.ndim == 1:
            x = x.reshape((x.shape[0],) + (1,) * (y.ndim - 1 - _axis(dim, y.ndim)))
        dx = diff(x.reshape((1,) * (y.ndim - x.ndim) + x.shape), 1, dim)
    left, right = _neighbours(y, dim)
    return mul(left + right, dx) / 2


def trapezoid(y: Tensor, x: Tensor | None = None, *, dx: Any = 1, dim: int = -1) -> Tensor:
    """`ops.trapz` does not broadcast `x`."""
    return tensor_sum(_trapezoid_areas(y, x, dx, dim), dim)


def cumulative_trapezoid(y: Tensor, x: Tensor | None = None, *, dx: Any = 1, dim: int = -1) -> Tensor:
    """MindSpore has no `cumulative_trapezoid`."""
    return cumsum(_trapezoid_areas(y, x, dx, dim), dim)
