"""Hooks on cells, under PyTorch's names and keywords."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mindspore import nn

from pt2ms.runtime.dispatch import cell_method


@cell_method("register_forward_hook")
def register_forward_hook(cell: nn.Cell, hook: Callable[..., Any], **options: bool) -> Any:
    """A Cell calls the first argument `hook_fn`."""
    return cell.register_forward_hook(hook, **options)


@cell_method("register_forward_pre_hook")
def register_forward_pre_hook(cell: nn.Cell, hook: Callable[..., Any], **options: bool) -> Any:
    """A Cell calls the first argument `hook_fn`."""
    return cell.register_forward_pre_hook(hook, **options)


def _in_order(handle: Any, prepend: bool) -> Any:
    if prepend:
        handle.hook_dict_ref().move_to_end(handle.handle_id, last=False)
    return handle


@cell_method("register_full_backward_hook")
def register_full_backward_hook(cell: nn.Cell, hook: Callable[..., Any], prepend: bool = False) -> Any:
    """A Cell calls it `register_backward_hook`, and has no `prepend`."""
    return _in_order(cell.register_backward_hook(hook), prepend)


@cell_method("register_full_backward_pre_hook")
def register_full_backward_pre_hook(cell: nn.Cell, hook: Callable[..., Any], prepend: bool = False) -> Any:
    """A Cell calls it `register_backward_pre_hook`, and has no `prepend`."""
    return _in_order(cell.register_backward_pre_hook(hook), prepend)


@cell_method("_register_load_state_dict_pre_hook")
def register_load_pre_hook(cell: nn.Cell, hook: Callable[..., Any], with_module: bool = False) -> Any:
    """A Cell has only the public form, whose hook always gets the cell."""
    return cell.register_load_state_dict_pre_hook(hook if with_module else lambda _, *rest: hook(*rest))


@cell_method("_register_state_dict_hook")
def register_state_dict_hook(cell: nn.Cell, hook: Callable[..., Any]) -> Any:
    """A Cell has only the public form, whose hook may not return a dict."""

    def in_place(owner: nn.Cell, state: dict[str, Any], *rest: Any) -> None:
        result = hook(owner, state, *rest)
        if result is not None and result is not state:
            state.clear()
            state.update(result)

    return cell.register_state_dict_post_hook(in_place)


@cell_method("register_backward_hook")
def register_backward_hook(cell: nn.Cell, hook: Callable[..., Any]) -> Any:
    """A Cell calls the argument `hook_fn`."""
    return cell.register_backward_hook(hook)
