"""Sharing a dataset out among processes."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from mindspore.dataset import dataloader

from pt2ms.runtime.tensor.generators import Generator
from pt2ms.runtime.training.process_groups import get_rank, get_world_size


class DistributedSampler(dataloader.Sampler[int]):
    """MindSpore's shuffles in another order, and does not know a group of a single process."""

    def __init__(
        self,
        dataset: Any,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
    ) -> None:
        self.num_replicas = get_world_size() if num_replicas is None else num_replicas
        self.rank = get_rank() if rank is None else rank
        if not 0 <= self.rank < self.num_replicas:
            raise ValueError(f"There is no rank {self.rank} among {self.num_replicas} processes.")
        self.dataset = dataset
        self.shuffle = shuffle
        self.seed = seed
        self.drop_last = drop_last
        self.epoch = 0
        self.num_samples = (len(dataset) + (0 if drop_last else self.num_replicas - 1)) // self.num_replicas
        self.total_size = self.num_samples * self.num_replicas

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __iter__(self) -> Iterator[int]:
        count, generator = len(self.dataset), Generator().manual_seed(self.seed + self.epoch)
        order = generator.permutation(count) if self.shuffle else range(count)
        return itertools.islice(itertools.cycle(order), self.rank, self.total_size, self.num_replicas)

    def __len__(self) -> int:
        return int(self.num_samples)
