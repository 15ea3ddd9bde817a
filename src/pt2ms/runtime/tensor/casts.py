"""Casts of tensors and of cells, and conversions to Python values."""

from __future__ import annotations

from typing import Any

import mindspore
from mindspore import Tensor

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.internals import _COMPILING
from pt2ms.runtime.nn.cells import cast_cell
from pt2ms.runtime.tensor.devices import _cell_without
from pt2ms.runtime.tensor.dtypes import _as_dtype, _cast, _copied
from pt2ms.runtime.tensor.promotion import _at_compile_time
from pt2ms.runtime.tensor.typed_tensors import _TYPED_TENSORS


def _dtype_among(arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    for argument in (*arguments, options.get("dtype"), options.get("other"), options.get("tensor")):
        if isinstance(argument, Tensor):
            return argument.dtype
        if argument is not None and not isinstance(argument, (str, int)):
            return _as_dtype(argument)
    return None


def to(self: Any, *args: Any, **kwargs: Any) -> Any:
    """MindSpore's `to` refuses PyTorch's devices, and lets the gradient through a cast to integers."""
    if isinstance(self, Tensor):
        result = _cast(self, _dtype_among(args, kwargs))
        return _copied(result) if kwargs.get("copy") else result
    if _COMPILING:  # @jit.cond: True
        return self
    cell = _cell_without(self, "to")
    if cell is None:
        return self.to(*args, **kwargs)
    dtype = _dtype_among(args, kwargs)
    return cell if dtype is None else cast_cell(cell, dtype)


@_at_compile_time
def _named_dtype(kind: Any) -> Any:
    """The dtype that a typed tensor class, or its name, stands for."""
    if isinstance(kind, str):
        for known in _TYPED_TENSORS:
            if kind.rpartition(".")[2] == known.__name__:
                return known.dtype
        raise ValueError(f"unknown tensor type {kind!r}")
    return mindspore.float32 if kind is Tensor else _as_dtype(getattr(kind, "dtype", kind))


def tensor_type(self: Any, dtype: Any = None, non_blocking: bool = False) -> Any:
    """MindSpore's `type` knows neither the typed tensor classes nor their names, and a Cell has none."""
    if isinstance(self, Tensor):
        return _type_name(self.dtype) if dtype is None else _cast(self, _named_dtype(dtype))
    cell = _cell_without(self, "type")
    if cell is not None:
        return cast_cell(cell, _named_dtype(dtype), floats_only=False)
    return self.type() if dtype is None else self.type(dtype)


def _type_name(dtype: Any) -> str:
    names = [known.__name__ for known in _TYPED_TENSORS if known.dtype == dtype]
    complex_name = "ComplexFloatTensor" if dtype == mindspore.complex64 else "ComplexDoubleTensor"
    return "torch." + (names[0] if names else complex_name)


def _cast_method(value: Any, method: str, dtype: Any) -> Any:
    if isinstance(value, Tensor):
        return _cast(value, dtype)
    cell = _cell_without(value, method)
    return getattr(value, method)() if cell is None else cast_cell(cell, dtype)


def to_float(self: Any, memory_format: Any = None) -> Any:
    """A Cell has no `float`."""
    return _cast_method(self, "float", mindspore.float32)


def to_double(self: Any, memory_format: Any = None) -> Any:
    """A Cell has no `double`."""
    return _cast_method(self, "double", mindspore.float64)


def to_half(self: Any, memory_format: Any = None) -> Any:
    """A Cell has no `half`."""
    return _cast_method(self, "half", mindspore.float16)


def to_bfloat16(self: Any, memory_format: Any = None) -> Any:
    """A Cell has no `bfloat16`."""
    return _cast_method(self, "bfloat16", mindspore.bfloat16)


def to_long(self: Any, memory_format: Any = None) -> Any:
    """MindSpore lets the gradient through this cast."""
    return _cast_method(self, "long", mindspore.int64)


def to_int(self: Any, memory_format: Any = None) -> Any:
    """MindSpore lets the gradient through this cast."""
    return _cast_method(self, "int", mindspore.int32)


def to_short(self: Any, memory_format: Any = None) -> Any:
    """MindSpore lets the gradient through this cast."""
    return _cast_method(self, "short", mindspore.int16)


def to_char(self: Any, memory_format: Any = None) -> Any:
    """MindSpore lets the gradient through this cast."""
    return _cast_method(self, "char", mindspore.int8)


def to_byte(self: Any, memory_format: Any = None) -> Any:
    """MindSpore lets the gradient through this cast."""
    return _cast_method(self, "byte", mindspore.uint8)


def to_bool(self: Any, memory_format: Any = None) -> Any:
    """MindSpore lets the gradient through this cast."""
    return _cast_method(self, "bool", mindspore.bool_)


def to_cfloat(self: Any, memory_format: Any = None) -> Any:
    """MindSpore has no `cfloat`."""
    return _cast_method(self, "cfloat", mindspore.complex64)


def to_cdouble(self: Any, memory_format: Any = None) -> Any:
    """MindSpore has no `cdouble`."""
    return _cast_method(self, "cdouble", mindspore.complex128)


@tensor_method("numpy")
def to_numpy(self: Tensor, *, force: bool = False) -> Any:
    """MindSpore's `numpy` has no `force`."""
    return self.numpy()


@tensor_method("is_nonzero")
def is_nonzero(input: Tensor) -> bool:
    """MindSpore has no `is_nonzero`."""
    return bool(input)


@tensor_method("to_dense")
def to_dense(self: Tensor) -> Tensor:
    """A MindSpore Tensor is always dense, and has no `to_dense`."""
    return self


@tensor_method("resolve_conj")
def resolve_conj(self: Tensor) -> Tensor:
    """MindSpore conjugates at once, and has no `resolve_conj`."""
    return self


@tensor_method("resolve_neg")
def resolve_neg(self: Tensor) -> Tensor:
    """MindSpore negates at once, and has no `resolve_neg`."""
    return self


def formattable(value: Any) -> Any:
    """A MindSpore tensor takes no format such as `.3f`."""
    return value.item() if isinstance(value, Tensor) and value.ndim == 0 else value
