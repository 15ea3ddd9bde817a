"""Layers that learn their input size from the first call, or from a checkpoint."""

from __future__ import annotations

from typing import Any

from mindspore import Parameter, Tensor

from pt2ms.runtime.internals import _renew
from pt2ms.runtime.nn.base import Layer
from pt2ms.runtime.nn.convolution_layers import (
    Conv1d,
    Conv2d,
    Conv3d,
    ConvTranspose1d,
    ConvTranspose2d,
    ConvTranspose3d,
)
from pt2ms.runtime.nn.linear import Linear
from pt2ms.runtime.nn.normalization_layers import (
    BatchNorm1d,
    BatchNorm2d,
    BatchNorm3d,
    InstanceNorm1d,
    InstanceNorm2d,
    InstanceNorm3d,
)


class _LazyLayer(Layer):
    """Starts with an input size of zero. The layer that it turns into is its last base."""

    _size_name = ""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(0, *args, **kwargs)
        self._arguments = (args, kwargs)

    def has_uninitialized_params(self) -> bool:
        return not getattr(self, self._size_name)

    def _input_size(self, input: Tensor) -> int:
        return int(input.shape[-1])

    def _saved_size(self, weight: Tensor) -> int:
        return int(weight.shape[-1])

    def _take_size(self, size: int) -> None:
        lazy = next(
            kind
            for kind in type(self).__mro__[::-1]
            if issubclass(kind, _LazyLayer) and len(kind.__bases__) > 1
        )
        args, kwargs = self._arguments
        sized = lazy.__bases__[-1](size, *args, **kwargs)
        for name, value in sized.state_dict().items():
            own = getattr(self, name)
            if isinstance(own, Parameter):
                _renew(own, value.astype(own.dtype))  # An optimizer may hold it already.
            else:
                setattr(self, name, value.astype(own.dtype))
        setattr(self, self._size_name, size)
        if type(self) is lazy:
            self.__class__ = type(sized)

    def initialize_parameters(self, input: Tensor) -> None:
        if self.has_uninitialized_params():
            self._take_size(self._input_size(input))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        call = super().__call__
        self.initialize_parameters(args[0] if args else kwargs["input"])
        return call(*args, **kwargs)

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *rest: Any) -> None:
        load = super()._load_from_state_dict
        saved = state_dict.get(prefix + "weight", state_dict.get(prefix + "running_mean"))
        if self.has_uninitialized_params() and saved is not None and saved.size:
            self._take_size(self._saved_size(saved))
        load(state_dict, prefix, *rest)


class LazyLinear(_LazyLayer, Linear):
    """MindSpore has no layers that infer their input size."""

    _size_name = "in_features"


class _LazyConvolution(_LazyLayer):
    _size_name = "in_channels"

    def _input_size(self, input: Tensor) -> int:
        return int(input.shape[-1 - self._dims])

    def _saved_size(self, weight: Tensor) -> int:
        return int(weight.shape[0] if self.transposed else weight.shape[1] * self.groups)


class _LazyNorm(_LazyLayer):
    _size_name = "num_features"

    def __init__(
        self,
        eps: float = 1e-5,
        momentum: Any = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(eps, momentum, affine, track_running_stats, *args, **kwargs)

    def _input_size(self, input: Tensor) -> int:
        return int(input.shape[1])


class LazyConv1d(_LazyConvolution, Conv1d):
    """MindSpore has no layers that infer their input size."""


class LazyConv2d(_LazyConvolution, Conv2d):
    """MindSpore has no layers that infer their input size."""


class LazyConv3d(_LazyConvolution, Conv3d):
    """MindSpore has no layers that infer their input size."""


class LazyConvTranspose1d(_LazyConvolution, ConvTranspose1d):
    """MindSpore has no layers that infer their input size."""


class LazyConvTranspose2d(_LazyConvolution, ConvTranspose2d):
    """MindSpore has no layers that infer their input size."""


class LazyConvTranspose3d(_LazyConvolution, ConvTranspose3d):
    """MindSpore has no layers that infer their input size."""


class LazyBatchNorm1d(_LazyNorm, BatchNorm1d):
    """MindSpore has no layers that infer their input size."""


class LazyBatchNorm2d(_LazyNorm, BatchNorm2d):
    """MindSpore has no layers that infer their input size."""


class LazyBatchNorm3d(_LazyNorm, BatchNorm3d):
    """MindSpore has no layers that infer their input size."""


class LazyInstanceNorm1d(_LazyNorm, InstanceNorm1d):
    """MindSpore has no layers that infer their input size."""


class LazyInstanceNorm2d(_LazyNorm, InstanceNorm2d):
    """MindSpore has no layers that infer their input size."""


class LazyInstanceNorm3d(_LazyNorm, InstanceNorm3d):
    """MindSpore has no layers that infer their input size."""
