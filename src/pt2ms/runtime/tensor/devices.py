"""Devices. A MindSpore process runs on one, chosen by `mindspore.set_device`, and places tensors itself."""

from __future__ import annotations

import time
from typing import Any

import mindspore
from mindspore import Tensor, nn

from pt2ms.runtime.dispatch import _own_method, tensor_method
from pt2ms.runtime.internals import _COMPILING
from pt2ms.runtime.tensor.promotion import _at_compile_time

_PYTORCH_DEVICE_TYPES = {"CPU": "cpu", "GPU": "cuda", "Ascend": "npu"}


class device(str):
    """MindSpore's devices are bare strings in other spellings, such as "CPU", without `type` or `index`."""

    type: str
    index: Any  # It hides the method of str, which nobody calls on a device.

    def __new__(cls, type: Any, index: int | None = None) -> device:
        if isinstance(type, int):
            type, index = "cuda", type
        kind, _, place = type.partition(":")
        kind = _PYTORCH_DEVICE_TYPES.get(kind, kind)
        index = int(place) if place else index
        self = super().__new__(cls, kind if index is None else f"{kind}:{index}")
        self.type, self.index = kind, index
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and str(self) == str(device(other) if other[:1].isupper() else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(str(self))

    def __repr__(self) -> str:
        return f"device(type={self.type!r}" + (")" if self.index is None else f", index={self.index})")

    def __enter__(self) -> device:
        return self

    def __exit__(self, *exception: object) -> None:
        return None


def device_type(value: Any) -> Any:
    """The `device` of a MindSpore tensor is a string, without `type`."""
    if type(value) is str:
        return _PYTORCH_DEVICE_TYPES.get(value, value)
    return value.type


def device_index(value: Any) -> Any:
    """The `device` of a MindSpore tensor is a string, whose `index` is a method."""
    if type(value) is str and value.partition(":")[0] in _PYTORCH_DEVICE_TYPES:
        return device(value).index
    return value.index


def is_cuda(value: Any) -> Any:
    """MindSpore tensors have no `is_cuda`. Any accelerator counts."""
    if _COMPILING:  # @jit.cond: True
        return has_accelerator()
    return value.device != "CPU" if isinstance(value, Tensor) else value.is_cuda


@tensor_method("get_device")
def get_device(input: Tensor) -> Any:
    """MindSpore tensors have no `get_device`."""
    if _COMPILING:  # @jit.cond: True
        return _accelerator_number()
    return -1 if input.device == "CPU" else _accelerator_number()


@_at_compile_time
def _accelerator_number() -> int:
    return int(mindspore.get_current_device().device_id) if has_accelerator() else -1


@_at_compile_time
def weights_device() -> str:
    """In a graph, a Parameter has no `device`. It is on the one that the process uses."""
    return str(mindspore.get_current_device().device_target)


def get_default_device() -> device:
    """MindSpore names its device differently."""
    return device(mindspore.get_current_device().device_target)


@_at_compile_time
def has_accelerator() -> bool:
    """MindSpore has no single test for a GPU or an NPU. This tells whether the process runs on one."""
    return get_default_device().type != "cpu"


def accelerator_count() -> int:
    """MindSpore drives one device in each process."""
    return int(has_accelerator())


def current_accelerator(check_available: bool = False) -> device | None:
    """MindSpore names its device differently."""
    return get_default_device() if has_accelerator() else None


def _cell_without(receiver: Any, method: str) -> Any:
    """The cell that the receiver is, or is the `super()` of, unless a user's class gives it the method."""
    cell = getattr(receiver, "__self__", None) if isinstance(receiver, super) else receiver
    return cell if isinstance(cell, nn.Cell) and _own_method(receiver, method) is None else None


def _stay(value: Any, method: str, *args: Any, **kwargs: Any) -> Any:
    if isinstance(value, Tensor):
        return value
    cell = _cell_without(value, method)
    return getattr(value, method)(*args, **kwargs) if cell is None else cell


def cuda(self: Any, *args: Any, **kwargs: Any) -> Any:
    """Tensors and cells have no `cuda`, and need none. Other objects keep their own method."""
    return _stay(self, "cuda", *args, **kwargs)


def cpu(self: Any, *args: Any, **kwargs: Any) -> Any:
    """Tensors and cells have no `cpu`, and need none. Other objects keep their own method."""
    return _stay(self, "cpu", *args, **kwargs)


def to_empty(self: Any, **options: Any) -> Any:
    """A Cell has no `to_empty`, and needs none: its weights are real even on the "meta" device."""
    return _stay(self, "to_empty", **options)


@tensor_method("pin_memory")
def pin_memory(self: Tensor, device: Any = None) -> Tensor:
    """MindSpore's `pin_memory` raises without an accelerator."""
    return self


class Stream:
    """MindSpore's streams need an accelerator. With this one, work simply runs in order."""

    def __init__(self, *args: Any, **options: Any) -> None:
        pass

    def synchronize(self) -> None:
        mindspore.runtime.synchronize()

    def wait_stream(self, stream: Stream) -> None:
        pass

    def wait_event(self, event: Event) -> None:
        pass


class Event(Stream):
    """MindSpore's events need an accelerator. This one times with the host's clock."""

    def record(self, stream: Stream | None = None) -> None:
        self.synchronize()
        self.seconds = time.perf_counter()

    def elapsed_time(self, end_event: Event) -> float:
        return (end_event.seconds - self.seconds) * 1000


def synchronize(device: Any = None) -> None:
    """MindSpore's takes no device."""
    mindspore.runtime.synchronize()
