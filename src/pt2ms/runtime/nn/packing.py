"""Batches of sequences that differ in length."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import mindspore
import numpy as np
from mindspore import Tensor, ops

from pt2ms.runtime.tensor.casts import to


class _PackedFields(NamedTuple):
    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Tensor | None
    unsorted_indices: Tensor | None


class PackedSequence(_PackedFields):
    """MindSpore has no packed sequences; its RNNs take the lengths as an argument."""

    def __new__(
        cls, data: Any, batch_sizes: Any = None, sorted_indices: Any = None, unsorted_indices: Any = None
    ) -> PackedSequence:
        if batch_sizes is None:
            data, batch_sizes = data[:2]
        if unsorted_indices is None and sorted_indices is not None:
            unsorted_indices = Tensor(np.argsort(sorted_indices.asnumpy()))
        return super().__new__(cls, data, batch_sizes, sorted_indices, unsorted_indices)

    def to(self, *args: Any, **kwargs: Any) -> PackedSequence:
        return self._replace(data=to(self.data, *args, **kwargs))

    def cpu(self) -> PackedSequence:
        return self

    def cuda(self, *args: Any, **kwargs: Any) -> PackedSequence:
        return self

    def float(self) -> PackedSequence:
        return self.to(mindspore.float32)

    def double(self) -> PackedSequence:
        return self.to(mindspore.float64)

    def half(self) -> PackedSequence:
        return self.to(mindspore.float16)


def _packed_positions(sequence: PackedSequence) -> np.ndarray[Any, Any]:
    """For each step and each sequence, in the batch's own order, its row in `data`; -1 past the end."""
    sizes = sequence.batch_sizes.asnumpy()
    present = np.arange(sizes[0]) < sizes[:, None]
    positions = np.where(present, present.cumsum().reshape(present.shape) - 1, -1)
    order = sequence.unsorted_indices
    return positions if order is None else positions[:, order.asnumpy()]


def _packed_like(padded: Tensor, sequence: PackedSequence) -> PackedSequence:
    """Pack a batch whose first axis is time, with the lengths and order of `sequence`."""
    positions = _packed_positions(sequence)
    places = np.argsort(positions, axis=None)[(positions < 0).sum() :]
    rows = padded.reshape((padded.shape[0] * padded.shape[1], *padded.shape[2:]))
    return sequence._replace(data=ops.gather(rows, Tensor(places), 0))


def _padding(like: Tensor, steps: int, value: float) -> Tensor:
    return Tensor(np.full((steps, *like.shape[1:]), value)).astype(like.dtype)


def pack_padded_sequence(
    input: Tensor, lengths: Any, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    """MindSpore has no packed sequences."""
    padded = input.swapaxes(0, 1) if batch_first else input
    counts = np.asarray(lengths if isinstance(lengths, Tensor) else [int(n) for n in lengths], np.int64)
    if counts.shape != padded.shape[1:2] or counts.min() < 1 or counts.max() > padded.shape[0]:
        raise RuntimeError(f"need {padded.shape[1]} lengths from 1 to {padded.shape[0]}, but got {counts}")
    if enforce_sorted and (np.diff(counts) > 0).any():
        raise RuntimeError("`lengths` must be sorted in decreasing order when `enforce_sorted` is True")
    order = None if enforce_sorted else Tensor(np.argsort(-counts, kind="stable"))
    sizes = (counts > np.arange(counts.max())[:, None]).sum(1)
    return _packed_like(padded, PackedSequence(padded, Tensor(sizes), order))


def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[Tensor, Tensor]:
    """MindSpore has no packed sequences."""
    positions = _packed_positions(sequence)
    if total_length is not None:
        if total_length < len(positions):
            raise ValueError(f"total_length is {total_length}, but a sequence has {len(positions)} steps")
        extra = int(total_length) - len(positions)
        positions = np.pad(positions, ((0, extra), (0, 0)), constant_values=-1)
    rows = ops.cat([_padding(sequence.data, 1, padding_value), sequence.data])
    places = np.ascontiguousarray(positions.T if batch_first else positions) + 1
    return ops.gather(rows, Tensor(places), 0), Tensor((positions >= 0).sum(0))


def pad_sequence(
    sequences: Iterable[Tensor],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Tensor:
    """MindSpore has no such function."""
    if padding_side not in ("left", "right"):
        raise ValueError(f"padding_side must be 'left' or 'right', not {padding_side!r}")
    items = list(sequences)
    longest = max([item.shape[0] for item in items])
    padded = []
    for item in items:
        whole = item.astype(items[0].dtype)
        if item.shape[0] < longest:
            filler = _padding(whole, longest - item.shape[0], padding_value)
            whole = ops.cat([whole, filler] if padding_side == "right" else [filler, whole])
        padded.append(whole)
    return ops.stack(padded, 0 if batch_first else 1)


def unpad_sequence(padded_sequences: Tensor, lengths: Any, batch_first: bool = False) -> list[Tensor]:
    """MindSpore has no such function."""
    rows = padded_sequences if batch_first else padded_sequences.swapaxes(0, 1)
    return [row[: int(length)] for row, length in zip(rows, lengths)]


def pack_sequence(sequences: list[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    """MindSpore has no packed sequences."""
    lengths = [item.shape[0] for item in sequences]
    return pack_padded_sequence(pad_sequence(sequences), lengths, enforce_sorted=enforce_sorted)


def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    """MindSpore has no packed sequences."""
    return unpad_sequence(*pad_packed_sequence(packed_sequences))
