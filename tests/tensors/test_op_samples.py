"""PyTorch's own sample inputs, for the tensor-handling operators."""

import pytest
import torch
from harness import assert_same
from op_samples import DEPTH, check_operator, operators_of, samples

from pt2ms.mappings.tables import creation, dtypes, gathering, in_place, shapes

UNINITIALISED = {"empty", "empty_like", "new_empty"}
# Their samples are too large, or are meant for a wrapper with other arguments.
NOT_CALLS = {"T", "H", "mT", "mH", "to", "resize_", "resize_as_", "item", "slice_scatter"}
OPERATORS = sorted(set(operators_of(creation.ROWS, dtypes.ROWS, gathering.ROWS, shapes.ROWS)) - NOT_CALLS)
# Their plain forms raise on 0-d or empty tensors, which `test_known_gaps.py` records.
PLAIN_ON_ORDINARY_TENSORS = {"argwhere", "nonzero", "gather", "index_select", "repeat", "tile", "swapaxes"}
PLAIN_ON_ORDINARY_TENSORS |= {"swapdims", "cat", "concat", "concatenate"}
RANDOM = {"bernoulli", "cauchy", "exponential", "geometric", "log_normal", "normal", "uniform"}
WITHOUT_GRADIENT = {
    "floor_divide",
    "heaviside",
    "sgn",
    "acosh",
    "asinh",
    "atanh",
    "arccosh",
    "arcsinh",
    "arctanh",
}
IN_PLACE = sorted(
    set(
        operators_of(
            {name.removesuffix("_"): row for key, row in in_place.ROWS.items() for name in key.split()}
        )
    )
    - RANDOM
)


def is_ordinary(sample):
    return all(array.size and array.ndim for array in sample.inputs.values())


def is_covered(name, sample):
    if name == "scatter":
        return "reduce" not in sample.kwargs  # PyTorch has no gradient for it.
    if name in ("squeeze", "sum_to_size"):
        return "()" not in sample.args and not any(a.startswith("[") for a in sample.args)
    return name not in PLAIN_ON_ORDINARY_TENSORS or is_ordinary(sample)


@pytest.mark.parametrize("name", OPERATORS)
def test_samples(name):
    result = "{}.shape" if name in UNINITIALISED else "{}"
    for dtype, limit in [(torch.float32, 2), (torch.int64, 1), (torch.bool, 1)][: 1 if DEPTH == 1 else 3]:
        check_operator(name, dtype, limit, result=result, keep=lambda sample: is_covered(name, sample))


@pytest.mark.parametrize("name", IN_PLACE)
def test_in_place_samples(name):
    """Through an alias, so that the write cannot be converted away."""
    ran = 0
    for dtype in (torch.float32, torch.int64, torch.float64):
        for sample in samples(
            name, dtype, 1, keep=lambda s: is_covered(name, s) and s.runs(_in_place_call(name, s))
        ):
            assert_same(
                f"held = [x0]\n{_in_place_call(name, sample)}\nheld",
                grad=_has_gradient(name),
                **sample.inputs,
            )
            ran += 1
        if ran:
            return
    pytest.fail(f"no sample of {name}_ ran")


def _in_place_call(name, sample):
    arguments = sample.args[1:] + [f"{key}={value}" for key, value in sample.kwargs.items()]
    return f"{sample.args[0]}.{name}_({', '.join(arguments)})"


def _has_gradient(name):
    """In PyTorch."""
    return not name.startswith("logical") and name not in WITHOUT_GRADIENT
