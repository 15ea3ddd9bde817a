"""`torch.nn.utils.parametrize`: a weight that is computed from other parameters whenever it is read."""

from __future__ import annotations

from typing import Any

from mindspore import Parameter, Tensor, nn, ops

from pt2ms.runtime.internals import _cell_table, _renew
from pt2ms.runtime.nn.containers import ModuleDict, _CellSequence
from pt2ms.runtime.nn.parameters import parameter
from pt2ms.runtime.tensor.writes import write
from pt2ms.runtime.training.grad_mode import no_grad


def _register_like(cell: nn.Cell, name: str, value: Tensor, model: Tensor) -> None:
    """Register the value as a parameter or as a buffer, whichever `model` is."""
    if isinstance(model, Parameter):
        cell.insert_param_to_cell(name, value if value is model else parameter(value, model.requires_grad))
    else:
        cell.register_buffer(name, value)


class ParametrizationList(_CellSequence):
    """MindSpore has no parametrizations."""

    def __init__(self, modules: list[nn.Cell], original: Tensor, unsafe: bool = False) -> None:
        super().__init__()
        self.extend(modules)
        value = self._inverted(original)
        self.is_tensor = isinstance(value, Tensor)
        if self.is_tensor:
            if value is not original:
                _renew(original, ops.deepcopy(value))  # The same object, which an optimizer may hold.
            self._names, value = ["original"], [original]
        else:
            self._names = [f"original{index}" for index in range(len(value))]
        for name, part in zip(self._names, value):
            _register_like(self, name, part, original)
        if not unsafe and self().shape != original.shape:
            raise ValueError("A parametrization may not change the tensor's shape, unless unsafe=True")

    def __getitem__(self, index: int) -> nn.Cell:
        return list(self)[index]

    def _inverted(self, value: Any) -> Any:
        with no_grad():
            for cell in reversed(list(self)):
                value = cell.right_inverse(value) if hasattr(cell, "right_inverse") else value
        return value

    def right_inverse(self, value: Tensor) -> None:
        parts = self._inverted(value)
        with no_grad():
            for name, part in zip(self._names, [parts] if self.is_tensor else parts):
                write(getattr(self, name), part)

    def construct(self) -> Tensor:
        values = [getattr(self, name) for name in self._names]
        for cell in _cell_table(self, "cells").values():
            values = [cell(*values)]
        return values[0]


def is_parametrized(module: nn.Cell, tensor_name: str | None = None) -> bool:
    """MindSpore has no parametrizations."""
    found = getattr(module, "parametrizations", None)
    return isinstance(found, ModuleDict) and (len(found) > 0 if tensor_name is None else tensor_name in found)


def type_before_parametrizations(module: nn.Cell) -> type:
    """MindSpore has no parametrizations."""
    return getattr(module, "_plain_class", type(module))


def _set_property(module: nn.Cell, name: str, accessor: property | None, label: str = "") -> None:
    """Add or remove a property on one cell. It gets a class of its own, a new one since copies share it."""
    base = type_before_parametrizations(module)
    own = {} if base is type(module) else vars(type(module))
    properties = {key: value for key, value in {**own, name: accessor}.items() if isinstance(value, property)}
    members = {"_plain_class": base, **properties}
    module.__class__ = type(label + base.__name__, (base,), members) if properties else base


def register_parametrization(
    module: nn.Cell, tensor_name: str, parametrization: nn.Cell, *, unsafe: bool = False
) -> nn.Cell:
    """MindSpore has no parametrizations."""
    parametrization.set_train(_is_training(module))
    if is_parametrized(module, tensor_name):
        module.parametrizations[tensor_name].append(parametrization)
        return module
    if tensor_name not in _cell_table(module, "params") and tensor_name not in _cell_table(module, "buffers"):
        raise ValueError(f"{type(module).__name__} has no parameter or buffer named {tensor_name!r}")
    chain = ParametrizationList([parametrization], getattr(module, tensor_name), unsafe)
    delattr(module, tensor_name)
    if not is_parametrized(module):
        module.parametrizations = ModuleDict()
    module.parametrizations[tensor_name] = chain

    def read(self: nn.Cell) -> Tensor:
        return self.parametrizations[tensor_name]()

    def assign(self: nn.Cell, value: Tensor) -> None:
        self.parametrizations[tensor_name].right_inverse(value)

    _set_property(module, tensor_name, property(read, assign), "Parametrized")
    return module


def remove_parametrizations(module: nn.Cell, tensor_name: str, leave_parametrized: bool = True) -> nn.Cell:
    """MindSpore has no parametrizations."""
    if not is_parametrized(module, tensor_name):
        raise ValueError(f"{type(module).__name__} has no parametrization on {tensor_name!r}")
    chain = module.parametrizations[tensor_name]
    if not chain.is_tensor and not leave_parametrized:
        raise ValueError("A tensor that is computed from several has no original to go back to")
    original = value = chain.original if chain.is_tensor else chain.original0
    if leave_parametrized:
        with no_grad():
            value = write(original, chain()) if chain.is_tensor else chain()
    _set_property(module, tensor_name, None, "Parametrized")
    del module.parametrizations[tensor_name]
    if not is_parametrized(module):
        del module.parametrizations
    _register_like(module, tensor_name, value, original)
    return module


def _is_training(cell: nn.Cell) -> bool:
    """A cell whose mode was never set counts as training, like a new Module."""
    return bool(cell.training or "training" not in cell.get_flags())
