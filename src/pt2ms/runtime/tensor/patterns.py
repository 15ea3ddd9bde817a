"""The einops patterns, such as `b (h w) c -> b c h w`."""

from __future__ import annotations

import functools
import math
import re
import string
from typing import Any

import numpy as np
from mindspore import Tensor, ops

from pt2ms.runtime.nn.base import Layer
from pt2ms.runtime.tensor.einsum import einsum
from pt2ms.runtime.tensor.joining import cat, stack
from pt2ms.runtime.tensor.promotion import _at_compile_time
from pt2ms.runtime.tensor.ranking import amax, amin
from pt2ms.runtime.tensor.reductions import mean, prod, tensor_sum

_PATTERN_REDUCTIONS = {"sum": tensor_sum, "mean": mean, "prod": prod, "max": amax, "min": amin}


def _pattern_groups(side: str, dots: list[str], tag: str, sizes: dict[str, int]) -> list[list[str]]:
    """The axes that make up each dimension. A number is an axis that no other shares."""
    groups: list[list[str]] = []
    for part in re.findall(r"\([^()]*\)|[^\s()]+", side):
        axes = []
        for word in part.strip("()").split():
            if word.isdigit():
                axes.append(f"{tag} {len(sizes)}")
                sizes[axes[-1]] = int(word)
            else:
                axes += dots if word == "..." else [word]
        groups += [[axis] for axis in axes] if part == "..." else [axes]
    return groups


@_at_compile_time
@functools.lru_cache(maxsize=256)
def _pattern_plan(pattern: str, shape: tuple[int, ...], names: Any, values: Any) -> tuple[Any, ...]:
    """Split, the axes to reduce, their new order, room for new axes, those axes filled, and merged."""
    left, _, right = pattern.partition("->")
    sizes = {name: int(value) for name, value in zip(names, values)}
    named = len(_pattern_groups(left, [], "count", {}))
    dots = [f"... {number}" for number in range(len(shape) - named)]
    before, after = _pattern_groups(left, dots, "in", sizes), _pattern_groups(right, dots, "out", sizes)
    if len(before) != len(shape):
        raise ValueError(f"'{pattern}' does not fit shape {shape}")
    for group, size in zip(before, shape):
        known = math.prod(sizes.get(axis, 1) for axis in group)
        unknown = [axis for axis in group if axis not in sizes]
        if len(unknown) > 1 or (size % max(known, 1) if unknown else size != known):
            raise ValueError(f"'{pattern}' does not fit shape {shape} with {dict(zip(names, values))}")
        sizes.update(dict.fromkeys(unknown, size // max(known, 1)))
    given, wanted = ([axis for group in side for axis in group] for side in (before, after))
    kept = [axis for axis in given if axis in wanted or sizes[axis] > 1 or not axis.startswith("in ")]
    left_over = [axis for axis in kept if axis in wanted]
    return (
        tuple(sizes[axis] for axis in kept),
        tuple(number for number, axis in enumerate(kept) if axis not in wanted),
        tuple(left_over.index(axis) for axis in wanted if axis in left_over),
        tuple(sizes[axis] if axis in left_over else 1 for axis in wanted),
        tuple(sizes[axis] for axis in wanted),
        tuple(math.prod(sizes[axis] for axis in group) for group in after),
    )


def einops_reduce(tensor: Any, pattern: str, reduction: Any, **axes_lengths: Any) -> Any:
    """einops does not know MindSpore's tensors."""
    if isinstance(tensor, (list, tuple)):
        tensor = np.stack(tensor) if isinstance(tensor[0], np.ndarray) else stack(tensor)
    if isinstance(tensor, np.ndarray):
        return einops_reduce(Tensor(tensor), pattern, reduction, **axes_lengths).asnumpy()
    lengths = tuple(axes_lengths.keys()), tuple(axes_lengths.values())
    split, reduced, order, spaced, filled, merged = _pattern_plan(pattern, tensor.shape, *lengths)
    tensor = tensor.reshape(split)
    if reduced:
        if reduction is None:
            raise ValueError(f"'{pattern}' drops an axis")
        reduce = _PATTERN_REDUCTIONS[reduction] if isinstance(reduction, str) else reduction
        for axes in reduced[::-1] if reduction == "prod" else (reduced,):
            tensor = reduce(tensor, axes)
    if len(order) > 1:
        tensor = tensor.permute(order)
    if spaced != filled:
        tensor = tensor.reshape(spaced).broadcast_to(filled)
    return tensor.reshape(merged)


def rearrange(tensor: Any, pattern: str, **axes_lengths: Any) -> Any:
    """einops does not know MindSpore's tensors. This serves as its `repeat` too."""
    return einops_reduce(tensor, pattern, None, **axes_lengths)


@_at_compile_time
def _lettered(pattern: str) -> str:
    words = list(dict.fromkeys(re.findall(r"\w+", pattern)))
    return re.sub(r"\w+", lambda word: string.ascii_letters[words.index(word.group())], pattern)


def einops_einsum(*tensors_and_pattern: Any) -> Tensor:
    """einops does not know MindSpore's tensors."""
    return einsum(_lettered(tensors_and_pattern[-1]), *tensors_and_pattern[:-1])


@_at_compile_time
def _around_star(pattern: str) -> tuple[int, int]:
    """How many axes stand before and after the star."""
    axes = pattern.split()
    return axes.index("*"), len(axes) - axes.index("*") - 1


def pack(tensors: Any, pattern: str) -> tuple[Tensor, list[Any]]:
    """einops does not know MindSpore's tensors."""
    before, after = _around_star(pattern)
    shapes = [each.shape[before : each.ndim - after] for each in tensors]
    flat = [each.reshape((*each.shape[:before], -1, *each.shape[each.ndim - after :])) for each in tensors]
    return cat(flat, before), shapes


def unpack(tensor: Tensor, packed_shapes: Any, pattern: str) -> list[Tensor]:
    """einops does not know MindSpore's tensors."""
    axis = _around_star(pattern)[0]
    sizes = [math.prod(shape) for shape in packed_shapes]  # Negative for the shape that has a -1.
    rest = tensor.shape[axis] - sum([max(size, 0) for size in sizes])
    parts = ops.split(tensor, [rest if size < 0 else size for size in sizes], axis)
    leading, trailing = tensor.shape[:axis], tensor.shape[axis + 1 :]
    return [part.reshape((*leading, *shape, *trailing)) for part, shape in zip(parts, packed_shapes)]


class Reduce(Layer):
    """einops has no layers for MindSpore."""

    def __init__(self, pattern: str, reduction: Any, **axes_lengths: Any) -> None:
        super().__init__()
        self.pattern, self.reduction, self.axes_lengths = pattern, reduction, axes_lengths

    def construct(self, input: Any) -> Any:
        return einops_reduce(input, self.pattern, self.reduction, **self.axes_lengths)


class Rearrange(Layer):
    """einops has no layers for MindSpore."""

    def __init__(self, pattern: str, **axes_lengths: Any) -> None:
        super().__init__()
        self.pattern, self.axes_lengths = pattern, axes_lengths

    def construct(self, input: Any) -> Any:
        return rearrange(input, self.pattern, **self.axes_lengths)
