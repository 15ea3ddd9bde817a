"""Joining tensors and taking them apart."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.creation import _sizes, as_tensor
from pt2ms.runtime.tensor.dtypes import _cast
from pt2ms.runtime.tensor.indexing import _slice, getitem
from pt2ms.runtime.tensor.promotion import _axis, _common_dtype
from pt2ms.runtime.tensor.shapes import atleast_1d, atleast_2d, atleast_3d


def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """MindSpore's `cat` refuses mixed dtypes, and an empty 1-D tensor beside others."""
    dtype = _common_dtype(*tensors)
    shaped = [each for each in tensors if each.shape != (0,)]
    if not shaped:
        return ops.zeros((0,), dtype)
    parts = [each for each in shaped if each.size] or shaped
    return mint.cat([_cast(each, dtype) for each in parts], dim)


def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """`ops.stack` refuses mixed dtypes."""
    dtype = _common_dtype(*tensors)
    return ops.stack([_cast(each, dtype) for each in tensors], dim)


def flatten_dense_tensors(tensors: Sequence[Tensor]) -> Tensor:
    """MindSpore has no `_flatten_dense_tensors`."""
    return cat([each.reshape(-1) for each in tensors])


def unflatten_dense_tensors(flat: Tensor, tensors: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """MindSpore has no `_unflatten_dense_tensors`."""
    parts = ops.split(flat, [each.size for each in tensors])
    return tuple(part.reshape(each.shape) for part, each in zip(parts, tensors))


def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """`ops.hstack` refuses mixed dtypes."""
    parts = atleast_1d(tensors)
    return cat(parts, 0 if parts[0].ndim == 1 else 1)


def vstack(tensors: Sequence[Tensor]) -> Tensor:
    """`ops.vstack` refuses mixed dtypes."""
    return cat(atleast_2d(tensors))


def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """`ops.dstack` refuses mixed dtypes."""
    return cat(atleast_3d(tensors), 2)


def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    """`ops.column_stack` refuses mixed dtypes."""
    return cat([each if each.ndim > 1 else each.reshape(each.size, 1) for each in tensors], 1)


def block_diag(*tensors: Tensor) -> Tensor:
    """`ops.block_diag` refuses mixed dtypes."""
    blocks = atleast_2d(tensors)
    width, left, rows = sum([block.shape[1] for block in blocks]), 0, []
    for block in blocks:
        height, right = block.shape[0], left + block.shape[1]
        before, after = (
            ops.zeros((height, left), block.dtype),
            ops.zeros((height, width - right), block.dtype),
        )
        rows.append(cat([before, block, after], 1))
        left = right
    return cat(rows)


@tensor_method("split")
def split(tensor: Tensor, split_size_or_sections: Any = None, dim: int = 0, *, split_size: Any = None) -> Any:
    """MindSpore's `split` refuses sizes that are NumPy integers or tensors."""
    sizes = split_size if split_size_or_sections is None else split_size_or_sections
    if tensor.shape[dim] == 0 and not isinstance(sizes, (tuple, list)):
        return (tensor,)
    return ops.split(tensor, list(_sizes((sizes,))) if isinstance(sizes, (tuple, list)) else int(sizes), dim)


@tensor_method("split_with_sizes")
def split_with_sizes(input: Tensor, split_sizes: Any, dim: int = 0) -> Any:
    """MindSpore has no `split_with_sizes`."""
    return split(input, list(split_sizes), dim)


@tensor_method("chunk")
def chunk(input: Tensor, chunks: int, dim: int = 0) -> Any:
    """In graph mode the method has no CPU kernel."""
    return ops.chunk(input, int(chunks), dim)


@tensor_method("tensor_split")
def tensor_split(input: Tensor, indices_or_sections: Any, dim: int = 0) -> tuple[Tensor, ...]:
    """MindSpore's `tensor_split` takes no tensor of indices."""
    axis = _axis(dim, input.ndim)
    cuts = indices_or_sections.tolist() if isinstance(indices_or_sections, Tensor) else indices_or_sections
    if not isinstance(cuts, (tuple, list)):
        length, longer = divmod(input.shape[axis], cuts)
        cuts = [part * length + min(part, longer) for part in range(1, cuts)]
    return tuple(_slice(input, axis, slice(*bounds)) for bounds in zip([0, *cuts], [*cuts, None]))


@tensor_method("hsplit")
def hsplit(input: Tensor, indices_or_sections: Any) -> tuple[Tensor, ...]:
    """MindSpore's `hsplit` refuses a 1-D tensor."""
    return tensor_split(input, indices_or_sections, min(input.ndim - 1, 1))


def cartesian_prod(*tensors: Tensor) -> Tensor:
    """`ops.cartesian_prod` gives a column for a single tensor."""
    if len(tensors) == 1:
        return tensors[0]
    return ops.stack([grid.reshape(-1) for grid in mint.meshgrid(tensors)], 1)


def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """`ops.combinations` differs where there are too few elements to choose from."""
    if r == 0:
        return ops.zeros((0,), input.dtype)
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    return getitem(input, np.array(list(choose(range(len(input)), r)), np.int64).reshape(-1, r))


@tensor_method("repeat_interleave")
def repeat_interleave(
    input: Tensor, repeats: Any = None, dim: int | None = None, *, output_size: Any = None
) -> Tensor:
    """MindSpore's version refuses booleans."""
    if repeats is None:
        return Tensor(np.repeat(np.arange(input.size), input.asnumpy())).to(input.dtype)
    source = input.reshape(-1) if dim is None or input.ndim == 0 else input
    axis = 0 if dim is None else _axis(dim, source.ndim)
    if isinstance(repeats, int) and repeats and source.size:
        return ops.gather(source, ops.arange(source.shape[axis] * repeats) // repeats, axis)
    picks = np.repeat(np.arange(source.shape[axis]), as_tensor(repeats).asnumpy())
    return getitem(source, (slice(None),) * axis + (picks,))
