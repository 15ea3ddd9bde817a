"""MindSpore's .ckpt layout, a protobuf message. `load_checkpoint` takes only a path that ends in .ckpt.

Checkpoint {1: repeated Value};  Value {1: name, 2: Tensor};  Tensor {1: repeated dims, 2: type, 3: bytes}
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping
from typing import IO, Any

import numpy as np

from pt2ms.runtime.checkpoints.allowed import _AllowList
from pt2ms.runtime.checkpoints.source import CheckpointError, _CheckpointSource, _fill_buffer
from pt2ms.runtime.checkpoints.stored import _dense_tensor, _stored_type, _StoredTensor

_CKPT_SLICE_BYTES = 512 * 2**20  # MindSpore stores a larger tensor as several values of one name.


def _read_varint(source: _CheckpointSource) -> int:
    number = 0
    for shift in range(0, 70, 7):
        byte = source.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number
    raise CheckpointError("it is damaged: a number does not end")


def _protobuf_fields(source: _CheckpointSource, size: int) -> Iterator[tuple[int, int]]:
    """Each field's number with its value, or with its length while the stream stands at its content."""
    end = source.stream.tell() + size
    while source.stream.tell() < end:
        source.allowance.spend(32)
        number, wire_type = divmod(_read_varint(source), 8)
        value = _read_varint(source)
        if wire_type not in (0, 2):
            raise CheckpointError("it is damaged, or not a checkpoint")
        length = value if wire_type else 0
        source.require(length)
        following = source.stream.tell() + length
        yield number, value
        source.stream.seek(following)


def _checked_ckpt_size(source: _CheckpointSource) -> int:
    """The size without the checksum that `save_checkpoint(crc_check=True)` appends."""
    size = source.end - source.start
    source.stream.seek(max(source.start, source.end - 17))
    ending = source.stream.read(17)
    source.stream.seek(source.start)
    if not ending.startswith(b"crc_num"):
        return size
    checksum = 0
    while source.remaining() > 17:
        checksum = zlib.crc32(source.read(min(2**20, source.remaining() - 17)), checksum)
    if checksum != int.from_bytes(ending[7:], "big"):
        raise CheckpointError("it is damaged: its checksum does not match")
    source.stream.seek(source.start)
    return size - 17


def _read_ckpt_value(source: _CheckpointSource, size: int) -> tuple[str, str, list[int], tuple[int, int]]:
    """The name, type and shape of one value, and the position and length of its bytes."""
    name, kind, shape, place = None, None, [], (0, 0)
    for field, length in _protobuf_fields(source, size):
        if field == 1:
            name = source.read(length).decode()
        for part, value in _protobuf_fields(source, length) if field == 2 else ():
            if part == 1:
                shape.append(value)
            elif part == 2:
                kind = source.read(value).decode()
            elif part == 3:
                source.require(value)
                place = (source.stream.tell(), value)
    if name is None or kind is None:
        raise CheckpointError("it is damaged, or holds a value that is not a tensor")
    return name, kind, shape, place


def _read_ckpt(source: _CheckpointSource, allowed: _AllowList) -> dict[str, Any]:
    found: dict[str, tuple[str, list[int], list[tuple[int, int]]]] = {}
    for _, size in _protobuf_fields(source, _checked_ckpt_size(source)):
        name, kind, shape, place = _read_ckpt_value(source, size)
        found.setdefault(name, (kind, shape, []))[2].append(place)
    values = {}
    for name, (kind, shape, places) in found.items():
        total = sum(length for _, length in places)
        source.allowance.spend(total)
        buffer, filled = np.empty(total, np.uint8), 0
        for position, length in places:
            source.stream.seek(position)
            _fill_buffer(buffer[filled : filled + length], source.stream)
            filled += length
        if kind == "str":
            values[name] = buffer.tobytes().decode("utf-32-le").rstrip("\0")
        else:
            shape = [] if shape == [0] and total else shape  # How MindSpore marks a scalar.
            values[name] = allowed.tensor(_dense_tensor(_stored_type("ckpt", kind), buffer, shape))
    return values


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def _protobuf_field(number: int, content: bytes, following: int = 0) -> bytes:
    """A field whose content goes on for `following` more bytes."""
    return _varint(number * 8 + 2) + _varint(len(content) + following) + content


def _write_ckpt(tensors: Mapping[str, _StoredTensor], stream: IO[bytes]) -> None:
    for name, tensor in tensors.items():
        raw = tensor.raw()
        dims = b"".join(b"\x08" + _varint(length) for length in tensor.array.shape)
        layout = dims + _protobuf_field(2, tensor.kind.ckpt.encode())
        for start in range(0, max(len(raw), 1), _CKPT_SLICE_BYTES):
            piece = raw[start : start + _CKPT_SLICE_BYTES]
            body = _protobuf_field(2, layout + _protobuf_field(3, b"", len(piece)), len(piece))
            stream.write(_protobuf_field(1, _protobuf_field(1, name.encode()) + body, len(piece)))
            stream.write(piece)
