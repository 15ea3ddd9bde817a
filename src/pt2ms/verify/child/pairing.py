"""Which of the converted model's parameters and layers stand for which of the original's."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from pt2ms.verify.child.records import Arrays

_PYTORCH_NAMES = {
    "gamma": "weight",
    "beta": "bias",
    "moving_mean": "running_mean",
    "moving_variance": "running_var",
    "embedding_table": "weight",
    "w": "weight",
}
_COUNTER = "num_batches_tracked"


def owner_of(name: str) -> str:
    return name.rpartition(".")[0]


def _in_pytorch_terms(name: str) -> str:
    owner, dot, leaf = re.sub(r"\bbn2d\.", "", name).rpartition(".")
    return owner + dot + _PYTORCH_NAMES.get(leaf, leaf)


def _extent(shape: Any) -> tuple[int, ...]:
    """MindSpore's one-dimensional convolutions have an extra axis of length 1."""
    return tuple(length for length in shape if length != 1)


def _by_owner(tensors: Mapping[str, Any]) -> list[dict[tuple[str, tuple[int, ...]], str]]:
    """For each layer, its tensors' names by what they are called in PyTorch and by their extent."""
    groups: dict[str, dict[Any, str]] = defaultdict(dict)
    for name, tensor in tensors.items():
        groups[owner_of(name)][_in_pytorch_terms(name).rpartition(".")[2], _extent(tensor.shape)] = name
    return list(groups.values())


class Pairing:
    """Pairs by name; then by MindSpore's names for the same parts; then renamed layers by order and shape."""

    def __init__(self, original: Arrays, converted: Mapping[str, Any]) -> None:
        self.original = original
        self.names = {name: name for name in converted if name in original}
        """From the converted model's names to the original's."""
        for name in converted:
            usual = _in_pytorch_terms(name)
            if name not in self.names and usual in original and usual not in converted:
                self.names[name] = usual
        self._pair_renamed_layers(converted)
        self.misshapen = {
            name: converted[name].shape
            for name, theirs in self.names.items()
            if _extent(converted[name].shape) != _extent(original[theirs].shape)
        }
        self.layers: dict[str, str] = {}
        for ours, theirs in self.names.items():
            ours = re.sub(r"\bbn2d\.", "", ours)
            while (ours := owner_of(ours)) and (theirs := owner_of(theirs)):
                self.layers.setdefault(ours, theirs)

    def _pair_renamed_layers(self, converted: Mapping[str, Any]) -> None:
        missing = _by_owner({name: self.original[name] for name in self.missing()})
        paired = set(map(owner_of, self.names))
        spare = {name: tensor for name, tensor in converted.items() if owner_of(name) not in paired}
        for group in _by_owner(spare):
            # MindSpore's norms have a gamma and a beta even when they are not affine.
            frozen = {key for key, name in group.items() if not getattr(spare[name], "requires_grad", False)}
            optional = {key for key in frozen if group[key].endswith(("gamma", "beta", _COUNTER))}
            for theirs in missing:
                if group.keys() - optional <= theirs.keys() <= group.keys():
                    self.names.update((group[key], name) for key, name in theirs.items())
                    missing.remove(theirs)
                    break

    def missing(self) -> list[str]:
        paired = set(self.names.values())
        return [name for name in self.original if name not in paired and not name.endswith(_COUNTER)]

    def layer(self, path: str) -> str:
        """The original's path for a layer of the converted model."""
        if path in self.layers or not path:
            return self.layers.get(path, path)
        return f"{self.layer(owner_of(path))}.{path.rpartition('.')[2]}".lstrip(".")

    def translated(self, arrays: Arrays) -> Arrays:
        """Under the original's names and in its shapes, where they have any."""
        result = {}
        for name, array in arrays.items():
            theirs = self.names.get(name, name)
            fits = theirs in self.original and _extent(array.shape) == _extent(self.original[theirs].shape)
            result[theirs] = array.reshape(self.original[theirs].shape) if fits else array
        return result
