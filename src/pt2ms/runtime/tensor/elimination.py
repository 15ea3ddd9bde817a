"""The LU decomposition, with LAPACK's pivots, and the systems that it solves."""

from __future__ import annotations

from typing import Any, NamedTuple

import mindspore
import numpy as np
import scipy.linalg
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.complex_numbers import _real_only
from pt2ms.runtime.tensor.decompositions import _from_host, _main_diagonal, _on_host, _over
from pt2ms.runtime.tensor.linalg import _solution, _transposed, _triangle
from pt2ms.runtime.tensor.products import matmul, multi_dot
from pt2ms.runtime.tensor.reductions import tensor_any, tensor_sum
from pt2ms.runtime.tensor.results import _named
from pt2ms.runtime.tensor.scans import cumsum


class _PackedLU(NamedTuple):
    LU: Tensor
    pivots: Tensor


class _PLU(NamedTuple):
    P: Tensor
    L: Tensor
    U: Tensor


def _pivots_on_host(matrices: Any) -> Any:
    pivots = np.zeros((*matrices.shape[:-2], min(matrices.shape[-2:])), np.int32)
    factorise = scipy.linalg.get_lapack_funcs("getrf", (matrices,))
    for index in np.ndindex(*pivots.shape[:-1]) if matrices.size else ():
        pivots[index] = factorise(matrices[index])[1] + 1
    return pivots


def _permutations_on_host(swaps: Any, rows: int) -> Any:
    matrices = np.tile(np.eye(rows), (*swaps.shape[:-1], 1, 1))
    for index in np.ndindex(*swaps.shape):
        pair = [index[-1], swaps[index] - 1]
        matrices[index[:-1]][:, pair] = matrices[index[:-1]][:, pair[::-1]]
    return matrices


def _pivot_matrix(pivots: Tensor, rows: int, dtype: Any) -> Tensor:
    return _from_host(_permutations_on_host(pivots.asnumpy(), rows), dtype, (*pivots.shape[:-1], rows, rows))


def lu_factor(A: Tensor, *, pivot: bool = True) -> Any:
    """MindSpore's `ops` has no `lu_factor`."""
    if not pivot:
        raise NotImplementedError("lu_factor: pivot=False is not available on MindSpore")
    swaps = _pivots_on_host(_on_host("lu_factor", A))
    pivots = _from_host(swaps, mindspore.int32, (*A.shape[:-2], min(A.shape[-2:])))
    packed = matmul(_transposed(_pivot_matrix(pivots, A.shape[-2], A.dtype)), A)
    rows, columns = ops.arange(A.shape[-2])[:, None], ops.arange(A.shape[-1])
    # Elimination in tensor operations, which gives the gradient too.
    for step in range(pivots.shape[-1]):
        row = packed[..., step : step + 1, :]
        factors = _over(packed[..., step : step + 1], row[..., step : step + 1])
        rest = mint.where(columns == step, factors, packed - factors * row * (columns > step))
        packed = mint.where(rows > step, rest, packed)
    return _named(_PackedLU, packed, pivots)


@tensor_method("lu")
def lu(input: Tensor, pivot: bool = True, get_infos: bool = False) -> tuple[Tensor, ...]:
    """MindSpore's `ops` has no `lu`."""
    packed, pivots = lu_factor(input, pivot=pivot)
    if not get_infos:
        return packed, pivots
    # The place of the first zero pivot, counted from 1; or 0 if there is none.
    is_zero = _main_diagonal(packed)[..., : pivots.shape[-1]] == 0
    before = tensor_sum(cumsum(is_zero, -1) == 0, -1)
    return packed, pivots, ((before + 1) * tensor_any(is_zero, -1)).int()


def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True
) -> Any:
    """The result of `ops.lu_unpack` has no names."""
    rows, count = LU_data.shape[-2], min(LU_data.shape[-2:])
    P = L = U = ops.zeros(0, LU_data.dtype)
    if unpack_pivots:
        P = _pivot_matrix(LU_pivots, rows, LU_data.dtype)
    if unpack_data:
        L = _triangle(LU_data[..., :count], False, True) + ops.eye(rows, count, LU_data.dtype)
        U = _triangle(LU_data[..., :count, :], True)
    return _named(_PLU, P, L, U)


def linalg_lu(A: Tensor, *, pivot: bool = True) -> Any:
    """MindSpore's `ops` has no `lu`."""
    return lu_unpack(*lu_factor(A, pivot=pivot))


def linalg_lu_solve(
    LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False
) -> Tensor:
    """`ops.lu_solve` has no gradient, and solves only from the left."""
    _real_only("lu_solve", LU)
    A = multi_dot(lu_unpack(LU, pivots))
    A = _transposed(A) if adjoint == left else A
    return _solution(A, B) if left else _transposed(_solution(A, _transposed(B)))


@tensor_method("lu_solve")
def lu_solve(input: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    """`ops.lu_solve` has no gradient."""
    return linalg_lu_solve(LU_data, LU_pivots, input)
