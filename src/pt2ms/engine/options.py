"""What to apply."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import libcst as cst

from pt2ms.engine.codemod import Codemod
from pt2ms.mappings.row import Row
from pt2ms.mappings.table import BUILT_IN, Table

Mode = Literal["pynative", "graph"]

# With all of these, no PyTorch name survives, so `nn` is free to mean MindSpore's.
_REPLACE_ALL_NAMES = frozenset({"module-to-cell", "cell-list", "torch-names", "imports"})


@dataclass(frozen=True)
class Options:
    codemods: tuple[Codemod, ...]
    rows: Mapping[str, Row] = field(default_factory=dict)
    """Added to the built-in rows, or over them."""
    mode: Mode = "pynative"
    transformers: tuple[Callable[[], cst.CSTTransformer], ...] = ()
    """Each makes a plain libcst transformer, which sees the whole file after the codemods."""

    @cached_property
    def table(self) -> Table:
        return Table(self.rows) if self.rows else BUILT_IN

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(codemod.name for codemod in self.codemods)

    @property
    def removes_torch(self) -> bool:
        return self.names >= _REPLACE_ALL_NAMES
