"""Seeds and the state of the random number generators."""

from __future__ import annotations

import contextlib
import json
import math
import secrets
import warnings
from collections.abc import Iterator
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor

from pt2ms.runtime.data.randomness import _shuffler
from pt2ms.runtime.internals import _restore_seed_streams, _seed_streams
from pt2ms.runtime.tensor.generators import Generator

_GIVEN_SEEDS: list[int] = []  # The latest one, whole: MindSpore keeps 31 bits of it.


def _unsigned_seed(seed: Any) -> int:
    value = int(seed)
    if not -(2**63) <= value < 2**64:
        raise ValueError(f"the seed {value} does not fit in 64 bits")
    return value % 2**64


class _GlobalGenerator(Generator):
    """Stands for the generator that is used when none is passed."""

    def __init__(self) -> None:
        self.device = "cpu"
        self._spare_normal = math.nan

    @property
    def numpy(self) -> Any:  # type: ignore[override]
        return _shuffler(None).numpy

    def manual_seed(self, seed: int) -> Generator:
        return manual_seed(seed)

    def initial_seed(self) -> int:
        return initial_seed()

    def get_state(self) -> Tensor:
        return get_rng_state()

    def set_state(self, new_state: Tensor) -> Generator:
        set_rng_state(new_state)
        return self


default_generator = _GlobalGenerator()


def _numpy_was_just_seeded() -> bool:
    """Whether the program has given NumPy a seed of its own, and nothing has been drawn since."""
    _, key, position, *_ = np.random.get_state()
    ours = [given % 2**32 for given in _GIVEN_SEEDS]
    fresh: Any = np.random.RandomState(int(key[0])).get_state()
    return int(key[0]) not in ours and position == fresh[2] and np.array_equal(key, fresh[1])


def manual_seed(seed: int) -> Generator:
    """`mindspore.set_seed` takes only small non-negative ints, and overrides a seed just given to NumPy.

    Otherwise NumPy is seeded too, because MindSpore's layers draw their initial weights from it.
    """
    value = _unsigned_seed(seed)
    kept = np.random.get_state() if _numpy_was_just_seeded() else None
    mindspore.set_seed(value % 2**32)
    mindspore.manual_seed(value % 2**63)
    if kept is not None:
        np.random.set_state(kept)
    _GIVEN_SEEDS[:] = [value]
    default_generator._spare_normal = math.nan
    return default_generator


def random_seed() -> int:
    """`mindspore.seed` does not reach the random functions that run on CPU."""
    return manual_seed(secrets.randbits(63)).initial_seed()


def initial_seed() -> int:
    """`mindspore.get_seed` is None until a seed is set."""
    current, _ = _seed_streams()
    if current is None:  # Without a seed the kernels draw from the system, which cannot be replayed.
        current = secrets.randbits(31)
        _restore_seed_streams(current, {})
    return next((given for given in _GIVEN_SEEDS if given % 2**32 == current), current)


def _snapshot_rng() -> tuple[int, dict[tuple[str, int], int], Tensor]:
    return initial_seed(), dict(_seed_streams()[1]), mindspore.get_rng_state()


def _restore_rng(seed: int, positions: dict[tuple[str, int], int], native: Tensor) -> None:
    _restore_seed_streams(seed % 2**32, dict(positions))
    mindspore.set_rng_state(native)
    _GIVEN_SEEDS[:] = [seed]


def get_rng_state() -> Tensor:
    """MindSpore's leaves out the random functions that run on CPU, dropout among them."""
    seed, positions, native = _snapshot_rng()
    text = json.dumps([seed, list(positions.items()), native.asnumpy().tolist()])
    return Tensor(np.frombuffer(text.encode(), np.uint8).copy())


def set_rng_state(new_state: Tensor) -> None:
    """MindSpore's leaves out the random functions that run on CPU, dropout among them."""
    try:
        seed, positions, native = json.loads(new_state.asnumpy().astype(np.uint8).tobytes())
    except ValueError:
        # Raising would keep a run from resuming at all, and the numbers differ from PyTorch's in any case.
        warnings.warn("a random state saved by PyTorch does not carry over, and is ignored", stacklevel=2)
        return
    _restore_rng(seed, {tuple(key): value for key, value in positions}, Tensor(native, mindspore.uint8))


@contextlib.contextmanager
def fork_rng(
    devices: Any = None,
    enabled: bool = True,
    _caller: str = "",
    _devices_kw: str = "",
    device_type: str = "cuda",
) -> Iterator[None]:
    """MindSpore has no such context."""
    if not enabled:
        yield
        return
    before, numpy_before = _snapshot_rng(), np.random.get_state()
    try:
        yield
    finally:
        if initial_seed() != before[0]:  # A new seed has reached NumPy too.
            np.random.set_state(numpy_before)
        _restore_rng(*before)


def get_device_states(*args: Any) -> tuple[list[int], list[Tensor]]:
    """MindSpore has one random state for all devices, which `get_rng_state` holds."""
    return [], []
