"""PyTorch's three layouts: zip (since 1.6), a row of pickles (before), and tar (the earliest model zoo)."""

from __future__ import annotations

import io
import pickletools
import tarfile
import zipfile
from collections.abc import Callable
from typing import Any

from pt2ms.runtime.checkpoints.allowed import (
    _AllowList,
    _of_type,
    _StorageClass,
    _StoredMemory,
    _whole_model_error,
)
from pt2ms.runtime.checkpoints.pickles import _PickleMachine
from pt2ms.runtime.checkpoints.source import CheckpointError, _CheckpointSource, _read_buffer
from pt2ms.runtime.checkpoints.stored import _checked_counts

_CHECKPOINT_FORMAT = 1
_CHECKPOINT_FORMAT_RECORD = "pt2ms_format"


class _PthArchive:
    def __init__(self, source: _CheckpointSource) -> None:
        try:
            self.archive = zipfile.ZipFile(source.stream)
        except zipfile.BadZipFile as error:
            raise CheckpointError("it is truncated or damaged: its zip directory cannot be read") from error
        self.allowance = source.allowance
        self.records = {info.filename.partition("/")[2]: info for info in self.archive.infolist()}
        if "data.pkl" not in self.records:
            raise CheckpointError("it is a zip file, but not a checkpoint")
        if "constants.pkl" in self.records:
            raise CheckpointError(
                "it is a TorchScript program. Save its state_dict() with PyTorch and load that"
            )
        if "byteorder" in self.records and self.read("byteorder").tobytes() != b"little":
            raise CheckpointError("big-endian checkpoints are not supported")
        if _CHECKPOINT_FORMAT_RECORD in self.records:
            version = int(self.read(_CHECKPOINT_FORMAT_RECORD).tobytes()[:9])
            if version > _CHECKPOINT_FORMAT:
                raise CheckpointError(f"it has format {version}, which needs a newer pt2ms and ms_compat.py")

    def read(self, name: str) -> Any:
        info = self.records[name]
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise CheckpointError("it uses a compression that checkpoints do not")
        self.allowance.spend(info.file_size)
        with self.archive.open(info) as member:
            return _read_buffer(member, info.file_size)

    def pickle(self) -> _CheckpointSource:
        return _CheckpointSource(io.BytesIO(self.read("data.pkl")), self.allowance)


def _storage_reference(reference: Any) -> tuple[Any, str]:
    """The element type and the key in a pickle's reference to a storage."""
    if reference[0] == "module":
        raise _whole_model_error()
    return _of_type(reference[1], _StorageClass).kind, _of_type(reference[2], str)


def _storage_part(memory: _StoredMemory, offset: Any, count: Any) -> _StoredMemory:
    start, length = (number * memory.kind.size for number in _checked_counts((offset, count)))
    return _StoredMemory(memory.kind, memory.buffer[start : start + length])


def _run_pth_pickle(source: _CheckpointSource, allowed: _AllowList, storage: Callable[[Any], Any]) -> Any:
    try:
        return _PickleMachine(allowed, storage).run(source)
    except CheckpointError:
        # The name of a model's own class does not tell what it is, but the attributes that follow do.
        following = source.stream.read(2**16)
        if b"_modules" in following and b"_backward_hooks" in following:
            raise _whole_model_error() from None
        raise


def _read_zip_pth(source: _CheckpointSource, allowed: _AllowList) -> Any:
    archive = _PthArchive(source)
    buffers: dict[str, Any] = {}

    def storage(reference: Any) -> _StoredMemory:
        kind, key = _storage_reference(reference)
        if key not in buffers:
            buffers[key] = archive.read(f"data/{key}")
        return _StoredMemory(kind, buffers[key])

    return _run_pth_pickle(archive.pickle(), allowed, storage)


def _zip_pth_globals(source: _CheckpointSource) -> set[tuple[str, str]]:
    operations = pickletools.genops(_PthArchive(source).pickle())  # type: ignore[arg-type]
    names = (str(name).partition(" ") for opcode, name, _ in operations if opcode.name == "GLOBAL")
    return {(module, name) for module, _, name in names}


def _read_legacy_pth(source: _CheckpointSource, allowed: _AllowList) -> Any:
    _magic, _version, system = (_PickleMachine(allowed).run(source) for _ in range(3))
    if not system["little_endian"]:
        raise CheckpointError("big-endian checkpoints are not supported")
    memories: dict[str, _StoredMemory] = {}

    def storage(reference: Any) -> _StoredMemory:
        kind, key = _storage_reference(reference)
        memory = memories.setdefault(key, _StoredMemory(kind, None))
        if memory.buffer is not None and len(reference) > 5 and reference[5]:
            return _storage_part(memory, *_of_type(reference[5], tuple)[1:])
        return memory

    # The values follow the pickle, which alone gives their types: survey it, read them, and run it again.
    start, allowance = source.stream.tell(), source.allowance.left
    _run_pth_pickle(source, allowed, storage)
    source.allowance.left = allowance
    for key in allowed.keys(_PickleMachine(allowed).run(source)):
        kind = memories[key].kind
        memories[key] = _StoredMemory(kind, source.read_buffer(source.read_integer() * kind.size))
    if any(memory.buffer is None for memory in memories.values()):
        raise CheckpointError("it is damaged: a tensor's values are missing")
    end = source.stream.tell()
    source.stream.seek(start)
    result = _PickleMachine(allowed, storage).run(source)
    source.stream.seek(end)
    return result


def _read_tar_pth(source: _CheckpointSource, allowed: _AllowList) -> Any:
    starts = {}
    while source.remaining():
        block = source.read(tarfile.BLOCKSIZE)
        if not any(block):
            break
        # Header by header: TarFile would allocate whatever size an extended header states.
        member = tarfile.TarInfo.frombuf(block, "utf-8", "replace")
        starts[member.name] = source.stream.tell()
        padded = member.size + -member.size % tarfile.BLOCKSIZE
        source.require(padded)
        source.stream.seek(padded, io.SEEK_CUR)
    if not {"storages", "tensors", "pickle"} <= starts.keys():
        raise CheckpointError("it is a tar file, but not a checkpoint")

    def record() -> Any:
        return _PickleMachine(allowed).run(source)

    objects: dict[int, Any] = {}
    source.stream.seek(starts["storages"])
    for _ in range(record()):
        key, _location, storage_class = record()
        kind = _of_type(storage_class, _StorageClass).kind
        buffer = source.read_buffer(source.read_integer() * kind.size)
        objects[_of_type(key, int)] = _StoredMemory(kind, buffer)
    for key, root, offset, count in allowed.items(record()):
        objects[_of_type(key, int)] = _storage_part(objects[_of_type(root, int)], offset, count)
    source.stream.seek(starts["tensors"])
    for _ in range(record()):
        key, root, _tensor_class = record()
        rank = source.read_integer() & 0xFFFFFFFF
        *layout, offset = (source.read_integer() for _ in range(2 * rank + 1))
        memory = objects[_of_type(root, int)]
        objects[_of_type(key, int)] = allowed.rebuild_tensor(memory, offset, layout[:rank], layout[rank:])

    def stored_object(key: Any) -> Any:
        if type(key) is tuple:
            raise _whole_model_error()
        return objects[int(_of_type(key, str, int))]

    source.stream.seek(starts["pickle"])
    return _PickleMachine(allowed, stored_object).run(source)
