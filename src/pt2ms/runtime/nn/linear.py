"""Linear maps."""

from __future__ import annotations

from typing import Any

import mindspore
from mindspore import Tensor, mint, nn, ops

from pt2ms.runtime.internals import _COMPILING, _grad_enabled, _is_recording
from pt2ms.runtime.nn.arguments import _primitive, _settings
from pt2ms.runtime.nn.base import Layer, _new_parameter, _start_as_layer
from pt2ms.runtime.nn.init import init_uniform_


def _dense(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """`ops.dense` copies the weight to transpose it, but its second derivative is the one that is checked."""
    if _COMPILING:  # @jit.cond: True
        return ops.dense(input, weight, bias)
    is_usual = weight.ndim == 2 and input.dtype == weight.dtype == mindspore.float32
    if not is_usual or (_is_recording() and _grad_enabled()):
        return ops.dense(input, weight, bias)
    rows = input if input.ndim == 2 else input.reshape(-1, input.shape[-1])
    output = _primitive(ops.MatMul)(False, True)(rows, weight)
    if bias is not None:
        output = ops.bias_add(output, bias)
    return output if input.ndim == 2 else output.reshape((*input.shape[:-1], -1))


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """MindSpore's `linear` refuses empty tensors, bfloat16, and a bias that has to be broadcast."""
    if input.size == 0 or weight.size == 0:
        output = ops.zeros(input.shape[:-1] + weight.shape[:-1], input.dtype)
    elif input.dtype == mindspore.bfloat16:
        output = ops.dense(input.float(), weight.float()).astype(input.dtype)
    elif bias is None or bias.shape == weight.shape[:-1]:
        return _dense(input, weight, bias)
    else:
        output = ops.dense(input, weight)
    return output if bias is None else output + bias


def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`ops.bidense` has other keywords."""
    outputs, first, second = weight.shape
    halfway = linear(input2, weight.reshape(outputs * first, second))
    output = mint.sum(halfway.reshape((*input2.shape[:-1], outputs, first)) * input1.unsqueeze(-2), -1)
    return output if bias is None else output + bias


def _reset_by_fan_in(layer: Any, fan_in: int) -> None:
    """PyTorch's default for linear and convolution layers."""
    bound = fan_in**-0.5 if fan_in else 0.0
    init_uniform_(layer.weight, -bound, bound)
    if layer.bias is not None:
        init_uniform_(layer.bias, -bound, bound)


def _add_weight_and_bias(layer: nn.Cell, shape: Any, bias_shape: Any, dtype: Any) -> None:
    layer.weight = None if shape is None else _new_parameter(shape, dtype)
    layer.bias = None if bias_shape is None else _new_parameter(bias_shape, dtype)


class Linear(Layer, nn.Linear):
    """`nn.Linear` has no `reset_parameters` or `device=`, and refuses NumPy integers and a size of zero."""

    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, device: Any = None, dtype: Any = None
    ) -> None:
        _start_as_layer(self)
        self.in_features = int(in_features)
        self.out_features = int(out_features)
        self.has_bias = bool(bias)
        shape = (self.out_features, self.in_features)
        _add_weight_and_bias(self, shape, self.out_features if bias else None, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        _reset_by_fan_in(self, self.weight.shape[1])

    def construct(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)

    def extend_repr(self) -> str:
        return f"{_settings(self, 'in_features out_features')}, bias={self.bias is not None}"


class Bilinear(Layer):
    """`nn.BiDense` has other arguments and attributes."""

    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.in1_features = int(in1_features)
        self.in2_features = int(in2_features)
        self.out_features = int(out_features)
        shape = (self.out_features, self.in1_features, self.in2_features)
        _add_weight_and_bias(self, shape, self.out_features if bias else None, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        _reset_by_fan_in(self, self.weight.shape[1])

    def construct(self, input1: Tensor, input2: Tensor) -> Tensor:
        return bilinear(input1, input2, self.weight, self.bias)

    def extend_repr(self) -> str:
        return _settings(self, "in1_features in2_features out_features")
