"""Activation layers."""

from __future__ import annotations

from typing import Any

from mindspore import Tensor, nn

from pt2ms.runtime.nn.activations import (
    celu,
    elu,
    gelu,
    glu,
    hardshrink,
    hardsigmoid,
    hardswish,
    hardtanh,
    leaky_relu,
    log_softmax,
    logsigmoid,
    mish,
    prelu,
    relu,
    rrelu,
    selu,
    silu,
    softmax,
    softmin,
    softplus,
    softshrink,
    tanhshrink,
    threshold,
)
from pt2ms.runtime.nn.arguments import _settings
from pt2ms.runtime.nn.base import Layer, _new_parameter
from pt2ms.runtime.nn.init import init_constant_
from pt2ms.runtime.tensor.elementwise import tanh


class _InPlaceLayer(Layer):
    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace

    def extend_repr(self) -> str:
        return "inplace=True" if self.inplace else ""


class _LayerAlongDim(Layer):
    def __init__(self, dim: int | None = None) -> None:
        super().__init__()
        self.dim = dim

    def extend_repr(self) -> str:
        return _settings(self, "dim")


class ReLU(_InPlaceLayer, nn.ReLU):
    """`nn.ReLU` turns NaN into zero, and cannot work in place."""

    def __init__(self, inplace: bool = False, *, keep_nan: bool = False) -> None:
        super().__init__(inplace)
        self.keep_nan = keep_nan

    def construct(self, input: Tensor) -> Tensor:
        return relu(input, self.inplace, keep_nan=self.keep_nan)


class SiLU(_InPlaceLayer, nn.SiLU):
    """`nn.SiLU` cannot work in place."""

    def construct(self, input: Tensor) -> Tensor:
        return silu(input, self.inplace)


class Hardsigmoid(_InPlaceLayer, nn.HSigmoid):
    """`nn.HSigmoid` cannot work in place."""

    def construct(self, input: Tensor) -> Tensor:
        return hardsigmoid(input, self.inplace)


class Hardswish(_InPlaceLayer):
    """`nn.HSwish` has another gradient at -3 and 3."""

    def construct(self, input: Tensor) -> Tensor:
        return hardswish(input, self.inplace)


class SELU(_InPlaceLayer):
    """The gradient of `nn.SeLU` is wrong."""

    def construct(self, input: Tensor) -> Tensor:
        return selu(input, self.inplace)


class Mish(_InPlaceLayer):
    """`nn.Mish` gives NaN from about 45 upwards."""

    def construct(self, input: Tensor) -> Tensor:
        return mish(input, self.inplace)


class LeakyReLU(_InPlaceLayer):
    """`nn.LeakyReLU` has another default slope, and another gradient at zero."""

    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.negative_slope = negative_slope

    def construct(self, input: Tensor) -> Tensor:
        return leaky_relu(input, self.negative_slope, self.inplace)


class ELU(_InPlaceLayer, nn.ELU):
    """`nn.ELU` takes no `alpha` but 1, and cannot work in place."""

    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.alpha = alpha

    def construct(self, input: Tensor) -> Tensor:
        return elu(input, self.alpha, self.inplace)


class CELU(_InPlaceLayer, nn.CELU):
    """`nn.CELU` refuses an integer `alpha`, and cannot work in place."""

    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.alpha = alpha

    def construct(self, input: Tensor) -> Tensor:
        return celu(input, self.alpha, self.inplace)


class RReLU(_InPlaceLayer):
    """`nn.RReLU` draws random slopes in evaluation mode too."""

    def __init__(self, lower: float = 1 / 8, upper: float = 1 / 3, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.lower = lower
        self.upper = upper

    def construct(self, input: Tensor) -> Tensor:
        return rrelu(input, self.lower, self.upper, self.training, self.inplace)


class Threshold(_InPlaceLayer):
    """`nn.Threshold` cannot work in place."""

    def __init__(self, threshold: float, value: float, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.threshold = threshold
        self.value = value

    def construct(self, input: Tensor) -> Tensor:
        return threshold(input, self.threshold, self.value, self.inplace)


class Hardtanh(_InPlaceLayer):
    """`nn.Hardtanh` has another gradient at its bounds."""

    def __init__(
        self,
        min_val: float = -1.0,
        max_val: float = 1.0,
        inplace: bool = False,
        min_value: float | None = None,
        max_value: float | None = None,
    ) -> None:
        super().__init__(inplace)
        self.min_val = min_val if min_value is None else min_value
        self.max_val = max_val if max_value is None else max_value

    def construct(self, input: Tensor) -> Tensor:
        return hardtanh(input, self.min_val, self.max_val, self.inplace)


class ReLU6(Hardtanh):
    """`nn.ReLU6` has another gradient at 6."""

    def __init__(self, inplace: bool = False) -> None:
        super().__init__(0.0, 6.0, inplace)


class PReLU(Layer):
    """`nn.PReLU` has another state key, and `mint.nn.PReLU` has none of PyTorch's attributes."""

    def __init__(
        self, num_parameters: int = 1, init: float = 0.25, device: Any = None, dtype: Any = None
    ) -> None:
        super().__init__()
        self.num_parameters = int(num_parameters)
        self.init = init
        self.weight = _new_parameter(self.num_parameters, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        init_constant_(self.weight, self.init)

    def construct(self, input: Tensor) -> Tensor:
        return prelu(input, self.weight)


class GELU(Layer, nn.GELU):
    """`nn.GELU` takes a flag, and approximates by default."""

    def __init__(self, approximate: str = "none") -> None:
        super().__init__()
        self.approximate = approximate

    def construct(self, input: Tensor) -> Tensor:
        return gelu(input, self.approximate)


class Tanh(Layer):
    """`nn.Tanh` is 1e-4 off near 5, and has no gradient beyond."""

    def construct(self, input: Tensor) -> Tensor:
        return tanh(input)


class Tanhshrink(Layer):
    """`nn.Tanhshrink` is 1e-4 off near 5."""

    def construct(self, input: Tensor) -> Tensor:
        return tanhshrink(input)


class LogSigmoid(Layer):
    """`nn.LogSigmoid` gives minus infinity from about -89 downwards."""

    def construct(self, input: Tensor) -> Tensor:
        return logsigmoid(input)


class Softplus(Layer):
    """MindSpore has no such layer with a gradient on CPU."""

    def __init__(self, beta: float = 1.0, threshold: float = 20.0) -> None:
        super().__init__()
        self.beta = beta
        self.threshold = threshold

    def construct(self, input: Tensor) -> Tensor:
        return softplus(input, self.beta, self.threshold)


class Hardshrink(Layer):
    """`nn.HShrink` refuses float64."""

    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__()
        self.lambd = lambd

    def construct(self, input: Tensor) -> Tensor:
        return hardshrink(input, self.lambd)


class Softshrink(Layer):
    """`nn.SoftShrink` refuses float64."""

    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__()
        self.lambd = lambd

    def construct(self, input: Tensor) -> Tensor:
        return softshrink(input, self.lambd)


class Softmax(_LayerAlongDim, nn.Softmax):
    """Without `dim`, `nn.Softmax` takes the last axis, where PyTorch takes the first or the second."""

    def construct(self, input: Tensor) -> Tensor:
        return softmax(input, self.dim)


class LogSoftmax(_LayerAlongDim, nn.LogSoftmax):
    """Without `dim`, `nn.LogSoftmax` takes the last axis, where PyTorch takes the first or the second."""

    def construct(self, input: Tensor) -> Tensor:
        return log_softmax(input, self.dim)


class Softmin(_LayerAlongDim):
    """Without `dim`, `nn.Softmin` takes the last axis, where PyTorch takes the first or the second."""

    def construct(self, input: Tensor) -> Tensor:
        return softmin(input, self.dim)


class GLU(Layer, nn.GLU):
    """`nn.GLU` calls its argument `axis`."""

    def __init__(self, dim: int = -1) -> None:
        super().__init__()
        self.dim = dim

    def construct(self, input: Tensor) -> Tensor:
        return glu(input, self.dim)
