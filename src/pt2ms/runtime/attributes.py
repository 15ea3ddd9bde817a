"""Attributes that behave differently on a Cell than on a Module."""

from __future__ import annotations

from typing import Any

from mindspore import Parameter, Tensor, nn

from pt2ms.runtime.internals import _cell_table

_CELL_FIELDS = frozenset(vars(nn.Cell())) - {"training"}


def is_training(cell: nn.Cell) -> bool:
    """MindSpore's own layers start with `training` false, and a Module with it true."""
    is_untouched = type(cell).__module__.startswith("mindspore.") and "training" not in cell.get_flags()
    return bool(cell.training or is_untouched)


def member(owner: Any, name: str) -> Any:
    """On a cell, `forward` is now `construct`, and a name that Cell reserves ends in an underscore."""
    if isinstance(owner, nn.Cell):
        if name == "forward":
            return owner.construct
        if hasattr(owner, name + "_"):
            return getattr(owner, name + "_")
    return getattr(owner, name)


def set_member(owner: Any, name: str, value: Any) -> None:
    """Cell refuses assignment to a buffer, and a child or parameter under a name that it reserves."""
    if not isinstance(owner, nn.Cell):
        setattr(owner, name, value)
    elif name == "forward":
        owner.construct = value
    elif value is None and name in _cell_table(owner, "params"):
        delattr(owner, name)  # Graph mode fails on a None among the parameters.
        setattr(owner, name, None)
    elif name in _cell_table(owner, "buffers") and not isinstance(value, Parameter):
        if isinstance(_cell_table(owner, "buffers")[name], Parameter) and value is not None:
            value = Parameter(value, requires_grad=False)  # Or a graph would take it for a constant.
        owner.register_buffer(name, value, name not in _cell_table(owner, "non_persistent_buffers_set"))
    elif hasattr(nn.Cell, name) or name in _CELL_FIELDS:
        # The state dict keeps the name; code reaches the value as `name_`.
        vars(owner)[name + "_"] = value
        if isinstance(value, (nn.Cell, Parameter)):
            _cell_table(owner, "cells" if isinstance(value, nn.Cell) else "params")[name] = value
    elif (
        isinstance(value, (list, tuple, Tensor))
        and not isinstance(value, Parameter)
        and name not in _cell_table(owner, "params")
    ):
        vars(owner)[name] = value
    else:
        setattr(owner, name, value)


class Members:
    """`Members(cell).name = v` is `set_member(cell, "name", v)`, for assignments with several targets."""

    def __init__(self, owner: Any) -> None:
        vars(self)["owner"] = owner

    def __setattr__(self, name: str, value: Any) -> None:
        set_member(vars(self)["owner"], name, value)
