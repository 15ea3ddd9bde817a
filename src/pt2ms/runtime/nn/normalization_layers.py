"""Normalisation layers."""

from __future__ import annotations

from typing import Any

import mindspore
from mindspore import Tensor, mint, nn, ops

from pt2ms.runtime.nn.arguments import _ints, _lacks_batch, _settings, _while_compiling
from pt2ms.runtime.nn.base import Layer, _filled, _new_parameter, _start_as_layer
from pt2ms.runtime.nn.cells import add_module, named_children
from pt2ms.runtime.nn.init import ones_, zeros_
from pt2ms.runtime.nn.linear import _add_weight_and_bias
from pt2ms.runtime.nn.normalization import (
    batch_norm,
    group_norm,
    instance_norm,
    layer_norm,
    local_response_norm,
    rms_norm,
)

_ONE_BATCH = Tensor(1, mindspore.int64)


def _reset_to_identity(layer: Any) -> None:
    if layer.weight is not None:
        ones_(layer.weight)
    if getattr(layer, "bias", None) is not None:
        zeros_(layer.bias)


class _NormBase(Layer):
    """MindSpore's layers keep their statistics as parameters, under other names."""

    _version = 2

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: Any = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.num_features = size = int(num_features)
        self.eps = eps
        self.momentum = momentum
        self.affine = affine
        self.track_running_stats = tracks = track_running_stats
        _add_weight_and_bias(self, size if affine else None, size if affine and bias else None, dtype)
        self.register_buffer("running_mean", _filled(size, 0, dtype) if tracks else None)
        self.register_buffer("running_var", _filled(size, 1, dtype) if tracks else None)
        self.register_buffer("num_batches_tracked", Tensor(0, mindspore.int64) if tracks else None)
        self.reset_parameters()

    def reset_running_stats(self) -> None:
        if self.track_running_stats:
            zeros_(self.running_mean)
            ones_(self.running_var)
            zeros_(self.num_batches_tracked)

    def reset_parameters(self) -> None:
        self.reset_running_stats()
        _reset_to_identity(self)

    def extend_repr(self) -> str:
        return f"{self.num_features}, {_settings(self, 'eps momentum affine track_running_stats')}"


class _BatchNorm(_NormBase):
    """MindSpore's batch normalisation layers share no public base with PyTorch's attributes."""

    _ranks: tuple[int, ...] = ()

    def _check_input_dim(self, input: Tensor) -> None:
        if self._ranks and input.ndim not in self._ranks:
            raise ValueError(f"expected a number of dimensions in {self._ranks}, got {input.ndim}D input")

    def construct(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        mean, variance, momentum = self.running_mean, self.running_var, self.momentum
        if not self.training:
            return batch_norm(input, mean, variance, self.weight, self.bias, mean is None, 0.0, self.eps)
        counter = self.num_batches_tracked
        if not self.track_running_stats:
            mean, variance = None, None
        elif counter is not None and momentum is None:
            momentum = 1 / ops.assign_add(counter, _ONE_BATCH).double()
        elif counter is not None:
            ops.assign_add(counter, _ONE_BATCH)
        momentum = 0.0 if momentum is None else momentum
        return batch_norm(input, mean, variance, self.weight, self.bias, True, momentum, self.eps)


class BatchNorm1d(_BatchNorm):
    """`nn.BatchNorm1d` has the opposite momentum and other state keys, and starts in evaluation mode."""

    _ranks = (2, 3)


class BatchNorm2d(_BatchNorm):
    """`nn.BatchNorm2d` has the opposite momentum and other state keys, and starts in evaluation mode."""

    _ranks = (4,)


class BatchNorm3d(_BatchNorm):
    """`nn.BatchNorm3d` has the opposite momentum and other state keys, and starts in evaluation mode."""

    _ranks = (5,)


class SyncBatchNorm(_BatchNorm):
    """`nn.SyncBatchNorm` needs an Ascend device. In one process this is plain batch normalisation."""

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: Any = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        process_group: Any = None,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias)
        self.process_group = process_group

    def construct(self, input: Tensor) -> Tensor:
        if self.training and _has_peers():
            raise NotImplementedError("SyncBatchNorm cannot share its statistics between processes")
        return _BatchNorm.construct(self, input)

    @classmethod
    def convert_sync_batchnorm(cls, module: nn.Cell, process_group: Any = None) -> nn.Cell:
        result = module
        if isinstance(module, _BatchNorm):
            settings = (module.eps, module.momentum, module.affine, module.track_running_stats)
            result = SyncBatchNorm(module.num_features, *settings, process_group)
            for name in ("weight", "bias", "running_mean", "running_var", "num_batches_tracked", "training"):
                setattr(result, name, getattr(module, name))
        for name, child in list(named_children(module)):
            converted = cls.convert_sync_batchnorm(child, process_group)
            if converted is not child or result is not module:
                add_module(result, name, converted)
        return result


@_while_compiling
def _has_peers() -> bool:
    return bool(mint.distributed.is_initialized() and mint.distributed.get_world_size() > 1)


class _InstanceNorm(_NormBase):
    """MindSpore has no instance normalisation on CPU."""

    _dims = 0

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: Any = 0.1,
        affine: bool = False,
        track_running_stats: bool = False,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias)

    def _check_input_dim(self, input: Tensor) -> None:
        _lacks_batch(input, self._dims)

    def _get_no_batch_dim(self) -> int:
        return self._dims + 1

    def construct(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        single = input.ndim == self._get_no_batch_dim()
        output = instance_norm(
            input.unsqueeze(0) if single else input,
            self.running_mean,
            self.running_var,
            self.weight,
            self.bias,
            self.training or not self.track_running_stats,
            0.0 if self.momentum is None else self.momentum,
            self.eps,
        )
        return output.squeeze(0) if single else output


class InstanceNorm1d(_InstanceNorm):
    """`nn.InstanceNorm1d` has no CPU kernel."""

    _dims = 1


class InstanceNorm2d(_InstanceNorm):
    """`nn.InstanceNorm2d` has no CPU kernel."""

    _dims = 2


class InstanceNorm3d(_InstanceNorm):
    """`nn.InstanceNorm3d` has no CPU kernel."""

    _dims = 3


class GroupNorm(Layer, mint.nn.GroupNorm):
    """`mint.nn.GroupNorm` keeps a weight and a bias with `affine=False`, and has no `reset_parameters`."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        _start_as_layer(self)
        if num_channels % num_groups:
            raise ValueError(f"num_channels ({num_channels}) must be divisible by num_groups ({num_groups})")
        self.num_groups = int(num_groups)
        self.num_channels = size = int(num_channels)
        self.eps = eps
        self.affine = affine
        _add_weight_and_bias(self, size if affine else None, size if affine and bias else None, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        _reset_to_identity(self)

    def construct(self, input: Tensor) -> Tensor:
        return group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

    def extend_repr(self) -> str:
        return f"{self.num_groups}, {self.num_channels}, {_settings(self, 'eps affine')}"


class _TrailingNorm(Layer):
    def __init__(self, normalized_shape: Any, eps: Any, elementwise_affine: bool) -> None:
        super().__init__()
        self.normalized_shape = _ints(normalized_shape)
        self.eps = eps
        self.elementwise_affine = elementwise_affine

    def reset_parameters(self) -> None:
        _reset_to_identity(self)

    def extend_repr(self) -> str:
        return f"{self.normalized_shape}, {_settings(self, 'eps elementwise_affine')}"


class LayerNorm(_TrailingNorm):
    """`nn.LayerNorm` has another `eps` and other state keys, and refuses an integer shape."""

    def __init__(
        self,
        normalized_shape: Any,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(normalized_shape, eps, elementwise_affine)
        shape = self.normalized_shape if elementwise_affine else None
        _add_weight_and_bias(self, shape, shape if bias else None, dtype)
        self.reset_parameters()

    def construct(self, input: Tensor) -> Tensor:
        return layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)


class RMSNorm(_TrailingNorm):
    """MindSpore has no such layer."""

    def __init__(
        self,
        normalized_shape: Any,
        eps: float | None = None,
        elementwise_affine: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(normalized_shape, eps, elementwise_affine)
        self.weight = _new_parameter(self.normalized_shape, dtype) if elementwise_affine else None
        self.reset_parameters()

    def construct(self, x: Tensor) -> Tensor:
        return rms_norm(x, self.normalized_shape, self.weight, self.eps)


class LocalResponseNorm(Layer):
    """`nn.LRN` takes a radius, and does not divide `alpha` by the size."""

    def __init__(self, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> None:
        super().__init__()
        self.size = size
        self.alpha = alpha
        self.beta = beta
        self.k = k

    def construct(self, input: Tensor) -> Tensor:
        return local_response_norm(input, self.size, self.alpha, self.beta, self.k)
