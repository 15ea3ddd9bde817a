"""Samplers that shuffle. The others are MindSpore's own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from mindspore import Tensor
from mindspore.dataset import dataloader

from pt2ms.runtime.data.randomness import _shuffler


def _positive_sample_count(count: Any) -> int:
    if isinstance(count, bool) or not isinstance(count, (int, np.integer)) or count <= 0:
        raise ValueError(f"num_samples must be a positive integer, not {count!r}. Is the dataset empty?")
    return int(count)


class RandomSampler(dataloader.Sampler[int]):
    """MindSpore's takes only a NumPy generator, and without one it moves `np.random`'s stream."""

    def __init__(
        self,
        data_source: Any,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Any = None,
    ) -> None:
        self.data_source = data_source
        self.replacement = replacement
        self._num_samples = num_samples
        self.generator = generator
        _positive_sample_count(self.num_samples)

    @property
    def num_samples(self) -> int:
        return len(self.data_source) if self._num_samples is None else int(self._num_samples)

    def __iter__(self) -> Iterator[int]:
        generator, count = _shuffler(self.generator), len(self.data_source)
        if self.replacement:
            for start in range(0, self.num_samples, 32):
                yield from (generator.words(min(32, self.num_samples - start)) % count).tolist()
        else:
            for left in range(self.num_samples, -1, -count):  # As in PyTorch, the last draw may go unused.
                yield from generator.permutation(count)[:left]

    def __len__(self) -> int:
        return self.num_samples


class SubsetRandomSampler(dataloader.Sampler[int]):
    """MindSpore's DataLoader has no sampler over given indices."""

    def __init__(self, indices: Sequence[int], generator: Any = None) -> None:
        self.indices = indices
        self.generator = generator

    def __iter__(self) -> Iterator[int]:
        for place in _shuffler(self.generator).permutation(len(self.indices)):
            yield self.indices[place]

    def __len__(self) -> int:
        return len(self.indices)


class WeightedRandomSampler(dataloader.Sampler[int]):
    """MindSpore's DataLoader has no weighted sampler."""

    def __init__(
        self, weights: Any, num_samples: int, replacement: bool = True, generator: Any = None
    ) -> None:
        values = weights.asnumpy() if isinstance(weights, Tensor) else [float(weight) for weight in weights]
        self.weights = Tensor(np.asarray(values, np.float64))
        if self.weights.ndim != 1:
            raise ValueError(f"weights must have one dimension, not the shape {self.weights.shape}.")
        self.num_samples = _positive_sample_count(num_samples)
        self.replacement = replacement
        self.generator = generator

    def __iter__(self) -> Iterator[int]:
        weights = self.weights.asnumpy()
        stream = _shuffler(self.generator).numpy
        if self.replacement:
            yield from stream.choice(len(weights), self.num_samples, p=weights / weights.sum()).tolist()
        elif self.num_samples > len(weights):
            raise RuntimeError(f"Cannot draw {self.num_samples} of {len(weights)} without replacement.")
        else:  # A race of exponential clocks, in which weights of 0 come last.
            speeds = weights / stream.exponential(size=len(weights))
            yield from np.argsort(-speeds)[: self.num_samples].tolist()

    def __len__(self) -> int:
        return self.num_samples
