"""Norms and distances. Their gradient at zero is zero, where MindSpore's is NaN."""

from __future__ import annotations

import math
from typing import Any

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.arithmetic import mul
from pt2ms.runtime.tensor.complex_numbers import _root_of, tensor_abs
from pt2ms.runtime.tensor.decompositions import svdvals
from pt2ms.runtime.tensor.linalg import inverse
from pt2ms.runtime.tensor.promotion import _axes, _axis, _in_dtype, _is_exact, _widened
from pt2ms.runtime.tensor.ranking import amax, amin
from pt2ms.runtime.tensor.reductions import _reduced_count, _reduced_shape, tensor_sum


def _squared_magnitude(input: Tensor) -> Tensor:
    return (
        ops.square(ops.real(input)) + ops.square(ops.imag(input)) if input.is_complex() else ops.square(input)
    )


def _power_of_nonzero(input: Tensor, exponent: float) -> Tensor:
    zero = input == 0
    powers = mint.pow(mint.where(zero, 1, input), Tensor(exponent, input.dtype))
    return mint.where(zero, 0.0 if exponent > 0 else math.inf, powers)


def _wide_norm(x: Tensor, order: float, dim: Any, keepdim: bool) -> Tensor:
    if order == 2:
        return _root_of(tensor_sum(_squared_magnitude(x), dim, keepdim))
    lengths = tensor_abs(x)
    if order == 0:
        return tensor_sum(lengths != 0, dim, keepdim, dtype=lengths.dtype)
    if order == 1:
        return tensor_sum(lengths, dim, keepdim)
    if order in (math.inf, -math.inf):
        return amax(lengths, dim, keepdim) if order > 0 else amin(lengths, dim, keepdim)
    return _power_of_nonzero(tensor_sum(_power_of_nonzero(lengths, order), dim, keepdim), 1 / order)


def vector_norm(
    input: Tensor, ord: Any = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    """The gradient of `ops.vector_norm` at zero is NaN."""
    input = _in_dtype(input, dtype)
    if _is_exact(input):
        raise RuntimeError("norm(): the input dtype must be floating point or complex")
    return _in_dtype(
        _wide_norm(_widened(input), ord, dim, keepdim), None if input.is_complex() else input.dtype
    )


def matrix_norm(
    input: Tensor, ord: Any = "fro", dim: Any = (-2, -1), keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    """The gradient of `ops.matrix_norm` at zero is NaN."""
    if ord == "fro":
        return vector_norm(input, 2, dim, keepdim, dtype=dtype)
    if ord not in ("nuc", 1, -1, 2, -2, math.inf, -math.inf):
        raise RuntimeError(f"matrix_norm: order {ord} is not supported")
    axes = _axes(dim, input.ndim)
    matrices = _in_dtype(input, dtype).movedim(axes, (-2, -1))
    if ord in ("nuc", 2, -2):
        lengths = svdvals(matrices)
    else:
        lengths = vector_norm(matrices, 1, -2 if ord in (1, -1) else -1)
    if ord == "nuc" or (ord > 0 and _reduced_count(lengths, -1) == 0):
        result = tensor_sum(lengths, -1)
    else:
        result = amax(lengths, -1) if ord > 0 else amin(lengths, -1)
    return result.reshape(_reduced_shape(input, axes, keepdim))


def linalg_norm(
    input: Tensor, ord: Any = None, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    """`ops.norm` is 1e-12 for a vector of zeros, or has a NaN gradient there."""
    axes = _axes(dim, input.ndim)
    if ord is not None and len(axes) > 1:
        return matrix_norm(input, ord, axes, keepdim, dtype=dtype)
    return vector_norm(input, 2 if ord is None else ord, dim, keepdim, dtype=dtype)


@tensor_method("norm")
def norm(input: Tensor, p: Any = "fro", dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Tensor:
    """MindSpore's `norm` of a matrix is a matrix norm, and at zero it is 1e-12 or has a NaN gradient."""
    if p == "nuc":
        return matrix_norm(input, p, dim, keepdim, dtype=dtype)
    return vector_norm(input, 2 if p is None or p == "fro" else p, dim, keepdim, dtype=dtype)


@tensor_method("dist")
def tensor_dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """`ops.dist` takes only whole numbers for `p`."""
    return vector_norm(input - other, p)


@tensor_method("renorm")
def renorm(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    """`ops.renorm` takes only whole numbers for `p`."""
    others = [axis for axis in range(input.ndim) if axis != _axis(dim, input.ndim)]
    lengths = vector_norm(input, p, others, True)
    return mul(input, mint.where(lengths > maxnorm, maxnorm / (lengths + 1e-7), 1))


def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str | None = None) -> Tensor:
    """`ops.cdist` wants a float for `p`, and takes neither float64 nor batches that broadcast."""
    same_batch = x1.ndim <= 3 and x1.shape[:-2] == x2.shape[:-2]
    if p in (1, 2) and same_batch and x1.dtype == mindspore.float32 and 0 not in x1.shape + x2.shape:
        return ops.cdist(x1, x2, float(p))  # It never holds all the differences at once.
    return vector_norm(x1[..., :, None, :] - x2[..., None, :, :], p if x1.shape[-1] else 1, -1)


def linalg_cond(input: Tensor, p: Any = None) -> Tensor:
    """`ops.cond` refuses a matrix that is not square."""
    if p is None or p in (2, -2):
        values = svdvals(input)
        return values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    return matrix_norm(input, p) * matrix_norm(inverse(input), p)
