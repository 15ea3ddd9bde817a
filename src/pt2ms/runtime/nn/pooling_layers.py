"""Pooling and unpooling layers."""

from __future__ import annotations

from typing import Any

from mindspore import Tensor, nn

from pt2ms.runtime.nn.arguments import _repeated, _settings
from pt2ms.runtime.nn.base import Layer, _start_as_layer
from pt2ms.runtime.nn.pooling import (
    _adaptive_avg_pool,
    _adaptive_max_pool,
    _avg_pool,
    _lp_pool,
    _max_pool,
    _max_unpool,
)


class _WindowLayer(Layer):
    _dims = 0

    def __init__(self, kernel_size: Any, stride: Any = None, padding: Any = 0) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.stride = kernel_size if stride is None else stride
        self.padding = padding

    def _window(self) -> tuple[Any, Any, Any]:
        return self.kernel_size, self.stride, self.padding

    def _repeat_window(self) -> None:
        """Some of PyTorch's layers keep tuples, and the others what they were given."""
        self.kernel_size, self.stride, self.padding = (_repeated(size, self._dims) for size in self._window())

    def extend_repr(self) -> str:
        return _settings(self, "kernel_size stride padding")


class _MaxPoolNd(_WindowLayer):
    """MindSpore's pooling layers have other attributes, and ignore those that are set later."""

    def __init__(
        self,
        kernel_size: Any,
        stride: Any = None,
        padding: Any = 0,
        dilation: Any = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__(kernel_size, stride, padding)
        self.dilation = dilation
        self.return_indices = return_indices
        self.ceil_mode = ceil_mode

    def construct(self, input: Tensor) -> Any:
        return _max_pool(
            self._dims, input, *self._window(), self.dilation, self.ceil_mode, self.return_indices
        )


class _AvgPoolNd(_WindowLayer):
    """MindSpore's pooling layers have other attributes, and ignore those that are set later."""

    def __init__(
        self,
        kernel_size: Any,
        stride: Any = None,
        padding: Any = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding)
        self.ceil_mode = ceil_mode
        self.count_include_pad = count_include_pad
        self.divisor_override = divisor_override
        if self._dims == 1:
            self._repeat_window()

    def construct(self, input: Tensor) -> Tensor:
        options = (self.ceil_mode, self.count_include_pad, self.divisor_override)
        return _avg_pool(self._dims, input, *self._window(), *options)


class _MaxUnpoolNd(_WindowLayer):
    def __init__(self, kernel_size: Any, stride: Any = None, padding: Any = 0) -> None:
        super().__init__(kernel_size, stride, padding)
        self._repeat_window()

    def construct(self, input: Tensor, indices: Tensor, output_size: Any = None) -> Tensor:
        return _max_unpool(self._dims, input, indices, *self._window(), output_size)


class _LPPoolNd(Layer):
    _dims = 0

    def __init__(
        self, norm_type: float, kernel_size: Any, stride: Any = None, ceil_mode: bool = False
    ) -> None:
        super().__init__()
        self.norm_type = norm_type
        self.kernel_size = kernel_size
        self.stride = stride
        self.ceil_mode = ceil_mode

    def construct(self, input: Tensor) -> Tensor:
        return _lp_pool(self._dims, input, self.norm_type, self.kernel_size, self.stride, self.ceil_mode)


class _AdaptivePool(Layer):
    _dims = 0

    def __init__(self, output_size: Any) -> None:
        _start_as_layer(self)
        self.output_size = output_size

    def extend_repr(self) -> str:
        return _settings(self, "output_size")


class _AdaptiveAvgPoolNd(_AdaptivePool):
    def construct(self, input: Tensor) -> Tensor:
        return _adaptive_avg_pool(self._dims, input, self.output_size)


class _AdaptiveMaxPoolNd(_AdaptivePool):
    def __init__(self, output_size: Any, return_indices: bool = False) -> None:
        super().__init__(output_size)
        self.return_indices = return_indices

    def construct(self, input: Tensor) -> Any:
        return _adaptive_max_pool(self._dims, input, self.output_size, self.return_indices)


class MaxPool1d(_MaxPoolNd):
    """The stride of `nn.MaxPool1d` is 1 by default, and it ignores attributes that are set later."""

    _dims = 1


class MaxPool2d(_MaxPoolNd):
    """The stride of `nn.MaxPool2d` is 1 by default, and it ignores attributes that are set later."""

    _dims = 2


class MaxPool3d(_MaxPoolNd):
    """The stride of `nn.MaxPool3d` is 1 by default, and it ignores attributes that are set later."""

    _dims = 3


class AvgPool1d(_AvgPoolNd):
    """The stride of `nn.AvgPool1d` is 1 by default, and it ignores attributes that are set later."""

    _dims = 1


class AvgPool2d(_AvgPoolNd):
    """The stride of `nn.AvgPool2d` is 1 by default, and it ignores attributes that are set later."""

    _dims = 2


class AvgPool3d(_AvgPoolNd):
    """The stride of `nn.AvgPool3d` is 1 by default, and it ignores attributes that are set later."""

    _dims = 3


class MaxUnpool1d(_MaxUnpoolNd):
    """`nn.MaxUnpool1d` refuses a list for `output_size`."""

    _dims = 1


class MaxUnpool2d(_MaxUnpoolNd):
    """`nn.MaxUnpool2d` refuses a list for `output_size`."""

    _dims = 2


class MaxUnpool3d(_MaxUnpoolNd):
    """`nn.MaxUnpool3d` refuses a list for `output_size`."""

    _dims = 3


class LPPool1d(_LPPoolNd):
    """`nn.LPPool1d` refuses a single sample."""

    _dims = 1


class LPPool2d(_LPPoolNd):
    """`nn.LPPool2d` refuses a single sample."""

    _dims = 2


class LPPool3d(_LPPoolNd):
    """MindSpore has no such layer."""

    _dims = 3


class AdaptiveAvgPool1d(_AdaptiveAvgPoolNd):
    """`nn.AdaptiveAvgPool1d` refuses sizes that do not divide the length."""

    _dims = 1


class AdaptiveAvgPool2d(_AdaptiveAvgPoolNd, nn.AdaptiveAvgPool2d):
    """`nn.AdaptiveAvgPool2d` refuses NumPy integers."""

    _dims = 2


class AdaptiveAvgPool3d(_AdaptiveAvgPoolNd):
    """`nn.AdaptiveAvgPool3d` refuses NumPy integers."""

    _dims = 3


class AdaptiveMaxPool1d(_AdaptiveMaxPoolNd):
    """`nn.AdaptiveMaxPool1d` refuses sizes that do not divide the length."""

    _dims = 1


class AdaptiveMaxPool2d(_AdaptiveMaxPoolNd, nn.AdaptiveMaxPool2d):
    """`nn.AdaptiveMaxPool2d` refuses bfloat16."""

    _dims = 2


class AdaptiveMaxPool3d(_AdaptiveMaxPoolNd):
    """`nn.AdaptiveMaxPool3d` refuses bfloat16."""

    _dims = 3
