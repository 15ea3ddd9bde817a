"""Error functions, gamma functions and the others of `torch.special`."""

from __future__ import annotations

import math
from typing import Any

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.elementwise import log1p
from pt2ms.runtime.tensor.logic import clamp
from pt2ms.runtime.tensor.promotion import _floated, _floated_together, _in_dtype


@tensor_method("erf")
def erf(input: Tensor) -> Tensor:
    """`ops.erf` refuses integers."""
    return ops.erf(_floated(input))


@tensor_method("erfc")
def erfc(input: Tensor) -> Tensor:
    """`ops.erfc` refuses integers."""
    return ops.erfc(_floated(input))


def _inverse_erfc(tail: Tensor) -> Tensor:
    """For float64 values from 0 to 1, by Newton's method. The last step gives the gradient."""
    target = ops.log(mint.where(tail == 0, 1, tail))
    root = ops.sqrt(-target)
    for _ in range(7):
        root = ops.stop_gradient(root)
        value = ops.erfc(root)
        root = root + (ops.log(value) - target) * value * ops.exp(root * root) * (math.sqrt(math.pi) / 2)
    return mint.where(tail == 0, math.inf, root)


@tensor_method("erfinv")
def erfinv(input: Tensor) -> Tensor:
    """`ops.erfinv` is over 1% off near 1 and -1."""
    precise = _in_dtype(input, mindspore.float64)
    signs = mint.where(precise < 0, -1, 1)
    return _in_dtype(signs * _inverse_erfc(1 - signs * precise), _floated(input).dtype)


@tensor_method("lgamma")
def lgamma(input: Tensor) -> Tensor:
    """`ops.lgamma` refuses integers."""
    return ops.lgamma(_floated(input))


@tensor_method("digamma")
def digamma(input: Tensor) -> Tensor:
    """`ops.digamma` refuses integers."""
    return ops.digamma(_floated(input))


@tensor_method("i0")
def i0(input: Tensor) -> Tensor:
    """`ops.i0` refuses integers."""
    return ops.i0(_floated(input))


def i0e(input: Tensor) -> Tensor:
    """`ops.bessel_i0e` refuses integers."""
    return ops.bessel_i0e(_floated(input))


def i1(input: Tensor) -> Tensor:
    """`ops.bessel_i1` refuses integers, and its gradient at zero is twice too large."""
    input = _floated(input)
    return mint.where(input == 0, input / 2, ops.bessel_i1(input))


def i1e(input: Tensor) -> Tensor:
    """`ops.bessel_i1e` refuses integers."""
    return ops.bessel_i1e(_floated(input))


@tensor_method("logit")
def logit(input: Tensor, eps: float | None = None) -> Tensor:
    """`ops.logit` refuses integers, and its gradient can crash the process."""
    input = _floated(input) if eps is None else clamp(_floated(input), eps, 1 - eps)
    outside = mint.logical_or(input < 0, input > 1)
    return ops.log(input / (1 - input)) * mint.where(outside, math.nan, ops.ones_like(input))


@tensor_method("mvlgamma")
def mvlgamma(input: Tensor, p: int) -> Tensor:
    """`ops.mvlgamma` refuses integers."""
    terms = [lgamma(_floated(input) - step / 2) for step in range(p)]
    return ops.addn(terms) + p * (p - 1) / 4 * math.log(math.pi)


def polygamma(n: int, input: Tensor) -> Tensor:
    """`ops.polygamma` wants `n` as a tensor, and refuses integer input."""
    return digamma(input) if n == 0 else ops.polygamma(Tensor(n), _floated(input))


@tensor_method("polygamma")
def tensor_polygamma(input: Tensor, n: int) -> Tensor:
    """MindSpore's tensors have no `polygamma`."""
    return polygamma(n, input)


def ndtr(input: Tensor) -> Tensor:
    """MindSpore has no `ndtr`."""
    return ops.erfc(_floated(input) * -math.sqrt(0.5)) / 2


def ndtri(input: Tensor) -> Tensor:
    """MindSpore has no `ndtri`."""
    precise = _in_dtype(input, mindspore.float64)
    low = precise < 0.5
    root = _inverse_erfc(2 * mint.where(low, precise, 1 - precise))
    return _in_dtype(mint.where(low, -root, root) * math.sqrt(2), _floated(input).dtype)


def erfcx(input: Tensor) -> Tensor:
    """MindSpore has no `erfcx`."""
    precise = _in_dtype(input, mindspore.float64)
    # From 25 on `erfc` underflows, and the asymptotic series is exact to ten digits.
    far = precise > 25
    low, high = mint.where(far, 0, precise), mint.where(far, precise, 25)
    step = 0.5 / (high * high)
    series = (1 - step * (1 - 3 * step * (1 - 5 * step))) / (high * math.sqrt(math.pi))
    return _in_dtype(mint.where(far, series, ops.exp(low * low) * ops.erfc(low)), _floated(input).dtype)


def log_ndtr(input: Tensor) -> Tensor:
    """MindSpore has no `log_ndtr`."""
    input = _floated(input)
    tail = input < -1
    low, high = mint.where(tail, input, 0), mint.where(tail, 0, input)
    in_tail = ops.log(erfcx(low * -math.sqrt(0.5)) / 2) - low * low / 2
    return mint.where(tail, in_tail, log1p(-ndtr(-high)))


def entr(input: Tensor) -> Tensor:
    """MindSpore has no `entr`."""
    input = _floated(input)
    return mint.where(input < 0, -math.inf, -xlogy(input, input))


def _times_logarithm(factor: Tensor, logarithm: Any, argument: Tensor) -> Tensor:
    """The product, which is zero where the factor is, whatever the logarithm."""
    undefined = mint.logical_and(factor == 0, ~ops.isfinite(logarithm(argument)))
    return factor * logarithm(mint.where(mint.logical_and(undefined, ~ops.isnan(argument)), 1, argument))


@tensor_method("xlogy")
def xlogy(input: Any, other: Any) -> Tensor:
    """`ops.xlogy` refuses integers, and widens float16."""
    input, other = _floated_together(input, other)
    return _times_logarithm(input, ops.log, other)


def xlog1py(input: Any, other: Any) -> Tensor:
    """MindSpore has no `xlog1py`."""
    input, other = _floated_together(input, other)
    return _times_logarithm(input, log1p, other)
