"""Every function on PyTorch's own sample inputs, through its plain forms and through its helper."""

import re
import warnings

import pytest
import torch
from harness import assert_same
from op_samples import operators_of, samples

from pt2ms.mappings.tables.functional import ROWS

# Random, or with samples that are too large or have no source text: see the other tests.
ELSEWHERE = re.compile("dropout|rrelu|ctc_loss|with_distance")
NAMES = [name for name in operators_of(ROWS) if not ELSEWHERE.search(name)]
ARRANGEMENTS = {
    f"nn.functional.{name}": lambda weight, indices, *rest: (indices, weight, *rest)
    for name in ("embedding", "embedding_bag")
}


def is_well_posed(sample):
    """Sparse gradients are dense here, and normalising one value leaves only rounding noise."""
    return sample.kwargs.get("sparse") != "True" and sample.args[1:2] != ["(1,)"]


def is_constant(sample, call, name):
    """PyTorch refuses a gradient for class weights and running statistics."""
    scope = {key: torch.from_numpy(array.copy()) for key, array in sample.inputs.items()}
    if not scope[name].is_floating_point():
        return False
    scope[name] = scope[name].requires_grad_() * 1
    try:
        eval(call, {"torch": torch, **scope})
    except RuntimeError:
        return True
    return False


def runs(sample, call):
    try:
        return sample.runs(call)
    except AssertionError:
        return False


def snippets(name, dtype, limit):
    """Pairs of source and inputs. In float64 only the helper is promised."""
    for sample in samples(name, dtype, limit, arrange=ARRANGEMENTS.get(name), keep=is_well_posed):
        # The samples reach 9 in size, where sums of products lose more than the tolerance in float32.
        if re.search("conv|linear|grid_sample|normalize", name):
            sample.inputs = {key: array / 9 for key, array in sample.inputs.items()}
        calls = [call for call in sample.spellings(name) if runs(sample, call)]
        if dtype != torch.float32 or any(
            array.ndim == 0 or array.size == 0 for array in sample.inputs.values()
        ):
            calls = [call for call in calls if "*[" in call]
        if calls:
            constants = [
                f"{key} = {key}.detach()" for key in sample.inputs if is_constant(sample, calls[0], key)
            ]
            yield "\n".join([*sample.hints(), *constants, f"[{', '.join(calls)}]"]), sample.inputs


@pytest.mark.parametrize("name", NAMES)
def test_samples(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        dtypes = {torch.int64: 3} if name.endswith("one_hot") else {torch.float32: 3, torch.float64: 1}
        found = [pair for dtype, limit in dtypes.items() for pair in snippets(name, dtype, limit)]
        assert found
        for code, inputs in found:
            assert_same(code, **inputs)
