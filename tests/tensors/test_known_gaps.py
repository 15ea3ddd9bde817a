"""Where converted code still differs from PyTorch without a mark."""

import numpy as np
import pytest
from harness import assert_same, randn

RAISES = [
    "torch.zeros(x.sum().shape)",  # An empty shape that the source does not show.
    "x[:, :0].repeat(1, 2)",
    "x.sum().nonzero()",
    "x.index_select(0, i[0])",
    "x.sum().swapaxes(0, 0)",
    "x[:0].sum(0) + x",  # The gradient of an empty slice.
    "def join(a, b):\n    return torch.cat([a, b])\njoin(x, x.double())",
]
DIFFERS = [
    "x.type_as(i).float() + x",  # The gradient passes through the integers.
    "t = x.unfold(1, 2, 1)\nt[0] = 0\nx",
    # With gradients on, a view is found only near the variables of the running functions.
    "deep = [[x.view(-1)]]\nx.mul_(2)\ndeep",
    # A second view just like the one written to cannot be told from a detached alias.
    "t = torch.zeros(2, 3)\none, two = t.view(-1), t.view(-1)\none.copy_(x.view(-1))\none + two",
]


@pytest.mark.xfail
@pytest.mark.parametrize("code", RAISES + DIFFERS)
def test_gap(code):
    assert_same(code, x=randn(2, 3) * 3, i=np.array([1, 0]))
