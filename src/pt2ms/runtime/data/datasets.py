"""Datasets, and ways to combine and split them."""

from __future__ import annotations

import bisect
import itertools
import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from mindspore import Tensor
from mindspore.dataset import dataloader

from pt2ms.runtime.data.randomness import _shuffler

_Sample = TypeVar("_Sample")


class Dataset(dataloader.Dataset[_Sample]):
    """MindSpore's datasets cannot be joined with `+`, and cut a mixin's constructor out of `super()`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super(dataloader.Dataset, self).__init__(*args, **kwargs)

    def __add__(self, other: Any) -> Any:
        return ConcatDataset([self, other])


class IterableDataset(Dataset[_Sample], dataloader.IterableDataset[_Sample]):
    """MindSpore's datasets cannot be joined with `+`."""

    def __add__(self, other: Any) -> Any:
        return ChainDataset([self, other])


class TensorDataset(Dataset[Any]):
    """MindSpore's refuses NumPy indices, which splits made with NumPy or scikit-learn hold."""

    def __init__(self, *tensors: Tensor) -> None:
        if len({tensor.shape[0] for tensor in tensors}) > 1:
            raise AssertionError("The tensors differ in length.")
        self.tensors = tensors

    def __getitem__(self, index: Any) -> tuple[Tensor, ...]:
        if isinstance(index, (np.integer, np.ndarray)):
            index = index.tolist()
        return tuple(tensor[index] for tensor in self.tensors)

    def __len__(self) -> int:
        return int(self.tensors[0].shape[0])


class StackDataset(Dataset[Any]):
    """MindSpore has no dataset that zips others."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if bool(args) == bool(kwargs):
            raise ValueError("Give the datasets either all by position or all by keyword.")
        lengths = {len(dataset) for dataset in args or kwargs.values()}
        if len(lengths) > 1:
            raise ValueError("The datasets differ in length.")
        self.datasets = args or kwargs
        self._length = lengths.pop()

    def __getitem__(self, index: Any) -> Any:
        if isinstance(self.datasets, dict):
            return {name: dataset[index] for name, dataset in self.datasets.items()}
        return tuple(dataset[index] for dataset in self.datasets)

    def __len__(self) -> int:
        return self._length


class ConcatDataset(Dataset[_Sample]):
    """MindSpore has no dataset that joins others."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = list(datasets)
        if not self.datasets or any(isinstance(part, IterableDataset) for part in self.datasets):
            raise AssertionError("ConcatDataset needs one or more datasets that can be indexed.")
        self.cumulative_sizes = self.cumsum(self.datasets)

    @staticmethod
    def cumsum(sequence: Iterable[Any]) -> list[int]:
        return list(itertools.accumulate(map(len, sequence)))

    def __getitem__(self, idx: Any) -> Any:
        index = operator.index(idx)
        if index < -len(self):
            raise ValueError(f"Index {index} lies before the start of {len(self)} samples.")
        index += len(self) if index < 0 else 0
        part = bisect.bisect_right(self.cumulative_sizes, index)
        return self.datasets[part][index - (self.cumulative_sizes[part - 1] if part else 0)]

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


class ChainDataset(IterableDataset[Any]):
    """MindSpore has no dataset that chains streams."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = datasets

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(self.datasets)

    def __len__(self) -> int:
        return sum(map(len, self.datasets))


class Subset(Dataset[_Sample]):
    """MindSpore has no view of a part of a dataset."""

    def __init__(self, dataset: Any, indices: Sequence[int]) -> None:
        self.dataset = dataset
        self.indices = indices

    def __getitem__(self, idx: Any) -> Any:
        if isinstance(idx, list):
            return self.dataset[[self.indices[place] for place in idx]]
        return self.dataset[self.indices[int(idx) if isinstance(idx, np.integer) else idx]]

    def __len__(self) -> int:
        return len(self.indices)


def random_split(dataset: Any, lengths: Sequence[Any], generator: Any = None) -> list[Subset[Any]]:
    """MindSpore cannot split a dataset that is indexed.

    A seeded generator gives the split that PyTorch gave, so a resumed run keeps its validation set.
    """
    total, sizes = len(dataset), list(lengths)
    if math.isclose(sum(sizes), 1) and sum(sizes) <= 1:
        if not all(0 <= share <= 1 for share in sizes):
            raise ValueError(f"Shares must lie between 0 and 1, not {sizes}.")
        sizes = [math.floor(total * share) for share in sizes]
        for extra in range(total - sum(sizes)):
            sizes[extra % len(sizes)] += 1
    if sum(sizes) != total:
        raise ValueError(f"The lengths add up to {sum(sizes)}, but the dataset has {total} samples.")
    order = _shuffler(generator).permutation(total)
    return [Subset(dataset, order[end - size : end]) for size, end in zip(sizes, itertools.accumulate(sizes))]
