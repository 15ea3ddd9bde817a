"""Transforms that do the same to every image, and those that combine others."""

from __future__ import annotations

import inspect
import random
from collections.abc import Callable, Sequence
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor

from pt2ms.runtime.data.randomness import _host_random
from pt2ms.runtime.nn.base import Layer
from pt2ms.runtime.vision.colours import rgb_to_grayscale
from pt2ms.runtime.vision.geometry import (
    InterpolationMode,
    _interpolation_mode,
    center_crop,
    five_crop,
    image_pad,
    image_resize,
    ten_crop,
)
from pt2ms.runtime.vision.images import (
    _channels_first,
    _size_pair,
    convert_image_dtype,
    image_normalize,
    pil_to_tensor,
    to_pil_image,
    to_tensor,
)


class _Described:
    """Prints as a call of its constructor."""

    def __repr__(self) -> str:
        names = [name for name in inspect.signature(type(self).__init__).parameters if name in vars(self)]
        return f"{type(self).__name__}({', '.join(f'{name}={vars(self)[name]}' for name in names)})"


class _ImageTransform(_Described, Layer):
    """A Cell, so that it can be part of a model; but a PIL image never reaches the graph compiler."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.construct(*args, **kwargs)


class Compose(_Described):
    """MindSpore's gives its result inside a tuple."""

    def __init__(self, transforms: Sequence[Callable[..., Any]]) -> None:
        self.transforms = transforms

    def __call__(self, img: Any) -> Any:
        for transform in self.transforms:
            img = transform(img)
        return img


class Lambda(_Described):
    """MindSpore has no class of this name."""

    def __init__(self, lambd: Callable[[Any], Any]) -> None:
        self.lambd = lambd

    def __call__(self, img: Any) -> Any:
        return self.lambd(img)


class RandomOrder(Compose):
    """MindSpore's gives its result inside a tuple. Like PyTorch's, this draws from `random`."""

    def __call__(self, img: Any) -> Any:
        order = list(self.transforms)
        random.shuffle(order)
        return Compose(order)(img)


class RandomChoice(_Described):
    """MindSpore's takes no probabilities. Like PyTorch's, this draws from `random`."""

    def __init__(self, transforms: Sequence[Callable[..., Any]], p: Sequence[float] | None = None) -> None:
        self.transforms = transforms
        self.p = p

    def __call__(self, *args: Any) -> Any:
        return random.choices(self.transforms, self.p)[0](*args)


class RandomApply(_ImageTransform):
    """MindSpore's gives its result inside a tuple."""

    def __init__(self, transforms: Sequence[Callable[..., Any]], p: float = 0.5) -> None:
        super().__init__()
        self.transforms = transforms
        self.p = p

    def construct(self, img: Any) -> Any:
        return Compose(self.transforms)(img) if _host_random().random() < self.p else img


class ToTensor(_Described):
    """MindSpore's gives a NumPy array, and scales floating-point images too."""

    def __call__(self, pic: Any) -> Tensor:
        return to_tensor(pic)


class PILToTensor(_Described):
    """MindSpore has no conversion that keeps the pixels' type."""

    def __call__(self, pic: Any) -> Tensor:
        return pil_to_tensor(pic)


class ToPILImage(_Described):
    """MindSpore's `ToPIL` takes neither tensors nor floating-point values."""

    def __init__(self, mode: str | None = None) -> None:
        self.mode = mode

    def __call__(self, pic: Any) -> Any:
        return to_pil_image(pic, self.mode)


class ToImage(_ImageTransform):
    """MindSpore has no conversion that keeps the pixels' type."""

    def construct(self, img: Any) -> Tensor:
        if isinstance(img, Tensor):
            return img.unsqueeze(0) if img.ndim == 2 else img
        return Tensor.from_numpy(_channels_first(np.array(img)))


class ToDtype(_ImageTransform):
    """MindSpore's `ToType` does not rescale, and takes no tensors."""

    def __init__(self, dtype: Any, scale: bool = False) -> None:
        super().__init__()
        if isinstance(dtype, dict):
            raise NotImplementedError("ToDtype takes one dtype, not a dictionary of them")
        self.dtype = dtype
        self.scale = scale

    def construct(self, image: Tensor) -> Tensor:
        return convert_image_dtype(image, self.dtype) if self.scale else image.astype(self.dtype)


class ConvertImageDtype(ToDtype):
    """MindSpore's `ToType` does not rescale, and takes no tensors."""

    def __init__(self, dtype: Any = mindspore.float32) -> None:
        super().__init__(dtype, scale=True)


class Normalize(_ImageTransform):
    """MindSpore's takes channels last, and no tensors."""

    def __init__(self, mean: Any, std: Any, inplace: bool = False) -> None:
        super().__init__()
        self.mean = mean
        self.std = std
        self.inplace = inplace

    def construct(self, tensor: Tensor) -> Tensor:
        return image_normalize(tensor, self.mean, self.std, self.inplace)


class Resize(_ImageTransform):
    """MindSpore's gives other pixels on arrays, and takes no tensors."""

    def __init__(
        self,
        size: Any,
        interpolation: Any = InterpolationMode.BILINEAR,
        max_size: int | None = None,
        antialias: bool | None = True,
    ) -> None:
        super().__init__()
        self.size = size
        self.interpolation = _interpolation_mode(interpolation)
        self.max_size = max_size
        self.antialias = antialias

    def construct(self, img: Any) -> Any:
        return image_resize(img, self.size, self.interpolation, self.max_size, self.antialias)


class CenterCrop(_ImageTransform):
    """MindSpore's rounds an odd margin the other way on arrays, and takes no tensors."""

    def __init__(self, size: Any) -> None:
        super().__init__()
        self.size = _size_pair(size)

    def construct(self, img: Any) -> Any:
        return center_crop(img, self.size)


class FiveCrop(_ImageTransform):
    """MindSpore's takes no tensors."""

    def __init__(self, size: Any) -> None:
        super().__init__()
        self.size = _size_pair(size)

    def construct(self, img: Any) -> Any:
        return five_crop(img, self.size)


class TenCrop(_ImageTransform):
    """MindSpore's takes no tensors."""

    def __init__(self, size: Any, vertical_flip: bool = False) -> None:
        super().__init__()
        self.size = _size_pair(size)
        self.vertical_flip = vertical_flip

    def construct(self, img: Any) -> Any:
        return ten_crop(img, self.size, self.vertical_flip)


class Pad(_ImageTransform):
    """MindSpore's takes no tensors and no negative padding."""

    def __init__(self, padding: Any, fill: Any = 0, padding_mode: str = "constant") -> None:
        super().__init__()
        self.padding = padding
        self.fill = fill
        self.padding_mode = padding_mode

    def construct(self, img: Any) -> Any:
        return image_pad(img, self.padding, self.fill, self.padding_mode)


class Grayscale(_ImageTransform):
    """MindSpore's takes no tensors."""

    def __init__(self, num_output_channels: int = 1) -> None:
        super().__init__()
        self.num_output_channels = num_output_channels

    def construct(self, img: Any) -> Any:
        return rgb_to_grayscale(img, self.num_output_channels)
