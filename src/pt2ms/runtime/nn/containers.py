"""Containers of cells and of parameters."""

from __future__ import annotations

import operator
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from typing import Any

from mindspore import Parameter, Tensor, nn

from pt2ms.runtime.attributes import member, set_member
from pt2ms.runtime.internals import _COMPILING, _cell_table, _CompilesAsParameterTuple
from pt2ms.runtime.nn.base import Layer
from pt2ms.runtime.nn.parameters import parameter
from pt2ms.runtime.placeholders import Placeholder


class _Container(Layer):
    """Keeps its items in the cell's own table of children, so that every way to change them agrees."""

    def __len__(self) -> int:
        return len(_cell_table(self, "cells"))

    def __bool__(self) -> bool:
        # MindSpore leaves the weights of a false cell out of `get_parameters`.
        return len(self) > 0 or bool(_cell_table(self, "params") or _cell_table(self, "buffers"))

    def insert_child_to_cell(self, child_name: str, child_cell: nn.Cell | None) -> None:
        """Unlike a Cell's own, it takes the names that Cell reserves."""
        if not isinstance(child_name, str):
            raise TypeError(f"a child's name must be a string, not {type(child_name).__name__}")
        if not child_name or "." in child_name:
            raise KeyError(f"a child's name must not be empty or hold a dot: {child_name!r}")
        if child_cell is not None and not isinstance(child_cell, nn.Cell):
            raise TypeError(f"{type(child_cell).__name__} is not a Cell")
        _cell_table(self, "cells")[child_name] = child_cell
        if hasattr(nn.Cell, child_name):
            set_member(self, child_name, child_cell)


class _CellSequence(_Container):
    def __iter__(self) -> Any:
        return iter(_cell_table(self, "cells").values())

    def __setitem__(self, index: Any, cell: nn.Cell | None) -> None:
        self.insert_child_to_cell(list(_cell_table(self, "cells"))[operator.index(index)], cell)

    def __delitem__(self, index: Any) -> None:
        cells = list(self)
        del cells[index]
        self._renumber(cells)

    def __iadd__(self, cells: Iterable[nn.Cell]) -> Any:
        return self.extend(cells)

    def _renumber(self, cells: list[nn.Cell]) -> None:
        _cell_table(self, "cells").clear()
        self.extend(cells)

    def append(self, module: nn.Cell | None) -> Any:
        self.insert_child_to_cell(str(len(self)), module)
        return self

    def extend(self, modules: Iterable[nn.Cell | None]) -> Any:
        for module in list(modules):
            self.insert_child_to_cell(str(len(self)), module)
        return self

    def insert(self, index: int, module: nn.Cell | None) -> Any:
        cells = list(self.append(module))
        cells.insert(index, cells.pop())
        self._renumber(cells)
        return self

    def pop(self, key: Any) -> Any:
        item = self[key]
        del self[key]
        return item


class Sequential(_CellSequence, nn.SequentialCell):
    """SequentialCell does not run a child that is added by name, and keeps running one that is replaced."""

    def __init__(self, *args: Any) -> None:
        super().__init__()
        if len(args) == 1 and isinstance(args[0], OrderedDict):
            for name, cell in args[0].items():
                self.insert_child_to_cell(name, cell)
        else:
            _CellSequence.extend(self, args)
        self.check_names_and_refresh_name()

    @property
    def cell_list(self) -> list[nn.Cell]:
        return list(_cell_table(self, "cells").values())

    @cell_list.setter
    def cell_list(self, cells: list[nn.Cell]) -> None:
        """SequentialCell stores a copy of the children here; the children themselves are read instead."""

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return type(self)(OrderedDict(list(_cell_table(self, "cells").items())[index]))
        return self.cell_list[index]

    def __add__(self, other: Sequential) -> Sequential:
        return Sequential(*self, *other)

    def __mul__(self, times: int) -> Sequential:
        return Sequential(*self.cell_list * times)

    def __rmul__(self, times: int) -> Sequential:
        return self * times

    def __imul__(self, times: int) -> Any:
        return self.extend(self.cell_list * (times - 1))

    def construct(self, input: Any) -> Any:
        if _COMPILING:  # @jit.cond: True
            # A graph runs a child's hooks only if it reaches the child as an attribute.
            for name in tuple(_cell_table(self, "cells").keys()):
                input = getattr(self, name + "_" if hasattr(self, name + "_") else name)(input)
            return input
        for cell in self.cell_list:
            input = cell(input)
        return input


class ModuleList(_CellSequence, nn.CellList):
    """CellList takes only lists and Python integers, has no `+` or `pop`, and renames on slicing."""

    def __init__(self, modules: Iterable[nn.Cell | None] | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.extend(modules)
        self.check_names_and_refresh_name()

    def insert_child_to_cell(self, child_name: str, child_cell: nn.Cell | None) -> None:
        super().insert_child_to_cell(child_name, Placeholder() if child_cell is None else child_cell)

    def __getitem__(self, index: Any) -> Any:
        items = list(self)[index]
        return type(self)(items) if isinstance(index, slice) else items

    def __add__(self, other: Iterable[nn.Cell]) -> ModuleList:
        return ModuleList([*self, *other])

    def __radd__(self, other: nn.CellList) -> ModuleList:
        return ModuleList([*other, *self])


class _Keyed(_Container):
    def __iter__(self) -> Any:
        return iter(self.keys())

    def __getitem__(self, key: Any) -> Any:
        # Graph mode iterates by position, and must get the keys.
        return list(self.keys())[key] if isinstance(key, int) else self._item(key)

    def __contains__(self, key: str) -> bool:
        return key in self.keys()

    def clear(self) -> None:
        for key in list(self.keys()):
            del self[key]

    def pop(self, key: str) -> Any:
        item = self[key]
        del self[key]
        return item

    def update(self, items: Any) -> None:
        for key, item in items.items() if hasattr(items, "items") else items:
            self[key] = item


class ModuleDict(_Keyed):
    """CellDict refuses None, containers as values, and keys that Cell reserves."""

    def __init__(self, modules: Any = None) -> None:
        super().__init__()
        if modules is not None:
            self.update(modules)
        self.check_names_and_refresh_name()

    def _item(self, key: str) -> nn.Cell:
        return _cell_table(self, "cells")[key]

    def __setitem__(self, key: str, module: nn.Cell | None) -> None:
        self.insert_child_to_cell(key, module)

    def __delitem__(self, key: str) -> None:
        del _cell_table(self, "cells")[key]

    def keys(self) -> Any:
        return _cell_table(self, "cells").keys()

    def values(self) -> Any:
        return _cell_table(self, "cells").values()

    def items(self) -> Any:
        return _cell_table(self, "cells").items()


def _as_parameter(value: Any) -> Any:
    return parameter(value) if isinstance(value, Tensor) and not isinstance(value, Parameter) else value


class ParameterList(_Container, _CompilesAsParameterTuple):
    """MindSpore's ParameterTuple cannot grow, and gives keys such as `Parameter$1`."""

    def __init__(self, values: Iterable[Any] | None = None) -> None:
        super().__init__()
        self._size = 0
        if values is not None:
            self.extend(values)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Any]:
        return iter([getattr(self, str(index)) for index in range(self._size)])

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return type(self)(list(self)[index])
        return getattr(self, str(range(self._size)[index]))

    def __setitem__(self, index: Any, value: Any) -> None:
        setattr(self, str(range(self._size)[index]), _as_parameter(value))

    def __iadd__(self, values: Iterable[Any]) -> ParameterList:
        return self.extend(values)

    def append(self, value: Any) -> ParameterList:
        self._size += 1
        self[-1] = value
        return self

    def extend(self, values: Iterable[Any]) -> ParameterList:
        if isinstance(values, Tensor):
            raise TypeError("ParameterList takes an iterable of tensors, not one tensor")
        for value in list(values):
            self.append(value)
        return self


class ParameterDict(_Keyed):
    """MindSpore has no dict of parameters; a plain dict would leave them out of the model."""

    def __init__(self, parameters: Any = None) -> None:
        super().__init__()
        self._keys: list[str] = []
        if parameters is not None:
            self.update(parameters)

    def __len__(self) -> int:
        return len(self._keys)

    def _item(self, key: str) -> Any:
        if _COMPILING:  # @jit.cond: True
            return getattr(self, key)
        table = _cell_table(self, "params")
        return table[key] if key in table else member(self, key)

    def __setitem__(self, key: str, value: Any) -> None:
        value = _as_parameter(value)
        set_member(self, key, value)
        if key not in self._keys:
            self._keys.append(key)

    def __delitem__(self, key: str) -> None:
        delattr(self, key)
        self._keys.remove(key)

    def __reversed__(self) -> Iterator[str]:
        return reversed(self._keys)

    def __or__(self, other: Any) -> ParameterDict:
        return self.copy().__ior__(other)

    def __ior__(self, other: Any) -> ParameterDict:
        self.update(other)
        return self

    def update(self, items: Any) -> None:
        # PyTorch sorts the keys of a plain dict here.
        unordered = isinstance(items, dict) and not isinstance(items, OrderedDict)
        super().update(sorted(items.items()) if unordered else items)

    def copy(self) -> ParameterDict:
        return ParameterDict(self.items())

    def fromkeys(self, keys: Iterable[str], default: Any = None) -> ParameterDict:
        return ParameterDict((key, default) for key in keys)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self._keys else default

    def setdefault(self, key: str, default: Any = None) -> Any:
        if key not in self._keys:
            self[key] = default
        return self[key]

    def popitem(self) -> tuple[str, Any]:
        key = self._keys[-1]
        return key, self.pop(key)

    def keys(self) -> list[str]:
        return list(self._keys)

    def values(self) -> list[Any]:
        return [self._item(key) for key in self._keys]

    def items(self) -> list[tuple[str, Any]]:
        return [(key, self._item(key)) for key in self._keys]
