import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner

from pt2ms.cli import main
from pt2ms.mappings.row import call
from pt2ms.support import catalogue

MODEL = """\
import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        return x
"""

TOY_RUNTIME = {
    "state.py": '''
        """Toy helpers that need no MindSpore."""

        import itertools

        # One counter for the whole program.
        _TICKS = itertools.count(1)


        def tick():
            """Counts its calls.

            So a second copy of the file shows.
            """
            return next(_TICKS)
    ''',
    "arithmetic.py": '''
        from __future__ import annotations

        import math
        from collections.abc import Sequence
        from fractions import Fraction

        from pt2ms.runtime.state import tick

        _FIRST = tick


        def double(x: Sequence[float]) -> float:
            """Twice the sum."""
            half = math.fsum(x)  # A local name, not the helper below.
            return 2 * half


        def half(x):
            """Exact."""
            return Fraction(x, 2)


        class Clock:
            """Reads the counter."""

            tick = staticmethod(_FIRST)
    ''',
}


class Workspace:
    """The working directory of one test."""

    def __init__(self, root):
        self.root = root

    def add(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())

    def contents(self, folder="."):
        top = self.root / folder
        paths = (path for path in top.rglob("*") if path.is_file() and ".git" not in path.parts)
        return {path.relative_to(top).as_posix(): path.read_bytes() for path in sorted(paths)}

    def names(self, paths):
        return [Path(path).relative_to(self.root).as_posix() for path in paths]

    def run(self, *arguments, stdin=None):
        return CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    root = tmp_path.resolve() / "work"
    root.mkdir()
    monkeypatch.chdir(root)
    return Workspace(root)


@pytest.fixture
def model():
    return MODEL


@pytest.fixture
def toy_rows(tmp_path, monkeypatch):
    """Rows for `torch.toy_tick` and others, whose helpers come from a runtime that imports in no time."""
    Workspace(tmp_path / "runtime").add(TOY_RUNTIME)
    monkeypatch.setattr(catalogue, "RUNTIME", tmp_path / "runtime")
    caches = (catalogue.module_texts, catalogue._modules_by_name)
    for cached in caches:
        cached.cache_clear()
    yield {f"torch.toy_{name}": call(helper=name, returns="int") for name in ("tick", "double", "half")}
    for cached in caches:
        cached.cache_clear()
