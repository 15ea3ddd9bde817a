"""Every use of private MindSpore API, each under a name of our own."""

from __future__ import annotations

from typing import Any

import mindspore
from mindspore import nn
from mindspore.graph.api import _pynative_executor


def _grad_enabled() -> bool:
    return bool(_pynative_executor.enable_grad())


def _switch_grad(enabled: bool) -> bool:
    """Turn gradients on or off for this thread, and return the earlier setting."""
    before = _grad_enabled()
    _pynative_executor.set_enable_grad(enabled)
    return before


def _cell_table(cell: Any, kind: str) -> Any:
    """The live dict in which a cell keeps its "cells", "params" or "buffers". An entry may be None."""
    return getattr(cell, "_" + kind)


def _as_buffer(tensor: Any) -> Any:
    """Flag the tensor so that a cell registers it on assignment, and `save_checkpoint` does not drop it."""
    tensor._is_buffer = True
    return tensor


def _load_own_state(cell: Any, *arguments: Any) -> None:
    """Load what belongs to the cell itself. Users override this step under PyTorch's name, which it shares."""
    cell._load_from_state_dict(*arguments)


def _after_load_hooks(cell: Any) -> Any:
    return cell._load_state_dict_post_hooks.values()


def _cell_contents(cell: nn.Cell) -> dict[str, Any]:
    """A cell's attributes, children and hooks, without the bookkeeping that every new Cell sets up anew."""
    kept = ("_params", "_cells", "_buffers", "_primitives", "training", "_phase")
    endings = ("_buffers_set", "_hook", "_hooks", "_with_kwargs", "_always_called")
    bookkeeping = vars(nn.Cell())
    return {
        name: value
        for name, value in vars(cell).items()
        if name not in bookkeeping or name in kept or (value and name.endswith(endings))
    }


def _next_seed_pair(stream: str) -> tuple[int, int]:
    """The next seeds of a named stream, which `mindspore.set_seed` restarts; (0, 0) if it was never called."""
    first, second = mindspore.common.seed._get_graph_seed(0, stream)
    return first, second
