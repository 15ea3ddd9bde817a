"""Fourier transforms, built from the one-dimensional kernels whose values and gradients are right."""

from __future__ import annotations

from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, ops

from pt2ms.runtime.tensor.complex_numbers import conj, tensor_complex
from pt2ms.runtime.tensor.creation import _created
from pt2ms.runtime.tensor.promotion import _axes, _floated

# A Hermitian transform is the real one of the opposite direction.
_OPPOSITE_NORM = {None: "forward", "backward": "forward", "forward": "backward", "ortho": "ortho"}


def _transformed(transform: Any, input: Tensor, n: Any, dim: int, norm: str | None) -> Tensor:
    return transform(_floated(input), None if n is None or n == -1 else int(n), int(dim), norm)


def _as_complex(input: Tensor) -> Tensor:
    return input if input.is_complex() else tensor_complex(_floated(input), ops.zeros_like(_floated(input)))


def fft(input: Tensor, n: Any = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """`ops.fft` refuses booleans."""
    return _transformed(ops.fft, _as_complex(input), n, dim, norm)


def ifft(input: Tensor, n: Any = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """`ops.ifft` refuses booleans."""
    return _transformed(ops.ifft, _as_complex(input), n, dim, norm)


def rfft(input: Tensor, n: Any = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """`ops.rfft` refuses booleans."""
    return _transformed(ops.rfft, input, n, dim, norm)


def irfft(input: Tensor, n: Any = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """`ops.irfft` refuses booleans."""
    return _transformed(ops.irfft, _as_complex(input), n, dim, norm)


def hfft(input: Tensor, n: Any = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """`ops.hfft` refuses booleans."""
    return irfft(conj(input), n, dim, _OPPOSITE_NORM[norm])


def ihfft(input: Tensor, n: Any = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The gradient of `ops.ihfft` is wrong."""
    return conj(rfft(input, n, dim, _OPPOSITE_NORM[norm]))


def _along_axes(
    on_last: Any, on_others: Any, input: Tensor, s: Any, dim: Any, norm: str | None, from_real: bool = False
) -> Tensor:
    """A transform from real values has to come first, and one to real values last."""
    axes = _axes(list(range(-len(s), 0)) if dim is None and s is not None else dim, input.ndim)
    if s is not None and len(s) != len(axes):
        raise RuntimeError("When given, dim and s must have the same length")
    sizes = [None] * len(axes) if s is None else [input.shape[a] if n == -1 else n for a, n in zip(axes, s)]
    result = on_last(input, sizes[-1], axes[-1], norm) if from_real else input
    for size, axis in zip(sizes[:-1], axes[:-1]):
        result = on_others(result, size, axis, norm)
    return result if from_real else on_last(result, sizes[-1], axes[-1], norm)


def fft2(input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None) -> Tensor:
    """`ops.fft2` refuses a single number for `dim`."""
    return _along_axes(fft, fft, input, s, dim, norm)


def fftn(input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None) -> Tensor:
    """`ops.fftn` refuses a single number for `dim`."""
    return _along_axes(fft, fft, input, s, dim, norm)


def ifft2(input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None) -> Tensor:
    """`ops.ifft2` refuses a single number for `dim`."""
    return _along_axes(ifft, ifft, input, s, dim, norm)


def ifftn(input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None) -> Tensor:
    """`ops.ifftn` refuses a single number for `dim`."""
    return _along_axes(ifft, ifft, input, s, dim, norm)


def rfft2(input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None) -> Tensor:
    """`ops.rfft2` refuses a single number for `dim`."""
    return _along_axes(rfft, fft, input, s, dim, norm, from_real=True)


def rfftn(input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None) -> Tensor:
    """`ops.rfftn` refuses a single number for `dim`."""
    return _along_axes(rfft, fft, input, s, dim, norm, from_real=True)


def irfft2(input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None) -> Tensor:
    """`ops.irfft2` refuses a single number for `dim`."""
    return _along_axes(irfft, ifft, input, s, dim, norm)


def irfftn(input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None) -> Tensor:
    """`ops.irfftn` refuses a single number for `dim`."""
    return _along_axes(irfft, ifft, input, s, dim, norm)


def hfft2(input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None) -> Tensor:
    """`ops.hfft2` refuses a single number for `dim`."""
    return _along_axes(hfft, fft, input, s, dim, norm)


def hfftn(input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None) -> Tensor:
    """`ops.hfftn` refuses a single number for `dim`."""
    return _along_axes(hfft, fft, input, s, dim, norm)


def ihfft2(input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None) -> Tensor:
    """The gradient of `ops.ihfft2` is wrong."""
    return _along_axes(ihfft, ifft, input, s, dim, norm, from_real=True)


def ihfftn(input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None) -> Tensor:
    """The gradient of `ops.ihfftn` is wrong."""
    return _along_axes(ihfft, ifft, input, s, dim, norm, from_real=True)


def _rolled_by_halves(input: Tensor, dim: Any, direction: int) -> Tensor:
    for axis in _axes(dim, input.ndim):
        size = input.shape[axis]
        input = ops.gather(input, Tensor(np.roll(np.arange(size), direction * (size // 2))), axis)
    return input


def fftshift(input: Tensor, dim: Any = None) -> Tensor:
    """The gradient of `ops.fftshift` is wrong on some calls."""
    return _rolled_by_halves(input, dim, 1)


def ifftshift(input: Tensor, dim: Any = None) -> Tensor:
    """The gradient of `ops.ifftshift` is wrong on some calls."""
    return _rolled_by_halves(input, dim, -1)


def _from_float64(values: Any, dtype: Any = None, **options: Any) -> Tensor:
    return _created(Tensor(values, mindspore.float32 if dtype is None else dtype), **options)


def fftfreq(n: int, d: float = 1.0, **options: Any) -> Tensor:
    """`ops.fftfreq` takes no `device`."""
    return _from_float64(np.fft.fftfreq(n, d), **options)


def rfftfreq(n: int, d: float = 1.0, **options: Any) -> Tensor:
    """`ops.rfftfreq` takes no `device`."""
    return _from_float64(np.fft.rfftfreq(n, d), **options)
