"""Dropout."""

from __future__ import annotations

import numpy as np
from mindspore import Tensor, ops

from pt2ms.runtime.data.randomness import _numpy_random
from pt2ms.runtime.internals import _COMPILING
from pt2ms.runtime.nn.arguments import _settings
from pt2ms.runtime.nn.base import Layer
from pt2ms.runtime.tensor.promotion import _in_dtype
from pt2ms.runtime.tensor.writes import _before_write, write

_SELU_FLOOR = -1.7580993408473766


def _noise(shape: tuple[int, ...]) -> Tensor:
    """Uniform numbers. Outside a graph, `ops.rand` spends a millisecond on a new kernel for each draw."""
    if _COMPILING:  # @jit.cond: True
        return ops.rand(shape)
    return Tensor.from_numpy(np.asarray(_numpy_random().random(shape, np.float32)))


def _keep_mask(shape: tuple[int, ...], p: float, kept: float) -> Tensor:
    """Zero with probability `p`, and otherwise `kept`."""
    if _COMPILING:  # @jit.cond: True
        return (ops.rand(shape) >= p).float() * kept
    return Tensor.from_numpy(np.asarray((_noise(shape).asnumpy() >= p) * np.float32(kept)))


def _dropped(
    input: Tensor, p: float, training: bool, inplace: bool, mask_dims: int, alpha: bool = False
) -> Tensor:
    """Each element of the first `mask_dims` axes is kept or dropped, together with all that it holds."""
    if p < 0 or p > 1:
        raise ValueError(f"dropout probability has to be between 0 and 1, but got {p}")
    if not training or p == 0 or input.size == 0:
        return input
    p = float(p)
    source = _before_write(input) if inplace else input
    shape = input.shape[:mask_dims] + (1,) * (input.ndim - mask_dims)
    if p == 1:
        output = source * 0
    elif alpha:  # Dropped values go to SELU's floor; mean and variance are then put back.
        scale = ((1 - p) * (1 + p * _SELU_FLOOR**2)) ** -0.5
        mask = _in_dtype(_keep_mask(shape, p, scale), input.dtype)
        output = (source - _SELU_FLOOR) * mask + (1 - p) * _SELU_FLOOR * scale
    else:
        output = source * _in_dtype(_keep_mask(shape, p, 1 / (1 - p)), input.dtype)
    return write(input, output) if inplace else output


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`ops.dropout` refuses a `p` of 0 or 1, and cannot work in place."""
    return _dropped(input, p, training, inplace, input.ndim)


def dropout1d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`ops.dropout1d` refuses a `p` of 0 or 1, and cannot work in place."""
    return _dropped(input, p, training, inplace, 2 if input.ndim == 3 else 1)


def dropout2d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`ops.dropout2d` needs four dimensions, and cannot work in place."""
    return _dropped(input, p, training, inplace, 2)


def dropout3d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`ops.dropout3d` needs five dimensions, and cannot work in place."""
    return _dropped(input, p, training, inplace, 2 if input.ndim == 5 else 1)


def alpha_dropout(input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False) -> Tensor:
    """MindSpore has no alpha dropout."""
    return _dropped(input, p, training, inplace, input.ndim, True)


def feature_alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """MindSpore has no alpha dropout."""
    return _dropped(input, p, training, inplace, 2, True)


class _DropoutNd(Layer):
    """MindSpore's dropout layers share no base."""

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        super().__init__()
        if p < 0 or p > 1:
            raise ValueError(f"dropout probability has to be between 0 and 1, but got {p}")
        self.p = p
        self.inplace = inplace

    def extend_repr(self) -> str:
        return _settings(self, "p inplace")


class Dropout(_DropoutNd):
    """`nn.Dropout` takes the probability of keeping, and starts in evaluation mode."""

    def construct(self, input: Tensor) -> Tensor:
        return dropout(input, self.p, self.training, self.inplace)


class Dropout1d(_DropoutNd):
    """`nn.Dropout1d` starts in evaluation mode."""

    def construct(self, input: Tensor) -> Tensor:
        return dropout1d(input, self.p, self.training, self.inplace)


class Dropout2d(_DropoutNd):
    """`nn.Dropout2d` starts in evaluation mode."""

    def construct(self, input: Tensor) -> Tensor:
        return dropout2d(input, self.p, self.training, self.inplace)


class Dropout3d(_DropoutNd):
    """`nn.Dropout3d` starts in evaluation mode."""

    def construct(self, input: Tensor) -> Tensor:
        return dropout3d(input, self.p, self.training, self.inplace)


class AlphaDropout(_DropoutNd):
    """MindSpore has no alpha dropout."""

    def construct(self, input: Tensor) -> Tensor:
        return alpha_dropout(input, self.p, self.training)


class FeatureAlphaDropout(_DropoutNd):
    """MindSpore has no alpha dropout."""

    def construct(self, input: Tensor) -> Tensor:
        return feature_alpha_dropout(input, self.p, self.training)
