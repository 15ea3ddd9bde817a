"""Casts of tensors and of cells, and conversions to Python values."""

from __future__ import annotations

from typing import Any

import mindspore
from mindspore import Tensor, nn

from pt2ms.runtime.internals import _COMPILING
from pt2ms.runtime.nn.cells import cast_cell
from pt2ms.runtime.tensor.dtypes import _as_dtype, _cast, _copied
from pt2ms.runtime.tensor.typed_tensors import _TYPED_TENSORS


def _lacks_own(value: Any, method: str) -> bool:
    """Whether it is a cell whose class does not define the method."""
    return isinstance(value, nn.Cell) and getattr(type(value), method, None) is getattr(nn.Cell, method, None)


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
    owner = self.__self__ if isinstance(self, super) else self
    if (owner is not self and isinstance(owner, nn.Cell) and self.to.__func__ is nn.Cell.to) or _lacks_own(
        self, "to"
    ):
        dtype = _dtype_among(args, kwargs)
        return owner if dtype is None else cast_cell(owner, dtype)
    return self.to(*args, **kwargs)


def _named_dtype(kind: Any) -> Any:
    """The dtype that a typed tensor class, or its name, stands for."""
    if _COMPILING:  # @jit.cond: True
        return kind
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
    if _lacks_own(self, "type"):
        return cast_cell(self, _named_dtype(dtype), floats_only=False)
    return self.type() if dtype is None else self.type(dtype)


def _type_name(dtype: Any) -> str:
    names = [known.__name__ for known in _TYPED_TENSORS if known.dtype == dtype]
    complex_name = "ComplexFloatTensor" if dtype == mindspore.complex64 else "ComplexDoubleTensor"
    return "torch." + (names[0] if names else complex_name)


def _cast_method(value: Any, method: str, dtype: Any) -> Any:
    if isinstance(value, Tensor):
        return _cast(value, dtype)
    return cast_cell(value, dtype) if _lacks_own(value, method) else getattr(value, method)()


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


def formattable(value: Any) -> Any:
    """A MindSpore tensor takes no format such as `.3f`."""
    return value.item() if isinstance(value, Tensor) and value.ndim == 0 else value
