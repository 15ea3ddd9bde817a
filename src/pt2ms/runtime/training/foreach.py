"""One operation on each tensor of a list."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from mindspore import Tensor, ops

from pt2ms.runtime.tensor.writes import _before_write, write


def _clamped_below(tensor: Tensor, bound: Any) -> Tensor:
    return ops.maximum(tensor, bound)


def _clamped_above(tensor: Tensor, bound: Any) -> Tensor:
    return ops.minimum(tensor, bound)


_FOREACH_FORMULAS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "add": lambda tensor, other, alpha=1: tensor + (other if alpha == 1 else other * alpha),
    "addcdiv": lambda tensor, first, second, value=1: tensor + first / second * value,
    "addcmul": lambda tensor, first, second, value=1: tensor + first * second * value,
    "clamp_max": _clamped_above,
    "clamp_min": _clamped_below,
    "copy": lambda tensor, source, non_blocking=False: source,
    "div": operator.truediv,
    "exp": ops.exp,
    "lerp": lambda tensor, end, weight: tensor + (end - tensor) * weight,
    "log": ops.log,
    "maximum": _clamped_below,
    "minimum": _clamped_above,
    "mul": operator.mul,
    "neg": operator.neg,
    "norm": lambda tensor, ord=2: ops.vector_norm(tensor.reshape(-1), ord),
    "pow": lambda tensor, exponent: tensor**exponent,
    "reciprocal": ops.reciprocal,
    "rsqrt": ops.rsqrt,
    "sign": ops.sign,
    "sqrt": ops.sqrt,
    "sub": lambda tensor, other, alpha=1: tensor - (other if alpha == 1 else other * alpha),
    "zero": lambda tensor: 0,
}


def foreach(operation: str, *args: Any, **kwargs: Any) -> Sequence[Tensor]:
    """MindSpore has no operations on lists of tensors. A name that ends in `_` writes to the first list."""
    formula = _FOREACH_FORMULAS[operation.rstrip("_")]
    kwargs = {"value" if name == "scalars" else name: value for name, value in kwargs.items()}
    counts = {len(value) for value in (*args, *kwargs.values()) if isinstance(value, (list, tuple))}
    if len(counts) != 1:
        raise RuntimeError(f"_foreach_{operation} needs lists of one length, and got {sorted(counts)}")
    results = []
    for index in range(counts.pop()):
        first, *others = (_item_at(value, index) for value in args)
        options = {name: _item_at(value, index) for name, value in kwargs.items()}
        if operation.endswith("_"):
            results.append(write(first, formula(_before_write(first), *others, **options)))
        else:
            results.append(formula(first, *others, **options))
    return tuple(results)


def _item_at(value: Any, index: int) -> Any:
    return value[index] if isinstance(value, (list, tuple)) else value
