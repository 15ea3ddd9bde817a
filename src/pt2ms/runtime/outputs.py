"""Results that go somewhere other than a variable: into `out=`, or into text."""

from __future__ import annotations

from typing import Any

from mindspore import Tensor

from pt2ms.runtime.tensor.indexing import setitem
from pt2ms.runtime.tensor.writes import write


def into(out: Any, result: Any) -> Any:
    """MindSpore's functions take no `out=`."""
    if isinstance(out, (tuple, list)):
        for target, value in zip(out, result):
            into(target, value)
        return result
    if out is None:
        return result
    if out.shape != result.shape:
        out.assign_value(result.astype(out.dtype))
        return out
    return write(out, result)


class Items:
    """`Items(x)[i] = v` is `setitem(x, i, v)`, for assignments with several targets."""

    def __init__(self, container: Any) -> None:
        self.container = container

    def __setitem__(self, index: Any, value: Any) -> None:
        setitem(self.container, index, value)


def format_text(text: str, /, *args: Any, **kwargs: Any) -> str:
    """A MindSpore tensor refuses number formats such as `{:.3f}`."""

    def plain(value: Any) -> Any:
        return value.item() if isinstance(value, Tensor) and value.ndim == 0 else value

    return text.format(*map(plain, args), **{key: plain(value) for key, value in kwargs.items()})
