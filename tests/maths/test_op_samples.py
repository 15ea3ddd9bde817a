"""Every maths row that PyTorch has sample inputs for."""

import numpy as np
import pytest
import torch
from op_samples import DEPTH, check_operator, operators_of

from pt2ms.mappings.table import BUILT_IN
from pt2ms.mappings.tables import comparisons, elementwise, linear_algebra, reductions, signals

TABLES = (comparisons, elementwise, linear_algebra, reductions, signals)
# The samples of `sparse.mm` are sparse; only its dense case converts.
NAMES = [name for name in operators_of(*(table.ROWS for table in TABLES)) if name != "sparse.mm"]
OTHER_DTYPES = [torch.int64, torch.bool] + ([torch.float64, torch.int32, torch.uint8] if DEPTH > 1 else [])


def gives_complex(name):
    return getattr(BUILT_IN.get(f"torch.{name}"), "returns", None) == "complex"


def is_nonempty(sample):
    """MindSpore has no kernels for empty complex tensors."""
    return all(array.size for array in sample.inputs.values())


def is_wide(sample):
    return sample.inputs["x0"].dtype not in (np.int32, np.uint8)


def has_no_ties(sample):
    return np.unique(sample.inputs["x0"]).size == sample.inputs["x0"].size


def is_reduced(sample):
    """The singular vectors that only complete a basis are not determined."""
    return sample.kwargs.get("some") != "False" and sample.kwargs.get("full_matrices", "False") == "False"


WITHOUT_SIGNS = "[part.abs() for part in {}]"
OPTIONS = {
    # The harness differentiates only real results.
    **{
        name: {"result": "torch.view_as_real({}.resolve_conj())", "keep": is_nonempty}
        for name in filter(gives_complex, NAMES)
    },
    "stft": {},
    # Which of several equal values these pick is not defined.
    **{name: {"keep": has_no_ties} for name in ("topk", "kthvalue")},
    "mode": {"result": "{}.values"},
    "linalg.eig": {"result": WITHOUT_SIGNS, "keep": is_nonempty},
    "linalg.eigh": {"result": WITHOUT_SIGNS},
    # In float32 it is PyTorch that is off on these samples.
    **{name: {"dtype": torch.float64} for name in ("matrix_exp", "linalg.matrix_exp", "logcumsumexp")},
    # These are too ill-conditioned for float32, on either side.
    **{
        name: {"result": WITHOUT_SIGNS, "keep": is_reduced, "dtype": torch.float64}
        for name in ("svd", "linalg.svd")
    },
    "linalg.pinv": {"keep": lambda sample: len(sample.inputs) == 1, "dtype": torch.float64},
    "triangular_solve": {"dtype": torch.float64},
    # Known gaps; see test_forms.py.
    "unique_consecutive": {"keep": is_nonempty},
    "tensordot": {"keep": is_wide},
    "sgn": {"grad": False},  # PyTorch's is a placeholder that cannot be read.
    "einsum": {"arrange": lambda operands, equation: (equation, *operands), "keep": is_wide},
    "where": {"arrange": lambda input, condition, other: (condition, input, other)},
    **{name: {"arrange": lambda input, n: (n, input)} for name in ("polygamma", "special.polygamma")},
}


@pytest.mark.parametrize("name", NAMES)
def test_floats(name):
    check_operator(name, **OPTIONS.get(name, {}))


@pytest.mark.parametrize("name", NAMES)
def test_other_dtypes(name):
    for dtype in OTHER_DTYPES:
        check_operator(name, **OPTIONS.get(name, {}) | {"dtype": dtype, "limit": 1})
