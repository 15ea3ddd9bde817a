"""Sizes that may be given once or for each axis, and what else the functions here share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, Union

from mindspore import Tensor, ops

from pt2ms.runtime.internals import _COMPILING

_size_any_t = Union[int, tuple[int, ...]]
_ratio_any_t = Union[float, tuple[float, ...]]


def _repeated(value: Any, count: int) -> tuple[Any, ...]:
    if isinstance(value, (tuple, list)):
        return tuple(value)
    if value is None or isinstance(value, (int, float)):
        return (value,) * count
    if hasattr(value, "__iter__") and getattr(value, "ndim", 1) > 0:
        return tuple(value)
    return (value,) * count


def _ntuple(n: int, name: str = "parse") -> Callable[[Any], tuple[Any, ...]]:
    """MindSpore has none of PyTorch's functions that repeat a size for each axis."""
    return functools.partial(_repeated, count=n)


def _single(x: Any) -> tuple[Any, ...]:
    """MindSpore has none of PyTorch's functions that repeat a size for each axis."""
    return _repeated(x, 1)


def _pair(x: Any) -> tuple[Any, ...]:
    """MindSpore has none of PyTorch's functions that repeat a size for each axis."""
    return _repeated(x, 2)


def _triple(x: Any) -> tuple[Any, ...]:
    """MindSpore has none of PyTorch's functions that repeat a size for each axis."""
    return _repeated(x, 3)


def _quadruple(x: Any) -> tuple[Any, ...]:
    """MindSpore has none of PyTorch's functions that repeat a size for each axis."""
    return _repeated(x, 4)


def _reverse_repeat_tuple(t: Any, n: int) -> tuple[Any, ...]:
    """MindSpore has no function that turns a padding for each axis into the order that `pad` takes."""
    result: tuple[Any, ...] = ()
    for item in t:
        result = (item,) * n + result
    return result


def _ints(value: Any, count: int = 1) -> tuple[int, ...]:
    """Python integers, which are all that MindSpore takes. A single one stands for `count` of them."""
    if isinstance(value, int):
        return (int(value),) * count
    values = tuple([int(item) for item in _repeated(value, 1)])
    return values * count if len(values) == 1 else values


def _lacks_batch(input: Tensor, dims: int) -> bool:
    """Whether the input is one sample of shape (channels, *dims axes), rather than a batch of them."""
    if input.ndim not in (dims + 1, dims + 2):
        raise RuntimeError(f"Expected {dims + 1}D or {dims + 2}D input, but got shape {input.shape}")
    return bool(input.ndim == dims + 1)


def _on_batch(function: Any, input: Tensor, dims: int, *arguments: Any) -> Tensor:
    """Apply a function whose kernel needs a batch of one or more samples to any input that PyTorch takes."""
    if _lacks_batch(input, dims):
        return function(input.unsqueeze(0), *arguments).squeeze(0)
    if input.shape[0] == 0:
        sample = function(ops.zeros((1, *input.shape[1:]), input.dtype), *arguments)
        return ops.zeros((0, *sample.shape[1:]), sample.dtype)
    return function(input, *arguments)


@functools.lru_cache(maxsize=1024)
def _built_primitive(kind: Any, *arguments: Any) -> Any:
    return kind(*arguments)


def _primitive(kind: Any) -> Any:
    """The class, but building each primitive once: that costs more than running it on a small tensor."""
    if _COMPILING:  # @jit.cond: True
        return kind
    return functools.partial(_built_primitive, kind)


def _while_compiling(function: Callable[..., Any]) -> Any:
    """For plain Python on constants: graph mode runs it once, rather than compiling it."""
    return ops.constexpr(function)


def _from_shapes(function: Callable[..., Any]) -> Any:
    """For NumPy code that makes tensors from sizes alone."""
    return _while_compiling(functools.lru_cache(maxsize=64)(function))


def _settings(layer: Any, names: str) -> str:
    """The text for `extend_repr`."""
    return ", ".join(f"{name}={getattr(layer, name)}" for name in names.split())
