"""Changing a tensor's shape or the order of its elements."""

from __future__ import annotations

import math
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.internals import _COMPILING, _is_tracked, _strided_view
from pt2ms.runtime.tensor.creation import _sizes
from pt2ms.runtime.tensor.dtypes import _copied
from pt2ms.runtime.tensor.indexing import _select, _slice
from pt2ms.runtime.tensor.promotion import _at_compile_time, _axis
from pt2ms.runtime.tensor.writes import _after_write


@tensor_method("size")
def size(self: Tensor, dim: int | None = None) -> Any:
    """In MindSpore `size` is the number of elements."""
    return self.shape if dim is None else self.shape[dim]


@tensor_method("numel")
def numel(input: Any) -> int:
    """A MindSpore shape is a plain tuple, without `numel`."""
    return int(input.numel() if isinstance(input, Tensor) else math.prod(input))


@tensor_method("is_same_size")
def is_same_size(input: Tensor, other: Tensor) -> bool:
    """MindSpore has no `is_same_size`."""
    return bool(input.shape == other.shape)


@tensor_method("element_size")
def element_size(self: Tensor) -> int:
    """MindSpore calls it `itemsize`."""
    return int(self.itemsize)


@tensor_method("stride")
def stride(self: Tensor, dim: int | None = None) -> Any:
    """MindSpore's strides are a list."""
    return tuple(self.stride()) if dim is None else self.stride(dim)


@tensor_method("clone")
def clone(input: Tensor, *, memory_format: Any = None) -> Tensor:
    """MindSpore's `clone` has no CPU kernel, and that of a Parameter cuts the gradient."""
    return _copied(input)


@tensor_method("detach")
def detach(input: Tensor) -> Tensor:
    """MindSpore has no `detach`."""
    return ops.stop_gradient(input)


@tensor_method("contiguous")
def contiguous(self: Tensor, memory_format: Any = None) -> Tensor:
    """MindSpore has no memory formats."""
    return self.contiguous()


@tensor_method("is_contiguous")
def is_contiguous(self: Tensor, memory_format: Any = None) -> bool:
    """MindSpore has no memory formats."""
    if memory_format not in ("channels_last", "channels_last_3d"):
        return bool(self.is_contiguous())
    rank = 4 if memory_format == "channels_last" else 5
    return bool(self.ndim == rank and self.movedim(1, -1).is_contiguous())


@tensor_method("view")
def view(self: Tensor, *sizes: Any, size: Any = None) -> Tensor:
    """MindSpore's `view` has no keyword `size`."""
    return self.view(*sizes) if size is None else self.view(size)


@tensor_method("resize")
def resize(self: Tensor, *sizes: Any) -> Tensor:
    """MindSpore's `resize` pads or cuts where PyTorch's only reshapes."""
    return self.reshape(_sizes(sizes))


@tensor_method("resize_as")
def resize_as(self: Tensor, tensor: Tensor) -> Tensor:
    """MindSpore has no `resize_as`."""
    return self.reshape(tensor.shape)


@tensor_method("transpose")
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Graph mode reads the method's arguments as a permutation."""
    return mint.transpose(input, dim0, dim1)


@tensor_method("squeeze")
def squeeze(input: Tensor, *dims: Any, dim: Any = None) -> Tensor:
    """MindSpore's `squeeze` has no keyword `dim`, and takes several axes only as a tuple."""
    if dim is None and not dims:
        return input.squeeze()
    axes = [_axis(each, input.ndim) for each in _sizes(dims, dim)]
    return input.reshape(tuple([n for axis, n in enumerate(input.shape) if n != 1 or axis not in axes]))


@tensor_method("unflatten")
def unflatten(input: Tensor, dim: int, sizes: Any) -> Tensor:
    """MindSpore tensors have no `unflatten`."""
    axis, parts = _axis(dim, input.ndim), _sizes((sizes,))
    known = 1
    for part in parts:
        known *= 1 if part == -1 else part
    parts = tuple([input.shape[axis] // known if part == -1 else part for part in parts])
    return input.reshape(input.shape[:axis] + parts + input.shape[axis + 1 :])


@tensor_method("expand")
def expand(self: Tensor, *sizes: Any, size: Any = None, implicit: bool = False) -> Tensor:
    """MindSpore's `expand` has no keyword `size`, and in graph mode takes only a tensor."""
    return self.broadcast_to(_sizes(sizes, size))


@tensor_method("tile")
def tile(input: Tensor, *counts: Any, dims: Any = None) -> Tensor:
    """MindSpore's `tile` refuses a list of counts, and an empty tensor."""
    repeats = _sizes(counts, dims)
    if input.size == 0:
        rank = max(input.ndim, len(repeats))
        shape, repeats = ((1,) * rank + input.shape)[-rank:], ((1,) * rank + repeats)[-rank:]
        return input.reshape(tuple([n * count for n, count in zip(shape, repeats)]))
    if input.dtype == mindspore.bfloat16:
        return input.float().tile(repeats).bfloat16()
    return input.tile(repeats)


@tensor_method("repeat")
def repeat(self: Tensor, *counts: Any, repeats: Any = None) -> Tensor:
    """MindSpore's `repeat` has no CPU kernel."""
    return tile(self, _sizes(counts, repeats))


@tensor_method("narrow")
def narrow(input: Tensor, dim: int, start: Any, length: Any) -> Tensor:
    """MindSpore's `narrow` refuses a negative start and an empty part at the end."""
    axis, start, length = _axis(dim, input.ndim), int(start), int(length)
    start = start + input.shape[axis] if start < 0 else start
    if start < 0 or length < 0 or start + length > input.shape[axis]:
        raise IndexError(f"narrow: {length} elements from {start} do not fit in {input.shape[axis]}")
    if _COMPILING:  # @jit.cond: True
        return ops.narrow(input, axis, start, length)
    return _slice(input, axis, slice(start, start + length))


@tensor_method("select")
def select(input: Tensor, dim: int, index: Any) -> Tensor:
    """MindSpore's `select` has no gradient on CPU."""
    if _COMPILING:  # @jit.cond: True
        return narrow(input, dim, index, 1).squeeze(dim)
    return _select(input, _axis(dim, input.ndim), int(index))


@tensor_method("flip")
def flip(input: Tensor, *axes: Any, dims: Any = None) -> Tensor:
    """MindSpore's `flip` takes its axes only as a sequence, and ends the process on an empty tensor."""
    axes = _sizes(axes, dims)
    return input.flip(axes) if axes and input.ndim and input.size else _copied(input)


@tensor_method("fliplr")
def fliplr(input: Tensor) -> Tensor:
    """MindSpore's `fliplr` ends the process on an empty tensor."""
    return flip(input, 1)


@tensor_method("flipud")
def flipud(input: Tensor) -> Tensor:
    """MindSpore's `flipud` has the faults of its `flip`."""
    return flip(input, 0)


@tensor_method("roll")
def roll(input: Tensor, shifts: Any, dims: Any = None) -> Tensor:
    """MindSpore's `roll` has no CPU kernel."""
    if dims is None or (isinstance(dims, (tuple, list)) and not dims):
        return roll(input.reshape(-1), shifts, 0).reshape(input.shape)
    shifts, dims = _sizes((shifts,)), _sizes((dims,))
    if len(shifts) != len(dims):
        raise RuntimeError("roll needs as many shifts as dimensions")
    for shift, dim in zip(shifts, dims):
        tail = shift % input.shape[dim] if input.size else 0
        if tail:
            front, back = ops.split(input, [input.shape[dim] - tail, tail], dim)
            input = ops.cat([back, front], dim)
        else:
            input = _copied(input)
    return input


@tensor_method("rot90")
def rot90(input: Tensor, k: int = 1, dims: Any = (0, 1)) -> Tensor:
    """MindSpore's `rot90` has no default arguments."""
    first, second = dims
    if k % 2 == 0:
        return flip(input, (first, second) if k % 4 else ())
    return mint.transpose(flip(input, second if k % 4 == 1 else first), first, second)


@tensor_method("unfold")
def unfold(self: Tensor, dimension: int, size: int, step: int) -> Tensor:
    """MindSpore's `unfold` is the image operation of `torch.nn.functional`."""
    if self.ndim == 0:
        return self.reshape(1)[:size]
    axis, size, step = _axis(dimension, self.ndim), int(size), int(step)
    if size > self.shape[axis]:
        raise RuntimeError(f"unfold: a window of {size} does not fit in {self.shape[axis]}")
    windows = ops.arange(0, self.shape[axis] - size + 1, step).reshape(-1, 1) + ops.arange(size)
    return ops.gather(self, windows, axis).movedim(axis + 1, -1)


@tensor_method("as_strided")
def as_strided(input: Tensor, size: Any, stride: Any, storage_offset: int | None = None) -> Tensor:
    """MindSpore tensors have no `as_strided`."""
    shape, strides = _sizes((size,)), _sizes((stride,))
    offset = input.storage_offset() if storage_offset is None else int(storage_offset)
    if 0 in shape:
        return ops.zeros(shape, input.dtype)
    last = offset + sum((n - 1) * step for n, step in zip(shape, strides))
    if min((offset, *strides)) < 0 or last * input.itemsize >= input.untyped_storage().nbytes():
        raise RuntimeError(f"as_strided: shape {shape} with strides {strides} leaves the tensor's memory")
    memory = _strided_view(input, shape, strides, offset)
    result = _after_write(memory, input, input) if _is_tracked(input) else None
    if result is None:
        return memory
    result.data = memory
    return result


def _at_least(tensors: tuple[Any, ...], rank: int) -> Any:
    listed = len(tensors) == 1 and isinstance(tensors[0], (tuple, list))
    results = []
    for each in tensors[0] if listed else tensors:
        for axis in (0, 0, -1)[each.ndim : rank]:
            each = each.unsqueeze(axis)
        results.append(each)
    return results[0] if len(results) == 1 and not listed else tuple(results)


def atleast_1d(*tensors: Any) -> Any:
    """`ops.atleast_1d` takes several tensors only as a list."""
    return _at_least(tensors, 1)


def atleast_2d(*tensors: Any) -> Any:
    """`ops.atleast_2d` takes several tensors only as a list."""
    return _at_least(tensors, 2)


def atleast_3d(*tensors: Any) -> Any:
    """`ops.atleast_3d` takes several tensors only as a list."""
    return _at_least(tensors, 3)


def broadcast_shapes(*shapes: Any) -> tuple[int, ...]:
    """MindSpore has no `broadcast_shapes`."""
    return tuple(_joint_shape(tuple([_sizes((shape,)) for shape in shapes])))


@_at_compile_time
def _joint_shape(shapes: tuple[tuple[int, ...], ...]) -> tuple[int, ...]:
    return np.broadcast_shapes(*shapes)


def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    """MindSpore has no `broadcast_tensors`."""
    shape = _joint_shape(tuple([each.shape for each in tensors]))
    return tuple([each if each.shape == shape else each.broadcast_to(shape) for each in tensors])
