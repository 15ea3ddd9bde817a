import re
import sys

import numpy as np
import pytest
from harness import ms_compat, randn

SQUARE = randn(3, 3)
ARRAYS = {
    "x": randn(3, 4),
    "y": randn(3, 4, seed=1),
    "v": randn(4),
    "t": randn(2, 3, 4),
    "d": randn(3, 4).astype(np.float64),
    "h": randn(3, 4).astype(np.float16),
    "A": SQUARE,
    "S": SQUARE @ SQUARE.T + np.eye(3, dtype=np.float32),
    "B": randn(2, 3, 3),
    "signal": randn(2, 40),
    "i": np.array([[3, -1, 0, 4], [2, 2, -3, 1], [0, 5, 1, -2]]),
    "k": np.array([0, 0, 3, 1, 3, 3, 2]),
    "u": np.array([0, 3, 200], np.uint8),
    "big": np.array([2**40 + 1, 2**40 + 3, -7]),
    "m": randn(3, 4) > 0,
    "c": (randn(3, 4) + 1j * randn(3, 4, seed=1)).astype(np.complex64),
    "zeros": np.zeros((2, 3), np.float32),
    "empty": np.zeros((0, 3), np.float32),
    "holes": np.array([[1, np.nan, 3], [2, 0, -1]], np.float32),
    "tiny": np.array([1e-8, -1e-12, 1e-20], np.float32),
}


@pytest.fixture(autouse=True)
def _importable_helpers(monkeypatch):
    """Graph mode imports a function's modules again by name, and finds only what is stored in them."""
    look_up = ms_compat.__getattr__
    monkeypatch.setitem(sys.modules, "ms_compat", ms_compat)
    monkeypatch.setattr(
        ms_compat, "__getattr__", lambda name: vars(ms_compat).setdefault(name, look_up(name))
    )


@pytest.fixture
def inputs_of():
    """The arrays that a snippet names."""
    return lambda code: {name: ARRAYS[name] for name in re.findall(r"(?<![.\w'])\w+", code) if name in ARRAYS}
