"""Tests, comparisons, bitwise operations, and choices between values."""

from __future__ import annotations

import math
from typing import Any

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.arithmetic import _is_tensor_operation
from pt2ms.runtime.tensor.complex_numbers import tensor_abs
from pt2ms.runtime.tensor.promotion import (
    _countable,
    _floated,
    _in_dtype,
    _is_exact,
    _promoted,
    _promoted_integers,
)
from pt2ms.runtime.tensor.reductions import tensor_all


@tensor_method("bitwise_not")
def invert(input: Any) -> Any:
    """In MindSpore, `~` turns an integer tensor into booleans."""
    if not isinstance(input, Tensor) or input.dtype == mindspore.bool_:
        return ~input
    if not _is_exact(input):
        raise TypeError("~ is only defined for integer and boolean tensors")
    return Tensor(255 if input.dtype == mindspore.uint8 else -1, input.dtype) - input


@tensor_method("bitwise_left_shift")
def lshift(input: Any, other: Any) -> Any:
    """MindSpore's tensors have no `<<`."""
    if not _is_tensor_operation(input, other):
        return input << other
    input, other = _promoted_integers(input, other)
    too_far = mint.logical_or(other < 0, other >= 8 * input.itemsize)
    return mint.where(too_far, 0, ops.bitwise_left_shift(input, other))


@tensor_method("bitwise_right_shift")
def rshift(input: Any, other: Any) -> Any:
    """MindSpore's tensors have no `>>`."""
    if not _is_tensor_operation(input, other):
        return input >> other
    input, other = _promoted_integers(input, other)
    too_far = mint.logical_or(other < 0, other >= 8 * input.itemsize)
    sign_fill = _in_dtype(mint.where(input < 0, -1, 0), input.dtype)
    return mint.where(too_far, sign_fill, ops.bitwise_right_shift(input, other))


@tensor_method("isnan")
def isnan(input: Tensor) -> Tensor:
    """`ops.isnan` refuses complex tensors."""
    return input != input


@tensor_method("isinf")
def isinf(input: Tensor) -> Tensor:
    """`ops.isinf` refuses integers and complex tensors."""
    if input.is_complex():
        return mint.logical_or(ops.isinf(ops.real(input)), ops.isinf(ops.imag(input)))
    return ops.isinf(_floated(input))


@tensor_method("isfinite")
def isfinite(input: Tensor) -> Tensor:
    """`ops.isfinite` refuses complex tensors."""
    return ~mint.logical_or(isnan(input), isinf(input))


@tensor_method("isposinf")
def isposinf(input: Tensor) -> Tensor:
    """`ops.isposinf` refuses integers."""
    return _floated(input) == math.inf


@tensor_method("isneginf")
def isneginf(input: Tensor) -> Tensor:
    """`ops.isneginf` refuses integers."""
    return _floated(input) == -math.inf


@tensor_method("isclose")
def isclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    """`ops.isclose` refuses complex tensors."""
    gap = tensor_abs(_floated(input) - _floated(other))
    near = mint.logical_and(ops.isfinite(gap), gap <= atol + rtol * tensor_abs(_floated(other)))
    close = mint.logical_or(near, input == other)
    return mint.logical_or(close, mint.logical_and(isnan(input), isnan(other))) if equal_nan else close


@tensor_method("allclose")
def allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """`mint.allclose` refuses complex tensors."""
    return bool(tensor_all(isclose(input, other, rtol, atol, equal_nan)))


@tensor_method("equal")
def equal(input: Tensor, other: Tensor) -> bool:
    """MindSpore's `equal` compares element by element."""
    return input.shape == other.shape and bool(tensor_all(input == other))


def where(condition: Tensor, input: Any = None, other: Any = None) -> Any:
    """`mint.where` refuses a condition alone, and one held in bytes."""
    if input is None and other is None:
        return ops.unbind(ops.nonzero(ops.atleast_1d(condition)), 1)
    input, other = _promoted(input, other)
    return mint.where(_in_dtype(condition, mindspore.bool_), input, other)


@tensor_method("where")
def tensor_where(input: Tensor, condition: Tensor, other: Any) -> Tensor:
    """MindSpore's `where` method has no kernel for a condition held in bytes."""
    return where(condition, input, other)


def _replaced_beyond(input: Tensor, bound: Any, beyond: Any) -> Tensor:
    if bound is None:
        return input
    clamped, limit = _promoted(input, bound)
    replaced = beyond(clamped, limit)
    return mint.where(mint.logical_or(replaced, isnan(limit)) if limit is bound else replaced, limit, clamped)


@tensor_method("clamp")
def clamp(input: Tensor, min: Any = None, max: Any = None) -> Tensor:
    """MindSpore's `clamp` turns NaN into a bound, and refuses a bound that is larger than the input."""
    if min is None and max is None:
        raise RuntimeError("clamp: At least one of 'min' or 'max' must not be None")
    if input.is_floating_point() and not (isinstance(min, Tensor) or isinstance(max, Tensor)):
        return mint.where(ops.isnan(input), input, mint.clamp(input, min, max))
    return _replaced_beyond(_replaced_beyond(input, min, mint.lt), max, mint.gt)


@tensor_method("clamp_min")
def clamp_min(input: Tensor, min: Any) -> Tensor:
    """MindSpore has no `clamp_min`."""
    return clamp(input, min=min)


@tensor_method("clamp_max")
def clamp_max(input: Tensor, max: Any) -> Tensor:
    """MindSpore has no `clamp_max`."""
    return clamp(input, max=max)


def _keeping_nan(pick: Any, input: Tensor, other: Tensor) -> Tensor:
    input, other = _promoted(input, other)
    if 0 in input.shape or 0 in other.shape:
        return input + other
    picked = pick(_countable(input), _countable(other))
    if _is_exact(input):
        return _in_dtype(picked, input.dtype)
    return mint.where(mint.logical_or(isnan(input), isnan(other)), input + other, picked)


@tensor_method("maximum")
def maximum(input: Tensor, other: Tensor) -> Tensor:
    """MindSpore's `maximum` drops NaN, and does not broadcast an empty tensor."""
    return _keeping_nan(mint.maximum, input, other)


@tensor_method("minimum")
def minimum(input: Tensor, other: Tensor) -> Tensor:
    """MindSpore's `minimum` drops NaN, and refuses booleans."""
    return _keeping_nan(mint.minimum, input, other)


@tensor_method("fmax")
def fmax(input: Tensor, other: Tensor) -> Tensor:
    """`ops.fmax` refuses bytes and booleans."""
    return where(mint.logical_or(input >= other, isnan(other)), input, other)


@tensor_method("fmin")
def fmin(input: Tensor, other: Tensor) -> Tensor:
    """`ops.fmin` has no CPU kernel."""
    return where(mint.logical_or(input <= other, isnan(other)), input, other)
