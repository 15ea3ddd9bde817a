"""The base of the helper layers."""

from __future__ import annotations

from typing import Any

import mindspore
import numpy as np
from mindspore import Parameter, Tensor, nn


class Layer(nn.Cell):
    """A new Cell is in evaluation mode and refuses assignment to a buffer; a new Module is not and does not.

    It also serves as a mixin before one of MindSpore's layers, which gets the constructor's arguments.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.training = True

    def __setattr__(self, name: str, value: Any) -> None:
        buffers = self.__dict__.get("_buffers", ())
        if value is None and name in self.__dict__.get("_params", ()):
            delattr(self, name)  # Graph mode fails on a None among the parameters.
        if name not in buffers:
            super().__setattr__(name, value)
        elif isinstance(value, (Parameter, nn.Cell)):
            del buffers[name]
            super().__setattr__(name, value)
        elif value is None or isinstance(value, Tensor):
            buffers[name] = value
        else:
            raise TypeError(f"buffer '{name}' takes a Tensor or None, not {type(value).__name__}")


def _start_as_layer(layer: Layer) -> None:
    """For a helper that subclasses one of MindSpore's layers only so that `isinstance` finds both."""
    nn.Cell.__init__(layer)
    layer.training = True


def _filled(shape: Any, value: float, dtype: Any = None) -> Tensor:
    """Made in NumPy, since launching a kernel costs more than the rest of building a layer."""
    array = np.full(shape, value, np.float32) if value else np.zeros(shape, np.float32)
    tensor = Tensor.from_numpy(array)
    return tensor if dtype in (None, mindspore.float32) else tensor.astype(dtype)


def _new_parameter(shape: Any, dtype: Any = None, value: float = 0.0) -> Parameter:
    return Parameter(_filled(shape, value, dtype))
