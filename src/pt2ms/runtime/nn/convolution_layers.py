"""Convolution layers."""

from __future__ import annotations

import math
from typing import Any

from mindspore import Tensor

from pt2ms.runtime.nn.arguments import _ints, _settings
from pt2ms.runtime.nn.base import Layer
from pt2ms.runtime.nn.convolution import _convolve, _convolve_transposed, _padding_widths
from pt2ms.runtime.nn.linear import _add_weight_and_bias, _reset_by_fan_in
from pt2ms.runtime.nn.padding import pad


class _ConvNd(Layer):
    """MindSpore's convolution layers have other attributes, and ignore those that are set later."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any,
        padding: Any,
        dilation: Any,
        transposed: bool,
        output_padding: Any,
        groups: int,
        bias: bool,
        padding_mode: str,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if groups <= 0 or in_channels % groups or out_channels % groups:
            raise ValueError(f"groups={groups} must divide the channels, {in_channels} and {out_channels}")
        if padding_mode not in ("zeros", "reflect", "replicate", "circular"):
            raise ValueError(
                f"padding_mode must be zeros, reflect, replicate or circular, not {padding_mode}"
            )
        if isinstance(padding, str) and padding == "same" and max(stride) > 1:
            raise ValueError("padding='same' is not supported for strided convolutions")
        self.in_channels = int(in_channels)
        self.out_channels = int(out_channels)
        self.kernel_size = kernel_size
        self.stride = stride
        self.padding = padding
        self.dilation = dilation
        self.transposed = transposed
        self.output_padding = output_padding
        self.groups = int(groups)
        self.padding_mode = padding_mode
        self._reversed_padding_repeated_twice = _padding_widths(padding, kernel_size, dilation)
        whole, grouped = (in_channels, out_channels) if transposed else (out_channels, in_channels)
        shape = _ints((whole, grouped // groups, *kernel_size))
        _add_weight_and_bias(self, shape, self.out_channels if bias else None, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        _reset_by_fan_in(self, math.prod(self.weight.shape[1:]))

    def extend_repr(self) -> str:
        settings = _settings(self, "kernel_size stride padding dilation groups")
        return f"{self.in_channels}, {self.out_channels}, {settings}, bias={self.bias is not None}"


class _Convolution(_ConvNd):
    _dims = 0

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        kernel_size, stride, dilation = (_ints(size, self._dims) for size in (kernel_size, stride, dilation))
        padding = padding if isinstance(padding, str) else _ints(padding, self._dims)
        geometry = (kernel_size, stride, padding, dilation, False, (0,) * self._dims)
        super().__init__(in_channels, out_channels, *geometry, groups, bias, padding_mode, device, dtype)

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros":
            input, padding = pad(input, self._reversed_padding_repeated_twice, self.padding_mode), 0
        return _convolve(self._dims, input, weight, bias, self.stride, padding, self.dilation, self.groups)

    def construct(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)


class _ConvTransposeNd(_ConvNd):
    """MindSpore's transposed convolution layers have other attributes, and take no `output_size`."""

    def _output_padding(
        self,
        input: Tensor,
        output_size: Any,
        stride: Any,
        padding: Any,
        kernel_size: Any,
        num_spatial_dims: int,
        dilation: Any = None,
    ) -> tuple[int, ...]:
        if output_size is None:
            return _ints(self.output_padding, num_spatial_dims)
        extras: tuple[int, ...] = ()
        wanted = _ints(output_size)[-num_spatial_dims:]
        for axis in range(num_spatial_dims):
            span = (1 if dilation is None else dilation[axis]) * (kernel_size[axis] - 1) + 1
            least = (input.shape[axis - num_spatial_dims] - 1) * stride[axis] - 2 * padding[axis] + span
            if wanted[axis] < least or wanted[axis] >= least + stride[axis]:
                raise ValueError(
                    f"output_size {wanted} cannot be reached from an input of shape {input.shape}"
                )
            extras += (wanted[axis] - least,)
        return extras


class _TransposedConvolution(_ConvTransposeNd):
    _dims = 0

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        output_padding: Any = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Any = 1,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        if padding_mode != "zeros":
            raise ValueError(f"{type(self).__name__} supports only padding_mode='zeros'")
        kernel_size, stride, padding, dilation, output_padding = (
            _ints(size, self._dims) for size in (kernel_size, stride, padding, dilation, output_padding)
        )
        geometry = (kernel_size, stride, padding, dilation, True, output_padding)
        super().__init__(in_channels, out_channels, *geometry, groups, bias, padding_mode, device, dtype)

    def construct(self, input: Tensor, output_size: Any = None) -> Tensor:
        dims, stride, padding, dilation = self._dims, self.stride, self.padding, self.dilation
        extra = self._output_padding(input, output_size, stride, padding, self.kernel_size, dims, dilation)
        return _convolve_transposed(
            dims, input, self.weight, self.bias, stride, padding, extra, self.groups, dilation
        )


class Conv1d(_Convolution):
    """`nn.Conv1d` pads to the same size and has no bias by default, and has other attributes."""

    _dims = 1


class Conv2d(_Convolution):
    """`nn.Conv2d` pads to the same size and has no bias by default, and has other attributes."""

    _dims = 2


class Conv3d(_Convolution):
    """`nn.Conv3d` pads to the same size and has no bias by default, and has other attributes."""

    _dims = 3


class ConvTranspose1d(_TransposedConvolution):
    """`nn.Conv1dTranspose` has other defaults and attributes, and takes no `output_size`."""

    _dims = 1


class ConvTranspose2d(_TransposedConvolution):
    """`nn.Conv2dTranspose` has other defaults and attributes, and takes no `output_size`."""

    _dims = 2


class ConvTranspose3d(_TransposedConvolution):
    """`nn.Conv3dTranspose` has other defaults and attributes, and takes no `output_size`."""

    _dims = 3
