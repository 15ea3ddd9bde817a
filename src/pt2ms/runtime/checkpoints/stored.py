"""Tensors as files hold them, apart from any framework."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pt2ms.runtime.checkpoints.source import CheckpointError, _Allowance


class _StoredType(NamedTuple):
    """An element type, with its name in each format."""

    name: str  # in PyTorch and MindSpore
    numpy: str
    storage: str | None
    safetensors: str | None
    ckpt: str

    @property
    def size(self) -> int:
        return np.dtype(self.numpy).itemsize


_STORED_TYPES = (
    _StoredType("float32", "<f4", "FloatStorage", "F32", "Float32"),
    _StoredType("float64", "<f8", "DoubleStorage", "F64", "Float64"),
    _StoredType("float16", "<f2", "HalfStorage", "F16", "Float16"),
    _StoredType("bfloat16", "<u2", "BFloat16Storage", "BF16", "BFloat16"),  # NumPy only carries its bits.
    _StoredType("int64", "<i8", "LongStorage", "I64", "Int64"),
    _StoredType("int32", "<i4", "IntStorage", "I32", "Int32"),
    _StoredType("int16", "<i2", "ShortStorage", "I16", "Int16"),
    _StoredType("int8", "i1", "CharStorage", "I8", "Int8"),
    _StoredType("uint8", "u1", "ByteStorage", "U8", "UInt8"),
    _StoredType("uint16", "<u2", None, "U16", "UInt16"),
    _StoredType("uint32", "<u4", None, "U32", "UInt32"),
    _StoredType("uint64", "<u8", None, "U64", "UInt64"),
    _StoredType("bool", "?", "BoolStorage", "BOOL", "Bool"),
    _StoredType("complex64", "<c8", "ComplexFloatStorage", "C64", "Complex64"),
    _StoredType("complex128", "<c16", "ComplexDoubleStorage", None, "Complex128"),
)


def _stored_type(column: str, spelling: str) -> _StoredType:
    for kind in _STORED_TYPES:
        if getattr(kind, column) == spelling:
            return kind
    raise CheckpointError(f"tensors of type {spelling!r:.40} are not supported")


class _StoredTensor:
    """A tensor's type and values. The array may be strided, and may share memory with others."""

    def __init__(self, kind: _StoredType, array: Any) -> None:
        self.kind = kind
        self.array = array

    def raw(self) -> Any:
        """The bytes of the values in row-major order; a copy only if they were in another."""
        return np.ascontiguousarray(self.array).reshape(-1).view(np.uint8)


def _checked_counts(values: Sequence[Any]) -> tuple[int, ...]:
    is_short = type(values) in (tuple, list) and len(values) <= 32
    if not is_short or not all(type(value) is int and 0 <= value < 2**62 for value in values):
        raise CheckpointError("it is damaged: a tensor has an impossible shape, stride or offset")
    return tuple(values)


def _dense_tensor(kind: _StoredType, buffer: Any, shape: Sequence[Any]) -> _StoredTensor:
    shape = _checked_counts(shape)
    if math.prod(shape) * kind.size != len(buffer):
        raise CheckpointError(f"it is damaged: a {kind.name} tensor of shape {shape} has {len(buffer)} bytes")
    return _StoredTensor(kind, buffer.view(kind.numpy).reshape(shape))


def _strided_tensor(
    kind: _StoredType, buffer: Any, offset: Any, shape: Any, strides: Any, allowance: _Allowance
) -> _StoredTensor:
    shape, strides, (offset,) = _checked_counts(shape), _checked_counts(strides), _checked_counts([offset])
    if 0 in shape:
        return _StoredTensor(kind, np.empty(shape, kind.numpy))
    last = offset + sum((length - 1) * stride for length, stride in zip(shape, strides))
    if len(shape) != len(strides) or (last + 1) * kind.size > len(buffer):
        raise CheckpointError(f"it is damaged: a tensor of shape {shape} reaches outside its storage")
    steps = [stride * kind.size if length > 1 else 0 for length, stride in zip(shape, strides)]
    array: Any = np.ndarray(shape, kind.numpy, buffer, offset * kind.size, steps)
    if not array.flags.c_contiguous:
        allowance.spend(array.nbytes)  # It will be copied, and a stride of 0 makes one value into many.
    return _StoredTensor(kind, array)
