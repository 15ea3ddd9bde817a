"""Matrix decompositions.

LAPACK computes the factors, through NumPy. The signs of singular vectors and eigenvectors are not defined,
and may differ from PyTorch's. Each factor then has its first-order change added to it. That term is zero,
since `_variation` is, but it carries the gradient.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import mindspore
import numpy as np
import scipy.linalg
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.internals import _COMPILING
from pt2ms.runtime.tensor.arithmetic import div, mul
from pt2ms.runtime.tensor.complex_numbers import _real_only, conj
from pt2ms.runtime.tensor.linalg import (
    LinAlgError,
    _identity_like,
    _transposed,
    _triangle,
    solve_triangular,
)
from pt2ms.runtime.tensor.logic import maximum, where
from pt2ms.runtime.tensor.products import matmul, multi_dot
from pt2ms.runtime.tensor.promotion import _in_dtype
from pt2ms.runtime.tensor.reductions import tensor_any, tensor_sum
from pt2ms.runtime.tensor.results import _named


class _SVD(NamedTuple):
    U: Tensor
    S: Tensor
    V: Tensor


class _LinalgSVD(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


class _QR(NamedTuple):
    Q: Tensor
    R: Tensor


class _Eigenpairs(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class _CheckedCholesky(NamedTuple):
    L: Tensor
    info: Tensor


class _LeastSquares(NamedTuple):
    solution: Tensor
    residuals: Tensor
    rank: Tensor
    singular_values: Tensor


def _on_host(name: str, input: Tensor) -> Any:
    _real_only(name, input)
    return ops.stop_gradient(input).asnumpy()


def _from_host(array: Any, dtype: Any, shape: tuple[int, ...]) -> Tensor:
    # Graph mode needs to be told the dtype and shape of what NumPy returns.
    return Tensor(np.ascontiguousarray(array), dtype).reshape(shape)


def _variation(input: Tensor) -> Tensor:
    return input - ops.stop_gradient(input)


def _main_diagonal(matrices: Tensor) -> Tensor:
    rows, columns = matrices.shape[-2:]
    return tensor_sum(where(ops.arange(rows)[:, None] == ops.arange(columns), matrices, 0), -1)


def _over(numerator: Tensor, denominator: Tensor) -> Tensor:
    """A quotient that is zero, not NaN, where values are repeated or zero and no derivative exists."""
    zero = denominator == 0
    return where(zero, 0, div(numerator, where(zero, 1, denominator)))


def _gaps(values: Tensor) -> Tensor:
    return values[..., None, :] - values[..., :, None]


def _padded_factor(varying: Tensor, full: Tensor) -> Tensor:
    """The columns that complete a basis have no gradient."""
    return mint.cat([varying, full[..., varying.shape[-1] :]], -1) if full.shape != varying.shape else varying


def _singular_factors(input: Tensor, full: bool) -> tuple[Tensor, Tensor, Tensor]:
    batch, rows, columns = input.shape[:-2], input.shape[-2], input.shape[-1]
    count = min(rows, columns)
    factors = np.linalg.svd(_on_host("svd", input), full_matrices=full)
    left = _from_host(factors[0], input.dtype, (*batch, rows, rows if full else count))
    S = _from_host(factors[1], input.dtype, (*batch, count))
    right = _transposed(_from_host(factors[2], input.dtype, (*batch, columns if full else count, columns)))
    if 0 in input.shape:
        return left, S, right
    U, V, change = left[..., :count], right[..., :count], _variation(input)
    towards_u, towards_v = matmul(change, V), matmul(_transposed(change), U)
    P, row = matmul(_transposed(U), towards_u), S[..., None, :]
    symmetric = _over(P + _transposed(P), 2 * _gaps(S))
    skew = _over(P - _transposed(P), 2 * (row + S[..., :, None]))
    dU = matmul(U, symmetric + skew) + _over(towards_u - matmul(U, P), row)
    dV = matmul(V, symmetric - skew) + _over(towards_v - matmul(V, _transposed(P)), row)
    return _padded_factor(U + dU, left), S + _main_diagonal(P), _padded_factor(V + dV, right)


def linalg_svd(A: Tensor, full_matrices: bool = True, *, driver: str | None = None) -> Any:
    """`ops.svd` returns `(S, U, V)`, without names."""
    U, S, V = _singular_factors(A, full_matrices)
    return _named(_LinalgSVD, U, S, _transposed(V))


@tensor_method("svd")
def svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> Any:
    """`ops.svd` returns `(S, U, V)`, without names."""
    U, S, V = _singular_factors(input, not (some and compute_uv))
    return _named(_SVD, U, S, V) if compute_uv else _named(_SVD, ops.zeros_like(U), S, ops.zeros_like(V))


def svdvals(A: Tensor, *, driver: str | None = None) -> Tensor:
    """MindSpore has no `svdvals`."""
    return _singular_factors(A, False)[1]


def _mirrored(input: Tensor, upper: bool) -> Tensor:
    """The symmetric matrix that one triangle stands for. Both triangles share the gradient, as in PyTorch."""
    fixed, change = ops.stop_gradient(input), _variation(input)
    return (
        _triangle(fixed, upper)
        + _transposed(_triangle(fixed, upper, True))
        + (change + _transposed(change)) / 2
    )


def eigh(input: Tensor, UPLO: str = "L") -> Any:
    """MindSpore's `ops` has no `eigh`."""
    upper = UPLO.upper() == "U"
    matrices = _mirrored(input, upper)
    pairs = np.linalg.eigh(_on_host("eigh", matrices), "U" if upper else "L")
    values = _from_host(pairs[0], input.dtype, input.shape[:-1])
    V = _from_host(pairs[1], input.dtype, input.shape)
    P = multi_dot([_transposed(V), _variation(matrices), V])
    return _named(_Eigenpairs, values + _main_diagonal(P), V + matmul(V, _over(P, _gaps(values))))


def eigvalsh(input: Tensor, UPLO: str = "L") -> Tensor:
    """MindSpore's `ops` has no `eigvalsh`."""
    return eigh(input, UPLO)[0]


def eig(input: Tensor) -> Any:
    """`ops.eig` has no gradient, and gives the eigenvalues in another order."""
    dtype = mindspore.complex128 if input.dtype == mindspore.float64 else mindspore.complex64
    array = _on_host("eig", input)
    pairs = np.linalg.eig(array)
    values, V = _from_host(pairs[0], dtype, input.shape[:-1]), _from_host(pairs[1], dtype, input.shape)
    P = multi_dot([_from_host(np.linalg.pinv(pairs[1]), dtype, input.shape), _variation(input), V])
    dV = matmul(V, _over(P, _gaps(values)))
    along_itself = mul(V, tensor_sum(mul(conj(V), dV), -2, True))  # Each vector keeps its length.
    return _named(_Eigenpairs, values + _main_diagonal(P), V + dV - along_itself)


def eigvals(input: Tensor) -> Tensor:
    """`ops.eigvals` has no gradient, and gives the eigenvalues in another order."""
    return eig(input)[0]


def _invertible_triangle(matrices: Tensor) -> Tensor:
    return matrices + _identity_like(matrices) * (matrices == 0)


def linalg_qr(A: Tensor, mode: str = "reduced") -> Any:
    """MindSpore's QR decomposition has no gradient."""
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(f"qr: mode must be 'reduced', 'complete' or 'r', not '{mode}'")
    batch, rows, columns = A.shape[:-2], A.shape[-2], A.shape[-1]
    count = rows if mode == "complete" else min(rows, columns)
    factors = np.linalg.qr(_on_host("qr", A), "complete" if mode == "complete" else "reduced")
    Q = _from_host(factors[0], A.dtype, (*batch, rows, count))
    R = _from_host(factors[1], A.dtype, (*batch, count, columns))
    if count <= columns and 0 not in A.shape:
        square = _invertible_triangle(R[..., :count])
        X = solve_triangular(square, _variation(A)[..., :count], upper=True, left=False)
        C = matmul(_transposed(Q), X)
        below = _triangle(C, False, True)
        Q = Q + X + matmul(Q, below - _transposed(below) - C)
        R = R + _triangle(_variation(matmul(_transposed(Q), A)), True)
    return _named(_QR, ops.zeros(0, A.dtype) if mode == "r" else Q, R)


@tensor_method("qr")
def qr(input: Tensor, some: bool = True) -> Any:
    """MindSpore's QR decomposition has no gradient."""
    return linalg_qr(input, "reduced" if some else "complete")


def _cholesky_on_host(matrices: Any, check: bool) -> tuple[Any, Any]:
    if _COMPILING:  # @jit.cond: True
        return np.linalg.cholesky(matrices), np.zeros(matrices.shape[:-2])  # NumPy's own error stands.
    factors, info = np.zeros_like(matrices), np.zeros(matrices.shape[:-2], np.int32)
    factorise = scipy.linalg.get_lapack_funcs("potrf", (matrices,))
    for index in np.ndindex(*info.shape) if matrices.size else ():
        factors[index], info[index] = factorise(matrices[index], lower=True)
    if check and info.any():
        raise LinAlgError("cholesky: the input is not positive definite")
    return factors, info


def cholesky_ex(input: Tensor, *, upper: bool = False, check_errors: bool = False) -> Any:
    """MindSpore has no `cholesky_ex`."""
    matrices = _mirrored(input, upper)
    factors = _cholesky_on_host(_on_host("cholesky", matrices), check_errors)
    L = _from_host(factors[0], input.dtype, input.shape)
    info = _from_host(factors[1], mindspore.int32, input.shape[:-2])
    safe = _invertible_triangle(L)
    half = solve_triangular(safe, _variation(matrices), upper=False)
    X = solve_triangular(safe, _transposed(half), upper=False)
    L = L + matmul(L, _triangle(X, False) - X * _identity_like(X) / 2)
    return _named(_CheckedCholesky, _transposed(L) if upper else L, info)


@tensor_method("cholesky")
def cholesky(input: Tensor, upper: bool = False) -> Tensor:
    """`ops.cholesky` has no gradient kernel."""
    return cholesky_ex(input, upper=upper, check_errors=True)[0]


def _significant(values: Tensor, side: int, atol: Any, rtol: Any) -> Tensor:
    """Which singular values, largest first, count as nonzero."""
    atol = _in_dtype(0 if atol is None else atol, values.dtype)
    if rtol is None:
        epsilon = 2.0**-52 if values.dtype == mindspore.float64 else 2.0**-23
        rtol = mint.where(atol > 0, 0.0, side * epsilon)
    return values > maximum(atol[..., None], _in_dtype(rtol, values.dtype)[..., None] * values[..., :1])


def matrix_rank(
    input: Tensor, tol: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None
) -> Tensor:
    """MindSpore has no `matrix_rank`."""
    values = svdvals(_mirrored(input, False) if hermitian else input)
    if tol is not None:
        atol, rtol = tol, 0
    return tensor_sum(_significant(values, max(input.shape[-2:]), atol, rtol), -1)


def pinv(
    input: Tensor, rcond: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None
) -> Tensor:
    """`ops.pinv` has no `rcond`, and a NaN gradient for a matrix of zeros."""
    A = ops.stop_gradient(input)
    U, S, V = _singular_factors(_mirrored(A, False) if hermitian else A, False)
    kept = _significant(S, max(input.shape[-2:]), atol, rtol if rcond is None else rcond)
    X = matmul(_over(V, (S * kept)[..., None, :]), _transposed(U))
    Xt, change = _transposed(X), _variation(input)
    from_right, from_left = multi_dot([X, Xt, _transposed(change)]), multi_dot([_transposed(change), Xt, X])
    off_range = from_right - multi_dot([from_right, A, X]) + from_left - multi_dot([X, A, from_left])
    return X - multi_dot([X, change, X]) + off_range


@tensor_method("pinverse")
def pinverse(input: Tensor, rcond: float = 1e-15) -> Tensor:
    """MindSpore has no `pinverse`."""
    return pinv(input, rcond)


def lstsq(input: Tensor, b: Tensor, rcond: float | None = None, *, driver: str | None = None) -> Any:
    """`ops.lstsq` returns only the solution."""
    is_vector = b.ndim == 1 or b.shape == input.shape[:-1]
    B = b[..., None] if is_vector else b
    solution = matmul(pinv(input, rcond), B)
    nothing = ops.zeros(0, input.dtype)
    rank = matrix_rank(input, rtol=rcond)
    residuals = nothing
    overdetermined = input.shape[-2] > input.shape[-1] and driver in ("gels", "gelsd", "gelss")
    if overdetermined and (driver == "gels" or not tensor_any(rank < input.shape[-1])):
        residuals = tensor_sum(ops.square(matmul(input, solution) - B), -2)
    return _named(
        _LeastSquares,
        solution[..., 0] if is_vector else solution,
        residuals,
        nothing.long() if driver == "gels" else rank,
        svdvals(ops.stop_gradient(input)) if driver in ("gelsd", "gelss") else nothing,
    )
