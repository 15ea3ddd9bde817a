"""Resizing, cropping, padding and flipping, of PIL images and of tensors (..., height, width)."""

from __future__ import annotations

import enum
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, ops
from PIL import Image, ImageOps

from pt2ms.runtime.nn.padding import pad
from pt2ms.runtime.nn.resampling import interpolate
from pt2ms.runtime.tensor.writes import write
from pt2ms.runtime.vision.images import _float_image, _pil_fill, _rounded_like, _size_pair, get_dimensions


class InterpolationMode(enum.Enum):
    """MindSpore's `Inter` has other members and values."""

    NEAREST = "nearest"
    NEAREST_EXACT = "nearest-exact"
    BILINEAR = "bilinear"
    BICUBIC = "bicubic"
    BOX = "box"
    HAMMING = "hamming"
    LANCZOS = "lanczos"


def _interpolation_mode(interpolation: Any) -> InterpolationMode:
    """Older code passes PIL's constants."""
    if isinstance(interpolation, int):
        return InterpolationMode[Image.Resampling(interpolation).name]
    return InterpolationMode(interpolation)


def _pil_filter(interpolation: Any) -> Any:
    return Image.Resampling[_interpolation_mode(interpolation).name.partition("_")[0]]


def _resized_size(height: int, width: int, size: Any, max_size: int | None) -> tuple[int, int]:
    if np.size(size) != 1:
        if max_size is not None:
            raise ValueError("max_size goes only with the size of the shorter edge.")
        return _size_pair(size)
    short = _size_pair(size)[0]
    long = int(short * max(height, width) / min(height, width))
    if max_size is not None and max_size <= short:
        raise ValueError(f"max_size, {max_size}, must exceed the size of the shorter edge, {short}.")
    if max_size is not None and long > max_size:
        short, long = int(max_size * short / long), max_size
    return (long, short) if width <= height else (short, long)


def image_resize(
    img: Any,
    size: Any,
    interpolation: Any = InterpolationMode.BILINEAR,
    max_size: int | None = None,
    antialias: bool | None = True,
) -> Any:
    """MindSpore's `Resize` gives other pixels on arrays, and takes no tensors."""
    _, height, width = get_dimensions(img)
    target = _resized_size(height, width, size, max_size)
    if target == (height, width):
        return img
    if not isinstance(img, Tensor):
        return img.resize(target[::-1], _pil_filter(interpolation))
    mode = _interpolation_mode(interpolation).value
    smooth = mode in ("bilinear", "bicubic")
    planes = _float_image(img).reshape(-1, 1, height, width)
    result = interpolate(
        planes,
        target,
        mode=mode,
        align_corners=False if smooth else None,
        antialias=smooth and bool(antialias),
    )
    if mode == "bicubic" and img.dtype == mindspore.uint8:
        result = result.clamp(0, 255)
    return _rounded_like(result.reshape(img.shape[:-2] + target), img)


def _extended_axis(img: Tensor, axis: int, margins: tuple[int, int], mode: Any) -> Tensor:
    return ops.gather(img, Tensor(np.pad(np.arange(img.shape[axis]), margins, mode)), axis)


def image_pad(img: Any, padding: Any, fill: Any = 0, padding_mode: str = "constant") -> Any:
    """MindSpore's `Pad` takes no tensors and no negative padding."""
    if np.size(padding) not in (1, 2, 4):
        raise ValueError(f"Padding has 1, 2 or 4 numbers, not {padding}.")
    if padding_mode not in ("constant", "edge", "reflect", "symmetric"):
        raise ValueError(f"padding_mode is constant, edge, reflect or symmetric, not {padding_mode!r}.")
    _, height, width = get_dimensions(img)
    margins = np.resize(padding, 4).tolist()
    if min(margins) < 0:
        left, top, right, bottom = (max(-margin, 0) for margin in margins)
        img = crop(img, top, left, height - top - bottom, width - left - right)
    left, top, right, bottom = (max(margin, 0) for margin in margins)
    if isinstance(img, Tensor) and padding_mode == "constant":
        return pad(img, (left, right, top, bottom), value=fill)
    if isinstance(img, Tensor):
        img = _extended_axis(img, img.ndim - 2, (top, bottom), padding_mode)
        return _extended_axis(img, img.ndim - 1, (left, right), padding_mode)
    if padding_mode == "constant":
        return ImageOps.expand(img, (left, top, right, bottom), _pil_fill(img, fill))
    pixels = np.asarray(img)
    widths = [(top, bottom), (left, right), (0, 0)][: pixels.ndim]
    padded = Image.fromarray(np.pad(pixels, widths, padding_mode))  # type: ignore[call-overload]
    if img.mode == "P":
        padded.putpalette(img.getpalette())
    return padded


def crop(img: Any, top: int, left: int, height: int, width: int) -> Any:
    """MindSpore's `Crop` takes no tensors, and no box that reaches outside the image."""
    _, full_height, full_width = get_dimensions(img)
    top, left, bottom, right = int(top), int(left), int(top + height), int(left + width)
    if not isinstance(img, Tensor):
        return img.crop((left, top, right, bottom))
    margins = [max(-left, 0), max(-top, 0), max(right - full_width, 0), max(bottom - full_height, 0)]
    if max(margins) > 0:
        img = image_pad(img, margins)
    return img[..., top + margins[1] : bottom + margins[1], left + margins[0] : right + margins[0]]


def center_crop(img: Any, output_size: Any) -> Any:
    """MindSpore's `CenterCrop` rounds an odd margin the other way on arrays, and takes no tensors."""
    size = _size_pair(output_size)
    spare = [full - part for full, part in zip(get_dimensions(img)[1:], size)]
    top, left = (round(margin / 2) if margin >= 0 else -(-margin // 2) for margin in spare)
    return crop(img, top, left, *size)


def resized_crop(
    img: Any,
    top: int,
    left: int,
    height: int,
    width: int,
    size: Any,
    interpolation: Any = InterpolationMode.BILINEAR,
    antialias: bool | None = True,
) -> Any:
    """MindSpore's `ResizedCrop` gives other pixels, and takes no tensors."""
    return image_resize(crop(img, top, left, height, width), size, interpolation, antialias=antialias)


def hflip(img: Any) -> Any:
    """MindSpore's `HorizontalFlip` gives an array, and takes no tensors."""
    return ops.flip(img, (img.ndim - 1,)) if isinstance(img, Tensor) else ImageOps.mirror(img)


def vflip(img: Any) -> Any:
    """MindSpore's `VerticalFlip` gives an array, and takes no tensors."""
    return ops.flip(img, (img.ndim - 2,)) if isinstance(img, Tensor) else ImageOps.flip(img)


def five_crop(img: Any, size: Any) -> tuple[Any, ...]:
    """MindSpore's `FiveCrop` takes no tensors."""
    height, width = _size_pair(size)
    _, full_height, full_width = get_dimensions(img)
    if height > full_height or width > full_width:
        raise ValueError(f"A crop of {(height, width)} exceeds the image, {(full_height, full_width)}.")
    corners = [(top, left) for top in (0, full_height - height) for left in (0, full_width - width)]
    return (*(crop(img, top, left, height, width) for top, left in corners), center_crop(img, size))


def ten_crop(img: Any, size: Any, vertical_flip: bool = False) -> tuple[Any, ...]:
    """MindSpore's `TenCrop` takes no tensors."""
    return five_crop(img, size) + five_crop(vflip(img) if vertical_flip else hflip(img), size)


def erase(img: Tensor, i: int, j: int, h: int, w: int, v: Any, inplace: bool = False) -> Tensor:
    """MindSpore's `Erase` takes channels last, and no tensors."""
    result = ops.deepcopy(img)
    result[..., i : i + h, j : j + w] = v.astype(img.dtype) if isinstance(v, Tensor) else v
    return write(img, result) if inplace else result
