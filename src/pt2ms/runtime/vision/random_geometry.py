"""Augmentations that flip, crop, warp or erase at random."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor

from pt2ms.runtime.data.randomness import _host_random, _numpy_random
from pt2ms.runtime.vision.geometry import (
    InterpolationMode,
    _interpolation_mode,
    crop,
    erase,
    hflip,
    image_pad,
    resized_crop,
    vflip,
)
from pt2ms.runtime.vision.images import _size_pair, get_dimensions, get_image_size
from pt2ms.runtime.vision.transforms import _ImageTransform
from pt2ms.runtime.vision.warps import image_affine, image_rotate, perspective


class _Sometimes(_ImageTransform):
    """Changes an image with probability `p`."""

    def __init__(self, p: float = 0.5) -> None:
        super().__init__()
        self.p = p

    def construct(self, img: Any) -> Any:
        return self._changed(img) if _host_random().random() < self.p else img


class RandomHorizontalFlip(_Sometimes):
    """MindSpore's calls the probability `prob`, and takes no tensors."""

    def _changed(self, img: Any) -> Any:
        return hflip(img)


class RandomVerticalFlip(_Sometimes):
    """MindSpore's calls the probability `prob`, and takes no tensors."""

    def _changed(self, img: Any) -> Any:
        return vflip(img)


def _random_box(img: Any, height: int, width: int) -> tuple[int, int, int, int]:
    _, full_height, full_width = get_dimensions(img)
    if height > full_height or width > full_width:
        raise ValueError(f"A crop of {(height, width)} exceeds the image, {(full_height, full_width)}.")
    draw = _host_random()
    return draw.randint(0, full_height - height), draw.randint(0, full_width - width), height, width


def _random_rectangles(area: int, scale: Any, ratio: Any) -> Iterator[tuple[int, int]]:
    """Ten tries at two sides with a share `scale` of the area; the first is `ratio` times the second."""
    draw = _host_random()
    for _ in range(10):
        part = area * draw.uniform(*scale)
        aspect = math.exp(draw.uniform(math.log(ratio[0]), math.log(ratio[1])))
        yield round(math.sqrt(part * aspect)), round(math.sqrt(part / aspect))


class RandomCrop(_ImageTransform):
    """MindSpore's has other keywords, and takes no tensors."""

    def __init__(
        self,
        size: Any,
        padding: Any = None,
        pad_if_needed: bool = False,
        fill: Any = 0,
        padding_mode: str = "constant",
    ) -> None:
        super().__init__()
        self.size = _size_pair(size)
        self.padding = padding
        self.pad_if_needed = pad_if_needed
        self.fill = fill
        self.padding_mode = padding_mode

    @staticmethod
    def get_params(img: Any, output_size: Any) -> tuple[int, int, int, int]:
        return _random_box(img, *output_size)

    def construct(self, img: Any) -> Any:
        if self.padding is not None:
            img = image_pad(img, self.padding, self.fill, self.padding_mode)
        if self.pad_if_needed:
            missing = np.subtract(self.size[::-1], get_image_size(img)).clip(0)
            img = image_pad(img, missing, self.fill, self.padding_mode)
        return crop(img, *self.get_params(img, self.size))


class RandomResizedCrop(_ImageTransform):
    """MindSpore's takes no tensors, and has no `get_params`."""

    def __init__(
        self,
        size: Any,
        scale: Any = (0.08, 1.0),
        ratio: Any = (3 / 4, 4 / 3),
        interpolation: Any = InterpolationMode.BILINEAR,
        antialias: bool | None = True,
    ) -> None:
        super().__init__()
        self.size = _size_pair(size)
        self.scale = scale
        self.ratio = ratio
        self.interpolation = _interpolation_mode(interpolation)
        self.antialias = antialias

    @staticmethod
    def get_params(img: Any, scale: Any, ratio: Any) -> tuple[int, int, int, int]:
        _, full_height, full_width = get_dimensions(img)
        for width, height in _random_rectangles(full_height * full_width, scale, ratio):
            if 0 < width <= full_width and 0 < height <= full_height:
                return _random_box(img, height, width)
        height = min(full_height, round(full_width / min(ratio)))
        width = min(full_width, round(full_height * max(ratio)))
        return (full_height - height) // 2, (full_width - width) // 2, height, width

    def construct(self, img: Any) -> Any:
        box = self.get_params(img, self.scale, self.ratio)
        return resized_crop(img, *box, self.size, self.interpolation, self.antialias)


def _angle_range(degrees: Any) -> list[float]:
    return [float(angle) for angle in ((-degrees, degrees) if np.ndim(degrees) == 0 else degrees)]


class RandomRotation(_ImageTransform):
    """MindSpore's has other keywords, and takes no tensors."""

    def __init__(
        self,
        degrees: Any,
        interpolation: Any = InterpolationMode.NEAREST,
        expand: bool = False,
        center: Any = None,
        fill: Any = 0,
    ) -> None:
        super().__init__()
        self.degrees = _angle_range(degrees)
        self.interpolation = _interpolation_mode(interpolation)
        self.expand = expand
        self.center = center
        self.fill = fill

    @staticmethod
    def get_params(degrees: Any) -> float:
        return _host_random().uniform(*degrees)

    def construct(self, img: Any) -> Any:
        angle = self.get_params(self.degrees)
        return image_rotate(img, angle, self.interpolation, self.expand, self.center, self.fill)


class RandomAffine(_ImageTransform):
    """MindSpore's has other keywords, and takes no tensors."""

    def __init__(
        self,
        degrees: Any,
        translate: Any = None,
        scale: Any = None,
        shear: Any = None,
        interpolation: Any = InterpolationMode.NEAREST,
        fill: Any = 0,
        center: Any = None,
    ) -> None:
        super().__init__()
        self.degrees = _angle_range(degrees)
        self.translate = translate
        self.scale = scale
        self.shear = None if shear is None else _angle_range(shear)
        self.interpolation = _interpolation_mode(interpolation)
        self.fill = fill
        self.center = center

    @staticmethod
    def get_params(
        degrees: Any, translate: Any, scale_ranges: Any, shears: Any, img_size: Any
    ) -> tuple[float, Any, float, Any]:
        draw = _host_random().uniform
        reach = np.multiply((0, 0) if translate is None else translate, img_size).tolist()
        scale = 1.0 if scale_ranges is None else draw(*scale_ranges)
        slants = [*(() if shears is None else shears), 0.0, 0.0, 0.0, 0.0]
        shift = tuple(round(draw(-limit, limit)) for limit in reach)
        return draw(*degrees), shift, scale, (draw(*slants[:2]), draw(*slants[2:4]))

    def construct(self, img: Any) -> Any:
        drawn = self.get_params(self.degrees, self.translate, self.scale, self.shear, get_image_size(img))
        return image_affine(img, *drawn, self.interpolation, self.fill, self.center)


class RandomPerspective(_Sometimes):
    """MindSpore's has no fill, and takes no tensors."""

    def __init__(
        self,
        distortion_scale: float = 0.5,
        p: float = 0.5,
        interpolation: Any = InterpolationMode.BILINEAR,
        fill: Any = 0,
    ) -> None:
        super().__init__(p)
        self.distortion_scale = distortion_scale
        self.interpolation = _interpolation_mode(interpolation)
        self.fill = fill

    @staticmethod
    def get_params(width: int, height: int, distortion_scale: float) -> tuple[Any, Any]:
        corners = np.array([[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]])
        reach = [int(distortion_scale * (length // 2)) for length in (width, height)]
        steps = _numpy_random().integers(0, reach, (4, 2), endpoint=True)
        return corners.tolist(), np.where(corners == 0, steps, corners - steps).tolist()

    def _changed(self, img: Any) -> Any:
        width, height = get_image_size(img)
        points = self.get_params(width, height, self.distortion_scale)
        return perspective(img, *points, self.interpolation, self.fill)


class RandomErasing(_Sometimes):
    """MindSpore's has other keywords, and takes no tensors."""

    def __init__(
        self,
        p: float = 0.5,
        scale: Any = (0.02, 0.33),
        ratio: Any = (0.3, 3.3),
        value: Any = 0,
        inplace: bool = False,
    ) -> None:
        super().__init__(p)
        self.scale = scale
        self.ratio = ratio
        self.value = value
        self.inplace = inplace

    @staticmethod
    def get_params(
        img: Tensor, scale: Any, ratio: Any, value: Any = None
    ) -> tuple[int, int, int, int, Tensor]:
        channels, full_height, full_width = get_dimensions(img)
        for height, width in _random_rectangles(full_height * full_width, scale, ratio):
            if height < full_height and width < full_width:
                noise = _numpy_random().standard_normal((channels, height, width)) if value is None else None
                patch = np.reshape(value, (-1, 1, 1)) if noise is None else noise
                return (*_random_box(img, height, width), Tensor(patch, mindspore.float32))
        return 0, 0, full_height, full_width, img

    def _changed(self, img: Tensor) -> Tensor:
        value = None if isinstance(self.value, str) else self.value
        return erase(img, *self.get_params(img, self.scale, self.ratio, value), self.inplace)
