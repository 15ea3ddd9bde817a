"""Reading and replacing elements chosen by index tensors, masks or diagonals."""

from __future__ import annotations

from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.internals import _COMPILING
from pt2ms.runtime.tensor.dtypes import _cast, _copied
from pt2ms.runtime.tensor.indexing import _entries, _nothing_of, _numbered, _put, _selected_positions, getitem
from pt2ms.runtime.tensor.promotion import _axis
from pt2ms.runtime.tensor.shapes import broadcast_tensors, narrow, select
from pt2ms.runtime.tensor.writes import _fitted


def _at_least_vector(input: Tensor) -> Tensor:
    return input if input.ndim else input.reshape(1)


@tensor_method("gather")
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    """MindSpore's `gather` has no `sparse_grad`, and refuses 0-d and empty tensors."""
    if index.size == 0:
        return _nothing_of(input, index.shape)
    return mint.gather(_at_least_vector(input), dim, _at_least_vector(index)).reshape(index.shape)


@tensor_method("index_select")
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """MindSpore's `index_select` refuses a 0-d index, and has no gradient for an empty one."""
    if input.ndim == 0:
        return _copied(input)
    if _COMPILING:  # @jit.cond: True
        return ops.gather(input, index.reshape(-1), dim)
    return getitem(input, (slice(None),) * _axis(dim, input.ndim) + (index.reshape(-1),))


@tensor_method("take_along_dim")
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    """MindSpore has no `take_along_dim`."""
    if dim is None:
        return gather(input.reshape(-1), 0, indices.reshape(-1))
    axis = _axis(dim, input.ndim)
    shape = [other if size == 1 else size for size, other in zip(input.shape, indices.shape)]
    input = input.broadcast_to((*shape[:axis], input.shape[axis], *shape[axis + 1 :]))
    return gather(input, axis, indices.broadcast_to((*shape[:axis], indices.shape[axis], *shape[axis + 1 :])))


@tensor_method("take")
def take(input: Tensor, index: Tensor) -> Tensor:
    """`ops.take` has no CPU kernel."""
    return getitem(input.reshape(-1), index.reshape(-1)).reshape(index.shape)


@tensor_method("nonzero")
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """MindSpore's `nonzero` has no CPU kernel for `as_tuple`, and refuses a 0-d tensor."""
    found = (
        ops.nonzero(_at_least_vector(input)) if input.size else ops.zeros((0, input.ndim), mindspore.int64)
    )
    if as_tuple:
        return tuple([select(found, 1, axis) for axis in range(found.shape[1])])
    return found if input.ndim else ops.zeros((found.shape[0], 0), mindspore.int64)


@tensor_method("masked_fill")
def masked_fill(input: Tensor, mask: Tensor, value: Any) -> Tensor:
    """MindSpore's `masked_fill` rounds a number to float32, and refuses a tensor of another dtype."""
    return ops.where(mask.bool(), _fitted(value, (), input.dtype), input)


@tensor_method("masked_scatter")
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """MindSpore's `masked_scatter` does not broadcast its input."""
    input, mask = broadcast_tensors(input, mask)
    positions = ops.nonzero(mask.reshape(-1)).reshape(-1)
    return _put(input, positions, narrow(source.reshape(-1), 0, 0, positions.size))


def _scatter_operands(input: Tensor, dim: int, index: Tensor, src: Any) -> tuple[Tensor, Any]:
    """The flat positions that are written, and the part of `src` that goes there."""
    if isinstance(src, Tensor) and src.ndim and index.size:
        for axis, length in enumerate(index.shape):
            src = narrow(src, axis, 0, length)
    return gather(_numbered(input), dim, index), src if index.size else 0


def _reduce_at(input: Tensor, positions: Tensor, source: Any, reduce: str, include_self: bool) -> Tensor:
    """A copy of the input in which each position holds the reduction of what was sent there."""
    if positions.size == 0:
        return _copied(input)
    if input.dtype == mindspore.bool_:
        return _reduce_at(input.long(), positions, source, reduce, include_self).bool()
    source, positions = _fitted(source, positions.shape, input.dtype).reshape(-1), positions.reshape(-1)
    sent = _put(ops.zeros_like(input, dtype=mindspore.int64), positions, 1, True)
    counted = ops.ones_like(sent).bool() if include_self else sent == 0
    if reduce == "prod":
        return _multiply_at(ops.where(counted, input, ops.ones_like(input)), positions, source)
    if reduce in ("amax", "amin"):
        start = ops.where(counted, input, _put(input, positions, source)).reshape(-1)
        extreme = ops.tensor_scatter_max if reduce == "amax" else ops.tensor_scatter_min
        best = ops.stop_gradient(extreme(start, positions.reshape(-1, 1), source))
        # The mean of the winners, since equal ones share the gradient.
        counted = counted & (input == best.reshape(input.shape))
        winners = source == ops.gather(best, positions, 0)
        source = ops.where(winners, source, ops.zeros_like(source))
        sent = _put(ops.zeros_like(sent), positions, winners.long(), True)
    elif reduce not in ("sum", "mean"):
        raise ValueError(f"unknown reduction {reduce!r}")
    total = _put(ops.where(counted, input, ops.zeros_like(input)), positions, source, True)
    if reduce == "sum":
        return total
    count = _cast(sent + counted.long(), input.dtype)
    return total / count if input.is_floating_point() else total // count


def _multiply_at(input: Tensor, positions: Tensor, factors: Tensor) -> Tensor:
    places = positions.asnumpy()
    waiting = np.arange(places.size)
    while waiting.size:  # Each round takes one factor for each position.
        first = np.unique(places[waiting], return_index=True)[1]
        chosen = Tensor(places[waiting[first]])
        input = _put(input, chosen, take(input, chosen) * getitem(factors, waiting[first]))
        waiting = np.delete(waiting, first)
    return input


@tensor_method("scatter")
def scatter(
    input: Tensor, dim: int, index: Tensor, src: Any = None, *, value: Any = None, reduce: str | None = None
) -> Tensor:
    """MindSpore's `scatter` refuses a source larger than the index, and an integer value for floats."""
    positions, source = _scatter_operands(input, dim, index, value if src is None else src)
    if reduce is None:
        return _put(input, positions, source)
    return _reduce_at(input, positions, source, {"add": "sum", "multiply": "prod"}[reduce], True)


@tensor_method("scatter_add")
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """MindSpore's `scatter_add` has no CPU kernel."""
    positions, source = _scatter_operands(input, dim, index, src)
    return _put(input, positions, source, True)


@tensor_method("scatter_reduce")
def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """MindSpore has no `scatter_reduce`."""
    positions, source = _scatter_operands(input, dim, index, src)
    return _reduce_at(input, positions, source, reduce, include_self)


def _positions_along(input: Tensor, dim: int, index: Tensor) -> Tensor:
    return index_select(_at_least_vector(_numbered(input)), dim, index)


@tensor_method("index_add")
def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    """MindSpore's `index_add` refuses an int64 index."""
    return _put(input, _positions_along(input, dim, index), source if alpha == 1 else source * alpha, True)


@tensor_method("index_copy")
def index_copy(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    """MindSpore has no `index_copy`."""
    return _put(input, _positions_along(input, dim, index), source)


@tensor_method("index_fill")
def index_fill(input: Tensor, dim: int, index: Tensor, value: Any) -> Tensor:
    """MindSpore's `index_fill` refuses an int64 index."""
    chosen = _put(ops.zeros_like(input, dtype=mindspore.bool_), _positions_along(input, dim, index), True)
    return masked_fill(input, chosen, value)


@tensor_method("index_reduce")
def index_reduce(
    input: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """MindSpore has no `index_reduce`."""
    return _reduce_at(input, _positions_along(input, dim, index), source, reduce, include_self)


@tensor_method("index_put")
def index_put(input: Tensor, indices: Any, values: Tensor, accumulate: bool = False) -> Tensor:
    """MindSpore's `index_put` refuses masks."""
    return _put(input, _selected_positions(input, _entries(tuple(indices))), values, accumulate)


@tensor_method("put")
def put(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """MindSpore has no `put`."""
    return _put(input, take(_numbered(input), index.reshape(-1)), source.reshape(-1), accumulate)


@tensor_method("select_scatter")
def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    """MindSpore's version has no keyword `dim`."""
    return _put(input, select(_numbered(input), dim, index), src)


@tensor_method("slice_scatter")
def slice_scatter(
    input: Tensor, src: Tensor, dim: int = 0, start: Any = None, end: Any = None, step: int = 1
) -> Tensor:
    """MindSpore's version has no keyword `dim`."""
    part = (slice(None),) * _axis(dim, input.ndim) + (slice(start, end, step),)
    return _put(input, getitem(_numbered(input), part), src)


@tensor_method("diagonal")
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """MindSpore's method has no keywords `dim1` and `dim2`."""
    return ops.diagonal(input, offset, dim1, dim2)


@tensor_method("diagonal_scatter")
def diagonal_scatter(input: Tensor, src: Any, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """MindSpore's version multiplies by a mask, which turns an infinity into NaN."""
    return _put(input, ops.diagonal(_numbered(input), offset, dim1, dim2), src)


@tensor_method("diag_embed")
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """MindSpore tensors have no `diag_embed`, and `ops.diag_embed` refuses booleans."""
    side = input.shape[-1] + abs(offset)
    matrices = ops.zeros((*input.shape[:-1], side, side), input.dtype)
    return diagonal_scatter(matrices, input, offset, -2, -1).movedim((-2, -1), (dim1, dim2))


@tensor_method("diag")
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """Given a matrix, MindSpore's `diag` builds a tensor of rank 4."""
    return diag_embed(input, diagonal) if input.ndim == 1 else _copied(ops.diagonal(input, diagonal))


@tensor_method("diagflat")
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """MindSpore's `diagflat` refuses booleans."""
    return diag_embed(input.reshape(-1), offset)


@tensor_method("trace")
def trace(input: Tensor) -> Tensor:
    """`ops.trace` does not widen small integers."""
    return ops.diagonal(input if input.is_floating_point() or input.is_complex() else input.long()).sum()
