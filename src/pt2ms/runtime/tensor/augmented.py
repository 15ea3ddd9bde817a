"""Augmented assignment, used as `x = iadd(x, y)`. Values that are not tensors get Python's own operator."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from mindspore import Tensor, ops

from pt2ms.runtime.internals import _COMPILING, _is_closure_input, _is_tracked
from pt2ms.runtime.tensor.arithmetic import div, floor_divide, mul, tensor_pow
from pt2ms.runtime.tensor.dtypes import _cast, can_cast
from pt2ms.runtime.tensor.logic import lshift, rshift
from pt2ms.runtime.tensor.products import matmul
from pt2ms.runtime.tensor.promotion import _is_exact, _promoted
from pt2ms.runtime.tensor.writes import _before_write, _store, write


def _computed(operation: Callable[..., Tensor], target: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """What an in-place operation is to write."""
    if _COMPILING:  # @jit.cond: True
        return operation(target, *args, **kwargs)
    before = _before_write(target, *args, *kwargs.values())
    result = operation(before, *[before if argument is target else argument for argument in args], **kwargs)
    if result.dtype != target.dtype and not can_cast(result.dtype, target.dtype):
        raise RuntimeError(f"a result of type {result.dtype} cannot be written to a tensor of {target.dtype}")
    if result.shape != target.shape:
        raise RuntimeError(f"a result of shape {result.shape} cannot be written to shape {target.shape}")
    return _cast(ops.stop_gradient(result) if _is_exact(result) else result, target.dtype)


def _augmenting(
    own: Callable[[Any, Any], Any], operation: Callable[[Any, Any], Any]
) -> Callable[[Any, Any], Any]:
    """MindSpore's augmented assignment makes a new tensor, which aliases and views do not see."""

    def augment(target: Any, other: Any) -> Any:
        if not isinstance(target, Tensor):
            return own(target, other)
        result = _computed(operation, target, other)
        if _COMPILING:  # @jit.cond: True
            return write(target, result)
        if _is_tracked(target) and _is_closure_input(target):
            _store(target, result)
            return result  # The name takes the history, since such a tensor cannot.
        return write(target, result)

    return augment


def _bits_and(input: Tensor, other: Any) -> Tensor:
    input, other = _promoted(input, other)
    return input & other


def _bits_or(input: Tensor, other: Any) -> Tensor:
    input, other = _promoted(input, other)
    return input | other


def _bits_xor(input: Tensor, other: Any) -> Tensor:
    input, other = _promoted(input, other)
    return input ^ other


def _plus(input: Tensor, other: Any) -> Tensor:
    return input + other


def _minus(input: Tensor, other: Any) -> Tensor:
    return input - other


def imatmul(target: Any, other: Any) -> Any:
    """PyTorch's `@=` makes a new tensor, where NumPy's does not."""
    if isinstance(target, Tensor):
        return matmul(target, other)
    target @= other
    return target


iadd = _augmenting(operator.iadd, _plus)
isub = _augmenting(operator.isub, _minus)
imul = _augmenting(operator.imul, mul)
itruediv = _augmenting(operator.itruediv, div)
ifloordiv = _augmenting(operator.ifloordiv, floor_divide)
imod = _augmenting(operator.imod, ops.remainder)
ipow = _augmenting(operator.ipow, tensor_pow)
iand = _augmenting(operator.iand, _bits_and)
ior = _augmenting(operator.ior, _bits_or)
ixor = _augmenting(operator.ixor, _bits_xor)
ilshift = _augmenting(operator.ilshift, lshift)
irshift = _augmenting(operator.irshift, rshift)
