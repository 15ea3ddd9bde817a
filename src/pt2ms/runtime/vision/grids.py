"""Laying a batch of images out as one picture."""

from __future__ import annotations

from typing import Any

import numpy as np
from mindspore import Tensor

from pt2ms.runtime.vision.images import to_pil_image


def _stretched_levels(images: Any, value_range: Any) -> Any:
    low, high = (float(bound) for bound in value_range or (images.min(), images.max()))
    return (images.clip(low, high) - low) / max(high - low, 1e-5)


def make_grid(
    tensor: Any,
    nrow: int = 8,
    padding: int = 2,
    normalize: bool = False,
    value_range: Any = None,
    scale_each: bool = False,
    pad_value: float = 0.0,
) -> Tensor:
    """MindSpore cannot lay images out in a grid."""
    images = tensor.asnumpy() if isinstance(tensor, Tensor) else np.stack([part.asnumpy() for part in tensor])
    images = images.reshape((1,) * (4 - images.ndim) + images.shape)
    images = images.repeat(3, 1) if images.shape[1] == 1 else images
    if normalize and scale_each:
        images = np.stack([_stretched_levels(image, value_range) for image in images])
    elif normalize:
        images = _stretched_levels(images, value_range)
    count, channels, height, width = images.shape
    if count == 1:
        return Tensor(images[0])
    columns = min(int(nrow), count)
    rows = -(-count // columns)
    shape = (channels, rows * (height + padding) + padding, columns * (width + padding) + padding)
    grid = np.full(shape, pad_value, images.dtype)
    for index, image in enumerate(images):
        top = index // columns * (height + padding) + padding
        left = index % columns * (width + padding) + padding
        grid[:, top : top + height, left : left + width] = image
    return Tensor.from_numpy(grid)


def save_image(tensor: Any, fp: Any, format: str | None = None, **kwargs: Any) -> None:
    """MindSpore cannot write a batch of tensors as a picture. The keywords are those of `make_grid`."""
    levels = make_grid(tensor, **kwargs).asnumpy()
    to_pil_image(Tensor((levels * 255 + 0.5).clip(0, 255).astype(np.uint8))).save(fp, format)
