"""Run-time choice for calls whose receiver could not be identified from the source."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from mindspore import Tensor, nn

_Helper = TypeVar("_Helper", bound=Callable[..., Any])


def _method_of(owner: Any, name: str) -> Callable[[_Helper], _Helper]:
    def decorate(helper: _Helper) -> _Helper:
        @functools.wraps(helper)
        def dispatch(*args: Any, **kwargs: Any) -> Any:
            if args and not isinstance(args[0], owner) and hasattr(args[0], name):
                return getattr(args[0], name)(*args[1:], **kwargs)
            return helper(*args, **kwargs)

        return cast(_Helper, dispatch)

    return decorate


def tensor_method(name: str) -> Callable[[_Helper], _Helper]:
    """Use the helper for tensors; any other receiver, such as a NumPy array, keeps its own method."""
    return _method_of(Tensor, name)


def cell_method(name: str) -> Callable[[_Helper], _Helper]:
    """Use the helper for cells; any other receiver, such as an optimizer, keeps its own method."""
    return _method_of(nn.Cell, name)
