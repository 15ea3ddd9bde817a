"""Elementwise functions of one tensor."""

from __future__ import annotations

import math
from typing import Any

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.arithmetic import mul
from pt2ms.runtime.tensor.complex_numbers import _complex_parts, _real_only, tensor_abs, tensor_complex
from pt2ms.runtime.tensor.promotion import _floated, _in_dtype, _is_exact


@tensor_method("exp")
def exp(input: Tensor) -> Tensor:
    """`ops.exp` refuses integers."""
    return ops.exp(_floated(input))


def _exact_near_zero(function: Any, curvature: float, input: Tensor) -> Tensor:
    input = _floated(input)
    if input.is_complex():
        return function(input)
    precise = _in_dtype(input, mindspore.float64)
    series = precise * (1 + curvature * precise)
    return _in_dtype(mint.where(precise.abs() < 1e-5, series, function(precise)), input.dtype)


@tensor_method("expm1")
def expm1(input: Tensor) -> Tensor:
    """`ops.expm1` is just `exp(x) - 1`, so it is zero for small values."""
    return _exact_near_zero(ops.expm1, 0.5, input)


@tensor_method("log")
def log(input: Tensor) -> Tensor:
    """`ops.log` refuses integers."""
    return ops.log(_floated(input))


def _logarithm(input: Tensor, base: int) -> Tensor:
    input = _floated(input)
    if input.is_complex():
        return mul(ops.log(input), 1 / math.log(base))
    result = ops.log(_in_dtype(input, mindspore.float64)) / Tensor(math.log(base), mindspore.float64)
    if input.dtype != mindspore.float64:
        return _in_dtype(result, input.dtype)
    whole = ops.round(result)
    is_power = mint.logical_and(ops.isfinite(whole), mint.pow(base, whole) == input)
    return result + ops.stop_gradient(mint.where(is_power, whole - result, 0))


@tensor_method("log2")
def log2(input: Tensor) -> Tensor:
    """`ops.log2` of 8 is just under 3, which `floor` then turns into 2."""
    return _logarithm(input, 2)


@tensor_method("log10")
def log10(input: Tensor) -> Tensor:
    """`ops.log10` of 1000 is just under 3, which `floor` then turns into 2."""
    return _logarithm(input, 10)


@tensor_method("log1p")
def log1p(input: Tensor) -> Tensor:
    """`ops.log1p` is just `log(1 + x)`, so it is zero for small values."""
    return _exact_near_zero(ops.log1p, -0.5, input)


@tensor_method("rsqrt")
def rsqrt(input: Tensor) -> Tensor:
    """`ops.rsqrt` refuses integers."""
    return ops.rsqrt(_floated(input))


@tensor_method("sigmoid")
def sigmoid(input: Tensor) -> Tensor:
    """`ops.sigmoid` refuses integers."""
    return ops.sigmoid(_floated(input))


@tensor_method("sin")
def sin(input: Tensor) -> Tensor:
    """`ops.sin` refuses integers."""
    return ops.sin(_floated(input))


@tensor_method("cos")
def cos(input: Tensor) -> Tensor:
    """`ops.cos` refuses integers."""
    return ops.cos(_floated(input))


@tensor_method("tan")
def tan(input: Tensor) -> Tensor:
    """`ops.tan` refuses integers."""
    return ops.tan(_floated(input))


@tensor_method("sinh")
def sinh(input: Tensor) -> Tensor:
    """`ops.sinh` refuses integers."""
    return ops.sinh(_floated(input))


@tensor_method("cosh")
def cosh(input: Tensor) -> Tensor:
    """`ops.cosh` refuses integers."""
    return ops.cosh(_floated(input))


@tensor_method("asin")
def asin(input: Tensor) -> Tensor:
    """`ops.asin` refuses integers."""
    return ops.asin(_floated(input))


@tensor_method("acos")
def acos(input: Tensor) -> Tensor:
    """`ops.acos` refuses integers."""
    return ops.acos(_floated(input))


@tensor_method("atan")
def atan(input: Tensor) -> Tensor:
    """`ops.atan` refuses integers."""
    return ops.atan(_floated(input))


@tensor_method("asinh")
def asinh(input: Tensor) -> Tensor:
    """`ops.asinh` refuses integers."""
    return ops.asinh(_floated(input))


@tensor_method("acosh")
def acosh(input: Tensor) -> Tensor:
    """`ops.acosh` refuses integers."""
    return ops.acosh(_floated(input))


@tensor_method("atanh")
def atanh(input: Tensor) -> Tensor:
    """`ops.atanh` refuses integers."""
    return ops.atanh(_floated(input))


@tensor_method("tanh")
def tanh(input: Tensor) -> Tensor:
    """`ops.tanh` refuses integers, and in float32 it is 1e-4 off near 5 and has no gradient beyond."""
    input = _floated(input)
    if input.dtype != mindspore.float32:
        return ops.tanh(input)
    # The double-angle formula squares the kernel's error, and costs less than two casts to float64.
    half = ops.tanh(input * 0.5)
    return (half + half) / (half * half + 1)


@tensor_method("exp2")
def exp2(input: Tensor) -> Tensor:
    """MindSpore's tensors have no `exp2`."""
    return ops.exp2(_floated(input))


@tensor_method("sinc")
def sinc(input: Tensor) -> Tensor:
    """`ops.sinc` is wrong for booleans."""
    _real_only("sinc", input)
    return ops.sinc(_floated(input))


@tensor_method("deg2rad")
def deg2rad(input: Tensor) -> Tensor:
    """`ops.deg2rad` refuses integers and rounds pi to float32."""
    input = _floated(input)
    return input * Tensor(math.pi / 180, input.dtype)


@tensor_method("rad2deg")
def rad2deg(input: Tensor) -> Tensor:
    """`ops.rad2deg` refuses integers and rounds pi to float32."""
    input = _floated(input)
    return input * Tensor(180 / math.pi, input.dtype)


@tensor_method("floor")
def floor(input: Tensor) -> Tensor:
    """`ops.floor` refuses integers."""
    return ops.deepcopy(input) if _is_exact(input) else ops.floor(input)


@tensor_method("ceil")
def ceil(input: Tensor) -> Tensor:
    """`ops.ceil` refuses integers."""
    return ops.deepcopy(input) if _is_exact(input) else ops.ceil(input)


@tensor_method("round")
def tensor_round(input: Tensor, *, decimals: int = 0) -> Tensor:
    """`ops.round` has no kernel for `decimals`, or for bytes."""
    if _is_exact(input):
        return ops.deepcopy(input)
    if decimals == 0:
        return ops.round(input)
    scale = Tensor(10 ** abs(decimals), input.dtype)
    return ops.round(input * scale) / scale if decimals > 0 else ops.round(input / scale) * scale


@tensor_method("sign")
def sign(input: Tensor) -> Tensor:
    """`ops.sign` refuses bytes and booleans."""
    if input.dtype in (mindspore.bool_, mindspore.uint8):
        return _in_dtype(input != 0, input.dtype)
    return ops.sign(input)


@tensor_method("sgn")
def sgn(input: Tensor) -> Tensor:
    """`ops.sgn` refuses bytes and booleans, and has no gradient."""
    if not input.is_complex():
        return sign(input)
    across, up = _complex_parts(input)
    length = tensor_abs(input)
    length = mint.where(length == 0, math.inf, length)
    return tensor_complex(across / length, up / length)


@tensor_method("square")
def square(input: Tensor) -> Tensor:
    """`ops.square` refuses booleans, and has no complex gradient."""
    input = input.long() if input.dtype == mindspore.bool_ else input
    return mul(input, input)


@tensor_method("nan_to_num")
def nan_to_num(
    input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """`ops.nan_to_num` refuses integers and float64."""
    _real_only("nan_to_num", input)
    if _is_exact(input):
        return ops.deepcopy(input)
    nan = 0.0 if nan is None else nan
    if input.dtype != mindspore.float64:
        return ops.nan_to_num(input, nan, posinf, neginf)
    largest = 1.7976931348623157e308
    top = Tensor(largest if posinf is None else posinf, input.dtype)
    bottom = Tensor(-largest if neginf is None else neginf, input.dtype)
    finite = mint.where(ops.isinf(input), mint.where(input > 0, top, bottom), input)
    return mint.where(ops.isnan(input), Tensor(nan, input.dtype), finite)


@tensor_method("fix")
def fix(input: Tensor) -> Tensor:
    """MindSpore calls it `trunc`."""
    return ops.trunc(input)
