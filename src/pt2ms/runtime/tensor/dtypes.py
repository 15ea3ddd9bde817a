"""Dtypes: their limits, and casts."""

from __future__ import annotations

from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, ops

from pt2ms.runtime.tensor.promotion import _at_compile_time, _common_dtype, _wider_dtype

_NUMPY_DTYPES = {
    mindspore.bool_: "bool",
    mindspore.uint8: "uint8",
    mindspore.uint16: "uint16",
    mindspore.uint32: "uint32",
    mindspore.uint64: "uint64",
    mindspore.int8: "int8",
    mindspore.int16: "int16",
    mindspore.int32: "int32",
    mindspore.int64: "int64",
    mindspore.float16: "float16",
    mindspore.float32: "float32",
    mindspore.float64: "float64",
    mindspore.complex64: "complex64",
    mindspore.complex128: "complex128",
}


def _as_dtype(dtype: Any) -> Any:
    """PyTorch also takes Python's own types."""
    if dtype is float:
        return mindspore.float64
    if dtype is int:
        return mindspore.int64
    return mindspore.bool_ if dtype is bool else dtype


def _dtype_or_default(dtype: Any) -> Any:
    return mindspore.float32 if dtype is None else _as_dtype(dtype)


def _cast(input: Tensor, dtype: Any) -> Tensor:
    """MindSpore lets the gradient through a cast to integers or booleans."""
    if dtype is None or input.dtype == dtype:
        return input
    if dtype not in mindspore.dtype.float_type + mindspore.dtype.complex_type:
        input = ops.stop_gradient(input)
    return ops.cast(input, dtype)


def _copied(input: Tensor) -> Tensor:
    return (
        ops.cat([input.reshape(-1)]).reshape(input.shape)
        if input.dtype == mindspore.bfloat16
        else ops.deepcopy(input)
    )


@_at_compile_time
def _float_limits(dtype: Any) -> tuple[int, float, float, float, float, str]:
    if dtype == mindspore.bfloat16:
        return 16, 2.0**-7, (2 - 2.0**-7) * 2.0**127, 2.0**-126, 0.01, "bfloat16"
    info = np.finfo(_NUMPY_DTYPES[dtype])
    return (
        info.bits,
        float(info.eps),
        float(info.max),
        float(info.tiny),
        10.0**-info.precision,
        info.dtype.name,
    )


@mindspore.jit_class
class finfo:
    """MindSpore has no `finfo`."""

    def __init__(self, type: Any = None) -> None:
        limits = _float_limits(_dtype_or_default(type))
        self.bits, self.eps, self.max, self.tiny, self.resolution, self.dtype = limits
        self.min, self.smallest_normal = -self.max, self.tiny


@mindspore.jit_class
class iinfo:
    """MindSpore has no `iinfo`."""

    def __init__(self, type: Any) -> None:
        info = np.iinfo(_NUMPY_DTYPES[_as_dtype(type)])
        self.bits, self.min, self.max, self.dtype = info.bits, int(info.min), int(info.max), info.dtype.name


def result_type(tensor: Any, other: Any) -> Any:
    """MindSpore does not offer its promotion rules as a function."""
    return _common_dtype(tensor, other)


def promote_types(type1: Any, type2: Any) -> Any:
    """MindSpore does not offer its promotion rules as a function."""
    return _wider_dtype(type1, type2)


def _dtype_kind(dtype: Any) -> int:
    return 3 if dtype.is_complex else 2 if dtype.is_floating_point else int(dtype != mindspore.bool_)


def can_cast(from_: Any, to: Any) -> bool:
    """MindSpore does not offer its promotion rules as a function."""
    return _dtype_kind(from_) <= _dtype_kind(to)
