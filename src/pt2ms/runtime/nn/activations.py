"""Activations, as functions."""

from __future__ import annotations

from typing import Any

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.internals import _COMPILING, _is_tracked
from pt2ms.runtime.nn.dropout import _noise
from pt2ms.runtime.tensor.elementwise import tanh
from pt2ms.runtime.tensor.promotion import _axis, _in_dtype, _widened
from pt2ms.runtime.tensor.writes import _before_write, write

# Adding the excess over this moves an exact 6 past the bound, where the kernel's gradient is zero too.
_JUST_BELOW_SIX = 6 - 2.0**-21


def _applied(function: Any, input: Tensor, inplace: bool, *arguments: Any) -> Tensor:
    source = _before_write(input) if inplace else input
    if input.dtype == mindspore.bfloat16:
        output = _in_kernel_dtype(function, source, *arguments)
    else:
        output = function(source, *arguments)
    return write(input, output) if inplace else output


def _replaced_up_to(input: Tensor, bound: float, value: float) -> Tensor:
    """Keeps NaN, and has no gradient at the bound itself."""
    return mint.where(input <= bound, value, input)


def _bounded(input: Tensor, low: float, high: float) -> Tensor:
    return mint.where(input >= high, high, _replaced_up_to(input, low, low))


def _leaky(input: Tensor, slope: Any) -> Tensor:
    return mint.where(input > 0, input, input * slope)


def _exponential_unit(input: Tensor, alpha: float, scale: float = 1.0, width: float = 1.0) -> Tensor:
    positive = input > 0
    # Zeroed first, since an overflow in the branch not taken would still spoil the gradient.
    curve = ops.expm1(_widened(mint.where(positive, 0, input)) / width) * (alpha * scale)
    return mint.where(positive, input * scale, _in_dtype(curve, input.dtype))


def _in_kernel_dtype(kernel: Any, input: Tensor, *arguments: Any) -> Tensor:
    """Kernels mostly lack bfloat16."""
    return _in_dtype(kernel(_widened(input), *arguments), input.dtype)


def _mish(input: Tensor) -> Tensor:
    return input * tanh(softplus(input))


def _hardswish(input: Tensor) -> Tensor:
    return input * _in_kernel_dtype(ops.hardsigmoid, input)


def _relu6(input: Tensor) -> Tensor:
    if input.dtype != mindspore.float32 or input.size == 0:
        return _bounded(input, 0, 6)
    if _COMPILING:  # @jit.cond: True
        return ops.relu6(input + ops.relu(input - _JUST_BELOW_SIX))
    return ops.relu6(input + ops.relu(input - _JUST_BELOW_SIX) if _is_tracked(input) else input)


@tensor_method("relu")
def relu(input: Tensor, inplace: bool = False, *, keep_nan: bool = False) -> Tensor:
    """`ops.relu` cannot work in place, and turns NaN into zero. Keeping NaN is many times slower."""
    return _applied(_replaced_up_to, input, inplace, 0, 0) if keep_nan else _applied(ops.relu, input, inplace)


@tensor_method("relu_")
def relu_(input: Tensor) -> Tensor:
    """MindSpore cannot work in place on CPU."""
    return relu(input, True)


def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """`ops.threshold` has other keywords, and cannot work in place."""
    return _applied(_replaced_up_to, input, inplace, threshold, value)


def hardtanh(input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> Tensor:
    """`ops.hardtanh` has another gradient at its bounds."""
    if min_val == 0 and max_val == 6:
        return relu6(input, inplace)
    if min_val > max_val:
        raise ValueError("min_val cannot be greater than max_val")
    return _applied(_bounded, input, inplace, min_val, max_val)


def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """`ops.relu6` has another gradient at 6."""
    return _applied(_relu6, input, inplace)


def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """`ops.leaky_relu` has another default slope, and another gradient at zero."""
    return _applied(_leaky, input, inplace, float(negative_slope))


def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """`ops.prelu` refuses float64, and has no second derivative."""
    return _applied(
        _leaky, input, False, weight.reshape((-1,) + (1,) * (input.ndim - 2) if input.ndim else ())
    )


def rrelu(
    input: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False, inplace: bool = False
) -> Tensor:
    """`ops.rrelu` draws random slopes in evaluation mode too."""
    if not training:
        return leaky_relu(input, (lower + upper) / 2, inplace)
    return _applied(
        _leaky, input, inplace, _in_dtype(_noise(input.shape) * (upper - lower) + lower, input.dtype)
    )


def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """`ops.elu` takes no `alpha` but 1."""
    return _applied(_exponential_unit, input, inplace, float(alpha))


def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """`ops.celu` refuses an integer `alpha`, and cannot work in place."""
    return _applied(_exponential_unit, input, inplace, float(alpha), 1.0, float(alpha))


def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """The gradient of `ops.selu` is wrong."""
    return _applied(_exponential_unit, input, inplace, 1.6732632423543772, 1.0507009873554805)


def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """`ops.gelu` has no CPU kernel for bfloat16."""
    return _in_kernel_dtype(ops.gelu, input, approximate)


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """`ops.silu` cannot work in place."""
    return _applied(ops.silu, input, inplace)


def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """`ops.mish` gives NaN from about 45 upwards."""
    return _applied(_mish, input, inplace)


def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """`ops.hardsigmoid` cannot work in place."""
    return _applied(ops.hardsigmoid, input, inplace)


def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """`ops.hardswish` has another gradient at -3 and 3."""
    return _applied(_hardswish, input, inplace)


def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """`ops.softplus` refuses bfloat16."""
    return _in_kernel_dtype(ops.softplus, input, float(beta), float(threshold))


def logsigmoid(input: Tensor) -> Tensor:
    """`ops.logsigmoid` gives minus infinity from about -89 downwards."""
    return -softplus(-input)


def tanhshrink(input: Tensor) -> Tensor:
    """`ops.tanhshrink` is 1e-4 off near 5."""
    return input - tanh(input)


@tensor_method("hardshrink")
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """`ops.hardshrink` refuses float64."""
    return mint.where(ops.abs(input) <= lambd, 0, input)


def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """`ops.softshrink` refuses float64."""
    return mint.where(ops.abs(input) <= lambd, 0, input - ops.sign(input) * lambd)


def _along(kernel: Any, input: Tensor, dim: Any, dtype: Any) -> Tensor:
    input = _in_dtype(input, dtype)
    if input.size == 0:
        return input
    if input.ndim == 0:
        return _in_kernel_dtype(kernel, input.reshape(1), 0).reshape(())
    if dim is None:  # PyTorch's old default.
        dim = 0 if input.ndim in (1, 3) else 1
    return _in_kernel_dtype(kernel, input, _axis(dim, input.ndim))


def _log_softmax(input: Tensor, axis: int) -> Tensor:
    if input.dtype != mindspore.float64:
        return ops.log_softmax(input, axis)
    shifted = input - ops.stop_gradient(ops.amax(input, axis, True))  # The kernel would round to float32.
    return shifted - ops.log(mint.sum(ops.exp(shifted), axis, True))


@tensor_method("softmax")
def softmax(input: Tensor, dim: Any = None, dtype: Any = None, _stacklevel: int = 3) -> Tensor:
    """Without `dim`, `ops.softmax` takes the last axis, where PyTorch takes the first or the second."""
    return _along(ops.softmax, input, dim, dtype)


@tensor_method("log_softmax")
def log_softmax(input: Tensor, dim: Any = None, dtype: Any = None, _stacklevel: int = 3) -> Tensor:
    """Without `dim`, `ops.log_softmax` takes the last axis, where PyTorch takes the first or the second."""
    return _along(_log_softmax, input, dim, dtype)


def softmin(input: Tensor, dim: Any = None, _stacklevel: int = 3, dtype: Any = None) -> Tensor:
    """Without `dim`, `ops.softmin` takes the last axis, where PyTorch takes the first or the second."""
    return softmax(-_in_dtype(input, dtype), dim)


def gumbel_softmax(
    logits: Tensor, tau: Any = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1
) -> Tensor:
    """`ops.gumbel_softmax` refuses a tensor for `tau`, and `eps`."""
    gumbels = -ops.log(-ops.log(mint.clamp(_noise(logits.shape), 1e-20, 1 - 2.0**-24)))
    soft = softmax((logits + _in_dtype(gumbels, logits.dtype)) / tau, dim)
    if not hard:
        return soft
    axis = _axis(dim, soft.ndim)
    chosen = ops.one_hot(ops.argmax(soft, axis), soft.shape[axis], axis=axis)
    return _in_dtype(chosen, soft.dtype) + (soft - ops.stop_gradient(soft))


def softsign(input: Tensor) -> Tensor:
    """`ops.softsign` refuses integers."""
    return input / (1 + ops.abs(input))


def glu(input: Tensor, dim: int = -1) -> Tensor:
    """`ops.glu` calls its argument `axis`, and refuses NumPy integers."""
    return mint.nn.functional.glu(input, int(dim))
