"""The methods of `torch.nn.Module` that a Cell lacks or does differently."""

from __future__ import annotations

import collections
import functools
from collections.abc import Callable, Iterator
from typing import Any

import mindspore
from mindspore import Parameter, nn, ops

from pt2ms.runtime.attributes import set_member
from pt2ms.runtime.dispatch import cell_method
from pt2ms.runtime.internals import _COMPILING, _as_buffer, _cell_table, _renew, _set_cell_table
from pt2ms.runtime.placeholders import Placeholder


@cell_method("train")
def train(cell: nn.Cell, mode: bool = True) -> nn.Cell:
    """A Cell calls it `set_train`; other objects, such as trainers, have a `train` of their own."""
    return cell.set_train(mode)


@cell_method("eval")
def cell_eval(cell: nn.Cell) -> nn.Cell:
    """A Cell calls it `set_train(False)`; other objects have an `eval` of their own."""
    return cell.set_train(False)


class overrides_train:
    """`set_train` on a parent only sets flags, so it would skip a child's own version of the method."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self.method = method

    def __set_name__(self, owner: type, name: str) -> None:
        method = self.method

        @functools.wraps(method)
        def set_train(cell: nn.Cell, *args: Any, **kwargs: Any) -> Any:
            state = vars(cell)
            before = state.get("_in_set_train", False)
            state["_in_set_train"] = True
            try:
                return method(cell, *args, **kwargs)
            finally:
                state["_in_set_train"] = before

        def add_flags_recursive(cell: nn.Cell, **flags: Any) -> nn.Cell:
            if list(flags) == ["training"] and not vars(cell).get("_in_set_train"):
                cell.set_train(flags["training"])
            else:
                nn.Cell.add_flags_recursive(cell, **flags)
            return cell

        for attribute, value in ((name, set_train), ("add_flags_recursive", add_flags_recursive)):
            setattr(owner, attribute, value)


def _compiled_parameters(cell: nn.Cell, recurse: bool) -> Any:
    """Graph mode has no generators. Nor can it compare objects, so a tied weight comes twice."""
    found = [item for item in _cell_table(cell, "params").values() if item is not None]
    for child in _cell_table(cell, "cells").values() if recurse else ():
        found = found + _compiled_parameters(child, True)
    return found


def _present_children(cell: nn.Cell) -> list[tuple[str, nn.Cell]]:
    children = cell.name_cells().items()
    return [pair for pair in children if not isinstance(pair[1], Placeholder)]


@cell_method("named_children")
def named_children(cell: nn.Cell) -> Any:
    """`name_cells` is a dict, not an iterator, and includes the placeholders that stand for None."""
    if _COMPILING:  # @jit.cond: True
        return _cell_table(cell, "cells").items()
    return iter(_present_children(cell))


@cell_method("children")
def children(cell: nn.Cell) -> Any:
    """`cells` is a view, not an iterator, and includes the placeholders that stand for None."""
    if _COMPILING:  # @jit.cond: True
        return _cell_table(cell, "cells").values()
    return iter([pair[1] for pair in _present_children(cell)])


def _walk(cell: nn.Cell, path: str, seen: set[nn.Cell] | None) -> Iterator[tuple[str, nn.Cell]]:
    if seen is not None:
        if cell in seen:
            return
        seen.add(cell)
    yield path, cell
    for name, child in _cell_table(cell, "cells").items():
        if child is not None and not isinstance(child, Placeholder):
            yield from _walk(child, f"{path}.{name}" if path else name, seen)


@cell_method("named_modules")
def named_modules(
    cell: nn.Cell, memo: set[nn.Cell] | None = None, prefix: str = "", remove_duplicate: bool = True
) -> Iterator[tuple[str, nn.Cell]]:
    """`cells_and_names` skips empty containers, and includes the placeholders that stand for None."""
    return _walk(cell, prefix, (set() if memo is None else memo) if remove_duplicate else None)


@cell_method("modules")
def modules(cell: nn.Cell, remove_duplicate: bool = True) -> Iterator[nn.Cell]:
    """A Cell cannot list its descendants without their names, and skips empty containers."""
    return (child for _, child in _walk(cell, "", set() if remove_duplicate else None))


@cell_method("named_parameters")
def named_parameters(
    cell: nn.Cell, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
) -> Iterator[tuple[str, Parameter]]:
    """`parameters_and_names` has other keywords, and always drops the second name of a tied weight."""
    if remove_duplicate:
        named: Iterator[tuple[str, Parameter]] = cell.parameters_and_names(prefix, recurse)
        return named
    owners = _walk(cell, prefix, None) if recurse else [(prefix, cell)]
    return (pair for path, owner in owners for pair in owner.parameters_and_names(path, False))


@cell_method("parameters")
def parameters(cell: nn.Cell, recurse: bool = True) -> Any:
    """A Cell calls it `get_parameters`, which graph mode refuses; other objects have their own."""
    if _COMPILING:  # @jit.cond: True
        return _compiled_parameters(cell, recurse)
    return cell.get_parameters(recurse)


@cell_method("add_module")
def add_module(cell: nn.Cell, name: str, module: nn.Cell | None) -> None:
    """A Cell calls it `insert_child_to_cell`, with other keywords, and refuses the names that it reserves."""
    if hasattr(nn.Cell, name):
        set_member(cell, name, module)
    else:
        cell.insert_child_to_cell(name, module)


@cell_method("register_module")
def register_module(cell: nn.Cell, name: str, module: nn.Cell | None) -> None:
    """A Cell calls it `insert_child_to_cell`; registries have a `register_module` of their own."""
    add_module(cell, name, module)


@cell_method("register_parameter")
def register_parameter(cell: nn.Cell, name: str, param: Parameter | None) -> None:
    """A Cell calls it `insert_param_to_cell`, with other keywords."""
    if param is None and mindspore.get_context("mode") == mindspore.PYNATIVE_MODE:
        cell.insert_param_to_cell(name, None)
    else:
        set_member(cell, name, param)


@cell_method("get_submodule")
def get_submodule(cell: nn.Cell, target: str) -> nn.Cell:
    """`get_sub_cell` misses a child whose name Cell reserves, such as `cells` or `phase`."""
    for name in target.split(".") if target else ():
        child = _cell_table(cell, "cells").get(name)
        cell = getattr(cell, name) if child is None else child
        if not isinstance(cell, nn.Cell) or isinstance(cell, Placeholder):
            raise AttributeError(f"`{name}` in `{target}` is not a Cell")
    return cell


@cell_method("set_submodule")
def set_submodule(cell: nn.Cell, target: str, module: nn.Cell, strict: bool = False) -> None:
    """A Cell cannot replace a descendant by its path."""
    if not target or not isinstance(module, nn.Cell):
        raise ValueError(f"set_submodule needs a path and a Cell, not {target!r} and {type(module).__name__}")
    path, _, name = target.rpartition(".")
    parent = get_submodule(cell, path)
    if strict or hasattr(parent, name):
        get_submodule(parent, name)
    setattr(parent, name, module)


@cell_method("get_parameter")
def get_parameter(cell: nn.Cell, target: str) -> Parameter:
    """A Cell cannot look a parameter up by its path."""
    path, _, name = target.rpartition(".")
    found = _cell_table(get_submodule(cell, path), "params").get(name)
    if found is None:
        raise AttributeError(f"`{target}` is not a parameter of {type(cell).__name__}")
    return found


class _ParameterTable(collections.OrderedDict):  # type: ignore[type-arg]
    """Meta-learning puts computed tensors here. They get the attributes that a Cell asks of a Parameter."""

    def __setitem__(self, name: str, value: Any) -> None:
        if value is not None and not isinstance(value, Parameter):
            vars(value).update(inited_param=None, name=name)
        super().__setitem__(name, value)


def set_own_parameters(owner: Any, table: Any) -> None:
    """A Cell keeps them in `_params`; other objects have a `_parameters` of their own."""
    if isinstance(owner, nn.Cell):
        _set_cell_table(owner, "params", _ParameterTable(table))
    else:
        owner._parameters = table


def own_parameters(owner: Any) -> Any:
    """A Cell keeps them in `_params`; other objects have a `_parameters` of their own."""
    if _COMPILING:  # @jit.cond: True
        return _cell_table(owner, "params")
    if not isinstance(owner, nn.Cell):
        return owner._parameters
    if not isinstance(_cell_table(owner, "params"), _ParameterTable):
        set_own_parameters(owner, _cell_table(owner, "params"))
    return _cell_table(owner, "params")


def cast_cell(cell: nn.Cell, dtype: Any, floats_only: bool = True) -> nn.Cell:
    """A Cell has no `float`, `half` or `type`, and its `to` breaks running statistics kept as Parameters."""
    for _, owner in _walk(cell, "", set()):
        buffers = _cell_table(owner, "buffers")
        for name, tensor in [*_cell_table(owner, "params").items(), *buffers.items()]:
            if tensor is None or tensor.dtype == dtype:
                continue
            if floats_only and not (tensor.is_floating_point() or tensor.is_complex()):
                continue
            cast = ops.stop_gradient(tensor).astype(dtype)
            if isinstance(tensor, Parameter):
                _renew(tensor, cast)  # The object stays, for the optimizers and tied layers that hold it.
            else:
                buffers[name] = _as_buffer(cast)
    return cell
