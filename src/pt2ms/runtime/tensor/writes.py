"""The one in-place write that every in-place helper goes through."""

from __future__ import annotations

from typing import Any

from mindspore import Tensor


def write(target: Tensor, value: Any) -> Tensor:
    """MindSpore's in-place methods leave the tensor unchanged on CPU, or have no kernel there."""
    target[...] = value
    return target
