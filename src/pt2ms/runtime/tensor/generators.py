"""`Generator`: a stream of random numbers of its own, drawn on the host as PyTorch draws them on CPU."""

from __future__ import annotations

import math
import secrets
from typing import Any

import numpy as np
from mindspore import Tensor


class Generator:
    """MindSpore's CPU kernels take no generator.

    From the same seed, `rand` and `randn` in float32, `randint` and `randperm` give PyTorch's numbers.
    """

    def __init__(self, device: Any = "cpu") -> None:
        self.device = device
        self.manual_seed(67280421310721)  # A new generator in PyTorch has this seed too.

    def manual_seed(self, seed: int) -> Generator:
        self._seed = int(seed) % 2**64
        self._spare_normal = math.nan
        self.numpy = np.random.Generator(np.random.MT19937())
        self.numpy.bit_generator.state = np.random.RandomState(self._seed % 2**32).get_state(legacy=False)
        return self

    def seed(self) -> int:
        return self.manual_seed(secrets.randbits(53)).initial_seed()

    def initial_seed(self) -> int:
        return self._seed

    def get_state(self) -> Tensor:
        twister = self.numpy.bit_generator.state["state"]
        words = np.array([self._seed, 0, twister["pos"], *twister["key"].tolist()], np.uint64)
        words.view(np.float64)[1] = self._spare_normal
        return Tensor(words.view(np.uint8))

    def set_state(self, new_state: Tensor) -> Generator:
        if new_state.shape != self.get_state().shape:
            raise RuntimeError("This is not a state from `get_state`; PyTorch's states do not carry over")
        words = new_state.asnumpy().copy().view(np.uint64)
        self._seed, self._spare_normal = int(words[0]), float(words.view(np.float64)[1])
        twister = {"pos": int(words[2]), "key": words[3:].astype(np.uint32)}
        self.numpy.bit_generator.state = {"bit_generator": "MT19937", "state": twister}
        return self

    def words(self, count: int, wide: bool = False) -> Any:
        """Random integers of 32 bits, or of 64."""
        raw = self.numpy.bit_generator.random_raw(count * 2 if wide else count)
        return raw[::2] << np.uint64(32) | raw[1::2] if wide else raw

    def uniform(self, count: int, wide: bool = False) -> Any:
        """From 0 up to 1, in float32 or in float64."""
        steps = 2**53 if wide else 2**24
        return (self.words(count, wide) % np.uint64(steps) / steps).astype(np.float64 if wide else np.float32)

    def normal(self, count: int) -> Any:
        """Box-Muller in blocks of 16. A last, partial block is drawn anew, overlapping the one before."""
        if count < 16:
            return np.array([self._single_normal() for _ in range(count)], np.float32)
        values = self.uniform(count)
        whole = count - count % 16
        values[:whole] = _box_muller(values[:whole])
        if whole < count:
            values[-16:] = _box_muller(self.uniform(16))
        return values

    def _single_normal(self) -> float:
        spare, self._spare_normal = self._spare_normal, math.nan
        if not math.isnan(spare):
            return spare
        turn, depth = self.uniform(2, True)
        radius = math.sqrt(-2 * math.log1p(-depth))
        self._spare_normal = radius * math.sin(2 * math.pi * turn)
        return radius * math.cos(2 * math.pi * turn)

    def permutation(self, count: int) -> list[int]:
        """Fisher-Yates."""
        steps = max(count - 1, 0)
        partners = np.arange(steps) + self.words(steps).astype(np.int64) % np.arange(count, 1, -1)
        order = list(range(count))
        for place, partner in enumerate(partners.tolist()):
            order[place], order[partner] = order[partner], order[place]
        return order


def _box_muller(uniform: Any) -> Any:
    blocks = uniform.reshape(-1, 2, 8)
    radius, angle = np.sqrt(-2 * np.log(1 - blocks[:, 0])), 2 * np.pi * blocks[:, 1]
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], 1).reshape(-1)
