"""Run-time choice for calls whose receiver could not be identified from the source."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from mindspore import Tensor, nn

_Helper = TypeVar("_Helper", bound=Callable[..., Any])
_NUMPY_KEYWORDS = {"axis": "dim", "keepdims": "keepdim"}


def _own_method(receiver: Any, name: str) -> Any:
    """The receiver's method, unless it is one that every Cell has, which would mean something else."""
    method = getattr(receiver, name, None)
    is_cells = hasattr(nn.Cell, name) and getattr(method, "__func__", None) is getattr(nn.Cell, name)
    return None if is_cells or isinstance(method, nn.Cell) or not callable(method) else method


def _method_of(owner: Any, name: str) -> Callable[[_Helper], _Helper]:
    def decorate(helper: _Helper) -> _Helper:
        @functools.wraps(helper)  # Graph mode goes by `__wrapped__`, and compiles the helper alone.
        def dispatch(*args: Any, **kwargs: Any) -> Any:
            if args and not (owner is Tensor and isinstance(args[0], Tensor)):
                method = _own_method(args[0], name)
                if method is not None:
                    return method(*args[1:], **kwargs)
                if isinstance(args[0], super):
                    args = (args[0].__self__, *args[1:])  # type: ignore[attr-defined]
            if "axis" in kwargs or "keepdims" in kwargs:
                kwargs = {_NUMPY_KEYWORDS.get(key, key): value for key, value in kwargs.items()}
            return helper(*args, **kwargs)

        return cast(_Helper, dispatch)

    return decorate


def tensor_method(name: str) -> Callable[[_Helper], _Helper]:
    """Use the helper for tensors; any other receiver, such as a NumPy array, keeps its own method."""
    return _method_of(Tensor, name)


def cell_method(name: str) -> Callable[[_Helper], _Helper]:
    """Use the helper for cells. A class that defines the method itself keeps it, behind `super()` too."""
    return _method_of(nn.Cell, name)
