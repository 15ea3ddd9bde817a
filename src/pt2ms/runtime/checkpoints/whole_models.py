"""Cells in checkpoints, as `save(model, path)` writes them: a class's name, and attributes as data."""

from __future__ import annotations

import inspect
import sys
from typing import Any

from mindspore import nn, ops

from pt2ms.runtime.checkpoints.source import CheckpointError

# The others include operators that write files or load libraries.
_ARITHMETIC_PRIMITIVES = ("gen_ops_prim", "ops_def", "array_ops", "math_ops", "nn_ops", "random_ops")
_HELPERS_HOME = __name__.partition("runtime.")[0]


def _is_cell_class(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, nn.Cell)


def _is_primitive_class(value: Any) -> bool:
    is_primitive = isinstance(value, type) and issubclass(value, ops.Primitive)
    return is_primitive and value.__module__.rpartition(".")[2] in _ARITHMETIC_PRIMITIVES


def _is_weight_hook_class(value: Any) -> bool:
    is_helper = isinstance(value, type) and value.__module__.startswith(_HELPERS_HOME)
    return is_helper and value.__name__ in ("WeightNorm", "SpectralNorm")


def _is_tensor_function(value: Any) -> bool:
    """An activation that a layer keeps as an attribute, such as `ops.relu`."""
    homes = ("mindspore.ops.", "mindspore.mint.", _HELPERS_HOME)
    if not (inspect.isfunction(value) and value.__module__.startswith(homes)):
        return False
    return next(iter(inspect.signature(value).parameters), None) in ("input", "input_x", "x")


def _find_model_part(module: str, name: str) -> Any:
    """A part of a model that the running program has already defined, or None. Nothing is imported."""
    value: Any = sys.modules.get(module)
    for attribute in name.split("."):
        value = vars(value).get(attribute) if inspect.ismodule(value) or inspect.isclass(value) else None
    kinds = (_is_cell_class, _is_primitive_class, _is_weight_hook_class, _is_tensor_function)
    return value if any(is_kind(value) for is_kind in kinds) else None


def _blank_cell(cls: Any) -> nn.Cell:
    if not _is_cell_class(cls):
        raise CheckpointError("it is damaged: a model's class is not a Cell")
    cell = nn.Cell.__new__(cls)
    nn.Cell.__init__(cell)
    return cell


def _rebuilt_primitive(cls: Any, arguments: dict[str, Any]) -> Any:
    if not _is_primitive_class(cls):
        raise CheckpointError("it holds an operator that is not on the allow-list")
    return cls(**arguments)
