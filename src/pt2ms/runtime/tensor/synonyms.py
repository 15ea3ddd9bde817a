"""PyTorch's second names for some methods. Other receivers need the name as it was written."""

from __future__ import annotations

from typing import Any

from mindspore import Tensor

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.arithmetic import atan2, div, mul, sub
from pt2ms.runtime.tensor.complex_numbers import conj, tensor_abs
from pt2ms.runtime.tensor.elementwise import acos, acosh, asin, asinh, atan, atanh
from pt2ms.runtime.tensor.logic import clamp
from pt2ms.runtime.tensor.products import outer


@tensor_method("absolute")
def absolute(*args: Any, **kwargs: Any) -> Tensor:
    """MindSpore's version has the faults of its `abs`."""
    return tensor_abs(*args, **kwargs)


@tensor_method("arccos")
def arccos(*args: Any, **kwargs: Any) -> Tensor:
    """MindSpore's version has the faults of its `acos`."""
    return acos(*args, **kwargs)


@tensor_method("arccosh")
def arccosh(*args: Any, **kwargs: Any) -> Tensor:
    """MindSpore's version has the faults of its `acosh`."""
    return acosh(*args, **kwargs)


@tensor_method("arcsin")
def arcsin(*args: Any, **kwargs: Any) -> Tensor:
    """MindSpore's version has the faults of its `asin`."""
    return asin(*args, **kwargs)


@tensor_method("arcsinh")
def arcsinh(*args: Any, **kwargs: Any) -> Tensor:
    """MindSpore's version has the faults of its `asinh`."""
    return asinh(*args, **kwargs)


@tensor_method("arctan")
def arctan(*args: Any, **kwargs: Any) -> Tensor:
    """MindSpore's version has the faults of its `atan`."""
    return atan(*args, **kwargs)


@tensor_method("arctanh")
def arctanh(*args: Any, **kwargs: Any) -> Tensor:
    """MindSpore's version has the faults of its `atanh`."""
    return atanh(*args, **kwargs)


@tensor_method("arctan2")
def arctan2(*args: Any, **kwargs: Any) -> Tensor:
    """MindSpore's version has the faults of its `atan2`."""
    return atan2(*args, **kwargs)


@tensor_method("clip")
def clip(*args: Any, **kwargs: Any) -> Tensor:
    """MindSpore's version has the faults of its `clamp`."""
    return clamp(*args, **kwargs)


@tensor_method("conj_physical")
def conj_physical(*args: Any, **kwargs: Any) -> Tensor:
    """MindSpore's version has the faults of its `conj`."""
    return conj(*args, **kwargs)


@tensor_method("divide")
def divide(*args: Any, **kwargs: Any) -> Tensor:
    """MindSpore's version has the faults of its `div`."""
    return div(*args, **kwargs)


@tensor_method("true_divide")
def true_divide(*args: Any, **kwargs: Any) -> Tensor:
    """MindSpore's version has the faults of its `div`."""
    return div(*args, **kwargs)


@tensor_method("multiply")
def multiply(*args: Any, **kwargs: Any) -> Tensor:
    """MindSpore's version has the faults of its `mul`."""
    return mul(*args, **kwargs)


@tensor_method("subtract")
def subtract(*args: Any, **kwargs: Any) -> Tensor:
    """MindSpore's version has the faults of its `sub`."""
    return sub(*args, **kwargs)


@tensor_method("ger")
def ger(*args: Any, **kwargs: Any) -> Tensor:
    """MindSpore's version has the faults of its `outer`."""
    return outer(*args, **kwargs)
