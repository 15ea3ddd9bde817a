"""PyTorch's rules for the dtype of a result and for the axes of a reduction."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, ops

from pt2ms.runtime.internals import _COMPILING

_PROMOTION_ORDER = (
    (mindspore.bool_,),
    (mindspore.uint8, mindspore.int8, mindspore.int16, mindspore.int32, mindspore.int64),
    (mindspore.float16, mindspore.bfloat16, mindspore.float32, mindspore.float64),
    (mindspore.complex64, mindspore.complex128),
)
# Pairs of which neither can hold the other.
_WIDENED_PAIRS = {
    (mindspore.uint8, mindspore.int8): mindspore.int16,
    (mindspore.float16, mindspore.bfloat16): mindspore.float32,
    (mindspore.float64, mindspore.complex64): mindspore.complex128,
}
_PROMOTION_RANK = {
    dtype: (kind, width) for kind, dtypes in enumerate(_PROMOTION_ORDER) for width, dtype in enumerate(dtypes)
}


def _at_compile_time(function: Callable[..., Any]) -> Any:
    """Graph mode runs the function as ordinary Python on constants, and keeps the result."""
    return ops.constexpr(function)


def _wider_dtype(first: Any, second: Any) -> Any:
    narrow, wide = sorted((first, second), key=_PROMOTION_RANK.__getitem__)
    return _WIDENED_PAIRS.get((narrow, wide), wide)


@_at_compile_time
@functools.lru_cache(maxsize=256)
def _strongest_dtype(operands: tuple[tuple[int, Any], ...]) -> Any:
    """A weaker operand counts only if it is of a higher kind, as a float is beside integers."""
    ordered = sorted(operands, key=lambda operand: -operand[0])
    strength, result = ordered[0]
    for other_strength, other in ordered[1:]:
        kind, other_kind = _PROMOTION_RANK[result][0], _PROMOTION_RANK[other][0]
        if other_strength == strength:
            result = _wider_dtype(result, other)
        elif other_kind > kind and result in _PROMOTION_ORDER[2]:
            result = _wider_dtype(result, mindspore.complex64)
        elif other_kind > kind:
            strength, result = other_strength, other
    return result


def _has_axes(tensor: Tensor) -> Any:
    if _COMPILING:  # @jit.cond: True
        return tensor.ndim > 0 if ops.isconstant(tensor.ndim) else True  # A selection may hide the rank.
    return tensor.ndim


def _strength_and_dtype(value: Any) -> tuple[int, Any]:
    if isinstance(value, Tensor):
        return (2 if _has_axes(value) else 1), value.dtype
    if isinstance(value, np.ndarray):
        return _strength_and_dtype(Tensor(value))
    if isinstance(value, (bool, np.bool_)):
        return 0, mindspore.bool_
    if isinstance(value, (int, np.integer)):
        return 0, mindspore.int64
    return 0, (mindspore.float32 if isinstance(value, (float, np.floating)) else mindspore.complex64)


def _common_dtype(*values: Any) -> Any:
    operands = [_strength_and_dtype(value) for value in values]
    return _strongest_dtype(tuple(operands))


def _in_dtype(value: Any, dtype: Any) -> Tensor:
    """A tensor or a number as a tensor of `dtype`; None keeps a tensor's own."""
    if not isinstance(value, Tensor):
        return Tensor(value, dtype)
    return value if dtype is None or value.dtype == dtype else ops.cast(value, dtype)


def _promoted(*values: Any) -> list[Tensor]:
    dtype = _common_dtype(*values)
    return [_in_dtype(value, dtype) for value in values]


def _promoted_integers(*values: Any) -> list[Tensor]:
    """MindSpore follows gradients into integers too, and then fails at a kernel that has none."""
    return [ops.stop_gradient(value) for value in _promoted(*values)]


def _is_exact(input: Tensor) -> bool:
    """Whether it holds integers or booleans."""
    return not (input.is_floating_point() or input.is_complex())


def _floated(input: Tensor) -> Tensor:
    return ops.cast(input, mindspore.float32) if _is_exact(input) else input


def _floated_together(*values: Any) -> list[Tensor]:
    return [_floated(value) for value in _promoted(*values)]


def _widened(input: Tensor) -> Tensor:
    """At least float32, for sums of squares and for kernels that have no half precision."""
    if input.dtype == mindspore.float64 or input.is_complex():
        return input
    return _in_dtype(input, mindspore.float32)


def _countable(input: Tensor) -> Tensor:
    """Booleans as bytes, for kernels that take only numbers."""
    return ops.cast(input, mindspore.uint8) if input.dtype == mindspore.bool_ else input


def _axis(dim: int, ndim: int) -> int:
    """`dim` counted from the front. A 0-d tensor counts as having one axis."""
    rank = max(ndim, 1)
    if not -rank <= dim < rank:
        raise IndexError(f"Dimension out of range (expected from {-rank} to {rank - 1}, but got {dim})")
    return int(dim) % rank


def _axes(dim: Any, ndim: int) -> tuple[int, ...]:
    """The axes that a reduction over `dim` covers: all of them for None or an empty list."""
    if dim is None:
        return tuple(range(ndim))
    dims = dim if isinstance(dim, (tuple, list)) else (dim,)
    axes = [_axis(each, ndim) for each in dims]
    return tuple(axes) if axes and ndim else tuple(range(ndim))
