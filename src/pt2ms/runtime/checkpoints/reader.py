"""Opening a checkpoint of any format, chosen by content."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Any

from pt2ms.runtime.checkpoints.allowed import _AllowList
from pt2ms.runtime.checkpoints.ckpt_format import _read_ckpt
from pt2ms.runtime.checkpoints.pth_format import _read_legacy_pth, _read_tar_pth, _read_zip_pth
from pt2ms.runtime.checkpoints.safetensors_format import _read_safetensors
from pt2ms.runtime.checkpoints.source import CheckpointError, _Allowance, _CheckpointSource

_LEGACY_PTH_MAGIC = (0x1950A86A20F9469CFC6C).to_bytes(10, "little")


def _checkpoint_reader(head: bytes) -> Callable[[_CheckpointSource, _AllowList], Any]:
    if head.startswith(b"PK\x03\x04"):
        return _read_zip_pth
    if head.startswith(b"\x80") and _LEGACY_PTH_MAGIC in head[:32]:
        return _read_legacy_pth
    if head[4:9] == b"\0\0\0\0{":
        return _read_safetensors
    if head[257:262] == b"ustar":
        return _read_tar_pth
    if head.startswith(b"\n") and b"\n" in head[2:7] and b"\x12" in head:
        return _read_ckpt
    if head.startswith(b"version https://git-lfs"):
        raise CheckpointError("it is a Git LFS pointer, not the checkpoint. Fetch that with `git lfs pull`")
    if not head:
        raise CheckpointError("it is empty")
    raise CheckpointError(f"it is not a .pth, .safetensors or .ckpt checkpoint: it starts with {head[:16]!r}")


@contextlib.contextmanager
def _opened_checkpoint(file: Any) -> Iterator[_CheckpointSource]:
    """Open a path or file object; whatever goes wrong inside becomes a CheckpointError that names it."""
    is_path = isinstance(file, (str, bytes, os.PathLike))
    with open(file, "rb") if is_path else contextlib.nullcontext(file) as stream:
        source = _CheckpointSource(stream)
        name = os.fsdecode(file) if is_path else getattr(file, "name", "the checkpoint")
        try:
            yield source
        except CheckpointError as error:
            raise CheckpointError(f"Cannot read {name}: {error}.") from error.__cause__
        except MemoryError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error!s:.200}"
            raise CheckpointError(f"Cannot read {name}: it is truncated or damaged ({cause}).") from error


def _read_checkpoint(file: Any, allow_list: Callable[[_Allowance], _AllowList] = _AllowList) -> Any:
    with _opened_checkpoint(file) as source:
        head = source.stream.read(1024)
        source.stream.seek(source.start)
        return _checkpoint_reader(head)(source, allow_list(source.allowance))
