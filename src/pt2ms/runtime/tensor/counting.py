"""Distinct values, histograms and look-ups in sorted tensors. None of them has a gradient."""

from __future__ import annotations

from typing import Any, NamedTuple

import mindspore
import numpy as np
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.promotion import _in_dtype, _is_exact, _promoted
from pt2ms.runtime.tensor.ranking import _order_key, argsort, sort
from pt2ms.runtime.tensor.reductions import tensor_any
from pt2ms.runtime.tensor.results import _named
from pt2ms.runtime.tensor.scans import cumsum


class _Histogram(NamedTuple):
    hist: Tensor
    bin_edges: Tensor


def _row_order(rows: Tensor) -> Tensor:
    """Lexicographic order, by stable sorts from the last column to the first."""
    order = argsort(rows[:, -1])
    for column in range(rows.shape[1] - 2, -1, -1):
        order = order[argsort(rows[:, column][order])]
    return order


@tensor_method("unique")
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """`ops.unique` returns an unsorted pair, and `mint.unique` has no CPU kernel."""
    items = ops.stop_gradient(input.reshape(-1) if dim is None else input.movedim(dim, 0))
    count = items.shape[0]
    if 0 in input.shape:
        values, places, lengths = items, ops.zeros(0, mindspore.int64), ops.zeros(0, mindspore.int64)
    else:
        order = _row_order(items.reshape(count, -1))
        rows = ops.gather(items.reshape(count, -1), order, 0)
        is_start = mint.cat([ops.ones(1, mindspore.bool_), tensor_any(rows[1:] != rows[:-1], 1)])
        starts = ops.nonzero(is_start).reshape(-1)
        values = ops.gather(items, order[starts], 0)
        places = (cumsum(is_start, 0) - 1)[argsort(order)] if return_inverse else starts
        lengths = mint.cat([starts, ops.full((1,), count, dtype=mindspore.int64)])[1:] - starts
    results = [values if dim is None else values.movedim(0, dim)]
    if return_inverse:
        results.append(places.reshape(input.shape) if dim is None else places)
    if return_counts:
        results.append(lengths)
    return tuple(results) if return_inverse or return_counts else results[0]


@tensor_method("bincount")
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """`ops.bincount` counts in float32."""
    if input.ndim != 1 or not _is_exact(input):
        raise RuntimeError("bincount only supports 1-d non-negative integral inputs")
    if weights is None or input.shape[0] == 0:
        return Tensor(np.bincount(input.asnumpy(), None, int(minlength)), mindspore.int64)
    dtype = mindspore.float32 if weights.dtype == mindspore.float32 else mindspore.float64
    return Tensor(np.bincount(input.asnumpy(), weights.asnumpy(), int(minlength)), dtype)


@tensor_method("histc")
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    """`ops.histc` refuses float64 and empty tensors."""
    values = input.asnumpy().reshape(-1)
    low, high = float(min), float(max)
    if low == high and values.size:
        low, high = values.min(), values.max()
    if low == high:
        low, high = low - 1, high + 1
    if not np.isfinite(high - low) or low > high:
        raise RuntimeError(f"histc: the range [{low}, {high}] is not finite and increasing")
    # The same arithmetic, in the same precision, decides the bin of a value on an edge.
    low, high = values.dtype.type(low), values.dtype.type(high)
    inside = values[np.logical_and(values >= low, values <= high)]
    places = np.minimum(((inside - low) * bins / (high - low)).astype(np.int64), bins - 1)
    return Tensor(np.bincount(places, None, bins), input.dtype)


@tensor_method("histogram")
def histogram(
    input: Tensor, bins: Any = 100, *, range: Any = None, weight: Tensor | None = None, density: bool = False
) -> Any:
    """MindSpore has no `histogram`."""
    edges = bins.asnumpy() if isinstance(bins, Tensor) else bins
    weights = None if weight is None else weight.asnumpy()
    counts, edges = np.histogram(input.asnumpy(), edges, range, density=density, weights=weights)
    return _named(_Histogram, Tensor(counts, input.dtype), Tensor(edges, input.dtype))


def searchsorted(
    sorted_sequence: Tensor,
    input: Any,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """`ops.searchsorted` refuses numbers, mixed dtypes and empty tensors."""
    if side not in (None, "left", "right") or (side == "left" and right):
        raise RuntimeError(f"searchsorted: side='{side}' does not go with right={right}")
    sequence, values = _promoted(sorted_sequence, input)
    index_dtype = mindspore.int32 if out_int32 else mindspore.int64
    if 0 in sequence.shape or 0 in values.shape:
        return ops.zeros(values.shape, index_dtype)
    if sorter is not None:
        sequence = mint.gather(sequence, -1, sorter)
    dtype = mindspore.int64 if _is_exact(values) else mindspore.float64
    sequence, flat = _in_dtype(_order_key(sequence), dtype), _in_dtype(_order_key(values), dtype)
    flat = flat.reshape((*sequence.shape[:-1], -1))
    places = ops.searchsorted(sequence, flat, right=right or side == "right")
    return _in_dtype(places.reshape(values.shape), index_dtype)


def bucketize(input: Any, boundaries: Tensor, *, out_int32: bool = False, right: bool = False) -> Tensor:
    """`ops.bucketize` wants a list of boundaries, and gives int32."""
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)


def isin(elements: Any, test_elements: Any, *, assume_unique: bool = False, invert: bool = False) -> Tensor:
    """MindSpore has no `isin`."""
    elements, known = _promoted(elements, test_elements)
    known = sort(known.reshape(-1))[0]
    found = searchsorted(known, elements) < searchsorted(known, elements, right=True)
    found = mint.logical_and(found, elements == elements)
    return ~found if invert else found
