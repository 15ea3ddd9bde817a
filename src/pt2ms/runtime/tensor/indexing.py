"""Subscripts: reading and writing `x[index]`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, mint, ops

from pt2ms.runtime.internals import _COMPILING, _is_tracked
from pt2ms.runtime.tensor.dtypes import _copied
from pt2ms.runtime.tensor.writes import _fitted, write

s_ = np.s_


def number(value: Any) -> Any:
    """A NumPy scalar times a tensor is an array, and MindSpore refuses one as a size or an index."""
    if _COMPILING:  # @jit.cond: True
        return value
    return value.item() if isinstance(value, np.generic) else value


def _as_index(index: Any) -> Any:
    """MindSpore refuses arrays, NumPy integers, ranges, `[]` and uint8 masks as an index."""
    if index is None or index is Ellipsis or isinstance(index, int):
        return index
    if isinstance(index, slice):
        bounds = (index.start, index.stop, index.step)
        return slice(*[None if bound is None else operator.index(bound) for bound in bounds])
    if not isinstance(index, Tensor):
        array = np.asarray(index)
        index = Tensor(array if array.size or array.dtype == bool else array.astype(np.int64))
    if index.dtype in (mindspore.bool_, mindspore.uint8):
        return index.bool() if index.ndim else bool(index)
    if index.is_floating_point():
        raise IndexError(f"an index must hold integers or booleans, not {index.dtype}")
    return index.long() if index.ndim else int(index)


def getitem(container: Any, index: Any) -> Any:
    """MindSpore loses the gradient of negative indices, and has none for a step along a middle axis.

    It also gives other shapes for masks that select nothing, and for integers beside index tensors.
    """
    if not isinstance(container, Tensor):
        return container[_foreign_index(container, index)]
    if _COMPILING:  # @jit.cond: True
        return _compiled_getitem(container, index)
    if type(index) is int:
        return container[index]
    view, indices = _apply_slices(container, _entries(index))
    return _apply_indices(view, indices) if indices else view


def setitem(container: Any, index: Any, value: Any) -> Any:
    """MindSpore's item assignment misses views and `.data`, and writes through what should be copies.

    Returns the container, which compiled code must use from then on.
    """
    if not isinstance(container, Tensor):
        container[_foreign_index(container, index)] = value
        return container
    if _COMPILING:  # @jit.cond: True
        changed = ops.deepcopy(container)
        changed[index] = value
        return write(container, changed)
    entries = _entries(index)
    if not any(isinstance(entry, (Tensor, bool)) for entry in entries):
        _assign_slices(container, entries, value)
    elif len(entries) == 1 and _is_whole_mask(entries[0], container) and _is_scalar(value):
        write(container, ops.where(entries[0], _fitted(value, (), container.dtype), container))
    else:
        write(container, _put(container, _selected_positions(container, entries), value))
    return container


def _assign_slices(tensor: Tensor, entries: list[Any], value: Any) -> None:
    part, _ = _apply_slices(tensor.data, entries)
    if part.size == 0 or not (_is_tracked(tensor) or _is_tracked(value)):
        write(part, value)
    elif part.size == tensor.size:
        write(tensor, _fitted(value, part.shape, part.dtype).reshape(tensor.shape))
    else:
        changed = _copied(tensor)
        changed[tuple(entries)] = _fitted(value, part.shape, part.dtype)
        write(tensor, changed)


def update(container: Any, index: Any, operation: Callable[[Any, Any], Any], value: Any) -> Any:
    """`container[index] += value` and its like, which in MindSpore miss aliases as item assignment does."""
    return setitem(container, index, operation(getitem(container, index), value))


def _is_scalar(value: Any) -> bool:
    return value.ndim == 0 if isinstance(value, Tensor) else np.isscalar(value)


def _is_whole_mask(entry: Any, tensor: Tensor) -> bool:
    return isinstance(entry, Tensor) and entry.dtype == mindspore.bool_ and entry.shape == tensor.shape


def _foreign_index(container: Any, index: Any) -> Any:
    if _COMPILING:  # @jit.cond: True
        return index
    if isinstance(index, Tensor) and not isinstance(container, dict):
        if index.size == 1 and index.dtype != mindspore.bool_ and not index.is_floating_point():
            return int(index)
        if isinstance(container, np.ndarray):
            return index.asnumpy()
    return index


def _entries(index: Any) -> list[Any]:
    # A short list that holds slices, sequences or tensors stands for a tuple, as it did in old NumPy.
    spread = isinstance(index, tuple) or (
        isinstance(index, list)
        and len(index) < 32
        and any(
            e is None or e is Ellipsis or isinstance(e, (slice, list, tuple, np.ndarray, Tensor))
            for e in index
        )
    )
    return [_as_index(entry) for entry in (index if spread else [index])]


def _axes_taken(entry: Any) -> int:
    if entry is None or _is_ellipsis(entry) or isinstance(entry, bool):
        return 0
    return entry.ndim if isinstance(entry, Tensor) and entry.dtype == mindspore.bool_ else 1


def _apply_slices(tensor: Tensor, entries: list[Any]) -> tuple[Tensor, dict[int, Tensor]]:
    """The view that integers, slices and None give, and the index tensor for each of its remaining axes."""
    spare = tensor.ndim - sum(map(_axes_taken, entries))
    if spare < 0:
        raise IndexError(f"too many indices for a tensor of {tensor.ndim} dimensions")
    indices: dict[int, Tensor] = {}
    axis = 0
    for entry in entries:
        if entry is Ellipsis:
            axis, spare = axis + spare, 0
        elif entry is None or isinstance(entry, bool):
            tensor = tensor.unsqueeze(axis)
            if entry is not None:
                indices[axis] = Tensor(np.zeros(int(entry), np.int64))
            axis += 1
        elif isinstance(entry, int):
            tensor = _select(tensor, axis, entry)
        elif isinstance(entry, slice):
            tensor = _slice(tensor, axis, entry)
            axis += 1
        elif entry.dtype == mindspore.bool_:
            if entry.shape != tensor.shape[axis : axis + entry.ndim]:
                raise IndexError(f"a mask of shape {entry.shape} does not fit {tensor.shape} at axis {axis}")
            for column in np.nonzero(entry.asnumpy()):
                indices[axis] = Tensor(column)
                axis += 1
        else:
            indices[axis] = _from_front(entry, tensor.shape[axis])
            axis += 1
    return tensor, indices


def _from_front(index: Tensor, length: int) -> Tensor:
    """The index with negative entries counted from the front."""
    if index.size == 0:
        return index
    entries = index.asnumpy()
    lowest, highest = entries.min(), entries.max()
    if lowest < -length or highest >= length:
        raise IndexError(f"index {lowest if lowest < -length else highest} is out of range for size {length}")
    return index if lowest >= 0 else Tensor(np.asarray(entries % length))


def _select(tensor: Tensor, axis: int, position: int) -> Tensor:
    if not -tensor.shape[axis] <= position < tensor.shape[axis]:
        raise IndexError(f"index {position} is out of range for size {tensor.shape[axis]}")
    if tensor.size == 0:
        return tensor.reshape(tensor.shape[:axis] + tensor.shape[axis + 1 :])
    return tensor[(slice(None),) * axis + (position,)] if axis else tensor[position]


def _slice(tensor: Tensor, axis: int, part: slice) -> Tensor:
    start, stop, step = part.indices(tensor.shape[axis])
    if step < 1:
        raise ValueError("the step of a slice must be positive")
    length = len(range(start, stop, step))
    if length == tensor.shape[axis]:
        return tensor
    if length == 0 or tensor.size == 0:
        return _nothing_of(tensor, (*tensor.shape[:axis], length, *tensor.shape[axis + 1 :]))
    if step > 1 and 0 < axis < tensor.ndim - 1:
        return tensor.swapaxes(0, axis)[start:stop:step].swapaxes(0, axis)
    return tensor[(slice(None),) * axis + (slice(start, stop, step),)]


def _nothing_of(tensor: Tensor, shape: tuple[int, ...]) -> Tensor:
    """An empty result whose gradient is zero; that of MindSpore's empty slices and gathers is not."""
    if tensor.size and _is_tracked(tensor):
        return tensor.reshape(-1)[ops.zeros((tensor.size,), mindspore.bool_)].reshape(shape)
    return tensor.reshape(shape) if tensor.size == 0 else ops.zeros(shape, tensor.dtype)


def _apply_indices(tensor: Tensor, indices: dict[int, Tensor]) -> Tensor:
    axes = list(indices)
    others = [axis for axis in range(tensor.ndim) if axis not in indices]
    # The indices' own axes replace the indexed ones if those are neighbours, and otherwise come first.
    place = axes[0] if axes[-1] - axes[0] < len(axes) else 0
    picked = np.broadcast_shapes(*[index.shape for index in indices.values()])
    before = tuple(tensor.shape[axis] for axis in others[:place])
    after = tuple(tensor.shape[axis] for axis in others[place:])
    if 0 in before + picked + after:
        return _nothing_of(tensor, before + picked + after)
    if len(axes) == 1:
        return ops.gather(tensor, indices[axes[0]], place)
    flat = indices[axes[0]]
    for axis in axes[1:]:
        flat = flat * tensor.shape[axis] + indices[axis]
    merged = tensor.permute(others[:place] + axes + others[place:]).reshape((*before, -1, *after))
    return ops.gather(merged, flat, place)


def _numbered(tensor: Tensor) -> Tensor:
    """Each element's place in the flattened tensor."""
    return ops.arange(tensor.size).reshape(tensor.shape)


def _selected_positions(tensor: Tensor, entries: list[Any]) -> Tensor:
    view, indices = _apply_slices(_numbered(tensor), entries)
    return _apply_indices(view, indices) if indices else view


def _put(tensor: Tensor, positions: Tensor, value: Any, accumulate: bool = False) -> Tensor:
    """A copy of the tensor with the value at, or added at, those places of its flattened form."""
    value = _fitted(value, positions.shape, tensor.dtype)
    if positions.size == 0:
        return _copied(tensor)
    if tensor.dtype == mindspore.bool_:
        return _put(tensor.int(), positions, value.int(), accumulate).bool()
    if tensor.dtype == mindspore.bfloat16:
        return _put(tensor.float(), positions, value.float(), accumulate).bfloat16()
    scatter_flat = ops.tensor_scatter_add if accumulate else ops.tensor_scatter_update
    return scatter_flat(tensor.reshape(-1), positions.reshape(-1, 1), value.reshape(-1)).reshape(tensor.shape)


def _compiled_getitem(tensor: Tensor, index: Any) -> Tensor:
    if isinstance(index, Tensor) and index.dtype in (mindspore.int32, mindspore.int64):
        return ops.gather(tensor, index % tensor.shape[0], 0)
    if isinstance(index, Tensor) and index.dtype == mindspore.uint8:
        return tensor[index != 0]
    if not isinstance(index, tuple):
        return tensor[index]
    rest: tuple[Any, ...] = ()
    axis = 0
    for entry in index:
        if isinstance(entry, slice) and entry.step is not None:
            tensor = mint.transpose(mint.transpose(tensor, 0, axis)[entry], 0, axis)
            rest += (slice(None, None, None),)
        else:
            rest += (entry,)
        axis += (
            tensor.ndim - sum([_axes_taken(e) for e in index]) if _is_ellipsis(entry) else _axes_taken(entry)
        )
    return tensor[rest]


def _is_ellipsis(entry: Any) -> bool:
    """Graph mode cannot ask `is Ellipsis`."""
    return entry is not None and not isinstance(entry, (int, slice, list, tuple, Tensor))
