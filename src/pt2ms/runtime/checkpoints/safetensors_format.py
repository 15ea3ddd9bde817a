"""The safetensors layout. Its own package offers NumPy no bfloat16, and reads no file objects."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import IO, Any

from pt2ms.runtime.checkpoints.allowed import _AllowList
from pt2ms.runtime.checkpoints.source import CheckpointError, _CheckpointSource
from pt2ms.runtime.checkpoints.stored import _checked_counts, _dense_tensor, _stored_type, _StoredTensor


def _read_safetensors(source: _CheckpointSource, allowed: _AllowList) -> dict[str, Any]:
    header = json.loads(source.read(source.read_integer()))
    header.pop("__metadata__", None)
    start = source.stream.tell()
    tensors = {}
    for name, entry in header.items():
        first, last = _checked_counts(entry["data_offsets"])
        source.stream.seek(start + first)
        kind = _stored_type("safetensors", entry["dtype"])
        tensors[name] = allowed.tensor(_dense_tensor(kind, source.read_buffer(last - first), entry["shape"]))
    return tensors


def _write_safetensors(
    tensors: Mapping[str, _StoredTensor], stream: IO[bytes], metadata: Mapping[str, str] | None = None
) -> None:
    header: dict[str, Any] = {"__metadata__": dict(metadata)} if metadata else {}
    widest_first = sorted(tensors, key=lambda name: -tensors[name].kind.size)  # Keeps each one aligned.
    position = 0
    for name in widest_first:
        kind, array = tensors[name].kind, tensors[name].array
        if kind.safetensors is None or name == "__metadata__":
            raise CheckpointError(f"safetensors cannot hold the {kind.name} tensor {name!r}")
        offsets = [position, position + array.nbytes]
        header[name] = {"dtype": kind.safetensors, "shape": array.shape, "data_offsets": offsets}
        position += array.nbytes
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    stream.write(len(text).to_bytes(8, "little") + text)
    for name in widest_first:
        stream.write(tensors[name].raw())
