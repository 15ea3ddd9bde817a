"""Inverses, determinants, linear systems and functions of matrices."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.internals import _COMPILING
from pt2ms.runtime.tensor.arithmetic import div, mul
from pt2ms.runtime.tensor.complex_numbers import _complex_parts, _real_only, tensor_complex
from pt2ms.runtime.tensor.products import matmul
from pt2ms.runtime.tensor.promotion import _axes, _in_dtype, _is_exact
from pt2ms.runtime.tensor.reductions import tensor_any, tensor_sum
from pt2ms.runtime.tensor.results import _named
from pt2ms.runtime.tensor.scans import cumprod


class LinAlgError(RuntimeError):
    """MindSpore has no error class for a matrix that is singular or not positive definite."""


class _SignAndLog(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


class _CheckedInverse(NamedTuple):
    inverse: Tensor
    info: Tensor


class _CheckedSolution(NamedTuple):
    result: Tensor
    info: Tensor


class _TriangularSolution(NamedTuple):
    solution: Tensor
    cloned_coefficient: Tensor


def _transposed(matrices: Tensor) -> Tensor:
    return matrices.swapaxes(-1, -2)


def _identity_like(matrices: Tensor) -> Tensor:
    return ops.eye(matrices.shape[-1], dtype=matrices.dtype) + ops.zeros_like(matrices)


def _triangle(matrices: Tensor, upper: bool, strict: bool = False) -> Tensor:
    rows, columns = ops.arange(matrices.shape[-2])[:, None], ops.arange(matrices.shape[-1])
    beyond = columns - rows if upper else rows - columns
    return mint.where(beyond >= int(strict), matrices, ops.zeros_like(matrices))


def _real_solution(A: Tensor, B: Tensor) -> Tensor:
    if 0 in A.shape or 0 in B.shape:
        return matmul(A, B)
    # The kernel does not broadcast.
    batch = ops.zeros_like(A[..., :1, :1]) + ops.zeros_like(B[..., :1, :1])
    return ops.matrix_solve(A + batch, B + batch)


def _solution(A: Tensor, B: Tensor) -> Tensor:
    if not A.is_complex():
        return _real_solution(A, B)
    # A complex system is a real one of twice the size.
    across, up = _complex_parts(A)
    doubled = mint.cat([mint.cat([across, -up], -1), mint.cat([up, across], -1)], -2)
    both = _real_solution(doubled, mint.cat(_complex_parts(B), -2))
    return tensor_complex(both[..., : A.shape[-1], :], both[..., A.shape[-1] :, :])


def _require_regular(A: Tensor) -> None:
    if _COMPILING:  # @jit.cond: True
        return  # Here MindSpore's own error stands.
    if not A.is_complex() and tensor_any(slogdet(ops.stop_gradient(A))[0] == 0):
        raise LinAlgError("The input matrix is singular")


def linalg_solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    """`ops.matrix_solve` takes no vector, does not broadcast, and raises ValueError for a singular matrix."""
    _require_regular(A)
    if not left:
        return _transposed(_solution(_transposed(A), _transposed(B)))
    if B.ndim == 1 or B.shape == A.shape[:-1]:
        return _solution(A, B[..., None])[..., 0]
    return _solution(A, B)


@tensor_method("inverse")
def inverse(input: Tensor) -> Tensor:
    """`ops.inverse` returns numbers for a singular matrix, and its complex gradient is wrong."""
    _require_regular(input)
    return _solution(input, _identity_like(input))


def inv(A: Tensor) -> Tensor:
    """`ops.inverse` returns numbers for a singular matrix, and its complex gradient is wrong."""
    return inverse(A)


def _made_regular(A: Tensor, check_errors: bool) -> tuple[Tensor, Tensor]:
    """The batch with identities in place of singular matrices, and a nonzero `info` for those."""
    if check_errors:
        _require_regular(A)
    singular = slogdet(ops.stop_gradient(A))[0] == 0
    return mint.where(singular[..., None, None], _identity_like(A), A), singular.int()


def inv_ex(A: Tensor, *, check_errors: bool = False) -> Any:
    """MindSpore has no `inv_ex`."""
    regular, info = _made_regular(A, check_errors)
    return _named(_CheckedInverse, inverse(regular), info)


def solve_ex(A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False) -> Any:
    """MindSpore has no `solve_ex`."""
    regular, info = _made_regular(A, check_errors)
    return _named(_CheckedSolution, linalg_solve(regular, B, left=left), info)


def solve_triangular(
    input: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    """MindSpore's `ops` has no `solve_triangular`."""
    A = _triangle(input, upper, unitriangular)
    A = A + _identity_like(A) if unitriangular else A
    return _solution(A, B) if left else _transposed(_solution(_transposed(A), _transposed(B)))


@tensor_method("triangular_solve")
def triangular_solve(
    input: Tensor, A: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> Any:
    """MindSpore has no `triangular_solve`."""
    matrices = _transposed(A) if transpose else A
    solution = solve_triangular(matrices, input, upper=upper != transpose, unitriangular=unitriangular)
    return _named(_TriangularSolution, solution, A.broadcast_to(solution.shape[:-2] + A.shape[-2:]))


@tensor_method("cholesky_solve")
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    """`ops.cholesky_solve` does not broadcast."""
    _real_only("cholesky_solve", input2)
    lower = _transposed(input2) if upper else input2
    lower = lower - _triangle(ops.stop_gradient(lower), True, True)  # PyTorch gives this half a gradient too.
    return _solution(_transposed(lower), _solution(lower, input))


@tensor_method("cholesky_inverse")
def cholesky_inverse(input: Tensor, upper: bool = False) -> Tensor:
    """`ops.cholesky_inverse` also reads the other half of the matrix."""
    return cholesky_solve(_identity_like(input), input, upper)


def tensorinv(input: Tensor, ind: int = 2) -> Tensor:
    """MindSpore has no `tensorinv`."""
    side = math.prod(input.shape[:ind])
    return inverse(input.reshape(side, side)).reshape(input.shape[ind:] + input.shape[:ind])


def tensorsolve(input: Tensor, other: Tensor, dims: Any = None) -> Tensor:
    """MindSpore has no `tensorsolve`."""
    if dims:
        input = input.movedim(_axes(dims, input.ndim), tuple(range(-len(dims), 0)))
    side = other.numel()
    return linalg_solve(input.reshape(side, side), other.reshape(side)).reshape(input.shape[other.ndim :])


def _padded_to_two(input: Tensor) -> Tensor:
    """A matrix with the same determinant and at least the two rows that MindSpore's kernels want."""
    if input.shape[-1] > 1:
        return input
    corner = tensor_sum(input, (-2, -1), True) + (1 - input.shape[-1])
    return mint.where(ops.arange(4).reshape(2, 2) == 0, corner, ops.eye(2, dtype=input.dtype))


@tensor_method("slogdet")
def slogdet(input: Tensor) -> Any:
    """`ops.slogdet` refuses a matrix of one row and an empty batch, and its result has no names."""
    _real_only("slogdet", input)
    if 0 in input.shape[:-2]:
        return _named(_SignAndLog, det(input), det(input))
    signs, logarithms = ops.slogdet(_padded_to_two(input))
    return _named(_SignAndLog, signs, logarithms)


@tensor_method("det")
def det(input: Tensor) -> Tensor:
    """`ops.det` refuses a matrix of one row and an empty batch."""
    _real_only("det", input)
    return tensor_sum(input, (-2, -1)) if 0 in input.shape[:-2] else ops.det(_padded_to_two(input))


@tensor_method("logdet")
def logdet(input: Tensor) -> Tensor:
    """`ops.logdet` overflows where the determinant does."""
    signs, logarithms = slogdet(input)
    return logarithms + mint.where(signs < 0, math.nan, ops.zeros_like(logarithms))


@tensor_method("matrix_exp")
def matrix_exp(input: Tensor) -> Tensor:
    """`ops.matrix_exp` has no CPU kernel."""
    if 0 in input.shape:
        return ops.deepcopy(input)
    precise = _in_dtype(input, mindspore.complex128 if input.is_complex() else mindspore.float64)
    # Scale down until a short series is exact, then square. Leaving out the identity keeps the digits.
    halvings = 30
    scaled = mul(precise, 0.5**halvings)
    growth = scaled
    for term in range(5, 1, -1):
        growth = scaled + div(matmul(scaled, growth), term)
    for _ in range(halvings):
        growth = growth + growth + matmul(growth, growth)
    return _in_dtype(growth + _identity_like(precise), input.dtype)


def linalg_vander(x: Tensor, N: int | None = None) -> Tensor:
    """`ops.vander` takes no batch."""
    x = ops.atleast_1d(x.long() if _is_exact(x) else x)[..., None]
    columns = x.shape[-2] if N is None else N
    return cumprod(mint.cat([ops.ones_like(x)] + [x] * (columns - 1), -1), -1)


def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    """`ops.vander` has no `increasing`."""
    powers = linalg_vander(x, N)
    return powers if increasing else ops.flip(powers, [-1])
