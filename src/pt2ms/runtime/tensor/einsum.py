"""Einstein summation as reshapes and matrix products, planned once for each equation and set of shapes."""

from __future__ import annotations

import functools
import itertools
import math
import string
from typing import Any

from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.arithmetic import mul
from pt2ms.runtime.tensor.complex_numbers import _bilinear
from pt2ms.runtime.tensor.products import _real_matmul
from pt2ms.runtime.tensor.promotion import _at_compile_time, _axis, _promoted
from pt2ms.runtime.tensor.reductions import tensor_sum

_EINSUM_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def _einsum_labels(term: str, covered: int) -> list[str]:
    """One label for each axis. Those under an ellipsis are numbered from the right, as they broadcast."""
    before, ellipsis, after = term.partition("...")
    if not set(before + after) <= set(_EINSUM_LETTERS):
        raise RuntimeError(f"einsum: subscripts must be letters and at most one ellipsis, not '{term}'")
    return [*before, *(map(str, range(covered, 0, -1)) if ellipsis else ()), *after]


def _parse_einsum(equation: str, ranks: list[int]) -> tuple[list[list[str]], list[str]]:
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if len(terms) != len(ranks):
        raise RuntimeError(f"einsum: '{equation}' has {len(terms)} terms for {len(ranks)} operands")
    covered = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks)]
    inputs = [_einsum_labels(term, count) for term, count in zip(terms, covered)]
    if [len(labels) for labels in inputs] != ranks:
        raise RuntimeError(f"einsum: '{equation}' does not fit operands with {ranks} dimensions")
    if not arrow:
        right = "..." + "".join(letter for letter in _EINSUM_LETTERS if left.count(letter) == 1)
    output = _einsum_labels(right, max(covered))
    if len(set(output)) != len(output) or not set(output) <= set(itertools.chain(*inputs)):
        raise RuntimeError(f"einsum: each output subscript of '{equation}' must appear once, and in an input")
    return inputs, output


def _einsum_sizes(inputs: list[list[str]], shapes: Any) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for label, size in zip(itertools.chain(*inputs), itertools.chain(*shapes)):
        if sizes.setdefault(label, size) == 1:
            sizes[label] = size
        elif size not in (1, sizes[label]):
            raise RuntimeError(f"einsum: subscript {label} has sizes {sizes[label]} and {size}")
    return sizes


def _plan_operand(labels: list[str], needed: set[str], sizes: dict[str, int]) -> tuple[Any, list[str]]:
    """Take the diagonals of repeated labels, and sum over those that nothing else needs."""
    shape = tuple(sizes[label] for label in labels)
    diagonals = []
    while len(set(labels)) < len(labels):
        label = max(labels, key=labels.count)
        axes = [axis for axis, each in enumerate(labels) if each == label][:2]
        diagonals.append(tuple(axes))
        labels = [each for axis, each in enumerate(labels) if axis not in axes] + [label]
    summed = tuple(axis for axis, label in enumerate(labels) if label not in needed)
    return (shape, tuple(diagonals), summed), [label for label in labels if label in needed]


def _plan_layout(labels: list[str], groups: list[list[str]], sizes: dict[str, int]) -> Any:
    """The permutation, or None, and then the shape that turn each group of labels into one axis."""
    order = tuple(labels.index(label) for group in groups for label in group)
    shape = tuple(math.prod(sizes[label] for label in group) for group in groups)
    return (None if order == tuple(sorted(order)) else order), shape


def _plan_product(pending: dict[int, list[str]], output: list[str], sizes: dict[str, int]) -> Any:
    """Replace the two pending operands whose product is smallest by that product."""

    def kept(pair: tuple[int, int]) -> set[str]:
        others = [labels for index, labels in pending.items() if index not in pair]
        return {*pending[pair[0]], *pending[pair[1]]} & {*output, *itertools.chain(*others)}

    pair = min(
        itertools.combinations(pending, 2), key=lambda pair: math.prod(map(sizes.__getitem__, kept(pair)))
    )
    needed, result = kept(pair), max(pending) + 1
    left, right = pending.pop(pair[0]), pending.pop(pair[1])
    batch = [label for label in left if label in right and label in needed]
    summed = [label for label in left if label not in needed]
    rows = [label for label in left if label not in right]
    columns = [label for label in right if label not in left]
    pending[result] = batch + rows + columns
    front = [batch] if batch else []
    return (
        pair,
        _plan_layout(left, [*front, rows, summed], sizes),
        _plan_layout(right, [*front, summed, columns], sizes),
        bool(summed),
        tuple(sizes[label] for label in pending[result]),
    )


@_at_compile_time
@functools.lru_cache(maxsize=1024)
def _plan_einsum(equation: str, shapes: tuple[tuple[int, ...], ...]) -> Any:
    inputs, output = _parse_einsum(equation, [len(shape) for shape in shapes])
    sizes = _einsum_sizes(inputs, shapes)
    # Dropping the axes of size 1 is all that broadcasting needs.
    inputs = [
        [label for label, size in zip(labels, shape) if size != 1] for labels, shape in zip(inputs, shapes)
    ]
    preparations, pending = [], {}
    for index, labels in enumerate(inputs):
        needed = {*output, *itertools.chain(*inputs[:index], *inputs[index + 1 :])}
        preparation, pending[index] = _plan_operand(labels, needed, sizes)
        preparations.append(preparation)
    products = [_plan_product(pending, output, sizes) for _ in inputs[1:]]
    groups = [[label] if sizes[label] != 1 else [] for label in output]
    return tuple(preparations), tuple(products), _plan_layout(pending.popitem()[1], groups, sizes)


def _laid_out(input: Tensor, order: Any, shape: tuple[int, ...]) -> Tensor:
    input = input if order is None else input.permute(order)
    return input if input.shape == shape else input.reshape(shape)


def _prepared_operand(input: Tensor, shape: tuple[int, ...], diagonals: Any, summed: Any) -> Tensor:
    input = _laid_out(input, None, shape)
    for axes in diagonals:
        input = ops.diagonal(input, 0, axes[0], axes[1])
    return tensor_sum(input, summed) if summed else input


@_at_compile_time
def _sublist_equation(sublists: Any, has_output: bool) -> str:
    terms = ["".join("..." if item is ... else _EINSUM_LETTERS[item] for item in each) for each in sublists]
    return ",".join(terms[:-1]) + "->" + terms[-1] if has_output else ",".join(terms)


def einsum(*args: Any) -> Tensor:
    """MindSpore's `einsum` does not run on CPU."""
    if isinstance(args[0], str):
        equation = args[0]
        operands = args[1] if len(args) == 2 and isinstance(args[1], (list, tuple)) else args[1:]
    else:
        has_output = len(args) % 2 == 1
        equation = _sublist_equation(args[1::2] + (args[-1:] if has_output else ()), has_output)
        operands = args[:-1:2]
    shapes = [operand.shape for operand in operands]
    preparations, products, final = _plan_einsum(equation, tuple(shapes))
    mixed = [operand for operand in operands if operand.dtype != operands[0].dtype]
    operands = _promoted(*operands) if mixed else operands
    values = [_prepared_operand(operand, *plan) for operand, plan in zip(operands, preparations)]
    for pair, left, right, sums, shape in products:
        first, second = _laid_out(values[pair[0]], *left), _laid_out(values[pair[1]], *right)
        product = _real_matmul if sums else mint.mul
        plain = first.dtype == second.dtype and not first.is_complex()
        result = product(first, second) if plain else _bilinear(product, first, second)
        values.append(_laid_out(result, None, shape))
    return _laid_out(values[-1], *final)


@_at_compile_time
def _tensordot_equation(rank: int, other_rank: int, axes: Any, other_axes: Any) -> str:
    if len(axes) != len(other_axes):
        raise RuntimeError("tensordot: both dimension lists should have the same length")
    left, right = _EINSUM_LETTERS[:rank], list(_EINSUM_LETTERS[rank : rank + other_rank])
    for axis, other_axis in zip(axes, other_axes):
        right[_axis(other_axis, other_rank)] = left[_axis(axis, rank)]
    return left + "," + "".join(right)


def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    """`ops.tensor_dot` does not broadcast, and takes no tensor for `dims`."""
    if isinstance(dims, Tensor):
        dims = dims.item() if dims.numel() == 1 else dims.tolist()
    if not isinstance(dims, (list, tuple)):
        dims = (tuple(range(-dims, 0)), tuple(range(dims)))
    axes = [tuple(each) if isinstance(each, (list, tuple)) else (each,) for each in dims]
    return einsum(_tensordot_equation(a.ndim, b.ndim, axes[0], axes[1]), a, b)


@tensor_method("inner")
def inner(input: Tensor, other: Tensor) -> Tensor:
    """`ops.inner` has no complex gradient."""
    return tensordot(input, other, (-1, -1)) if input.ndim and other.ndim else mul(input, other)
