"""Changes of colour and sharpness, of PIL images and of tensors (..., channels, height, width)."""

from __future__ import annotations

from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, mint, ops
from PIL import Image, ImageEnhance, ImageOps

from pt2ms.runtime.vision.images import (
    _brightest,
    _float_image,
    _rounded_like,
    _size_pair,
    convert_image_dtype,
    get_dimensions,
    pil_to_tensor,
    to_pil_image,
)


def _blended(img: Tensor, other: Any, factor: float) -> Tensor:
    if factor < 0:
        raise ValueError(f"The factor must not be negative, but is {factor}.")
    mixed = _float_image(img) * float(factor) + other * (1.0 - float(factor))
    return mixed.clamp(0, _brightest(img.dtype)).astype(img.dtype)


def _colour_planes(img: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    if get_dimensions(img)[0] != 3:
        raise TypeError(f"Expected an image with 1 or 3 channels, not the shape {img.shape}.")
    return img[..., 0:1, :, :], img[..., 1:2, :, :], img[..., 2:3, :, :]


def rgb_to_grayscale(img: Any, num_output_channels: int = 1) -> Any:
    """MindSpore's `Grayscale` takes no tensors."""
    if num_output_channels not in (1, 3):
        raise ValueError(f"num_output_channels is 1 or 3, not {num_output_channels}.")
    if not isinstance(img, Tensor):
        return img.convert("L") if num_output_channels == 1 else img.convert("L").convert("RGB")
    if get_dimensions(img)[0] == 1:
        return ops.deepcopy(img)
    red, green, blue = _colour_planes(_float_image(img))
    gray = (red * 0.2989 + green * 0.587 + blue * 0.114).astype(img.dtype)
    return gray if num_output_channels == 1 else ops.cat([gray, gray, gray], -3)


def adjust_brightness(img: Any, brightness_factor: float) -> Any:
    """MindSpore's `AdjustBrightness` takes no tensors."""
    if isinstance(img, Tensor):
        return _blended(img, 0.0, brightness_factor)
    return ImageEnhance.Brightness(img).enhance(brightness_factor)


def adjust_contrast(img: Any, contrast_factor: float) -> Any:
    """MindSpore's `AdjustContrast` takes no tensors."""
    if isinstance(img, Tensor):
        return _blended(
            img, mint.mean(_float_image(rgb_to_grayscale(img)), (-3, -2, -1), True), contrast_factor
        )
    return ImageEnhance.Contrast(img).enhance(contrast_factor)


def adjust_saturation(img: Any, saturation_factor: float) -> Any:
    """MindSpore's `AdjustSaturation` takes no tensors."""
    if not isinstance(img, Tensor):
        return ImageEnhance.Color(img).enhance(saturation_factor)
    if get_dimensions(img)[0] == 1:
        return img
    return _blended(img, _float_image(rgb_to_grayscale(img)), saturation_factor)


def _turned_hue(img: Tensor, turns: float) -> Tensor:
    red, green, blue = _colour_planes(img)
    highest = ops.maximum(ops.maximum(red, green), blue)
    chroma = highest - ops.minimum(ops.minimum(red, green), blue)
    step = ops.where(chroma == 0, ops.ones_like(chroma), chroma)
    unless_red = ops.where(highest == green, (blue - red) / step + 2, (red - green) / step + 4)
    sixths = ops.where(highest == red, (green - blue) / step, unless_red) + turns * 6
    wheel = (sixths + Tensor([[[5]], [[3]], [[1]]], img.dtype)) % 6
    return (highest - chroma * ops.minimum(wheel, 4 - wheel).clamp(0, 1)).clamp(0, 1)


def adjust_hue(img: Any, hue_factor: float) -> Any:
    """MindSpore's `AdjustHue` takes no tensors."""
    if not -0.5 <= hue_factor <= 0.5:
        raise ValueError(f"hue_factor lies between -0.5 and 0.5, not at {hue_factor}.")
    if get_dimensions(img)[0] == 1 and getattr(img, "palette", None) is None:
        return img
    if isinstance(img, Tensor):
        return convert_image_dtype(_turned_hue(convert_image_dtype(img), float(hue_factor)), img.dtype)
    hue, *others = img.convert("HSV").split()
    turned = hue.point([(level + int(hue_factor * 255)) % 256 for level in range(256)])
    return Image.merge("HSV", (turned, *others)).convert(img.mode)


def adjust_gamma(img: Any, gamma: float, gain: float = 1) -> Any:
    """MindSpore's `AdjustGamma` takes no tensors."""
    if gamma < 0:
        raise ValueError(f"gamma must not be negative, but is {gamma}.")
    if isinstance(img, Tensor):
        levels = img if img.is_floating_point() else convert_image_dtype(img)
        return convert_image_dtype((levels**gamma * gain).clamp(0, 1), img.dtype)
    curve = [int(255.999 * gain * (level / 255) ** gamma) for level in range(256)]
    return img.convert("RGB").point(curve * 3).convert(img.mode)


def _filter_matrix(weights: Any, length: int, dtype: Any) -> Tensor:
    """A one-dimensional filter over reflected borders, as a matrix."""
    sources = np.pad(np.arange(length), len(weights) // 2, "reflect")
    matrix = np.zeros((length, length))
    for offset, weight in enumerate(weights):
        matrix[np.arange(length), sources[offset : offset + length]] += weight
    return Tensor(matrix, dtype)


def _filtered(img: Tensor, across: Any, down: Any) -> Tensor:
    rows = img @ _filter_matrix(across, img.shape[-1], img.dtype).T
    return (rows.swapaxes(-1, -2) @ _filter_matrix(down, img.shape[-2], img.dtype).T).swapaxes(-1, -2)


def gaussian_blur(img: Any, kernel_size: Any, sigma: Any = None) -> Any:
    """MindSpore's `GaussianBlur` gives other pixels, and takes no tensors."""
    sizes = _size_pair(kernel_size)
    spreads = [0.15 * size + 0.35 for size in sizes] if sigma is None else np.resize(sigma, 2).tolist()
    if any(size < 0 or size % 2 == 0 for size in sizes) or min(spreads) <= 0:
        raise ValueError(f"A blur needs odd sizes and a positive sigma, not {kernel_size} and {sigma}.")
    if not isinstance(img, Tensor):
        return to_pil_image(gaussian_blur(pil_to_tensor(img), sizes, spreads), img.mode)
    bells = [
        np.exp(-0.5 * ((np.arange(size) - size // 2) / spread) ** 2) for size, spread in zip(sizes, spreads)
    ]
    return _rounded_like(_filtered(_float_image(img), *(bell / bell.sum() for bell in bells)), img)


def adjust_sharpness(img: Any, sharpness_factor: float) -> Any:
    """MindSpore's `AdjustSharpness` takes no tensors."""
    if not isinstance(img, Tensor):
        return ImageEnhance.Sharpness(img).enhance(sharpness_factor)
    if min(img.shape[-2:]) <= 2:
        return img
    levels = _float_image(img)
    smooth = _rounded_like((_filtered(levels, [1] * 3, [1] * 3) + levels * 4) / 13, img)
    interior = Tensor(np.pad(np.ones(np.subtract(img.shape[-2:], 2), bool), 1))
    return _blended(img, ops.where(interior, _float_image(smooth), levels), sharpness_factor)


def image_invert(img: Any) -> Any:
    """MindSpore's `Invert` takes no tensors."""
    return _brightest(img.dtype) - img if isinstance(img, Tensor) else ImageOps.invert(img)


def solarize(img: Any, threshold: float) -> Any:
    """MindSpore's `Solarize` takes no tensors."""
    if isinstance(img, Tensor):
        return ops.where(_float_image(img) >= threshold, image_invert(img), img)
    return ImageOps.solarize(img, threshold)


def _byte_pixels(img: Tensor) -> Any:
    if img.dtype != mindspore.uint8:
        raise TypeError(f"Expected an image of uint8, not {img.dtype}.")
    return img.asnumpy()


def posterize(img: Any, bits: int) -> Any:
    """MindSpore's `Posterize` takes no tensors."""
    if isinstance(img, Tensor):
        return Tensor(_byte_pixels(img) & np.uint8(256 - 2 ** (8 - bits)))
    return ImageOps.posterize(img, bits)


def autocontrast(img: Any) -> Any:
    """MindSpore's `AutoContrast` takes no tensors."""
    if not isinstance(img, Tensor):
        return ImageOps.autocontrast(img)
    levels, white = _float_image(img), _brightest(img.dtype)
    lowest = ops.amin(levels, (-2, -1), True)
    span = ops.amax(levels, (-2, -1), True) - lowest
    flat = (span == 0).astype(levels.dtype)
    stretched = (levels - lowest * (1 - flat)) * ops.where(span == 0, flat, 1 / (span + flat) * white)
    return stretched.clamp(0, white).astype(img.dtype)


def equalize(img: Any) -> Any:
    """MindSpore's `Equalize` takes no tensors."""
    if not isinstance(img, Tensor):
        return ImageOps.equalize(img)
    planes = _byte_pixels(img).reshape(-1, *img.shape[-2:])
    return Tensor(np.reshape([np.array(equalize(Image.fromarray(plane))) for plane in planes], img.shape))
