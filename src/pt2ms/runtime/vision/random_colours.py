"""Augmentations that change colours or sharpness at random."""

from __future__ import annotations

from typing import Any

import numpy as np
from mindspore import Tensor

from pt2ms.runtime.data.randomness import _host_random
from pt2ms.runtime.vision.colours import (
    adjust_brightness,
    adjust_contrast,
    adjust_hue,
    adjust_saturation,
    adjust_sharpness,
    autocontrast,
    equalize,
    gaussian_blur,
    image_invert,
    posterize,
    rgb_to_grayscale,
    solarize,
)
from pt2ms.runtime.vision.images import _size_pair, get_dimensions
from pt2ms.runtime.vision.random_geometry import _Sometimes
from pt2ms.runtime.vision.transforms import _ImageTransform


def _jitter_range(amount: Any, neutral: float, lowest: float, highest: float) -> tuple[float, float] | None:
    if amount is None:
        return None
    if np.ndim(amount) == 0:
        amount = (max(neutral - amount, 0) if neutral else -amount, neutral + amount)
    low, high = map(float, amount)
    if not lowest <= low <= high <= highest:
        raise ValueError(f"A range within {(lowest, highest)} is needed, not {(low, high)}.")
    return None if low == high == neutral else (low, high)


class ColorJitter(_ImageTransform):
    """MindSpore's `RandomColorAdjust` takes no tensors, and has no `get_params`."""

    def __init__(self, brightness: Any = 0, contrast: Any = 0, saturation: Any = 0, hue: Any = 0) -> None:
        super().__init__()
        self.brightness = _jitter_range(brightness, 1, 0, np.inf)
        self.contrast = _jitter_range(contrast, 1, 0, np.inf)
        self.saturation = _jitter_range(saturation, 1, 0, np.inf)
        self.hue = _jitter_range(hue, 0, -0.5, 0.5)

    @staticmethod
    def get_params(brightness: Any, contrast: Any, saturation: Any, hue: Any) -> tuple[Any, ...]:
        draw = _host_random()
        ranges = (brightness, contrast, saturation, hue)
        return Tensor(draw.sample(range(4), 4)), *(None if r is None else draw.uniform(*r) for r in ranges)

    def construct(self, img: Any) -> Any:
        order, *factors = self.get_params(self.brightness, self.contrast, self.saturation, self.hue)
        adjustments = (adjust_brightness, adjust_contrast, adjust_saturation, adjust_hue)
        for index in order.tolist():
            if factors[index] is not None:
                img = adjustments[index](img, factors[index])
        return img


class GaussianBlur(_ImageTransform):
    """MindSpore's does not draw its sigma, and takes no tensors."""

    def __init__(self, kernel_size: Any, sigma: Any = (0.1, 2.0)) -> None:
        super().__init__()
        self.kernel_size = _size_pair(kernel_size)
        self.sigma = tuple(np.resize(sigma, 2).tolist())

    @staticmethod
    def get_params(sigma_min: float, sigma_max: float) -> float:
        return _host_random().uniform(sigma_min, sigma_max)

    def construct(self, img: Any) -> Any:
        return gaussian_blur(img, self.kernel_size, self.get_params(*self.sigma))


class RandomGrayscale(_Sometimes):
    """MindSpore's calls the probability `prob`, and takes no tensors."""

    def __init__(self, p: float = 0.1) -> None:
        super().__init__(p)

    def _changed(self, img: Any) -> Any:
        return rgb_to_grayscale(img, get_dimensions(img)[0])


class RandomInvert(_Sometimes):
    """MindSpore's calls the probability `prob`, and takes no tensors."""

    def _changed(self, img: Any) -> Any:
        return image_invert(img)


class RandomAutocontrast(_Sometimes):
    """MindSpore's `RandomAutoContrast` takes no tensors."""

    def _changed(self, img: Any) -> Any:
        return autocontrast(img)


class RandomEqualize(_Sometimes):
    """MindSpore's calls the probability `prob`, and takes no tensors."""

    def _changed(self, img: Any) -> Any:
        return equalize(img)


class RandomPosterize(_Sometimes):
    """MindSpore's draws the number of bits, not whether to act."""

    def __init__(self, bits: int, p: float = 0.5) -> None:
        super().__init__(p)
        self.bits = bits

    def _changed(self, img: Any) -> Any:
        return posterize(img, self.bits)


class RandomSolarize(_Sometimes):
    """MindSpore's draws the threshold, not whether to act."""

    def __init__(self, threshold: float, p: float = 0.5) -> None:
        super().__init__(p)
        self.threshold = threshold

    def _changed(self, img: Any) -> Any:
        return solarize(img, self.threshold)


class RandomAdjustSharpness(_Sometimes):
    """MindSpore's has other keywords, and takes no tensors."""

    def __init__(self, sharpness_factor: float, p: float = 0.5) -> None:
        super().__init__(p)
        self.sharpness_factor = sharpness_factor

    def _changed(self, img: Any) -> Any:
        return adjust_sharpness(img, self.sharpness_factor)
