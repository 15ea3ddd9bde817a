"""Max pooling over windows at random steps."""

from __future__ import annotations

from typing import Any

import numpy as np
from mindspore import Tensor, mint, ops

from pt2ms.runtime.nn.arguments import _ints, _lacks_batch, _repeated
from pt2ms.runtime.nn.base import Layer
from pt2ms.runtime.nn.dropout import _noise


def _fractional_windows(lengths: Any, kernel: Any, sizes: Any, samples: Any) -> Tensor:
    """Flat places, as (plane, window, place in the window). `samples` has a row for each plane."""
    places = np.zeros((len(samples), 1, 1), np.int64)
    for axis, (length, width, size) in enumerate(zip(lengths, kernel, sizes)):
        if size + width - 1 > length:
            raise RuntimeError(f"A kernel of {width} and an output of {size} need more than {length} values")
        step, shift = samples.dtype.type((length - width) / max(size - 1, 1)), samples[:, axis, None]
        starts = ((np.arange(size, dtype=samples.dtype) + shift) * step).astype(int) - (shift * step).astype(
            int
        )
        starts[:, -1] = length - width
        along = starts[:, None, :, None, None] + np.arange(width)
        places = (places[:, :, None, :, None] * length + along).reshape(
            len(samples), places.shape[1] * size, places.shape[2] * width
        )
    return Tensor(places)


def _fractional_max_pool(
    dims: int,
    input: Tensor,
    kernel_size: Any,
    output_size: Any,
    output_ratio: Any,
    return_indices: bool,
    samples: Tensor | None,
) -> Any:
    _lacks_batch(input, dims)
    outer, lengths = input.shape[:-dims], input.shape[-dims:]
    if output_size is None:
        if output_ratio is None:
            raise ValueError("Fractional max pooling needs an output_size or an output_ratio")
        output_size = [length * ratio for length, ratio in zip(lengths, _repeated(output_ratio, dims))]
    sizes = _ints(output_size, dims)
    if input.size == 0:
        nothing = ops.zeros(outer + sizes, input.dtype)
        return (nothing, nothing.long()) if return_indices else nothing
    shifts = (_noise((*outer, dims)) if samples is None else samples).asnumpy().reshape(-1, dims)
    # In two dimensions, PyTorch takes the first number for the width.
    places = _fractional_windows(
        lengths, _ints(kernel_size, dims), sizes, shifts[:, ::-1] if dims == 2 else shifts
    )
    planes = input.reshape(len(shifts), -1)
    windows = ops.gather_elements(planes, 1, places.reshape(len(shifts), -1)).reshape(places.shape)
    indices = ops.gather_elements(places, 2, mint.max(windows, 2, True)[1]).squeeze(2)
    values = ops.gather_elements(planes, 1, indices).reshape(outer + sizes)
    return (values, indices.reshape(outer + sizes)) if return_indices else values


def fractional_max_pool2d(
    input: Tensor,
    kernel_size: Any,
    output_size: Any = None,
    output_ratio: Any = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Any:
    """`ops.fractional_max_pool2d` refuses a list for its sizes."""
    return _fractional_max_pool(
        2, input, kernel_size, output_size, output_ratio, return_indices, _random_samples
    )


def fractional_max_pool3d(
    input: Tensor,
    kernel_size: Any,
    output_size: Any = None,
    output_ratio: Any = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Any:
    """`ops.fractional_max_pool3d` refuses a list for its sizes."""
    return _fractional_max_pool(
        3, input, kernel_size, output_size, output_ratio, return_indices, _random_samples
    )


class _FractionalMaxPoolNd(Layer):
    _dims = 0

    def __init__(
        self,
        kernel_size: Any,
        output_size: Any = None,
        output_ratio: Any = None,
        return_indices: bool = False,
        _random_samples: Tensor | None = None,
    ) -> None:
        super().__init__()
        if (output_size is None) == (output_ratio is None):
            raise ValueError("exactly one of output_size and output_ratio should be defined")
        self.kernel_size = _repeated(kernel_size, self._dims)
        self.output_size = None if output_size is None else _repeated(output_size, self._dims)
        self.output_ratio = None if output_ratio is None else _repeated(output_ratio, self._dims)
        self.return_indices = return_indices
        self.register_buffer("_random_samples", _random_samples)

    def construct(self, input: Tensor) -> Any:
        sizes = (self.kernel_size, self.output_size, self.output_ratio)
        return _fractional_max_pool(self._dims, input, *sizes, self.return_indices, self._random_samples)


class FractionalMaxPool2d(_FractionalMaxPoolNd):
    """`nn.FractionalMaxPool2d` refuses a list for its sizes."""

    _dims = 2


class FractionalMaxPool3d(_FractionalMaxPoolNd):
    """`nn.FractionalMaxPool3d` refuses a list for its sizes."""

    _dims = 3
