"""Making new tensors."""

from __future__ import annotations

import builtins
import math
from collections.abc import Sequence
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.internals import _COMPILING
from pt2ms.runtime.tensor.dtypes import _NUMPY_DTYPES, _as_dtype, _cast, _copied, _dtype_or_default
from pt2ms.runtime.tensor.promotion import _at_compile_time, _common_dtype, _wider_dtype
from pt2ms.runtime.training.gradients import requires_grad_


def _sizes(arguments: Any, keyword: Any = None) -> tuple[int, ...]:
    """A shape given as separate numbers, as one sequence, or by keyword."""
    if keyword is not None:
        arguments = (keyword,)
    if len(arguments) == 1 and isinstance(arguments[0], (tuple, list)):
        arguments = arguments[0]
    if _COMPILING:  # @jit.cond: True
        return tuple(arguments)
    if len(arguments) == 1 and isinstance(arguments[0], (np.ndarray, builtins.range)):
        arguments = np.atleast_1d(arguments[0])
    return tuple([size.__index__() for size in arguments])


def _created(
    values: Tensor,
    device: Any = None,
    requires_grad: bool = False,
    layout: Any = None,
    pin_memory: bool = False,
    memory_format: Any = None,
) -> Tensor:
    """Apply the options that every factory takes. Only `requires_grad` means something on MindSpore."""
    if _COMPILING:  # @jit.cond: True
        return values
    return requires_grad_(values) if requires_grad else values


def _from_array(array: Any, dtype: Any) -> Tensor:
    if dtype == mindspore.bfloat16:
        return Tensor(np.asarray(array, np.float32)).bfloat16()
    return Tensor(np.asarray(array).astype(_NUMPY_DTYPES[dtype]))


def _unwrapped(data: Any, dtypes: set[Any]) -> Any:
    """Nested lists of plain values, noting the dtype that each stands for."""
    if isinstance(data, Tensor):
        dtypes.add(data.dtype)
        return data.item() if data.size == 1 else data.tolist()
    if isinstance(data, (np.ndarray, np.generic)):
        dtypes.add(Tensor(np.zeros((), data.dtype)).dtype)
        return data
    if isinstance(data, (bool, int, float, complex)):
        dtypes.add(_common_dtype(data))
        return data
    if isinstance(data, str) or not hasattr(data, "__getitem__"):
        raise TypeError(f"a tensor cannot be made from {type(data).__name__}")
    items = data if isinstance(data, Sequence) else list(data)
    kinds = set(map(type, items))
    if kinds <= {bool, int, float}:  # The long innermost lists need no call for each number.
        dtypes.update(_common_dtype(kind()) for kind in kinds)
        return list(items)
    return [_unwrapped(item, dtypes) for item in items]


def tensor(data: Any, dtype: Any = None, **options: Any) -> Tensor:
    """`mindspore.tensor` shares a tensor's memory and history, and infers other dtypes from NumPy values."""
    dtype = _as_dtype(dtype)
    if _COMPILING:  # @jit.cond: True
        return ops.stop_gradient(_cast(data, dtype)) if isinstance(data, Tensor) else Tensor(data, dtype)
    if isinstance(data, Tensor):
        return _created(_copied(_cast(data.data, dtype)), **options)
    found: set[Any] = set()
    values = _unwrapped(data, found)
    if dtype is None:
        dtype = found.pop() if found else mindspore.float32
        for other in found:
            dtype = _wider_dtype(dtype, other)
    return _created(_from_array(values, dtype), **options)


def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    """MindSpore has no `as_tensor`."""
    if isinstance(data, Tensor):
        return _cast(data, _as_dtype(dtype))
    if isinstance(data, np.ndarray):
        return _cast(mindspore.from_numpy(data), _as_dtype(dtype))
    return tensor(data, dtype)


def asarray(obj: Any, *, dtype: Any = None, copy: bool | None = None, **options: Any) -> Tensor:
    """`ops` and `mint` have no `asarray`."""
    values = as_tensor(obj, dtype)
    return _created(_copied(values) if copy else values, **options)


def frombuffer(buffer: Any, *, dtype: Any, count: int = -1, offset: int = 0, **options: Any) -> Tensor:
    """MindSpore has no `frombuffer`."""
    return _created(as_tensor(np.frombuffer(buffer, _NUMPY_DTYPES[dtype], count, offset)), **options)


def full(size: Any, fill_value: Any, *, dtype: Any = None, **options: Any) -> Tensor:
    """`ops.full` gives int64 whatever the value is, and takes no `device` or `requires_grad`."""
    fill_value = _plain_number(fill_value)
    dtype = _common_dtype(fill_value) if dtype is None else _as_dtype(dtype)
    computed = mindspore.float32 if dtype == mindspore.bfloat16 else dtype  # `ops.full` lacks that type.
    values = ops.full(_sizes((size,)), fill_value, dtype=computed)
    return _created(_cast(values, dtype), **options)


def scalar_tensor(s: Any, *, dtype: Any = None, **options: Any) -> Tensor:
    """MindSpore has no `scalar_tensor`."""
    return full((), s, dtype=_dtype_or_default(dtype), **options)


def zeros(*sizes: Any, size: Any = None, dtype: Any = None, **options: Any) -> Tensor:
    """`ops.zeros` takes one tuple, which cannot be empty, and no `device` or `requires_grad`."""
    return full(_sizes(sizes, size), 0, dtype=_dtype_or_default(dtype), **options)


def ones(*sizes: Any, size: Any = None, dtype: Any = None, **options: Any) -> Tensor:
    """`ops.ones` takes one tuple, which cannot be empty, and no `device` or `requires_grad`."""
    return full(_sizes(sizes, size), 1, dtype=_dtype_or_default(dtype), **options)


def empty(*sizes: Any, **options: Any) -> Tensor:
    """`mint.empty` takes neither PyTorch's devices nor `requires_grad`."""
    return zeros(*sizes, **options)


def full_like(input: Tensor, fill_value: Any, *, dtype: Any = None, **options: Any) -> Tensor:
    """`ops.full_like` takes no `device`, `memory_format` or `requires_grad`."""
    return full(input.shape, fill_value, dtype=input.dtype if dtype is None else dtype, **options)


def zeros_like(input: Tensor, **options: Any) -> Tensor:
    """`ops.zeros_like` takes no `device`, `memory_format` or `requires_grad`."""
    return full_like(input, 0, **options)


def ones_like(input: Tensor, **options: Any) -> Tensor:
    """`ops.ones_like` takes no `device`, `memory_format` or `requires_grad`."""
    return full_like(input, 1, **options)


@tensor_method("new_full")
def new_full(self: Tensor, size: Any, fill_value: Any, dtype: Any = None, **options: Any) -> Tensor:
    """MindSpore's `new_full` has no CPU kernel."""
    return full(size, fill_value, dtype=self.dtype if dtype is None else dtype, **options)


@tensor_method("new_zeros")
def new_zeros(self: Tensor, *sizes: Any, size: Any = None, **options: Any) -> Tensor:
    """MindSpore's `new_zeros` takes one tuple, and no `device` or `requires_grad`."""
    return new_full(self, _sizes(sizes, size), 0, **options)


@tensor_method("new_ones")
def new_ones(self: Tensor, *sizes: Any, size: Any = None, **options: Any) -> Tensor:
    """MindSpore's `new_ones` takes one tuple, and no `device` or `requires_grad`."""
    return new_full(self, _sizes(sizes, size), 1, **options)


@tensor_method("new_empty")
def new_empty(self: Tensor, *sizes: Any, **options: Any) -> Tensor:
    """MindSpore's `new_empty` takes one tuple, and no `requires_grad`."""
    return new_zeros(self, *sizes, **options)


@tensor_method("new_tensor")
def new_tensor(self: Tensor, data: Any, dtype: Any = None, **options: Any) -> Tensor:
    """MindSpore has no `new_tensor`."""
    return tensor(data, self.dtype if dtype is None else dtype, **options)


def _plain_number(value: Any) -> Any:
    return value if isinstance(value, (int, float, complex)) else value.item()


@_at_compile_time
def _progression(start: float, step: float, count: int, dtype: Any) -> Tensor:
    return _from_array(start + step * np.arange(count), dtype)


def arange(start: Any = 0, end: Any = None, step: Any = 1, *, dtype: Any = None, **options: Any) -> Tensor:
    """`ops.arange` refuses NumPy numbers, and counts in float32 even where the result is float64."""
    if end is None:
        start, end = 0, start
    start, end, step = _plain_number(start), _plain_number(end), _plain_number(step)
    if step == 0 or (end - start) * step < 0:
        raise RuntimeError("arange: the step does not lead from the start to the end")
    whole = isinstance(start, int) and isinstance(end, int) and isinstance(step, int)
    dtype = _as_dtype(dtype) if dtype is not None else mindspore.int64 if whole else mindspore.float32
    count = -((start - end) // step) if whole else math.ceil((end - start) / step)
    if dtype == mindspore.int64:
        start, step = int(start), int(step)
    return _created(_progression(start, step, count, dtype), **options)


def tensor_range(start: Any, end: Any, step: Any = 1, *, dtype: Any = None, **options: Any) -> Tensor:
    """`ops.range` leaves out the end."""
    start, end, step = _plain_number(start), _plain_number(end), _plain_number(step)
    return _created(
        _progression(start, step, int((end - start) / step + 1), _dtype_or_default(dtype)), **options
    )


@_at_compile_time
def _evenly_spaced(start: float, end: float, steps: int, base: float | None, dtype: Any) -> Tensor:
    if not (dtype.is_floating_point or dtype.is_complex):
        start, end = int(start), int(end)
    points = np.linspace(start, end, steps)
    return _from_array(points if base is None else float(base) ** points, dtype)


def linspace(start: Any, end: Any, steps: Any = 100, *, dtype: Any = None, **options: Any) -> Tensor:
    """`ops.linspace` misses the end by a rounding error, and takes no `dtype`."""
    start, end = _plain_number(start), _plain_number(end)
    return _created(_evenly_spaced(start, end, int(steps), None, _dtype_or_default(dtype)), **options)


def logspace(
    start: Any, end: Any, steps: Any = 100, base: float = 10.0, *, dtype: Any = None, **options: Any
) -> Tensor:
    """`ops.logspace` takes only tensors and a whole base."""
    start, end = _plain_number(start), _plain_number(end)
    return _created(_evenly_spaced(start, end, int(steps), base, _dtype_or_default(dtype)), **options)


def eye(n: int, m: int | None = None, *, dtype: Any = None, **options: Any) -> Tensor:
    """`mint.eye` takes no `device` or `requires_grad`."""
    return _created(_cast(ops.eye(int(n), int(n if m is None else m)), _dtype_or_default(dtype)), **options)


def tril_indices(
    row: int, col: int, offset: int = 0, *, dtype: Any = mindspore.int64, **options: Any
) -> Tensor:
    """`ops.tril_indices` takes no `device`."""
    return _created(_from_array(np.tril_indices(row, offset, col), dtype), **options)


def triu_indices(
    row: int, col: int, offset: int = 0, *, dtype: Any = mindspore.int64, **options: Any
) -> Tensor:
    """`ops.triu_indices` takes no `device`."""
    return _created(_from_array(np.triu_indices(row, offset, col), dtype), **options)
