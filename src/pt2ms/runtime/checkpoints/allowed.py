"""The allow-list: every name that a checkpoint may use, and the code of ours that stands for it."""

from __future__ import annotations

import argparse
import collections
import datetime
import math
import pathlib
import re
import types
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pt2ms.runtime.checkpoints.source import CheckpointError, _Allowance
from pt2ms.runtime.checkpoints.stored import (
    _STORED_TYPES,
    _checked_counts,
    _StoredTensor,
    _StoredType,
    _strided_tensor,
)


class _StoredMemory(NamedTuple):
    """One of PyTorch's storages. The buffer is None while a legacy file is being surveyed."""

    kind: _StoredType
    buffer: Any


class _StorageClass:
    """Stands for `torch.FloatStorage` and its kin."""

    def __init__(self, kind: _StoredType) -> None:
        self.kind = kind


class _Unfinished:
    """Stands for a value that can only be made once its state has been read."""

    def __init__(self, finish: Callable[[Any], Any]) -> None:
        self.finish = finish
        self.memo_slots: list[int] = []


def _of_type(value: Any, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise CheckpointError(
            f"it is damaged: found {type(value).__name__} where {kinds[0].__name__} belongs"
        )
    return value


def _checked_key(key: Any, allowance: _Allowance) -> Any:
    """Hashing a deep or self-repeating tuple would overflow the stack or never end."""
    if type(key) is str:
        return key
    pending, seen = [key], 0
    while pending:
        part = pending.pop()
        seen += 1
        if seen > 256 or (isinstance(part, int) and part.bit_length() > 128):
            raise CheckpointError("a dictionary key or set member is too large")
        if isinstance(part, (tuple, frozenset)):
            allowance.spend(32 * len(part))
            pending.extend(part)
    return key


def _numpy_dtype(code: str, *_flags: Any) -> _Unfinished:
    # The state's sizes and flags are never handed to NumPy, which would trust them.
    if not re.fullmatch(r"[biufcSUO]\d{1,6}", code):
        raise CheckpointError(f"NumPy values of type {code!r:.40} are not supported")
    return _Unfinished(lambda state: np.dtype(object if code[0] == "O" else code).newbyteorder(state[1]))


def _default_dictionary(factory: Any = None) -> dict[Any, Any]:
    harmless = (None, int, float, str, tuple, list, set, dict, collections.OrderedDict, collections.Counter)
    if not any(factory is known for known in harmless):
        raise CheckpointError("the factory of a defaultdict is not on the allow-list")
    return collections.defaultdict(factory)


class _AllowList:
    """Finds, calls and fills in what a pickle names. A subclass gives a framework's own tensors."""

    def __init__(self, allowance: _Allowance) -> None:
        self.allowance = allowance
        makers: dict[Any, Any] = {
            dict: self.dictionary,
            list: lambda items=(): list(self.items(items)),
            set: lambda items=(): set(self.keys(items)),
            frozenset: lambda items=(): frozenset(self.keys(items)),
            bytes: lambda data=b"": bytes(self.data(data)),
            bytearray: lambda data=b"", _encoding=None: bytearray(self.data(data)),
            complex: lambda real, imag: complex(_of_type(real, float), _of_type(imag, float)),
            range: lambda *bounds: range(*self.keys(bounds)),
            slice: lambda *bounds: slice(*(_of_type(bound, int, type(None)) for bound in bounds)),
            collections.OrderedDict: lambda items=(): collections.OrderedDict(self.dictionary(items)),
            collections.Counter: lambda items=(): collections.Counter(self.dictionary(items)),
            collections.defaultdict: _default_dictionary,
            collections.deque: lambda items=(), limit=None: collections.deque(self.items(items), limit),
            argparse.Namespace: argparse.Namespace,
            types.SimpleNamespace: lambda: types.SimpleNamespace(),
            datetime.datetime: lambda data: datetime.datetime(self.data(data)),  # type: ignore[call-arg]
            datetime.date: lambda data: datetime.date(self.data(data)),  # type: ignore[call-arg]
            datetime.timedelta: lambda *parts: datetime.timedelta(*self.keys(parts)),
            np.dtype: _numpy_dtype,
        }
        functions: dict[str, Any] = {
            "_codecs.encode": lambda text, _encoding: self.data(text),
            "pathlib.PosixPath": self.path,
            "pathlib.WindowsPath": self.path,
            "numpy.core.multiarray._reconstruct": lambda *_: _Unfinished(
                lambda state: self.array(*state[1:])
            ),
            "numpy.core.multiarray.scalar": lambda dtype, data: self.array((), dtype, False, data)[()],
            "numpy.core.numeric._frombuffer": lambda data, dtype, shape, order: self.array(
                shape, dtype, order == "F", data
            ),
            "torch._utils._rebuild_tensor": self.rebuild_tensor,
            "torch._utils._rebuild_tensor_v2": self.rebuild_tensor,
            "torch._utils._rebuild_tensor_v3": self.rebuild_untyped_tensor,
            "torch._utils._rebuild_parameter": lambda data, trainable, _hooks: self.parameter(
                data, trainable
            ),
            "torch._utils._rebuild_parameter_with_state": lambda data, trainable, *_: self.parameter(
                data, trainable
            ),
            "torch._tensor._rebuild_from_type_v2": lambda make, _type, args, _state: self.call(make, args),
            "torch.nn.parameter.Parameter": self.rebuild_early_parameter,
            "torch.Size": lambda sizes: _checked_counts(self.items(sizes)),
            "torch.device": lambda kind, index=None: self.device(
                _of_type(kind, str), _of_type(index, int, type(None))
            ),
        }
        self.makers = {id(cls): make for cls, make in makers.items()}
        self.names: dict[str, Any] = {
            f"{cls.__module__}.{cls.__name__}": cls for cls in (*makers, int, float, str, tuple, np.ndarray)
        }
        for name, function in functions.items():
            self.allow(name, function)
        self.names["builtins.long"], self.names["builtins.unicode"] = int, str
        self.names["builtins.xrange"] = range
        self.names["torch.Tensor"] = _StoredTensor
        self.dtypes = []
        for kind in _STORED_TYPES:
            self.dtypes.append((self.dtype(kind), kind))
            self.names[f"torch.{kind.name}"] = self.dtypes[-1][0]
            if kind.storage:
                self.names[f"torch.{kind.storage}"] = _StorageClass(kind)
                self.names[f"torch.{kind.storage.replace('Storage', 'Tensor')}"] = _StoredTensor
        self.names["torch.storage.UntypedStorage"] = self.names["torch.ByteStorage"]

    def allow(self, name: str, function: Callable[..., Any]) -> None:
        self.names[name] = self.makers[id(function)] = function

    def tensor(self, stored: _StoredTensor, requires_grad: bool = False) -> Any:
        return stored

    def parameter(self, tensor: Any, requires_grad: bool) -> Any:
        return tensor

    def dtype(self, kind: _StoredType) -> Any:
        return kind.name

    def device(self, kind: str, index: int | None) -> Any:
        return kind

    def find(self, module: str, name: str) -> Any:
        renamed = {"__builtin__": "builtins", "torch.cuda": "torch", "pathlib._local": "pathlib"}
        dotted = f"{renamed.get(module, module).replace('numpy._core', 'numpy.core')}.{name}"
        return self.names[dotted] if dotted in self.names else self.find_unlisted(module, name)

    def find_unlisted(self, module: str, name: str) -> Any:
        if module.startswith("torch.nn.modules."):
            raise _whole_model_error()
        raise CheckpointError(
            f"it refers to {f'{module}.{name}'!r:.200}, which is not on the allow-list, and reading a "
            "checkpoint never runs code from it. Save plain data and state dicts; or, for a class that you "
            "trust, call add_safe_globals([TheClass]) before load()"
        )

    def call(self, function: Any, args: Any) -> Any:
        if id(function) not in self.makers:
            raise CheckpointError("it calls something that is not on the allow-list")
        return self.makers[id(function)](*self.items(args))

    def create(self, cls: Any, args: Any) -> Any:
        return self.call(cls, args)

    def fill(self, target: Any, state: Any) -> None:
        _of_type(target, collections.OrderedDict, argparse.Namespace, types.SimpleNamespace)
        self.fill_attributes(target, state)

    def fill_attributes(self, target: Any, state: Any) -> None:
        for name, value in self.dictionary(state).items():
            if isinstance(target, dict) and hasattr(type(target), name):
                raise CheckpointError(f"it replaces the method {name!r} of a dictionary")
            vars(target)[_of_type(name, str)] = value

    def items(self, items: Any) -> Any:
        self.allowance.spend(64 * len(_of_type(items, tuple, list)))
        return items

    def keys(self, items: Any) -> list[Any]:
        return [_checked_key(key, self.allowance) for key in self.items(items)]

    def dictionary(self, items: Any = ()) -> dict[Any, Any]:
        pairs = self.items(list(items.items()) if isinstance(items, dict) else items)
        return {_checked_key(key, self.allowance): value for key, value in pairs}

    def data(self, data: Any) -> Any:
        """Python 2 wrote bytes as text, which the reader decodes as Latin-1."""
        self.allowance.spend(len(_of_type(data, bytes, bytearray, str)))
        return data.encode("latin-1") if type(data) is str else data

    def path(self, *parts: Any) -> pathlib.Path:
        self.allowance.spend(32 * sum(len(_of_type(part, str)) for part in parts))
        return pathlib.Path(*parts)

    def array(self, shape: Any, dtype: Any, fortran: bool, data: Any) -> Any:
        shape = _checked_counts(shape)
        if not isinstance(dtype, np.dtype):
            raise CheckpointError("it is damaged: a NumPy array has no type")
        if dtype.hasobject:
            return np.fromiter(self.items(data), object, len(data)).reshape(shape)
        data = self.data(data)
        if not dtype.itemsize:  # An empty string.
            self.allowance.spend(4 * math.prod(shape))
            return np.zeros(shape, dtype)
        return np.frombuffer(data, dtype).reshape(shape, order="F" if fortran else "C").copy("K")

    def rebuild_tensor(
        self,
        memory: Any,
        offset: Any,
        shape: Any,
        strides: Any,
        requires_grad: Any = False,
        _hooks: Any = None,
        flags: Any = None,
    ) -> Any:
        kind, buffer = _of_type(memory, _StoredMemory)
        if buffer is None:
            return self.tensor(_StoredTensor(kind, np.empty(0, kind.numpy)))
        stored = _strided_tensor(kind, buffer, offset, shape, strides, self.allowance)
        for flag, apply in (("conj", np.conjugate), ("neg", np.negative)):  # PyTorch postpones these two.
            if flags is not None and _of_type(flags, dict).get(flag):
                self.allowance.spend(stored.array.nbytes)
                stored.array = np.asarray(apply(stored.array))
        return self.tensor(stored, requires_grad is True)

    def rebuild_untyped_tensor(self, memory: Any, *fields: Any) -> Any:
        kind = next(kind for dtype, kind in self.dtypes if dtype is fields[5])
        return self.rebuild_tensor(
            _StoredMemory(kind, _of_type(memory, _StoredMemory).buffer), *fields[:5], *fields[6:]
        )

    def rebuild_early_parameter(self, data: Any = None) -> _Unfinished:
        """Before PyTorch 0.4.1 a parameter had a state, which at first held its values too."""
        if data is None:
            return _Unfinished(lambda state: self.parameter(state[0], state[3]))
        return _Unfinished(lambda state: self.parameter(data, state[0]))


def _whole_model_error() -> CheckpointError:
    return CheckpointError(
        "it holds a whole pickled PyTorch model, which only PyTorch can rebuild. "
        "Save model.state_dict() with PyTorch and load that"
    )
