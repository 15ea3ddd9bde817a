"""Checks the converter on PyTorch's own sample inputs (`op_db`), written as source with literal arguments.

    @pytest.mark.parametrize("name", operators_of(ROWS))
    def test_samples(name):
        check_operator(name)

A sample is spelled as a function, as a method, with `input=`, and through `*args`, which reaches the helper;
spellings that PyTorch refuses are left out. `PT2MS_SAMPLES=20` checks twenty times as many samples.
"""

import functools
import itertools
import math
import os
import warnings
from dataclasses import dataclass, field

import numpy as np
import torch
from harness import assert_same, to_numpy
from torch.testing._internal.common_methods_invocations import op_db

from pt2ms.mappings.table import BUILT_IN

DEPTH = int(os.environ.get("PT2MS_SAMPLES", "1"))
LARGEST_TENSOR = 1000


@functools.cache
def _operators():
    """By PyTorch name, without `torch.`; a name can have several variants."""
    found = {}
    for operator in op_db:
        for name in (operator.name, *(alias.name for alias in operator.aliases)):
            found.setdefault(name, []).append(operator)
    return found


def operators_of(*tables):
    """The names in `op_db` that these tables convert."""
    names = (
        name.partition(".")[2]
        for rows in tables
        for key, row in rows.items()
        if row.forms or row.helper
        for name in key.split()
    )
    return sorted(set(names) & set(_operators()))


@dataclass
class Sample:
    """A call's arguments as source text, and the arrays that the text names."""

    args: list[str] = field(default_factory=list)
    kwargs: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, args, kwargs):
        sample = cls()
        sample.args = [sample._source(value) for value in args]
        sample.kwargs = {key: sample._source(value) for key, value in kwargs.items()}
        return sample

    def _source(self, value):
        if isinstance(value, torch.Tensor):
            name = f"x{len(self.inputs)}"
            self.inputs[name] = to_numpy(value).copy()
            return name
        if isinstance(value, list):
            return f"[{', '.join(map(self._source, value))}]"
        if isinstance(value, tuple):
            return f"({', '.join(map(self._source, value))}{',' if len(value) == 1 else ''})"
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        return f"torch.device('{value}')" if isinstance(value, torch.device) else repr(value)

    def spellings(self, name):
        keywords = [f"{key}={value}" for key, value in self.kwargs.items()]
        first, rest = self.args[0], ", ".join(self.args[1:] + keywords)
        if BUILT_IN.get(f"torch.{name}"):
            yield f"torch.{name}({first}, {rest})"
            yield f"torch.{name}(*[{', '.join(self.args)}], **dict({', '.join(keywords)}))"
            if len(self.args) == 1:
                yield f"torch.{name}(input={first}, {rest})"
        if BUILT_IN.get(f"Tensor.{name}") and first in self.inputs:
            yield f"{first}.{name}({rest})"

    def hints(self):
        """Real code shows that it handles NaN, empty or complex tensors, and the converter relies on that."""
        for name, array in self.inputs.items():
            if array.size == 0:
                yield f"{name}.numel()"
            if array.dtype.kind == "c":
                yield f"{name}.imag"
            if array.dtype.kind == "f" and np.isnan(array).any():
                yield "math.nan"

    def runs(self, expression):
        scope = {name: torch.from_numpy(array.copy()) for name, array in self.inputs.items()}
        try:
            eval(expression, {"torch": torch, **scope})
        except (TypeError, RuntimeError, IndexError, ValueError, AttributeError):
            return False
        return True


def samples(name, dtype=torch.float32, limit=3, arrange=None, keep=None):
    """Up to `limit` samples of each variant, spread evenly.

    `arrange` maps the sample's positional arguments to the function's. `keep` filters `Sample` objects.
    """
    for operator in _operators()[name]:
        if dtype not in operator.supported_dtypes("cpu"):
            continue
        torch.manual_seed(0)
        found = []
        for given in itertools.islice(operator.sample_inputs("cpu", dtype), 60 * DEPTH):
            args = (given.input, *given.args)
            sample = Sample.of(arrange(*args) if arrange else args, given.kwargs)
            is_small = all(array.size <= LARGEST_TENSOR for array in sample.inputs.values())
            if is_small and (keep is None or keep(sample)):
                found.append(sample)
        places = np.linspace(0, len(found) - 1, min(len(found), limit * DEPTH))
        yield from (found[round(place)] for place in places)


def check_operator(name, dtype=torch.float32, limit=3, *, arrange=None, keep=None, result="{}", **options):
    """Compare samples of one operator, and return how many there were.

    `result` wraps each call, as in `"{}[0]"`. Other options go to `assert_same`.
    """
    count = 0
    options.setdefault("grad", all(operator.supports_autograd for operator in _operators()[name]))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Many samples are deprecated forms.
        for sample in samples(name, dtype, limit, arrange, keep):
            calls = [result.format(call) for call in sample.spellings(name) if sample.runs(call)]
            if calls:
                assert_same("\n".join([*sample.hints(), f"[{', '.join(calls)}]"]), **options, **sample.inputs)
                count += 1
    assert count or dtype != torch.float32 or not _takes_floats(name), f"no sample of {name} ran"
    return count


def _takes_floats(name):
    return any(torch.float32 in operator.supported_dtypes("cpu") for operator in _operators()[name])
