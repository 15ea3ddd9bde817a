"""Functions and layers that move values between axes."""

from __future__ import annotations

from typing import Any

from mindspore import Tensor, nn, ops

from pt2ms.runtime.nn.arguments import _ints, _on_batch
from pt2ms.runtime.nn.base import Layer, _start_as_layer


def _unfold_batch(input: Tensor, *window: Any) -> Tensor:
    return ops.unfold(input, *[_ints(size, 2) for size in window])


def functional_unfold(
    input: Tensor, kernel_size: Any, dilation: Any = 1, padding: Any = 0, stride: Any = 1
) -> Tensor:
    """`ops.unfold` refuses a single sample and NumPy integers."""
    return _on_batch(_unfold_batch, input, 2, kernel_size, dilation, padding, stride)


def _fold_batch(input: Tensor, output_size: Any, *window: Any) -> Tensor:
    return ops.fold(input, Tensor(_ints(output_size, 2)), *[_ints(size, 2) for size in window])


def fold(
    input: Tensor, output_size: Any, kernel_size: Any, dilation: Any = 1, padding: Any = 0, stride: Any = 1
) -> Tensor:
    """`ops.fold` needs a tensor for `output_size`, and refuses a single sample."""
    return _on_batch(_fold_batch, input, 1, output_size, kernel_size, dilation, padding, stride)


def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    """`ops.channel_shuffle` needs four dimensions."""
    grouped = input.reshape((input.shape[0], int(groups), input.shape[1] // int(groups), *input.shape[2:]))
    return ops.deepcopy(grouped.swapaxes(1, 2)).reshape(input.shape)


class Unfold(Layer):
    """`nn.Unfold` has other arguments, and lays out its result differently."""

    def __init__(self, kernel_size: Any, dilation: Any = 1, padding: Any = 0, stride: Any = 1) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.dilation = dilation
        self.padding = padding
        self.stride = stride

    def construct(self, input: Tensor) -> Tensor:
        return functional_unfold(input, self.kernel_size, self.dilation, self.padding, self.stride)


class Fold(Layer):
    """MindSpore has no such layer on CPU."""

    def __init__(
        self, output_size: Any, kernel_size: Any, dilation: Any = 1, padding: Any = 0, stride: Any = 1
    ) -> None:
        super().__init__()
        self.output_size = output_size
        self.kernel_size = kernel_size
        self.dilation = dilation
        self.padding = padding
        self.stride = stride

    def construct(self, input: Tensor) -> Tensor:
        return fold(input, self.output_size, self.kernel_size, self.dilation, self.padding, self.stride)


class ChannelShuffle(Layer):
    """`nn.ChannelShuffle` needs a batch of images."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.groups = groups

    def construct(self, input: Tensor) -> Tensor:
        return channel_shuffle(input, self.groups)


class Unflatten(Layer, nn.Unflatten):
    """`nn.Unflatten` has other names for its arguments and attributes."""

    def __init__(self, dim: int, unflattened_size: Any) -> None:
        _start_as_layer(self)
        self.dim = dim
        self.unflattened_size = unflattened_size

    def construct(self, input: Tensor) -> Tensor:
        axis = self.dim % input.ndim
        return input.reshape(input.shape[:axis] + _ints(self.unflattened_size) + input.shape[axis + 1 :])
