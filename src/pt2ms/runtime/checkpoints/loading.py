"""`torch.load`, and the switches of `torch.serialization`."""

from __future__ import annotations

import contextlib
import enum
import io
from collections.abc import Iterable, Iterator
from typing import Any

import mindspore
from mindspore import Parameter, Tensor, nn

from pt2ms.runtime.checkpoints.allowed import _AllowList, _of_type
from pt2ms.runtime.checkpoints.conversion import _tensor_from_stored
from pt2ms.runtime.checkpoints.pth_format import _zip_pth_globals
from pt2ms.runtime.checkpoints.reader import _opened_checkpoint, _read_checkpoint
from pt2ms.runtime.checkpoints.source import CheckpointError, _Allowance
from pt2ms.runtime.checkpoints.stored import _StoredTensor, _StoredType
from pt2ms.runtime.checkpoints.whole_models import (
    _blank_cell,
    _find_model_part,
    _is_weight_hook_class,
    _rebuilt_primitive,
)
from pt2ms.runtime.tensor.devices import device

_TRUSTED_GLOBALS: list[Any] = []


class _MindSporeAllowList(_AllowList):
    """Gives MindSpore's tensors, and adds its cells and whatever the program has declared safe."""

    def __init__(self, allowance: _Allowance) -> None:
        super().__init__(allowance)
        self.allow("pt2ms.cell", self.cell)
        self.allow("pt2ms.primitive", lambda cls, fields: _rebuilt_primitive(cls, self.dictionary(fields)))
        pairs = (entry if isinstance(entry, tuple) else (entry, None) for entry in _TRUSTED_GLOBALS)
        self.trusted = {name or _global_name(value): value for value, name in pairs}

    def tensor(self, stored: _StoredTensor, requires_grad: bool = False) -> Tensor:
        self.allowance.spend(1024)
        tensor = _tensor_from_stored(stored)
        if requires_grad:
            tensor.requires_grad_()
        return tensor

    def parameter(self, tensor: Any, requires_grad: bool) -> Parameter:
        self.allowance.spend(4096 + _of_type(tensor, Tensor).nbytes)
        return Parameter(tensor, requires_grad=bool(requires_grad))

    def dtype(self, kind: _StoredType) -> Any:
        return mindspore.bool_ if kind.name == "bool" else getattr(mindspore, kind.name)

    def device(self, kind: str, index: int | None) -> Any:
        self.allowance.spend(len(kind))
        return device(kind, index)

    def cell(self, cls: Any) -> nn.Cell:
        self.allowance.spend(16384)
        return _blank_cell(cls)

    def find_unlisted(self, module: str, name: str) -> Any:
        found = self.trusted.get(f"{module}.{name}") or _find_model_part(module, name)
        return found or super().find_unlisted(module, name)

    def trusts(self, value: Any) -> bool:
        return id(value) not in self.makers and any(value is known for known in self.trusted.values())

    def call(self, function: Any, args: Any) -> Any:
        return function(*self.items(args)) if self.trusts(function) else super().call(function, args)

    def create(self, cls: Any, args: Any) -> Any:
        if self.trusts(cls) or _is_weight_hook_class(cls):
            return cls.__new__(cls, *self.items(args))
        return super().create(cls, args)

    def fill(self, target: Any, state: Any) -> None:
        if isinstance(target, nn.Cell) or _is_weight_hook_class(type(target)):
            self.fill_attributes(target, state)
        elif not self.trusts(type(target)) or isinstance(target, enum.Enum):
            super().fill(target, state)
        elif hasattr(target, "__setstate__"):
            target.__setstate__(state)
        else:
            attributes, slots = state if isinstance(state, tuple) else (state, {})
            self.fill_attributes(target, attributes or {})
            for name, value in slots.items():
                setattr(target, name, value)


def _global_name(value: Any) -> str:
    return f"{getattr(value, '__module__', '')}.{getattr(value, '__qualname__', '')}"


def load(
    f: Any,
    map_location: Any = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    encoding: str = "utf-8",
    errors: str = "strict",
) -> Any:
    """MindSpore reads neither .pth files nor nested data, and `mindspore.load` is for MindIR graphs.

    Reads .pth, .safetensors and .ckpt files by content. It never runs code from a file, whatever
    `weights_only` and `pickle_module` say. MindSpore places tensors itself, so `map_location` has no effect.
    """
    if encoding == "bytes":
        raise NotImplementedError("load() gives Python 2 strings as text: encoding='bytes' is not supported")
    return _read_checkpoint(f, _MindSporeAllowList)


def load_safetensors(filename: Any, device: Any = "cpu") -> dict[str, Tensor]:
    """`load_checkpoint` gives trainable Parameters, and insists on the file name's ending."""
    tensors: dict[str, Tensor] = load(filename)
    return tensors


def safetensors_from_bytes(data: bytes) -> dict[str, Tensor]:
    """MindSpore reads checkpoints only from files."""
    return load_safetensors(io.BytesIO(data))


def add_safe_globals(safe_globals: Iterable[Any]) -> None:
    """MindSpore has no allow-list to extend. `load` may call what is added here."""
    _TRUSTED_GLOBALS.extend(safe_globals)


def get_safe_globals() -> list[Any]:
    """MindSpore has no allow-list to list."""
    return list(_TRUSTED_GLOBALS)


def clear_safe_globals() -> None:
    """MindSpore has no allow-list to clear."""
    _TRUSTED_GLOBALS.clear()


@contextlib.contextmanager
def safe_globals(safe_globals: Iterable[Any]) -> Iterator[None]:
    """MindSpore has no allow-list to extend for the length of a block."""
    added = list(safe_globals)
    add_safe_globals(added)
    try:
        yield
    finally:
        for entry in added:
            if entry in _TRUSTED_GLOBALS:
                _TRUSTED_GLOBALS.remove(entry)


def get_unsafe_globals_in_checkpoint(f: Any) -> list[str]:
    """MindSpore cannot look into a .pth file. These are the names that `load` would refuse."""
    refused = []
    with _opened_checkpoint(f) as source:
        allowed = _MindSporeAllowList(source.allowance)
        for module, name in sorted(_zip_pth_globals(source)):
            try:
                allowed.find(module, name)
            except CheckpointError:
                refused.append(f"{module}.{name}")
    return refused
