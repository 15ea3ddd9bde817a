"""In-place methods that replace a tensor's values, or its shape."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import mindspore
import numpy as np
from mindspore import Parameter, Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.internals import (
    _COMPILING,
    _is_closure_input,
    _is_tracked,
    _is_tracked_leaf,
    _renew,
    _strided_view,
)
from pt2ms.runtime.tensor.creation import _sizes, zeros
from pt2ms.runtime.tensor.dtypes import finfo, iinfo
from pt2ms.runtime.tensor.indexing import setitem
from pt2ms.runtime.tensor.sampling import bernoulli, rand, randint, randn
from pt2ms.runtime.tensor.shapes import as_strided, squeeze
from pt2ms.runtime.tensor.writes import _store, write


@tensor_method("copy_")
def copy_(self: Tensor, src: Any = None, non_blocking: bool = False, *, other: Any = None) -> Tensor:
    """MindSpore's `copy_` does nothing to most views, and gives the others wrong gradients."""
    return write(self, other if src is None else src)


@tensor_method("fill_")
def fill_(input: Tensor, value: Any) -> Tensor:
    """MindSpore's `fill_` has no CPU kernel."""
    return write(input, value)


@tensor_method("zero_")
def zero_(input: Tensor) -> Tensor:
    """MindSpore's `zero_` has no CPU kernel."""
    return write(input, 0)


@tensor_method("fill_diagonal_")
def fill_diagonal_(self: Tensor, fill_value: Any, wrap: bool = False) -> Tensor:
    """MindSpore's `fill_diagonal_` has no CPU kernel."""
    if wrap and self.ndim == 2:
        index = np.unravel_index(np.arange(0, self.size, self.shape[1] + 1), self.shape)
    else:
        index = (np.arange(min(self.shape)),) * self.ndim
    setitem(self, index, fill_value)
    return self


@tensor_method("apply_")
def apply_(self: Tensor, callable: Callable[[Any], Any]) -> Tensor:
    """MindSpore has no `apply_`."""
    return write(self, np.reshape([callable(value) for value in self.reshape(-1).tolist()], self.shape))


def _noise_dtype(tensor: Tensor) -> Any:
    return tensor.dtype if tensor.dtype == mindspore.float64 or tensor.is_complex() else mindspore.float32


def _uniform_like(tensor: Tensor, generator: Any) -> Tensor:
    return rand(tensor.shape, generator=generator, dtype=_noise_dtype(tensor))


def _normal_like(tensor: Tensor, mean: Any, std: Any, generator: Any) -> Tensor:
    if std < 0:
        raise ValueError(f"std must not be negative, but is {std}")
    return randn(tensor.shape, generator=generator, dtype=_noise_dtype(tensor)) * float(std) + float(mean)


@tensor_method("normal_")
def normal_(self: Tensor, mean: Any = 0, std: Any = 1, *, generator: Any = None) -> Tensor:
    """MindSpore's `normal_` has no CPU kernel."""
    return write(self, _normal_like(self, mean, std, generator))


@tensor_method("log_normal_")
def log_normal_(self: Tensor, mean: Any = 1, std: Any = 2, *, generator: Any = None) -> Tensor:
    """MindSpore has no `log_normal_`."""
    return write(self, ops.exp(_normal_like(self, mean, std, generator)))


@tensor_method("uniform_")
def uniform_(self: Tensor, from_: Any = 0, to: Any = 1, *, generator: Any = None) -> Tensor:
    """MindSpore's `uniform_` has no CPU kernel."""
    if from_ > to:
        raise ValueError(f"uniform_ needs its lower bound first, but got {from_} and {to}")
    return write(self, _uniform_like(self, generator) * float(to - from_) + float(from_))


@tensor_method("bernoulli_")
def bernoulli_(self: Tensor, p: Any = 0.5, *, generator: Any = None) -> Tensor:
    """MindSpore's `bernoulli_` has no CPU kernel."""
    chances = ops.stop_gradient(p) if isinstance(p, Tensor) else Tensor(float(p))
    return write(self, bernoulli(chances.broadcast_to(self.shape), generator=generator))


@tensor_method("exponential_")
def exponential_(self: Tensor, lambd: float = 1, *, generator: Any = None) -> Tensor:
    """MindSpore's `exponential_` has no CPU kernel."""
    # Never 0 or infinite, since Gumbel noise takes its logarithm.
    chances = mint.clamp(_uniform_like(self, generator), min=2.0**-25).double()
    return write(self, -ops.log(chances) / float(lambd))


@tensor_method("geometric_")
def geometric_(self: Tensor, p: float, *, generator: Any = None) -> Tensor:
    """MindSpore has no `geometric_`."""
    return write(self, ops.ceil(exponential_(zeros(self.shape), -math.log1p(-p), generator=generator)))


@tensor_method("cauchy_")
def cauchy_(self: Tensor, median: float = 0, sigma: float = 1, *, generator: Any = None) -> Tensor:
    """MindSpore has no `cauchy_`."""
    return write(
        self, ops.tan((_uniform_like(self, generator) - 0.5) * math.pi) * float(sigma) + float(median)
    )


@tensor_method("random_")
def random_(self: Tensor, *bounds: Any, to: Any = None, generator: Any = None) -> Tensor:
    """MindSpore's `random_` has no CPU kernel."""
    bounds = bounds if to is None else (*bounds, to)
    low, high = (0, None, *bounds)[-2:] if len(bounds) != 1 else (0, bounds[0])
    if high is None and self.is_floating_point():
        high = int(2 / finfo(self.dtype).eps) + 1  # Up to where it holds every whole number.
    elif high is None:
        high = 2 if self.dtype == mindspore.bool_ else min(iinfo(self.dtype).max + 1, 2**63 - 1)
    return write(self, randint(low, high, self.shape, generator=generator))


def set_data(self: Any, value: Any) -> None:
    """After `x.data = ...` with another shape or dtype, MindSpore's kernels may still use the old ones."""
    if _COMPILING:  # @jit.cond: True
        if not isinstance(self, Parameter) or (value.shape, value.dtype) != (self.shape, self.dtype):
            raise NotImplementedError("in a graph, `.data` can be assigned only on a Parameter, in its shape")
        self.copy_(ops.stop_gradient(value))
        return
    if not isinstance(self, Tensor) or (value.shape, value.dtype) == (self.shape, self.dtype):
        self.data = value
    elif not (_is_tracked(self) and _is_closure_input(self)):
        _renew(self, value.data)
    else:
        old, self.data = self.data, value  # A new tensor would not be the one that is being differentiated.
        probe = ops.ZerosLike()(self)
        if (probe.shape, probe.dtype) != (value.shape, value.dtype):
            self.data = old
            raise NotImplementedError(
                "MindSpore cannot change the shape of an input that it is differentiating: "
                "use the method without an underscore, and keep its result"
            )


def _become(tensor: Tensor, viewing: Callable[[Tensor], Tensor]) -> Tensor:
    """Turn the tensor into a view of itself."""
    if _COMPILING:  # @jit.cond: True
        return viewing(tensor)  # A graph's tensors keep their shape, so the caller goes on with the result.
    if _is_tracked(tensor) and not _is_tracked_leaf(tensor):
        _renew(tensor, viewing(Tensor(tensor)))  # Another identity keeps the old shape for backward.
    else:
        set_data(tensor, viewing(tensor.data))
    return tensor


@tensor_method("squeeze_")
def squeeze_(self: Tensor, *dims: Any, dim: Any = None) -> Tensor:
    """MindSpore has no `squeeze_`."""
    return _become(self, lambda old: squeeze(old, *dims, dim=dim))


@tensor_method("unsqueeze_")
def unsqueeze_(self: Tensor, dim: int) -> Tensor:
    """MindSpore has no `unsqueeze_`."""
    return _become(self, lambda old: old.unsqueeze(dim))


@tensor_method("transpose_")
def transpose_(self: Tensor, dim0: int, dim1: int) -> Tensor:
    """MindSpore has no `transpose_`."""
    return _become(self, lambda old: mint.transpose(old, dim0, dim1))


@tensor_method("swapaxes_")
def swapaxes_(self: Tensor, axis0: int, axis1: int) -> Tensor:
    """MindSpore has no `swapaxes_`."""
    return transpose_(self, axis0, axis1)


@tensor_method("swapdims_")
def swapdims_(self: Tensor, dim0: int, dim1: int) -> Tensor:
    """MindSpore has no `swapdims_`."""
    return transpose_(self, dim0, dim1)


@tensor_method("t_")
def t_(self: Tensor) -> Tensor:
    """MindSpore has no `t_`."""
    return _become(self, lambda old: old.t())


@tensor_method("as_strided_")
def as_strided_(input: Tensor, size: Any, stride: Any, storage_offset: int | None = None) -> Tensor:
    """MindSpore has no `as_strided_`."""
    return _become(input, lambda old: as_strided(old, size, stride, storage_offset))


def _resized(tensor: Tensor, shape: tuple[int, ...]) -> Tensor:
    """The tensor's memory in storage order under a new shape, in new memory if that needs more."""
    count, offset = math.prod(shape), tensor.storage_offset()
    held = tensor.untyped_storage().nbytes() // tensor.itemsize - offset if tensor.size else 0
    if 0 < count <= held:
        return _strided_view(tensor, (count,), (1,), offset).reshape(shape)
    grown = zeros(shape, dtype=tensor.dtype)
    if count and held:
        _store(grown.reshape(-1)[:held], _strided_view(tensor, (held,), (1,), offset))
    return grown


@tensor_method("resize_")
def resize_(self: Tensor, *sizes: Any, size: Any = None, memory_format: Any = None) -> Tensor:
    """MindSpore has no `resize_`."""
    shape = _sizes(sizes, size)
    return self if shape == self.shape else _become(self, lambda old: _resized(old, shape))


@tensor_method("resize_as_")
def resize_as_(input: Tensor, the_template: Tensor, *, memory_format: Any = None) -> Tensor:
    """MindSpore has no `resize_as_`."""
    return resize_(input, the_template.shape)


@tensor_method("set_")
def set_(
    self: Tensor, source: Any = None, storage_offset: int = 0, size: Any = None, stride: Any = None
) -> Tensor:
    """After MindSpore's `set_`, kernels may still use the old shape."""
    if size is not None and stride is None:
        stride = [math.prod(size[axis + 1 :]) for axis in range(len(size))]
    if size is not None:
        source = as_strided(source, size, stride, source.storage_offset() + storage_offset)
    set_data(self, zeros(0, dtype=self.dtype) if source is None else source)
    return self
