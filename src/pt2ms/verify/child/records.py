"""What one side observes, and how it reaches the other interpreter."""

from __future__ import annotations

import os
import pickle
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pt2ms.verify.results import Line, Place

Arrays = dict[str, Any]


class Inputs(NamedTuple):
    positional: list[Any]
    keywords: Arrays


class Dropout(NamedTuple):
    rate: float
    place: Place


@dataclass
class Run:
    """One pass in evaluation mode, or one training step."""

    outputs: Arrays = field(default_factory=dict)
    gradients: Arrays = field(default_factory=dict)
    buffers: Arrays = field(default_factory=dict)
    dropouts: list[Dropout] = field(default_factory=list)


@dataclass
class Expected:
    """A run of the original, with how far each tensor moves when its weights are nudged."""

    run: Run = field(default_factory=Run)
    drift: dict[str, dict[str, float]] = field(default_factory=dict)
    skipped: str = ""


@dataclass
class Recording:
    inputs: Inputs
    state: Arrays
    computed: set[str]
    """Buffers that the constructor works out, so that the other side must too."""
    layers: dict[str, Place]
    lazy: bool
    """Whether some layers make their weights at the first call."""
    evaluation: Expected
    training: Expected | None


@dataclass
class Snapshot:
    """A tensor, and later its gradient, each folded into a few thousand numbers."""

    shape: tuple[int, ...]
    value: Any
    gradient: Any = None


@dataclass
class Step:
    """A line of the user's code that has run, with the variables to which it gave a new tensor."""

    line: Line
    assigned: dict[str, Snapshot]


@dataclass
class Call:
    """A layer's call; `outputs` is None if it did not return."""

    layer: Place
    called_at: tuple[Line, ...]
    inputs: list[Snapshot]
    outputs: list[Snapshot] | None = None
    events: list[Call | Step] = field(default_factory=list)


def store(folder: str, name: str, value: Any) -> None:
    """Arrays go beside the pickle, since NumPy 1 cannot read the pickles of NumPy 2."""
    with open(os.path.join(folder, name), "wb") as stream, open(f"{stream.name}.arrays", "wb") as arrays:

        class Pickler(pickle.Pickler):
            def persistent_id(self, obj: Any) -> int | None:
                if not isinstance(obj, (np.ndarray, np.generic)):
                    return None
                position = arrays.tell()
                np.save(arrays, obj, allow_pickle=False)
                return position

        Pickler(stream, protocol=4).dump(value)


def fetch(folder: str, name: str) -> Any:
    with open(os.path.join(folder, name), "rb") as stream, open(f"{stream.name}.arrays", "rb") as arrays:

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, pid: Any) -> Any:
                arrays.seek(pid)
                return np.load(arrays)

        return Unpickler(stream).load()
