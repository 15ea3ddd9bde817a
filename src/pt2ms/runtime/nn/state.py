"""State dicts with PyTorch's keys and PyTorch's behaviour."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from mindspore import Parameter, Tensor, nn, ops

from pt2ms.runtime.dispatch import cell_method
from pt2ms.runtime.internals import (
    _after_load_hooks,
    _as_buffer,
    _cell_table,
    _forget_compiled_graphs,
    _load_own_state,
)
from pt2ms.runtime.nn.cells import modules
from pt2ms.runtime.nn.parameters import parameter
from pt2ms.runtime.tensor.writes import write
from pt2ms.runtime.training.grad_mode import no_grad

_COUNTER = "num_batches_tracked"
_AFFINE_NAMES = {"weight": "gamma", "bias": "beta"}
_BATCH_NORM_NAMES = {**_AFFINE_NAMES, "running_mean": "moving_mean", "running_var": "moving_variance"}
# PyTorch's names for the parts of MindSpore's own layers, which code ported by hand uses.
_NATIVE_NAMES = (
    ((nn.BatchNorm1d, nn.BatchNorm2d, nn.SyncBatchNorm), _BATCH_NORM_NAMES),
    (nn.BatchNorm3d, {name: "bn2d." + name for name in _BATCH_NORM_NAMES}),
    ((nn.LayerNorm, nn.GroupNorm), _AFFINE_NAMES),
    (nn.Embedding, {"weight": "embedding_table"}),
    (nn.PReLU, {"weight": "w"}),
    ((nn.TransformerEncoderLayer, nn.TransformerDecoderLayer), {"linear1": "dense1", "linear2": "dense2"}),
)


class _IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not self.missing_keys and not self.unexpected_keys:
            return "<All keys matched successfully>"
        return f"_IncompatibleKeys(missing_keys={self.missing_keys}, unexpected_keys={self.unexpected_keys})"


@cell_method("state_dict")
def state_dict(cell: nn.Cell, destination: Any = None, prefix: str = "", keep_vars: bool = False) -> Any:
    """A Cell's state dict holds the Parameters themselves, so gradients would flow through its values."""
    state = nn.Cell.state_dict(cell, destination=destination, prefix=prefix, keep_vars=keep_vars)
    if not keep_vars:
        for key, value in state.items():
            if isinstance(value, Tensor) and key.startswith(prefix):
                state[key] = _as_buffer(ops.stop_gradient(value))
    return state


def _renamed(key: str, prefix: str, names: Mapping[str, str]) -> str:
    for old, new in names.items():
        if (key + ".").startswith(f"{prefix}{old}."):
            return prefix + new + key[len(prefix + old) :]
    return key


def _native_names(cell: nn.Cell) -> Mapping[str, str]:
    for kinds, names in _NATIVE_NAMES:
        if isinstance(cell, kinds) and "weight" not in _cell_table(cell, "params"):
            return names
    return {}


class _StateLoader:
    def __init__(self, metadata: Mapping[str, Any], assign: bool) -> None:
        self.metadata, self.assign = metadata, assign
        self.keys = _IncompatibleKeys([], [])
        self.errors: list[str] = []
        self.graphs_are_stale = assign

    def load(self, cell: nn.Cell, state: dict[str, Any], prefix: str) -> None:
        names = _native_names(cell)
        if names:
            state = {_renamed(key, prefix, names): state[key] for key in state if key != prefix + _COUNTER}
        first_missing = len(self.keys.missing_keys)
        self._load_own(cell, state, prefix)
        for name, child in _cell_table(cell, "cells").items():
            if child is not None:
                below = f"{prefix}{name}."
                self.load(child, {key: state[key] for key in state if key.startswith(below)}, below)
        if names:
            missing, back = self.keys.missing_keys, {own: name for name, own in names.items()}
            missing[first_missing:] = [_renamed(key, prefix, back) for key in missing[first_missing:]]
        for hook in _after_load_hooks(cell):
            hook(cell, self.keys)

    def _load_own(self, cell: nn.Cell, state: dict[str, Any], prefix: str) -> None:
        metadata = {**self.metadata.get(prefix[:-1], {}), "assign_to_params_buffers": self.assign}
        slots = {**_cell_table(cell, "params"), **_cell_table(cell, "buffers")}
        slots = {name: slot for name, slot in slots.items() if slot is not None}
        self._fit(cell, slots, state, prefix)
        memory = {name: ops.stop_gradient(slot) for name, slot in slots.items()}
        failures = len(self.errors)
        _load_own_state(cell, state, prefix, metadata, True, *self.keys, self.errors)
        # That step gives each slot new memory, which neither its aliases nor a compiled graph would see.
        for name, slot in slots.items():
            if slot.shape != memory[name].shape or slot.dtype != memory[name].dtype:
                continue
            loaded = ops.stop_gradient(slot)
            slot.assign_value(memory[name])
            if not isinstance(slot, Parameter) and not np.array_equal(slot.asnumpy(), loaded.asnumpy()):
                self.graphs_are_stale = True  # They hold it as a constant.
            if self.assign and prefix + name in state and len(self.errors) == failures:
                _adopt(cell, name, state[prefix + name])
            elif slot.numel():
                write(slot, loaded)

    @staticmethod
    def _fit(cell: nn.Cell, slots: dict[str, Tensor], state: dict[str, Any], prefix: str) -> None:
        """Allow for what old checkpoints lack, and for the extra slots and axes of MindSpore's layers."""
        for name, slot in slots.items():
            value = state.get(prefix + name)
            if value is None:
                not_affine = _native_names(cell) and name in ("gamma", "beta") and not slot.requires_grad
                if name == _COUNTER or not_affine:
                    state[prefix + name] = slot
            elif isinstance(value, Tensor):
                if slot.shape == () and value.shape == (1,):
                    state[prefix + name] = value.reshape(())
                elif isinstance(cell, (nn.Conv1d, nn.Conv1dTranspose)) and (slot.ndim, value.ndim) == (4, 3):
                    state[prefix + name] = value.unsqueeze(2)


def _adopt(cell: nn.Cell, name: str, value: Tensor) -> None:
    table = _cell_table(cell, "params" if name in _cell_table(cell, "params") else "buffers")
    old = table[name]
    if isinstance(old, Parameter):
        value = value if isinstance(value, Parameter) else parameter(value)
        value.name, value.requires_grad = old.name, old.requires_grad
    table[name] = value


@cell_method("load_state_dict")
def load_state_dict(
    cell: nn.Cell, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
) -> _IncompatibleKeys:
    """A Cell's own knows only MindSpore's key names, and a compiled call goes on using the old weights."""
    if not isinstance(state_dict, Mapping):
        raise TypeError(f"a state dict must be a mapping, not {type(state_dict).__name__}")
    loader = _StateLoader(getattr(state_dict, "_metadata", None) or {}, assign)
    with no_grad():
        loader.load(cell, OrderedDict(state_dict), "")
    if loader.graphs_are_stale:
        _forget_compiled_graphs(modules(cell))
    problems = [
        f"{kind} key(s) in state_dict: " + ", ".join(f'"{key}"' for key in keys) + ". "
        for kind, keys in zip(("Missing", "Unexpected"), loader.keys)
        if strict and keys
    ] + loader.errors
    if problems:
        raise RuntimeError(
            "\n\t".join([f"Error(s) in loading state_dict for {type(cell).__name__}:", *problems])
        )
    return loader.keys


def consume_prefix_in_state_dict_if_present(state_dict: dict[str, Any], prefix: str) -> None:
    """MindSpore has no such function."""
    for key in [key for key in state_dict if key.startswith(prefix)]:
        state_dict[key[len(prefix) :]] = state_dict.pop(key)
