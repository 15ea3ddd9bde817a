"""Products of vectors and matrices."""

from __future__ import annotations

from typing import Any

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.arithmetic import _is_tensor_operation, _scaled, add, mul
from pt2ms.runtime.tensor.complex_numbers import _bilinear, conj
from pt2ms.runtime.tensor.promotion import _axis, _in_dtype, _is_exact
from pt2ms.runtime.tensor.reductions import tensor_sum


def _real_matmul(input: Tensor, other: Tensor) -> Tensor:
    if input.ndim == 1 or other.ndim == 1:
        product = _real_matmul(
            input[None] if input.ndim == 1 else input, other[:, None] if other.ndim == 1 else other
        )
        rows, columns = product.shape[-2:-1] * (input.ndim > 1), product.shape[-1:] * (other.ndim > 1)
        return product.reshape(product.shape[:-2] + rows + columns)
    if 0 in input.shape or 0 in other.shape:
        return tensor_sum(input[..., None] * other[..., None, :, :], -2, dtype=input.dtype)
    # The kernel's gradient is wrong or fails for some axes of size 1, unless the ranks are equal.
    if input.shape[-1] == 1 and other.shape[-2] == 1:
        return input * other
    if input.ndim > 2 and other.ndim == 2:
        return mint.matmul(input.reshape(-1, input.shape[-1]), other).reshape((*input.shape[:-1], -1))
    if input.ndim != other.ndim:
        input = input.reshape((1,) * (other.ndim - input.ndim) + input.shape)
        other = other.reshape((1,) * (input.ndim - other.ndim) + other.shape)
    return mint.matmul(input, other)


@tensor_method("matmul")
def matmul(input: Any, other: Any) -> Any:
    """MindSpore's product over an empty axis is arbitrary, and its gradient fails for some broadcasts."""
    return _bilinear(_real_matmul, input, other) if _is_tensor_operation(input, other) else input @ other


@tensor_method("mm")
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """MindSpore's product over an empty axis is arbitrary."""
    return matmul(input, mat2)


@tensor_method("bmm")
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """MindSpore's product over an empty axis is arbitrary, and a complex one has a wrong gradient."""
    return matmul(input, mat2)


@tensor_method("mv")
def mv(input: Tensor, vec: Tensor) -> Tensor:
    """MindSpore's product over an empty axis is arbitrary."""
    return matmul(input, vec)


@tensor_method("dot")
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    """MindSpore's `dot` refuses vectors."""
    return matmul(input, tensor)


@tensor_method("vdot")
def vdot(input: Tensor, other: Tensor) -> Tensor:
    """MindSpore has no `vdot`."""
    return matmul(conj(input), other)


def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    """`ops.vecdot` has no complex gradient, and its result over an empty axis is arbitrary."""
    return tensor_sum(mul(conj(x), y), dim)


@tensor_method("outer")
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """`ops.outer` has no complex gradient."""
    return mul(input[:, None], vec2)


def _added_to(input: Tensor, beta: Any, product: Tensor, alpha: Any) -> Tensor:
    if _is_exact(input):
        beta, alpha = _in_dtype(beta, input.dtype), _in_dtype(alpha, input.dtype)
    # With `beta=0` the input is often uninitialised memory, which must not be read.
    if not isinstance(beta, Tensor) and beta == 0:
        return _scaled(alpha, product)
    return add(_scaled(beta, input), product, alpha=alpha)


@tensor_method("addmm")
def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    """`ops.addmm` passes on a NaN in `input` although `beta` is zero."""
    return _added_to(input, beta, matmul(mat1, mat2), alpha)


@tensor_method("addmv")
def addmv(input: Tensor, mat: Tensor, vec: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    """`ops.addmv` passes on a NaN in `input` although `beta` is zero."""
    return _added_to(input, beta, matmul(mat, vec), alpha)


@tensor_method("addr")
def addr(input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    """`ops.addr` passes on a NaN in `input` although `beta` is zero."""
    return _added_to(input, beta, outer(vec1, vec2), alpha)


@tensor_method("baddbmm")
def baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    """`ops.baddbmm` passes on a NaN in `input` although `beta` is zero."""
    return _added_to(input, beta, matmul(batch1, batch2), alpha)


@tensor_method("addbmm")
def addbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    """`ops.addbmm` passes on a NaN in `input` although `beta` is zero."""
    return _added_to(input, beta, tensor_sum(matmul(batch1, batch2), 0, dtype=input.dtype), alpha)


def multi_dot(tensors: Any) -> Tensor:
    """MindSpore has no `multi_dot`."""
    product = tensors[0]
    for tensor in tensors[1:]:
        product = matmul(product, tensor)
    return product


def chain_matmul(*matrices: Tensor) -> Tensor:
    """MindSpore has no `chain_matmul`."""
    return multi_dot(matrices)


@tensor_method("kron")
def kron(input: Tensor, other: Tensor) -> Tensor:
    """`ops.kron` has no complex gradient, and MindSpore's tensors have no such method."""
    rank = max(input.ndim, other.ndim)
    first, second, shape = [], [], []
    for size, other_size in zip(
        (1,) * (rank - input.ndim) + input.shape, (1,) * (rank - other.ndim) + other.shape
    ):
        first += [size, 1]
        second += [1, other_size]
        shape += [size * other_size]
    return mul(input.reshape(tuple(first)), other.reshape(tuple(second))).reshape(tuple(shape))


def linalg_cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    """MindSpore's `cross` is wrong when it has to broadcast."""
    if input.shape[dim] != 3 or other.shape[dim] != 3:
        raise RuntimeError(f"cross: dimension {dim} of both inputs must have length 3")
    axis = _axis(dim, input.ndim)
    once, twice = Tensor([1, 2, 0], mindspore.int64), Tensor([2, 0, 1], mindspore.int64)
    forward = mul(ops.gather(input, once, axis), ops.gather(other, twice, axis))
    return forward - mul(ops.gather(input, twice, axis), ops.gather(other, once, axis))


@tensor_method("cross")
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """MindSpore's `cross` is wrong when it has to broadcast."""
    if dim is None:
        candidates = [axis for axis, size in enumerate(input.shape) if size == 3]
        dim = candidates[0] if candidates else -1
    return linalg_cross(input, other, dim=dim)
