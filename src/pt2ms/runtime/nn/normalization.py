"""Normalisation, as functions."""

from __future__ import annotations

from typing import Any

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.internals import _COMPILING
from pt2ms.runtime.nn.arguments import _ints, _primitive
from pt2ms.runtime.nn.padding import _constant_pad
from pt2ms.runtime.tensor.promotion import _in_dtype, _widened
from pt2ms.runtime.tensor.writes import write


def _scaled_and_shifted(input: Tensor, weight: Tensor | None, bias: Tensor | None, shape: Any) -> Tensor:
    if weight is not None:
        input = input * weight.reshape(shape)
    return input if bias is None else input + bias.reshape(shape)


def _moments(input: Tensor, axes: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    centre = mint.mean(input, axes, True)
    return centre, mint.mean(ops.square(input - centre), axes, True)


def _update_state(state: Tensor, value: Tensor) -> None:
    """A write that no gradient sees."""
    if _COMPILING:  # @jit.cond: True
        ops.assign(state, ops.stop_gradient(value))  # A graph drops other writes to a buffer.
    else:
        write(ops.stop_gradient(state), ops.stop_gradient(value))


def _move_towards(statistic: Tensor | None, latest: Tensor, momentum: Any) -> None:
    if statistic is not None:
        # A graph would work out `statistic * (1 - momentum)` once, as a constant.
        _update_state(statistic, statistic + (latest.reshape(statistic.shape) - statistic) * momentum)


def _kernel_can_update(statistic: Tensor | None) -> bool:
    """The kernel updates a copy of a slice, or of a tensor of another dtype."""
    if statistic is None:
        return True
    if _COMPILING:  # @jit.cond: True
        return bool(statistic.dtype == mindspore.float32)
    return bool(
        statistic.dtype == mindspore.float32 and statistic.untyped_storage().nbytes() == statistic.nbytes
    )


def _or_filled(tensor: Tensor | None, fill: Any, shape: Any, dtype: Any) -> Tensor:
    """The kernels take no None."""
    return fill(shape, dtype) if tensor is None else _in_dtype(tensor, dtype)


def _batch_norm_by_kernel(
    input: Tensor,
    mean: Any,
    variance: Any,
    weight: Any,
    bias: Any,
    training: bool,
    momentum: float,
    eps: float,
) -> Tensor:
    shape, dtype = input.shape, input.dtype
    if mean is None and variance is None:
        momentum = 0.0  # A graph may use one tensor of ones for the weight and for the variance.
    output = _primitive(ops.BatchNorm)(training, eps, momentum)(
        input if len(shape) <= 4 else input.reshape(shape[0], shape[1], shape[2], -1),
        _or_filled(weight, ops.ones, shape[1], dtype),
        _or_filled(bias, ops.zeros, shape[1], dtype),
        _or_filled(mean, ops.zeros, shape[1], dtype),
        _or_filled(variance, ops.ones, shape[1], dtype),
    )[0]
    return output if len(shape) <= 4 else output.reshape(shape)


def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """`ops.batch_norm` refuses None, five dimensions and float64."""
    size = input.size
    if size == 0:
        return input
    count = size // input.shape[1]
    if training and count == 1:
        raise ValueError(f"Expected more than 1 value per channel when training, got shape {input.shape}")
    if not training and (running_mean is None or running_var is None):
        raise RuntimeError("running_mean and running_var must be defined in evaluation mode")
    wide = _widened(input)
    in_range = 0 < eps <= 1 and not isinstance(momentum, Tensor) and 0 <= momentum <= 1
    can_update = not training or (_kernel_can_update(running_mean) and _kernel_can_update(running_var))
    if wide.dtype == mindspore.float32 and in_range and can_update:
        output = _batch_norm_by_kernel(
            wide, running_mean, running_var, weight, bias, bool(training), float(momentum), float(eps)
        )
        return _in_dtype(output, input.dtype)
    shape = (-1,) + (1,) * (input.ndim - 2)
    centre: Any = running_mean
    variance: Any = running_var
    if training:
        centre, variance = _moments(wide, (0, *range(2, input.ndim)))
        _move_towards(running_mean, centre, momentum)
        _move_towards(running_var, variance * count / (count - 1), momentum)
    standard = (wide - centre.reshape(shape)) / ops.sqrt(_widened(variance).reshape(shape) + eps)
    return _in_dtype(_scaled_and_shifted(standard, weight, bias, shape), input.dtype)


def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """MindSpore has no instance normalisation on CPU."""
    if not use_input_stats or input.size == 0:
        return batch_norm(input, running_mean, running_var, weight, bias, False, momentum, eps)
    batch, channels = input.shape[:2]
    count = input.size // (batch * channels)
    if count == 1:
        raise ValueError(f"Expected more than 1 spatial element when training, got shape {input.shape}")
    if running_mean is not None or running_var is not None:
        centre, variance = _moments(_widened(input), tuple(range(2, input.ndim)))
        _move_towards(running_mean, mint.mean(centre, 0), momentum)
        _move_towards(running_var, mint.mean(variance, 0) * count / (count - 1), momentum)
    # Unlike group normalisation, this has a second derivative, which a gradient penalty needs.
    standard = batch_norm(input.reshape(1, batch * channels, count, 1), None, None, training=True, eps=eps)
    shape = (-1,) + (1,) * (input.ndim - 2)
    return _in_dtype(_scaled_and_shifted(standard.reshape(input.shape), weight, bias, shape), input.dtype)


def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """`ops.group_norm` refuses bfloat16."""
    if input.size == 0:
        return input
    wide, channels = _widened(input), input.shape[1]
    weight = _or_filled(weight, ops.ones, channels, wide.dtype)
    bias = _or_filled(bias, ops.zeros, channels, wide.dtype)
    return _in_dtype(ops.group_norm(wide, int(num_groups), weight, bias, float(eps)), input.dtype)


def _first_normalized_axis(input: Tensor, shape: tuple[int, ...]) -> int:
    if input.shape[-len(shape) :] != shape:
        raise RuntimeError(f"normalized_shape={shape} does not match an input of shape {input.shape}")
    return int(input.ndim - len(shape))


def layer_norm(
    input: Tensor,
    normalized_shape: Any,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """`ops.layer_norm` has no CPU kernel."""
    shape = _ints(normalized_shape)
    axis = _first_normalized_axis(input, shape)
    if input.size == 0:
        return input
    wide = _widened(input)
    if wide.dtype == mindspore.float32 and eps > 0:
        weight = _or_filled(weight, ops.ones, shape, wide.dtype)
        bias = _or_filled(bias, ops.zeros, shape, wide.dtype)
        output = _primitive(ops.LayerNorm)(axis, axis, float(eps))(wide, weight, bias)[0]
    else:
        centre, variance = _moments(wide, tuple(range(axis, input.ndim)))
        output = _scaled_and_shifted((wide - centre) / ops.sqrt(variance + eps), weight, bias, shape)
    return _in_dtype(output, input.dtype)


def rms_norm(
    input: Tensor, normalized_shape: Any, weight: Tensor | None = None, eps: float | None = None
) -> Tensor:
    """`ops.rms_norm` has no CPU kernel."""
    shape, wide = _ints(normalized_shape), _widened(input)
    axes = tuple(range(_first_normalized_axis(input, shape), input.ndim))
    if input.size == 0:
        return input
    if eps is None:
        eps = 2.0**-52 if wide.dtype == mindspore.float64 else 2.0**-23
    output = wide / ops.sqrt(mint.mean(ops.square(wide), axes, True) + eps)
    return _in_dtype(_scaled_and_shifted(output, weight, None, shape), input.dtype)


def local_response_norm(
    input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Tensor:
    """`ops.lrn` takes a radius, does not divide `alpha` by the size, and needs four dimensions."""
    if input.size == 0:
        return input
    size = int(size)
    squares = _constant_pad(ops.square(input), (0, 0) * (input.ndim - 2) + (size // 2, (size - 1) // 2))
    total = squares.narrow(1, 0, input.shape[1])
    for start in range(1, size):
        total = total + squares.narrow(1, start, input.shape[1])
    return input / (total * (alpha / size) + k) ** beta
