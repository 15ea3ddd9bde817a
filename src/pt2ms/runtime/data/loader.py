"""The data loader: MindSpore's, with PyTorch's seeding and its leniency about argument types."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from mindspore.dataset import dataloader

from pt2ms.runtime.data.randomness import _shuffler
from pt2ms.runtime.data.samplers import RandomSampler

_Batch = TypeVar("_Batch")


class DataLoader(dataloader.DataLoader[_Batch]):
    """MindSpore's shuffles without regard to `set_seed`, and takes only a NumPy generator."""

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        batch_sampler: Any = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        multiprocessing_context: Any = None,
        generator: Any = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
    ) -> None:
        if shuffle and sampler is None and not isinstance(dataset, dataloader.IterableDataset):
            sampler, shuffle = RandomSampler(dataset, generator=generator), False
        if collate_fn is None:
            batched = batch_size is not None or batch_sampler is not None
            collate_fn = dataloader.default_collate if batched else dataloader.default_convert
        super().__init__(
            dataset,
            None if batch_size is None else int(batch_size),
            bool(shuffle),
            sampler,
            batch_sampler,
            int(num_workers),
            collate_fn,
            False,  # Pinning changes no value, and MindSpore warns about it at every epoch on a CPU.
            bool(drop_last),
            timeout,
            worker_init_fn,
            multiprocessing_context,
            prefetch_factor=prefetch_factor,
            persistent_workers=bool(persistent_workers),
            in_order=bool(in_order),
        )
        self.generator = generator
        self._workers_seeded = False

    def __iter__(self) -> Any:
        # Subclasses replace the samplers after construction; MindSpore reads them only there.
        self.index_sampler = self.sampler if self.batch_sampler is None else self.batch_sampler
        generator = self.generator
        if not self._workers_seeded:
            # MindSpore draws the workers' seeds from a NumPy generator. PyTorch's draw comes at this point.
            self.generator = np.random.default_rng(_shuffler(generator).words(2))
            self._workers_seeded = self.persistent_workers
        try:
            return super().__iter__()
        finally:
            self.generator = generator

    def __len__(self) -> int:
        if isinstance(self.dataset, dataloader.IterableDataset):
            return int(super().__len__())
        return len(self.sampler if self.batch_sampler is None else self.batch_sampler)
