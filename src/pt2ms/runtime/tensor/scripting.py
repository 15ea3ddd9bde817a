"""What remains of TorchScript, `torch.compile` and PyTorch's questions about itself."""

from __future__ import annotations

import re
import typing
from typing import Any

from mindspore import Tensor


def unchanged(target: Any = None, *args: Any, **options: Any) -> Any:
    """Scripting and compiling change no result. As a decorator this works with or without brackets."""
    return target if callable(target) or isinstance(target, (str, property)) else unchanged


def is_tensor(obj: Any) -> bool:
    """MindSpore has no function that could be passed around in its place."""
    return isinstance(obj, Tensor)


def require(condition: Any, message: Any = "a check failed") -> None:
    """An `assert` that can stand in an expression."""
    if not condition:
        raise AssertionError(message() if callable(message) else message)


def jit_isinstance(obj: Any, target_type: Any) -> bool:
    """Python's `isinstance` refuses types such as `List[Tensor]`."""
    container, parts = typing.get_origin(target_type), typing.get_args(target_type)
    if isinstance(target_type, tuple) or container not in (None, list, tuple, dict):
        return any(jit_isinstance(obj, choice) for choice in parts or target_type)
    if container is None or not isinstance(obj, container):
        return container is None and isinstance(obj, target_type)
    if container is dict:
        return all(jit_isinstance(pair, tuple[parts]) for pair in obj.items())  # type: ignore[valid-type]
    parts = parts * len(obj) if container is list else parts
    return len(parts) == len(obj) and all(map(jit_isinstance, obj, parts))


class _Release(str):
    def _order(self, other: Any) -> int:
        mine, theirs = ([*map(int, re.findall(r"\d+", str(each))), 0, 0][:3] for each in (self, other))
        return (mine > theirs) - (mine < theirs)

    def __lt__(self, other: Any) -> bool:
        return self._order(other) < 0

    def __le__(self, other: Any) -> bool:
        return self._order(other) <= 0

    def __gt__(self, other: Any) -> bool:
        return self._order(other) > 0

    def __ge__(self, other: Any) -> bool:
        return self._order(other) >= 0


# The PyTorch release whose behaviour the helpers follow. It compares by number, as PyTorch's version does.
torch_version = _Release("2.13.0")
