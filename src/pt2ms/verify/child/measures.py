"""How far apart two sets of tensors are, relative to the size of the original's values."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pt2ms.verify.child.records import Arrays, Run
from pt2ms.verify.job import Tolerances


def _finite_parts(expected: Any, actual: Any) -> tuple[Any, Any] | None:
    """The finite values of both, or None if shapes, kinds of number or the other values differ."""
    kinds = {array.dtype.kind.replace("u", "i") for array in (expected, actual)}
    if expected.shape != actual.shape or len(kinds) > 1:
        return None
    expected, actual = (
        array.astype(np.result_type(array, np.float32)).ravel() for array in (expected, actual)
    )
    finite = np.isfinite(expected)
    if finite.all():
        return (expected, actual) if np.isfinite(actual).all() else None
    if not np.array_equal(expected[~finite], actual[~finite], equal_nan=True):
        return None
    return _finite_parts(expected[finite], actual[finite])


def value_error(expected: Any, actual: Any, atol: float) -> float:
    """The largest difference, relative to the value there plus the tensor's typical value."""
    parts = _finite_parts(expected, actual)
    if parts is None:
        return math.inf
    sizes, excess = np.abs(parts[0]), np.abs(parts[0] - parts[1])
    excess[excess <= atol] = 0
    if not excess.any():
        return 0.0
    if expected.dtype.kind not in "fc" or not sizes.any():
        return 1.0
    return float((excess / (sizes + np.median(sizes[sizes > 0]))).max())


def _root_mean_square(array: Any) -> float:
    return float(np.sqrt(np.mean(np.square(np.abs(array), dtype=np.float64)))) if array.size else 0.0


def gradient_errors(expected: Arrays, actual: Arrays) -> dict[str, float]:
    """Over whole tensors, since single values jump when rounding moves an activation across a kink."""
    sizes = {name: _root_mean_square(array[np.isfinite(array)]) for name, array in expected.items()}
    # A gradient that is 0 in exact arithmetic, such as that of a bias before a norm, holds only rounding.
    floor = 1e-3 * float(np.median([size for size in sizes.values() if size] or [1e-9]))
    errors = {}
    for name in [name for name in (*expected, *actual) if name not in errors]:
        zeros = np.zeros_like(expected.get(name, actual.get(name)))
        parts = _finite_parts(expected.get(name, zeros), actual.get(name, zeros))
        size = max(sizes.get(name, 0), floor)
        errors[name] = math.inf if parts is None else _root_mean_square(parts[0] - parts[1]) / size
    return errors


def run_errors(expected: Run, actual: Run, tolerances: Tolerances) -> dict[str, dict[str, float]]:
    """For each part of a run, the error of each tensor. Outputs are paired in order, the rest by name."""
    outputs = [*actual.outputs.values()]
    if actual.outputs.keys() == expected.outputs.keys():
        outputs = [actual.outputs[name] for name in expected.outputs]
    return {
        "outputs": {
            name: value_error(array, outputs[index], tolerances.atol)
            if len(outputs) == len(expected.outputs)
            else math.inf
            for index, (name, array) in enumerate(expected.outputs.items())
        },
        "gradients": gradient_errors(expected.gradients, actual.gradients),
        "buffers": {
            name: value_error(array, actual.buffers[name].astype(array.dtype), tolerances.atol)
            for name, array in expected.buffers.items()
            if name in actual.buffers
        },
    }
