"""Random numbers for shuffling and augmentation.

They follow `mindspore.set_seed`, cost no kernel launch, and leave the streams of `random` and `np.random`
alone, as PyTorch's do.
"""

from __future__ import annotations

import random

import numpy as np

from pt2ms.runtime.internals import _next_seed_pair
from pt2ms.runtime.tensor.generators import Generator


def _host_random() -> random.Random:
    first, second = _next_seed_pair("ms_compat.data")
    return random.Random((first << 32 | second) or None)


def _numpy_random() -> np.random.Generator:
    return np.random.default_rng(_host_random().getrandbits(64))


def _shuffler(generator: Generator | None) -> Generator:
    """The given generator, or a new one that follows the global seed."""
    return Generator().manual_seed(_host_random().getrandbits(32)) if generator is None else generator
