"""All rows by name."""

import importlib
import pkgutil
import re
from collections.abc import Mapping
from functools import cache, cached_property

from pt2ms.mappings import tables
from pt2ms.mappings.forms import parse_form
from pt2ms.mappings.row import Role, Row

MODULE = "torch.nn.Module"
MODULE_LIST = "torch.nn.ModuleList"
MODULE_BASES = (MODULE, "torch.jit.ScriptModule")

# These packages re-export what their submodules define: torch.optim.adam.Adam is torch.optim.Adam.
_SUBMODULE = re.compile(
    r"(torch\.nn)\.(?:modules(?:\.[a-z_]+)?|parameter)(\.\w+)"
    r"|(torch\.(?:optim|distributions|autograd|utils\.data|nn\.utils|nn\.parallel|amp|cuda\.amp)"
    r"|torchvision\.(?:ops|datasets|models|transforms))"
    r"\.(?!(?:v2|functional|detection|video|quantization|segmentation|parametri\w+)\.)[a-z_]\w*(\.\w+)"
)
# PyTorch's own imports, which user code borrows.
_BORROWED = {
    "torch.functional.F": "torch.nn.functional",
    "torch.functional.Tensor": "torch.Tensor",
    "torch.nn.functional.Tensor": "torch.Tensor",
    "torch.nn.functional.torch": "torch",
    "torch.nn.modules.Module": MODULE,
    "torch.nn.modules.module.Module": MODULE,
    "torch.nn.modules.ModuleList": MODULE_LIST,
    "torch.nn.modules.container.ModuleList": MODULE_LIST,
    "torch.tensor.Tensor": "torch.Tensor",
}


def _expand(rows: Mapping[str, Row], into: dict[str, Row]) -> dict[str, Row]:
    for names, row in rows.items():
        for name in names.split():
            if name in into:
                raise ValueError(f"{name} has two rows")
            if row.role in (Role.CALL, Role.LAYER) and not (row.forms or row.helper):
                raise ValueError(f"the row for {name} has neither a form nor a helper")
            into[name] = row
    return into


@cache
def _built_in_rows() -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for module in pkgutil.iter_modules(tables.__path__):
        _expand(importlib.import_module(f"{tables.__name__}.{module.name}").ROWS, rows)
    return rows


class Table:
    """The built-in rows, and `extra_rows` over them."""

    def __init__(self, extra_rows: Mapping[str, Row] | None = None) -> None:
        self._extra = _expand(extra_rows or {}, {})
        # Built-in forms are parsed on first use, which keeps start-up short; a test parses them all.
        for row in self._extra.values():
            for form in row.forms:
                parse_form(form)

    @cached_property
    def rows(self) -> Mapping[str, Row]:
        return _built_in_rows() | self._extra

    @cached_property
    def namespaces(self) -> frozenset[str]:
        """The packages that hold rows."""
        prefixes = {name[: dot.start()] for name in self.rows for dot in re.finditer(r"\.", name)}
        return frozenset(name for name in prefixes if name not in self.rows and name[0].islower())

    @cached_property
    def member_names(self) -> frozenset[str]:
        """The methods and attributes that have a row for some receiver."""
        return frozenset(name.partition(".")[2] for name in self.rows if name[0].isupper())

    @cached_property
    def _by_helper(self) -> dict[str, Row]:
        return {f"ms_compat.{row.helper}": row for row in self.rows.values() if row.helper}

    def canonical(self, name: str) -> str:
        """The spelling under which a name has its row."""
        if name in self.rows:
            return name
        if name in _BORROWED:
            return _BORROWED[name]
        if match := _SUBMODULE.fullmatch(name):
            short = "".join(part for part in match.groups() if part)
            if short in self.rows:
                return short
        return name

    def get(self, name: str) -> Row | None:
        return self.rows.get(self.canonical(name))

    def advice(self, name: str) -> Row | None:
        """The row that covers a name's whole package, such as `torch.fx.*`."""
        while name:
            if row := self.rows.get(f"{name}.*"):
                return row
            name = name.rpartition(".")[0]
        return None

    def describe(self, name: str) -> Row | None:
        """As `get`, but a helper in converted code also finds the row that it came from."""
        return self.rows.get(name) or self._by_helper.get(name)

    def is_layer(self, name: str) -> bool:
        row = self.describe(name)
        return name in (*MODULE_BASES, MODULE_LIST) or (row is not None and row.role is Role.LAYER)

    def members(self, namespace: str) -> dict[str, Row]:
        return {
            n.rpartition(".")[2]: row for n, row in self.rows.items() if n.rpartition(".")[0] == namespace
        }


BUILT_IN = Table()
