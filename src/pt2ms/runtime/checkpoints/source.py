"""Reading a file that may be damaged or hostile: no size in it is believed before it is checked."""

from __future__ import annotations

import os
import pickle
from typing import IO, Any

import numpy as np

_CHECKPOINT_BASE_ALLOWANCE = 256 * 2**20
_CHECKPOINT_ALLOWANCE_PER_BYTE = 16


class CheckpointError(pickle.UnpicklingError, RuntimeError):
    """A checkpoint is damaged, foreign or unsafe. Handlers for either of PyTorch's errors catch it."""


class _Allowance:
    """The memory that a file may ask for, which grows with its size."""

    def __init__(self, file_size: int) -> None:
        self.total = _CHECKPOINT_BASE_ALLOWANCE + _CHECKPOINT_ALLOWANCE_PER_BYTE * file_size
        self.left = self.total

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise CheckpointError(f"it expands to more than {self.total >> 20} MiB, the limit for its size")


class _CheckpointSource:
    """A seekable binary stream, from its current position to its end."""

    def __init__(self, stream: IO[bytes], allowance: _Allowance | None = None) -> None:
        self.stream = stream
        self.start = stream.tell()
        self.end = stream.seek(0, os.SEEK_END)
        stream.seek(self.start)
        self.allowance = allowance or _Allowance(self.end - self.start)
        self.readline = stream.readline

    def remaining(self) -> int:
        return self.end - self.stream.tell()

    def require(self, size: int) -> None:
        if not 0 <= size <= self.remaining():
            raise CheckpointError("it is truncated or damaged: a part of it lies past the end of the file")

    def read(self, size: int) -> bytes:
        self.require(size)
        return self.stream.read(size)

    def read_integer(self) -> int:
        return int.from_bytes(self.read(8), "little", signed=True)

    def read_buffer(self, size: int) -> Any:
        self.require(size)
        self.allowance.spend(size)
        return _read_buffer(self.stream, size)


def _read_buffer(stream: IO[bytes], size: int) -> Any:
    """`size` bytes as a writable array."""
    buffer = np.empty(size, np.uint8)
    _fill_buffer(buffer, stream)
    return buffer


def _fill_buffer(buffer: Any, stream: IO[bytes]) -> None:
    step = 2**20  # In pieces, so that a large tensor is never held twice.
    target = memoryview(buffer)
    for start in range(0, len(target), step):
        piece = target[start : start + step]
        piece[:] = stream.read(len(piece))  # Raises when the stream ends early.
