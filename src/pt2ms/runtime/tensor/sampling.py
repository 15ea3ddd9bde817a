"""Random tensors.

Without a generator everything is drawn from `ops.rand` and `ops.randn`. MindSpore counts calls by function
name, so after `set_seed` the numbers of `ops.rand_like` would be those of `ops.rand` again.
"""

from __future__ import annotations

import math
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, mint, ops

from pt2ms.runtime.data.randomness import _numpy_random
from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.internals import _COMPILING
from pt2ms.runtime.tensor.complex_numbers import tensor_complex
from pt2ms.runtime.tensor.counting import searchsorted
from pt2ms.runtime.tensor.creation import _created, _sizes
from pt2ms.runtime.tensor.generators import Generator
from pt2ms.runtime.tensor.promotion import _in_dtype
from pt2ms.runtime.tensor.ranking import argsort, topk
from pt2ms.runtime.tensor.reductions import tensor_all, tensor_sum


def _uniform_draw(shape: tuple[int, ...], generator: Generator | None) -> Tensor:
    """Float32 values from 0 up to, but never equal to, 1."""
    if generator is not None:
        return Tensor(generator.uniform(math.prod(shape)).reshape(shape))
    return mint.clamp(ops.rand(shape), max=1 - 2.0**-24)


def _fine_uniform_draw(shape: tuple[int, ...], generator: Generator | None) -> Tensor:
    """The same in float64, with at least 48 random bits."""
    if generator is not None:
        return Tensor(generator.uniform(math.prod(shape), True).reshape(shape))
    high = ops.floor(_uniform_draw(shape, generator) * 2.0**24).double()
    return (high + _uniform_draw(shape, generator).double()) * 2.0**-24


def _normal_draw(shape: tuple[int, ...], generator: Generator | None) -> Tensor:
    if generator is not None:
        return Tensor(generator.normal(math.prod(shape)).reshape(shape))
    return ops.randn(shape)


def _complex_draw(draw: Any, shape: tuple[int, ...], generator: Any, dtype: Any, scale: float) -> Tensor:
    return _in_dtype(tensor_complex(draw(shape, generator) * scale, draw(shape, generator) * scale), dtype)


def rand(*sizes: Any, size: Any = None, generator: Any = None, dtype: Any = None, **options: Any) -> Tensor:
    """`ops.rand` takes no generator, `size=` or NumPy integer, and rounds some values up to 1."""
    shape = _sizes(sizes, size)
    if dtype in (mindspore.complex64, mindspore.complex128):
        values = _complex_draw(_uniform_draw, shape, generator, dtype, 1.0)
    elif dtype == mindspore.float64:
        values = _fine_uniform_draw(shape, generator)
    else:
        values = _uniform_draw(shape, generator)
    if dtype in (mindspore.float16, mindspore.bfloat16):
        steps = 2.0**11 if dtype == mindspore.float16 else 2.0**8
        values = ops.floor(values * steps) / steps
    return _created(_in_dtype(values, dtype), **options)


def randn(*sizes: Any, size: Any = None, generator: Any = None, dtype: Any = None, **options: Any) -> Tensor:
    """`ops.randn` takes no generator, `size=` or NumPy integer."""
    shape = _sizes(sizes, size)
    if dtype in (mindspore.complex64, mindspore.complex128):
        return _created(_complex_draw(_normal_draw, shape, generator, dtype, math.sqrt(0.5)), **options)
    return _created(_in_dtype(_normal_draw(shape, generator), dtype), **options)


def rand_like(input: Tensor, *, dtype: Any = None, **options: Any) -> Tensor:
    """After `set_seed`, `ops.rand_like` repeats the numbers of `ops.rand`."""
    return rand(input.shape, dtype=input.dtype if dtype is None else dtype, **options)


def randn_like(input: Tensor, *, dtype: Any = None, **options: Any) -> Tensor:
    """After `set_seed`, `ops.randn_like` repeats the numbers of `ops.randn`; and it always gives float32."""
    return randn(input.shape, dtype=input.dtype if dtype is None else dtype, **options)


def _integer_draw(low: Any, high: Any, shape: tuple[int, ...], generator: Any) -> Tensor:
    low, high = (0, int(low)) if high is None else (0 if low is None else int(low), int(high))
    if low >= high:
        raise RuntimeError(f"randint expects low to be less than high, but got {low} and {high}")
    if generator is not None:
        words = generator.words(math.prod(shape), high - low >= 2**28) % np.uint64(high - low)
        return Tensor((words.astype(np.int64) + low).reshape(shape))
    if low >= -(2**31) and high < 2**31 and high - low < 2**31:
        return ops.randint(low, high, shape)
    return Tensor(np.asarray(_numpy_random().integers(low, high, shape)), mindspore.int64)


def randint(
    low: Any = None,
    high: Any = None,
    size: Any = None,
    *,
    generator: Any = None,
    dtype: Any = None,
    **options: Any,
) -> Tensor:
    """`ops.randint` needs both bounds, within int32, and a tuple for the size; it takes no generator."""
    if size is None:  # As in `randint(10, (3,))`.
        high, size = None, high
    return _created(_in_dtype(_integer_draw(low, high, _sizes((size,)), generator), dtype), **options)


def randint_like(
    input: Tensor, low: Any = None, high: Any = None, *, dtype: Any = None, **options: Any
) -> Tensor:
    """`ops.randint_like` needs both bounds, and does not keep the dtype."""
    return randint(low, high, input.shape, dtype=input.dtype if dtype is None else dtype, **options)


def randperm(n: int, *, generator: Any = None, dtype: Any = None, **options: Any) -> Tensor:
    """`ops.randperm` gives the same permutation on every call."""
    if generator is None:
        order = argsort(_fine_uniform_draw((int(n),), None))
    else:
        order = Tensor(np.array(generator.permutation(int(n)), np.int64))
    return _created(_in_dtype(order, dtype), **options)


def normal(
    mean: Any = 0.0,
    std: Any = 1.0,
    size: Any = None,
    *,
    generator: Any = None,
    dtype: Any = None,
    **options: Any,
) -> Tensor:
    """`ops.normal` takes the shape first, and no generator."""
    if not isinstance(std, Tensor) and std < 0:
        raise RuntimeError(f"normal expects std >= 0.0, but found std {std}")
    if size is None:
        both = mean + std
        size, dtype = both.shape, both.dtype
    # As in PyTorch, the result stays joined to its arguments, whose gradient is zero.
    noise = randn(size, generator=generator, dtype=dtype)
    values = noise * std + mean
    return _created(mint.where(ops.zeros((), mindspore.bool_), values, ops.stop_gradient(values)), **options)


@tensor_method("bernoulli")
def bernoulli(input: Tensor, p: Any = None, *, generator: Any = None) -> Tensor:
    """`ops.bernoulli` ignores the values of its input."""
    return _in_dtype(_uniform_draw(input.shape, generator) < (input if p is None else p), input.dtype)


def _require_probabilities(weights: Tensor) -> None:
    if _COMPILING:  # @jit.cond: True
        return
    total = tensor_sum(weights, -1, True)
    if not tensor_all((weights >= 0) & (total > 0) & (total < math.inf)):
        raise RuntimeError("multinomial: probabilities must be finite, not negative, and not all zero")


@tensor_method("multinomial")
def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, generator: Any = None
) -> Tensor:
    """MindSpore's `multinomial` draws with replacement by default, and gives int32."""
    weights = ops.stop_gradient(input).double()
    _require_probabilities(weights)
    if replacement or num_samples == 1:
        edges = ops.cumsum(weights, -1)
        targets = _fine_uniform_draw((*input.shape[:-1], int(num_samples)), generator) * edges[..., -1:]
        return searchsorted(edges, targets, right=True)
    if num_samples > input.shape[-1]:
        raise RuntimeError("multinomial: cannot draw more samples than categories without replacement")
    # Each category waits an exponential time at its own rate; the first to arrive are the sample.
    waits = -ops.log(_fine_uniform_draw(input.shape, generator))
    return topk(weights / waits, num_samples)[1]


def poisson(input: Tensor, generator: Any = None) -> Tensor:
    """`ops.random_poisson` takes a shape first, and no generator."""
    if generator is not None:
        return Tensor(np.asarray(generator.numpy.poisson(input.asnumpy())), input.dtype)
    rates = ops.stop_gradient(input).reshape(-1)
    return ops.random_poisson(Tensor([1]), rates, dtype=input.dtype).reshape(input.shape)
