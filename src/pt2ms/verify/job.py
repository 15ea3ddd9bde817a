"""What the child interpreters are asked to do. They import this too, so it keeps to Python 3.9."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class RandomInput:
    keyword: str | None
    shape: tuple[int, ...]
    dtype: str
    bounds: tuple[float, float] | None


@dataclass(frozen=True)
class FileInput:
    keyword: str | None
    path: str
    entry: str | None


@dataclass(frozen=True)
class Tree:
    root: str
    shown_as: str
    """The root as the user wrote it."""
    module: str
    expression: str


@dataclass(frozen=True)
class Tolerances:
    rtol: float
    atol: float
    grad_rtol: float


@dataclass(frozen=True)
class Job:
    tree: Tree
    inputs: tuple[RandomInput | FileInput, ...]
    weights: str | None
    graph_mode: bool
    train: bool
    tolerances: Tolerances
    seed: int
    attempt: int
    folder: str
    """Where the original's side leaves its recordings for the other."""
