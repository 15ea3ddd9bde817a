"""The kinds of row that a mapping table holds. `docs/extending.md` has worked examples.

A table is a dict from PyTorch names to rows. A key may hold several names, separated by spaces. A name is
dotted (`torch.nn.functional.relu`) or belongs to a receiver: `Tensor.size`, `Module.eval`, `Size.numel`,
`Device.type`, `Dtype.is_floating_point`.

A *form* is one exact plain spelling, written `(PyTorch parameters) -> MindSpore expression`. For a method,
the first parameter is the receiver. The first form that fits a call is used, and the helper otherwise.

    (input, dim=..., keepdim=...) -> mint.mean       a bare name: the arguments stay as they were written
    (self, dim: int) -> same                         the call stays as it is
    (input, dim) -> ops.softmax(input, axis=dim)     a template over the parameters
    (*size: int, dtype=..., device=...) -> ops.zeros(size, dtype=dtype)
    (input, dim) -> mint.max when unpacked

- A default of `...` leaves the template's argument out when the call has none; any other default is filled
  in. A parameter that the template does not use is dropped. A `*size` used without its star is a tuple.
- An annotation restricts the argument: a literal (`False`, `'nearest'`, `torch.long`), a guard, or several
  joined by `|`. `when` adds conditions on the place, separated by commas. `guards.py` lists both.
- Templates may name `mindspore`, `nn`, `ops`, `mint`, `ms_compat`, `math` and builtins.

The converter itself deals with `out=`, with NumPy's `axis=` and `keepdims=`, with an `inplace=True` or an
`x.add_(y)` whose write nobody can see (forms see `inplace=False` and `x.add(y)`), and with NumPy scalars.
"""

from dataclasses import dataclass
from enum import Enum
from typing import Literal

Returns = Literal[
    "tensor",  # new memory
    "view",  # may share memory with an argument, or be that argument
    "mask",  # a new bool tensor
    "integers",  # a new tensor that may well hold integers
    "complex",  # a new tensor of complex numbers
    "selection",  # a new tensor whose size depends on the data, so it may be empty
    "tensors",  # a tuple of new tensors
    "views",  # a tuple of views
    "ranked",  # (values, indices) when given a dimension, as from `sort` or `max`
    "cell",
    "cells",  # an iterable of cells
    "named_cells",  # an iterable of (name, cell)
    "parameters",  # an iterable of tensors that others hold too
    "named_parameters",
    "state",  # a dict of tensors that others hold too
    "shape",
    "int",
    "float",
    "bool",
    "str",
    "list",
    "ndarray",
    "dtype",
    "device",
    "object",  # neither a tensor nor a cell: an optimizer, a loader, None
    "unknown",
]


class Role(Enum):
    CALL = "call"
    LAYER = "layer"
    CONSTANT = "constant"
    ATTRIBUTE = "attribute"
    DROPPED = "dropped"
    UNSUPPORTED = "unsupported"


@dataclass(frozen=True)
class Row:
    role: Role
    forms: tuple[str, ...] = ()
    helper: str | None = None
    returns: Returns = "unknown"
    plain: str | None = None
    store: str | None = None
    note: str = ""


def call(
    *forms: str, helper: str | None = None, returns: Returns = "tensor", plain: str | None = None
) -> Row:
    """A function, a method, or a class that is not a layer.

    `helper` names a runtime definition with PyTorch's whole signature. It serves the calls that no form
    fits, and the name used as a value. A method that any form changes needs one, decorated with
    `tensor_method` or `cell_method`, for receivers of unknown type. `plain` is a class's spelling in
    `isinstance` and in annotations.
    """
    return Row(Role.CALL, forms, helper, returns, plain)


def layer(
    *forms: str, helper: str | None = None, returns: Returns = "tensor", plain: str | None = None
) -> Row:
    """A Module class; `returns` is what calling an instance gives.

    With both forms and a helper, `plain` names the MindSpore class that the forms build, and the helper must
    subclass it. Where a project passes the class around as a value, the helper is used throughout.
    """
    return Row(Role.LAYER, forms, helper, returns, plain)


def constant(expression: str, returns: Returns = "object") -> Row:
    """A name that becomes a fixed expression, such as a dtype."""
    return Row(Role.CONSTANT, plain=expression, returns=returns)


def attribute(load: str = "same", store: str | None = None, returns: Returns = "unknown") -> Row:
    """An attribute of a receiver. `load` is a template over `self`; `store` is one over `self` and `value`.

    Both are applied to receivers of unknown type too, so a helper in them must pass those through.
    """
    return Row(Role.ATTRIBUTE, plain=load, store=store, returns=returns)


def dropped(why: str, value: str = "None") -> Row:
    """A call, setting, context or decorator that means nothing on MindSpore; read, it gives `value`."""
    return Row(Role.DROPPED, plain=value, note=why)


def unsupported(advice: str) -> Row:
    """A name that is left and marked, with advice of its own. The key `torch.fx.*` covers a package."""
    return Row(Role.UNSUPPORTED, note=advice)
