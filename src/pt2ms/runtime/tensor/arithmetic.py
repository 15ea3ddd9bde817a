"""Elementwise arithmetic of several tensors or numbers."""

from __future__ import annotations

import math
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.complex_numbers import _bilinear, _complex_parts, tensor_complex
from pt2ms.runtime.tensor.promotion import (
    _countable,
    _floated_together,
    _in_dtype,
    _is_exact,
    _promoted,
    _promoted_integers,
    _widened,
)


def _is_tensor_operation(first: Any, second: Any) -> bool:
    """Helpers that also stand for an operator leave other operands, as in `[0] * count`, to Python."""
    if isinstance(first, Tensor):
        return isinstance(second, (Tensor, int, float, complex, np.generic, np.ndarray))
    return isinstance(second, Tensor) and _is_tensor_operation(second, first)


@tensor_method("mul")
def mul(input: Any, other: Any) -> Any:
    """MindSpore cannot multiply complex by real operands, nor differentiate a complex product."""
    return _bilinear(mint.mul, input, other) if _is_tensor_operation(input, other) else input * other


def _scaled(factor: Any, input: Any) -> Any:
    return input if not isinstance(factor, Tensor) and factor == 1 else mul(input, factor)


@tensor_method("add")
def add(input: Any, other: Any, *, alpha: Any = 1) -> Tensor:
    """MindSpore's `add` takes no complex number, and no tensor for `alpha`."""
    input, other = _promoted(input, other)
    return mint.add(input, _scaled(alpha, other))


@tensor_method("sub")
def sub(input: Any, other: Any, *, alpha: Any = 1) -> Tensor:
    """MindSpore's `sub` takes no complex number, and no tensor for `alpha`."""
    input, other = _promoted(input, other)
    return mint.sub(input, _scaled(alpha, other))


def rsub(input: Tensor, other: Any, *, alpha: Any = 1) -> Tensor:
    """MindSpore has no `rsub`."""
    return sub(other, input, alpha=alpha)


@tensor_method("div")
def div(input: Any, other: Any, *, rounding_mode: str | None = None) -> Any:
    """MindSpore's `div` truncates large integers through float32, and its complex gradient is wrong."""
    if rounding_mode is None and not _is_tensor_operation(input, other):
        return input / other
    input, other = _promoted(input, other)
    if input.is_complex():
        across, up = _complex_parts(other)
        squares = across * across + up * up
        return mul(input, tensor_complex(across / squares, -up / squares))
    if rounding_mode is None:
        return input / other
    if rounding_mode == "floor":
        return ops.floor_divide(input, other)
    if rounding_mode != "trunc":
        raise RuntimeError(f"div expected rounding_mode None, 'trunc' or 'floor', not '{rounding_mode}'")
    if not _is_exact(input):
        return ops.trunc(input / other)
    floored = ops.floor_divide(input, other)
    return floored + _in_dtype(mint.logical_and(floored < 0, floored * other != input), input.dtype)


@tensor_method("floor_divide")
def floor_divide(input: Any, other: Any) -> Tensor:
    """MindSpore's `floor_divide` method refuses a number."""
    return div(input, other, rounding_mode="floor")


@tensor_method("fmod")
def fmod(input: Tensor, other: Any) -> Tensor:
    """`ops.fmod` is wrong for large integers."""
    input, other = _promoted(input, other)
    if _is_exact(input):
        return input - div(input, other, rounding_mode="trunc") * other
    whole = ops.trunc(input.double() / other.double())  # Keeps the product exact.
    return _in_dtype(input - whole * mint.where(whole == 0, 0, other), input.dtype)


def _complex_power(base: Tensor, exponent: Tensor) -> Tensor:
    across, up = _complex_parts(base)
    zero = mint.logical_and(across == 0, up == 0)
    logarithm = ops.log(tensor_complex(mint.where(zero, 1, across), up))
    vanishes = mint.logical_and(zero, ops.real(exponent) != 0)
    return mul(ops.exp(mul(logarithm, exponent)), ~vanishes)


@tensor_method("pow")
def tensor_pow(input: Any, exponent: Any) -> Any:
    """The gradient of MindSpore's `pow` is NaN where both operands are zero, and missing for complex ones."""
    if not _is_tensor_operation(input, exponent):
        return input**exponent
    base, power = _promoted(input, exponent)
    if base.is_complex():
        return _complex_power(base, power)
    if _is_exact(base) or (not isinstance(exponent, Tensor) and exponent != 0):
        return mint.pow(_countable(base), _countable(power)).to(base.dtype)
    return mint.pow(mint.where(mint.logical_and(base == 0, power == 0), 1, base), power)


@tensor_method("float_power")
def float_power(input: Any, exponent: Any) -> Tensor:
    """MindSpore's `float_power` refuses a complex number."""
    dtype = mindspore.complex128 if _promoted(input, exponent)[0].is_complex() else mindspore.float64
    return tensor_pow(_in_dtype(input, dtype), _in_dtype(exponent, dtype))


@tensor_method("ldexp")
def ldexp(input: Tensor, other: Tensor) -> Tensor:
    """`ops.ldexp` widens float16."""
    input, other = _floated_together(input, other)
    return mul(input, tensor_pow(2, other))


@tensor_method("addcmul")
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Any = 1) -> Tensor:
    """`ops.addcmul` refuses operands of mixed dtypes."""
    return add(input, mul(tensor1, tensor2), alpha=value)


@tensor_method("addcdiv")
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Any = 1) -> Tensor:
    """`ops.addcdiv` refuses operands of mixed dtypes."""
    return add(input, div(tensor1, tensor2), alpha=value)


@tensor_method("lerp")
def lerp(input: Tensor, end: Tensor, weight: Any) -> Tensor:
    """MindSpore's `lerp` refuses float64, and an integer for `weight`."""
    return input + mul(end - input, weight)


@tensor_method("atan2")
def atan2(input: Tensor, other: Tensor) -> Tensor:
    """`ops.atan2` refuses integers."""
    input, other = _floated_together(input, other)
    return ops.atan2(input, other)


@tensor_method("hypot")
def hypot(input: Tensor, other: Tensor) -> Tensor:
    """`ops.hypot` refuses float16."""
    input, other = _promoted(input, other)
    return _in_dtype(ops.hypot(_widened(input), _widened(other)), input.dtype)


@tensor_method("logaddexp")
def logaddexp(input: Tensor, other: Tensor) -> Tensor:
    """`ops.logaddexp` gives NaN for two equal infinities."""
    input, other = _floated_together(input, other)
    larger = input > other
    high, low = mint.where(larger, input, other), mint.where(larger, other, input)
    gap = mint.where(mint.logical_and(ops.isinf(high), high == low), 0, low - high)
    return high + ops.log1p(ops.exp(gap))


@tensor_method("logaddexp2")
def logaddexp2(input: Tensor, other: Tensor) -> Tensor:
    """`ops.logaddexp2` gives NaN for two equal infinities."""
    return div(logaddexp(mul(input, math.log(2)), mul(other, math.log(2))), math.log(2))


@tensor_method("signbit")
def signbit(input: Tensor) -> Tensor:
    """`ops.signbit` misses the sign of a negative zero."""
    return mint.logical_or(input < 0, mint.logical_and(input == 0, 1 / _widened(input) < 0))


@tensor_method("copysign")
def copysign(input: Tensor, other: Any) -> Tensor:
    """`ops.copysign` does not promote its operands, and misses the sign of a negative zero."""
    input, other = _floated_together(input, other)
    return mint.where(signbit(other), -input.abs(), input.abs())


@tensor_method("heaviside")
def heaviside(input: Tensor, values: Tensor) -> Tensor:
    """`ops.heaviside` refuses booleans."""
    return mint.where(input == 0, values, _in_dtype(input > 0, input.dtype))


@tensor_method("gcd")
def gcd(input: Tensor, other: Tensor) -> Tensor:
    """`ops.gcd` refuses narrow integers."""
    input, other = _promoted_integers(input, other)
    return _in_dtype(ops.gcd(input.long(), other.long()), input.dtype)


@tensor_method("lcm")
def lcm(input: Tensor, other: Tensor) -> Tensor:
    """`ops.lcm` refuses narrow integers."""
    input, other = _promoted_integers(input, other)
    return _in_dtype(ops.lcm(input.long(), other.long()), input.dtype)
