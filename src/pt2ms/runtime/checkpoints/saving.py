"""`torch.save`. It writes PyTorch's zip layout, so that one reader serves old and new files."""

from __future__ import annotations

import collections
import contextlib
import io
import os
import pickle
import zipfile
from collections.abc import Mapping
from typing import IO, Any

import mindspore
from mindspore import Parameter, Tensor, nn, ops

from pt2ms.runtime.checkpoints.atomic import _replacing_file
from pt2ms.runtime.checkpoints.conversion import _stored_from_tensor
from pt2ms.runtime.checkpoints.pth_format import _CHECKPOINT_FORMAT, _CHECKPOINT_FORMAT_RECORD
from pt2ms.runtime.checkpoints.safetensors_format import _write_safetensors
from pt2ms.runtime.checkpoints.stored import _stored_type
from pt2ms.runtime.internals import _cell_contents
from pt2ms.runtime.tensor.devices import device
from pt2ms.runtime.training.gradients import requires_grad


class _NameInCheckpoint:
    """A name that the reader knows, written without importing it."""

    def __init__(self, dotted: str) -> None:
        self.module, _, self.name = dotted.rpartition(".")

    def __call__(self) -> None:
        """Pickle insists that a constructor be callable."""


class _StorageInCheckpoint:
    def __init__(self, storage_class: str, key: str, count: int) -> None:
        self.reference = ("storage", _NameInCheckpoint(storage_class), key, "cpu", count)


class _CheckpointPickler(pickle._Pickler):
    """The Python pickler, since the C one writes only names that it can import."""

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(stream, protocol=2)
        self.stream = stream
        self.storages: dict[Any, tuple[_StorageInCheckpoint, Any]] = {}

    def save(self, obj: Any, save_persistent_id: bool = True) -> None:
        if isinstance(obj, mindspore.Type):
            obj = _NameInCheckpoint(f"torch.{_stored_type('ckpt', str(obj)).name}")
        if isinstance(obj, _NameInCheckpoint):
            self.stream.write(pickle.GLOBAL + f"{obj.module}\n{obj.name}\n".encode())
        else:
            super().save(obj, save_persistent_id)  # type: ignore[misc]

    def persistent_id(self, obj: Any) -> Any:
        return obj.reference if isinstance(obj, _StorageInCheckpoint) else None

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, Parameter):
            arguments: Any = (
                Tensor.from_numpy(obj.asnumpy()),
                bool(obj.requires_grad),
                collections.OrderedDict(),
            )
            return _NameInCheckpoint("torch._utils._rebuild_parameter"), arguments
        if isinstance(obj, Tensor):
            return self.reduce_tensor(obj)
        if isinstance(obj, nn.Cell):
            return _NameInCheckpoint("pt2ms.cell"), (type(obj),), _cell_contents(obj)
        if isinstance(obj, ops.Primitive):
            return _NameInCheckpoint("pt2ms.primitive"), (type(obj), obj.init_attrs)
        if isinstance(obj, device):
            return _NameInCheckpoint("torch.device"), (str(obj),)
        return NotImplemented

    def reduce_tensor(self, tensor: Tensor) -> Any:
        stored = _stored_from_tensor(tensor)
        kind, raw = stored.kind, stored.raw()
        memory = (raw.ctypes.data, len(raw), kind.name)  # Tied weights are written once.
        if memory not in self.storages:
            storage_class = f"torch.{kind.storage or 'storage.UntypedStorage'}"
            count = stored.array.size if kind.storage else len(raw)
            self.storages[memory] = _StorageInCheckpoint(storage_class, str(len(self.storages)), count), raw
        strides = [1] * tensor.ndim
        for axis in reversed(range(1, tensor.ndim)):
            strides[axis - 1] = strides[axis] * max(tensor.shape[axis], 1)
        layout = (self.storages[memory][0], 0, tuple(tensor.shape), tuple(strides))
        arguments: Any = (*layout, requires_grad(tensor), collections.OrderedDict())
        if kind.storage:
            return _NameInCheckpoint("torch._utils._rebuild_tensor_v2"), arguments
        return _NameInCheckpoint("torch._utils._rebuild_tensor_v3"), (*arguments, tensor.dtype)


def save(
    obj: Any,
    f: Any,
    pickle_module: Any = None,
    pickle_protocol: int = 2,
    _use_new_zipfile_serialization: bool = True,
) -> None:
    """`save_checkpoint` drops numbers, plain tensors and nested data without a word, and renames the file.

    A path is replaced in one step, so a failed save leaves the earlier file. There is one format:
    the last three arguments have no effect.
    """
    pickled = io.BytesIO()
    pickler = _CheckpointPickler(pickled)
    pickler.dump(obj)
    records = {
        "data.pkl": pickled.getvalue(),
        _CHECKPOINT_FORMAT_RECORD: f"{_CHECKPOINT_FORMAT}\n",
        "byteorder": "little",
        "version": "3\n",
        **{f"data/{key}": raw for key, (_, raw) in enumerate(pickler.storages.values())},
    }
    is_path = isinstance(f, (str, bytes, os.PathLike))
    destination = _replacing_file(f) if is_path else contextlib.nullcontext(f)
    with destination as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, content in records.items():
            archive.writestr(zipfile.ZipInfo(f"archive/{name}"), content)


def _write_tensors(tensors: Mapping[str, Tensor], stream: IO[bytes], metadata: Any) -> None:
    _write_safetensors(
        {name: _stored_from_tensor(tensor) for name, tensor in tensors.items()}, stream, metadata
    )


def save_safetensors(tensors: Mapping[str, Tensor], filename: Any, metadata: Any = None) -> None:
    """`save_checkpoint` keeps only Parameters, takes no metadata and changes the file's name."""
    with _replacing_file(filename) as stream:
        _write_tensors(tensors, stream, metadata)


def safetensors_to_bytes(tensors: Mapping[str, Tensor], metadata: Any = None) -> bytes:
    """MindSpore writes checkpoints only to files."""
    stream = io.BytesIO()
    _write_tensors(tensors, stream, metadata)
    return stream.getvalue()
