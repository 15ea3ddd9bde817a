"""Numbers that both sides work out alike: inputs, weights, and stand-ins for random draws."""

from __future__ import annotations

import inspect
import re
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from pt2ms.verify.child.records import Inputs
from pt2ms.verify.job import FileInput, Job, RandomInput


def stream(*key: Any) -> np.random.RandomState:
    """The legacy generator, whose numbers are the same in every version of NumPy."""
    return np.random.RandomState(zlib.crc32(repr(key).encode()))


def fixed_noise(kind: str, shape: Any) -> Any:
    """Uniform or normal float32 values that depend on their shape alone."""
    shape = tuple(int(length) for length in shape)
    source = stream(kind, shape)
    return np.asarray(
        source.random_sample(shape) if kind == "uniform" else source.standard_normal(shape), "f4"
    )


def loss_weights(index: int, shape: Any) -> Any:
    """The loss is a random weighted sum of the outputs: a plain sum has no gradient behind a softmax."""
    return np.asarray(stream("loss", index).standard_normal(shape), "f4")


def nudged(array: Any, size: float, source: np.random.RandomState) -> Any:
    if array.dtype.kind != "f":
        return array
    return np.asarray(array * (1 + size * source.uniform(-1.7, 1.7, array.shape)), array.dtype)


def enlivened(array: Any, source: np.random.RandomState) -> Any:
    """A bias of zeros or a scale of ones would hide a fault in its use, so it gets values of its own."""
    if array.dtype.kind != "f" or not array.size or array.min() != array.max():
        return array
    spread = 0.1 / np.sqrt(array[0].size if array.ndim > 1 else 1)
    return np.asarray(array + spread * source.uniform(-1.7, 1.7, array.shape), array.dtype)


def _random_input(wanted: RandomInput, source: np.random.RandomState) -> Any:
    if wanted.dtype == "bool":
        return np.asarray(source.random_sample(wanted.shape) < 0.5)
    if wanted.bounds is None:
        return np.asarray(source.standard_normal(wanted.shape), wanted.dtype)
    if "int" in wanted.dtype:
        return np.asarray(source.randint(*map(int, wanted.bounds), wanted.shape, wanted.dtype))  # type: ignore[call-overload]
    return np.asarray(source.uniform(*wanted.bounds, wanted.shape), wanted.dtype)


def _file_inputs(wanted: FileInput, forward: Callable[..., Any]) -> list[tuple[str | None, Any]]:
    content = np.load(wanted.path)
    if isinstance(content, np.ndarray):
        return [(wanted.keyword, content)]
    with content:
        if wanted.entry or wanted.keyword:
            return [(wanted.keyword, content[wanted.entry or wanted.keyword])]
        parameters = inspect.signature(forward).parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        by_name = all(name in parameters or (takes_any and not re.match(r"arr_\d", name)) for name in content)
        return [(name if by_name else None, array) for name, array in content.items()]


def make_inputs(job: Job, forward: Callable[..., Any]) -> Inputs:
    named: list[tuple[str | None, Any]] = []
    for index, wanted in enumerate(job.inputs):
        if isinstance(wanted, FileInput):
            named += _file_inputs(wanted, forward)
        else:
            named.append((wanted.keyword, _random_input(wanted, stream("input", job.seed, index))))
    positional = [array for keyword, array in named if keyword is None]
    return Inputs(positional, {keyword: array for keyword, array in named if keyword is not None})
