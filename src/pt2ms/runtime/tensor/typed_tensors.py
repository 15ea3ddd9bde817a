"""PyTorch's older spellings: a class for each dtype, `Variable` and `Tensor.new`."""

from __future__ import annotations

from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.internals import _COMPILING
from pt2ms.runtime.tensor.creation import _created, as_tensor, tensor, zeros
from pt2ms.runtime.tensor.dtypes import _cast


def _is_shape(value: Any) -> bool:
    return isinstance(value, tuple) and not [n for n in value if not isinstance(n, int)]


def _sized_or_filled(dtype: Any, arguments: tuple[Any, ...], size: Any = None) -> Tensor:
    """Numbers give a shape, and anything else the contents."""
    if size is not None or len(arguments) != 1:
        return zeros(size if size is not None else arguments or (0,), dtype=dtype)
    data = arguments[0]
    if isinstance(data, Tensor):
        return _cast(data, dtype)
    if isinstance(data, int):
        return zeros(data, dtype=dtype)
    # A shape is a plain tuple in MindSpore. Whole numbers are far likelier a shape than float data.
    if _is_shape(data) and dtype in mindspore.dtype.float_type:
        return zeros(data, dtype=dtype)
    if _COMPILING:  # @jit.cond: True
        return tensor(data, dtype)
    if isinstance(data, np.integer):
        return zeros(data, dtype=dtype)
    return as_tensor(data, dtype)


class _TypedTensorClass(type):
    dtype: Any
    is_cuda = False
    takes_any_dtype = False

    def __call__(cls, *arguments: Any, size: Any = None, device: Any = None) -> Tensor:
        return _sized_or_filled(cls.dtype, arguments, size)

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, Tensor) and (cls.takes_any_dtype or value.dtype == cls.dtype)


class DefaultTensor(metaclass=_TypedTensorClass):
    """`mindspore.Tensor` reads `Tensor(3)` as a value, not a size, and does not make its contents float32."""

    dtype = mindspore.float32
    takes_any_dtype = True


class FloatTensor(metaclass=_TypedTensorClass):
    """MindSpore has one Tensor class for all dtypes, and it reads `Tensor(3)` as a value, not a size."""

    dtype = mindspore.float32


class DoubleTensor(metaclass=_TypedTensorClass):
    """MindSpore has one Tensor class for all dtypes, and it reads `Tensor(3)` as a value, not a size."""

    dtype = mindspore.float64


class HalfTensor(metaclass=_TypedTensorClass):
    """MindSpore has one Tensor class for all dtypes, and it reads `Tensor(3)` as a value, not a size."""

    dtype = mindspore.float16


class BFloat16Tensor(metaclass=_TypedTensorClass):
    """MindSpore has one Tensor class for all dtypes, and it reads `Tensor(3)` as a value, not a size."""

    dtype = mindspore.bfloat16


class LongTensor(metaclass=_TypedTensorClass):
    """MindSpore has one Tensor class for all dtypes, and it reads `Tensor(3)` as a value, not a size."""

    dtype = mindspore.int64


class IntTensor(metaclass=_TypedTensorClass):
    """MindSpore has one Tensor class for all dtypes, and it reads `Tensor(3)` as a value, not a size."""

    dtype = mindspore.int32


class ShortTensor(metaclass=_TypedTensorClass):
    """MindSpore has one Tensor class for all dtypes, and it reads `Tensor(3)` as a value, not a size."""

    dtype = mindspore.int16


class CharTensor(metaclass=_TypedTensorClass):
    """MindSpore has one Tensor class for all dtypes, and it reads `Tensor(3)` as a value, not a size."""

    dtype = mindspore.int8


class ByteTensor(metaclass=_TypedTensorClass):
    """MindSpore has one Tensor class for all dtypes, and it reads `Tensor(3)` as a value, not a size."""

    dtype = mindspore.uint8


class BoolTensor(metaclass=_TypedTensorClass):
    """MindSpore has one Tensor class for all dtypes, and it reads `Tensor(3)` as a value, not a size."""

    dtype = mindspore.bool_


_TYPED_TENSORS = (
    FloatTensor,
    DoubleTensor,
    HalfTensor,
    BFloat16Tensor,
    LongTensor,
    IntTensor,
    ShortTensor,
    CharTensor,
    ByteTensor,
    BoolTensor,
)


@tensor_method("new")
def new(self: Tensor, *arguments: Any, size: Any = None, device: Any = None) -> Tensor:
    """MindSpore has no `new`."""
    if len(arguments) == 1 and _is_shape(arguments[0]):
        return zeros(arguments[0], dtype=self.dtype)
    return _sized_or_filled(self.dtype, arguments, size)


def Variable(data: Tensor | None = None, requires_grad: bool = False, volatile: bool = False) -> Tensor:
    """MindSpore has no `Variable`, which is a detached tensor that may ask for gradients."""
    return _created(zeros(0) if data is None else ops.stop_gradient(data), requires_grad=requires_grad)
