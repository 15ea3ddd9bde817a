"""Turning a checkpoint into a flat file of tensors that MindSpore's own `load_checkpoint` reads.

It needs NumPy, and neither framework: the reader is the one that converted code uses.
"""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from pt2ms.runtime.checkpoints.atomic import _replacing_file
from pt2ms.runtime.checkpoints.ckpt_format import _write_ckpt
from pt2ms.runtime.checkpoints.reader import _read_checkpoint
from pt2ms.runtime.checkpoints.safetensors_format import _write_safetensors
from pt2ms.runtime.checkpoints.source import CheckpointError, _Allowance
from pt2ms.runtime.checkpoints.stored import _StoredTensor
from pt2ms.sources.config import UsageError

__all__ = ["CheckpointError", "Weights", "convert_weights", "read_weights"]

_WRITERS = {".safetensors": _write_safetensors, ".ckpt": _write_ckpt}
_NAMES_SHOWN = 8


@dataclass(frozen=True)
class Weights:
    """One state dict of a checkpoint."""

    tensors: dict[str, _StoredTensor]
    key: str | None
    """The entry that held it, or None if it is the checkpoint itself."""
    left_out: tuple[str, ...]

    @property
    def size(self) -> int:
        return sum(tensor.array.nbytes for tensor in self.tensors.values())


def read_weights(path: str | PathLike[str], key: str | None = None) -> Weights:
    """Read the state dict under `key`; without a key, the only one there is."""
    checkpoint = _read_checkpoint(path)
    choices = _state_dicts(checkpoint) if isinstance(checkpoint, dict) else {}
    if not choices:
        raise CheckpointError(f"{path} holds no dictionary of tensors.")
    if key is None and len(choices) == 1:
        [key] = choices
    if key not in choices:
        problem = "several state dicts" if key is None else f"no state dict under {key!r}"
        raise UsageError(f"{path} holds {problem}. Choose one with --key: {listed(list(map(str, choices)))}")
    tensors = {name: value for name, value in choices[key].items() if isinstance(value, _StoredTensor)}
    left_out = [_label(name) for name in choices[key] if name not in tensors]
    if key is not None:
        left_out += [_label(name) for name in checkpoint if name != key]
    return Weights(tensors, key, tuple(left_out))


def convert_weights(
    source: str | PathLike[str],
    output: str | PathLike[str],
    *,
    key: str | None = None,
    strip_prefix: str = "",
) -> Weights:
    """Write one state dict of `source` to `output`, in the format that its ending names."""
    source, output = Path(source), Path(output)
    if output.suffix not in _WRITERS:
        raise UsageError(f"The output's name must end in {' or '.join(_WRITERS)}, unlike {output}")
    if output.exists() and output.samefile(source):
        raise UsageError(f"The output would replace the checkpoint {source}")
    weights = read_weights(source, key)
    tensors = {name.removeprefix(strip_prefix): tensor for name, tensor in weights.tensors.items()}
    if len(tensors) < len(weights.tensors):
        raise UsageError(f"Without the prefix {strip_prefix!r}, two tensors would have the same name")
    if weights.size > _Allowance(source.stat().st_size).total:  # Shared tensors are written once per name.
        raise CheckpointError(
            f"{source} would expand to {weights.size >> 20} MiB, past the limit for its size."
        )
    with _replacing_file(output) as stream:
        _WRITERS[output.suffix](tensors, stream)
    return Weights(tensors, weights.key, weights.left_out)


def listed(names: list[str] | tuple[str, ...]) -> str:
    """The first few of some names from a file, quoted so that a terminal takes them as text."""
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(f"{name!r:.80}" for name in names[:_NAMES_SHOWN]) + more


def _label(name: object) -> str:
    return str(name) if isinstance(name, str | int) else f"<{type(name).__name__}>"


def _state_dicts(checkpoint: dict[Any, Any]) -> dict[str | None, dict[str, Any]]:
    """Those among its entries, or else the checkpoint itself."""
    entries = {id(value): value for value in checkpoint.values() if isinstance(value, dict)}
    nested = {identity for identity, value in entries.items() if _is_state_dict(value)}
    if nested:
        return {_label(name): value for name, value in checkpoint.items() if id(value) in nested}
    return {None: checkpoint} if _is_state_dict(checkpoint) else {}


def _is_state_dict(entries: dict[Any, Any]) -> bool:
    has_tensors = any(isinstance(value, _StoredTensor) for value in entries.values())
    return has_tensors and all(isinstance(name, str) for name in entries)
