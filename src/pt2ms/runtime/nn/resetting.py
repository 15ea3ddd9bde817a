"""`reset_parameters` for the layers that stay plain MindSpore."""

from __future__ import annotations

from mindspore import mint, nn

from pt2ms.runtime.dispatch import cell_method
from pt2ms.runtime.nn.linear import _reset_by_fan_in
from pt2ms.runtime.nn.normalization_layers import _reset_to_identity


@cell_method("reset_parameters")
def reset_parameters(cell: nn.Cell) -> None:
    """MindSpore's layers cannot be initialised again."""
    if isinstance(cell, nn.Linear):
        _reset_by_fan_in(cell, cell.weight.shape[1])
    elif isinstance(cell, mint.nn.GroupNorm):
        _reset_to_identity(cell)
    else:
        raise AttributeError(f"'{type(cell).__name__}' object has no attribute 'reset_parameters'")
