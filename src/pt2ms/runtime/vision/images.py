"""PIL images, image tensors, and conversions between them."""

from __future__ import annotations

import numbers
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, ops
from PIL import Image

from pt2ms.runtime.tensor.writes import write

_IMAGE_MODES_BY_CHANNELS = {2: ("LA",), 3: ("RGB", "YCbCr", "HSV"), 4: ("RGBA", "CMYK", "RGBX")}
_IMAGE_MODES_BY_TYPE = {"uint8": "L", "int16": "I;16", "int32": "I", "float32": "F"}


def get_dimensions(img: Any) -> list[int]:
    """MindSpore's image functions take channels last, and no tensors. Gives [channels, height, width]."""
    if isinstance(img, Tensor):
        return [img.shape[-3] if img.ndim > 2 else 1, img.shape[-2], img.shape[-1]]
    if not isinstance(img, Image.Image):
        raise TypeError(f"Expected a PIL image or a Tensor, not {type(img).__name__}.")
    return [len(img.getbands()), img.height, img.width]


def get_image_size(img: Any) -> list[int]:
    """MindSpore's takes no tensors, and gives the height first."""
    _, height, width = get_dimensions(img)
    return [width, height]


def get_image_num_channels(img: Any) -> int:
    """MindSpore's takes no tensors."""
    return get_dimensions(img)[0]


def _size_pair(size: Any) -> tuple[int, int]:
    if isinstance(size, numbers.Real):
        return int(size), int(size)  # type: ignore[call-overload]
    if len(size) not in (1, 2):
        raise ValueError(f"A size has one or two numbers, not {size}.")
    return int(size[0]), int(size[-1])


def _brightest(dtype: Any) -> int:
    """The value of white."""
    limits = {"UInt8": 2**8, "Int8": 2**7, "Int16": 2**15, "UInt16": 2**16, "Int32": 2**31, "Int64": 2**63}
    return limits.get(str(dtype), 2) - 1


def _float_image(img: Tensor) -> Tensor:
    return img if img.dtype in (mindspore.float32, mindspore.float64) else img.astype(mindspore.float32)


def _rounded_like(result: Tensor, img: Tensor) -> Tensor:
    return (result if img.is_floating_point() else ops.round(result)).astype(img.dtype)


def _channels_first(array: Any) -> Any:
    if array.ndim not in (2, 3):
        raise ValueError(f"An image has 2 or 3 dimensions, not {array.ndim}.")
    return np.ascontiguousarray(array[None] if array.ndim == 2 else array.transpose(2, 0, 1))


def to_tensor(pic: Any) -> Tensor:
    """MindSpore's `ToTensor` gives a NumPy array, and scales floating-point images too."""
    if isinstance(pic, Image.Image):
        pic = np.array(pic.convert("L") if pic.mode == "1" else pic)
        pic = pic.astype(np.int16) if pic.dtype == np.uint16 else pic
    elif not isinstance(pic, np.ndarray):
        raise TypeError(f"Expected a PIL image or a NumPy array, not {type(pic).__name__}.")
    array = _channels_first(pic)
    return Tensor.from_numpy(array.astype(np.float32) / np.float32(255) if array.dtype == np.uint8 else array)


def pil_to_tensor(pic: Any) -> Tensor:
    """MindSpore has no conversion that keeps the pixels' type."""
    if not isinstance(pic, Image.Image):
        raise TypeError(f"Expected a PIL image, not {type(pic).__name__}.")
    return Tensor.from_numpy(_channels_first(np.array(pic)))


def to_pil_image(pic: Any, mode: str | None = None) -> Any:
    """MindSpore's `ToPIL` takes neither tensors nor floating-point values."""
    if not isinstance(pic, (Tensor, np.ndarray)):
        raise TypeError(f"Expected a Tensor or a NumPy array, not {type(pic).__name__}.")
    planes = pic.asnumpy() if isinstance(pic, Tensor) else _channels_first(pic)
    planes = planes[None] if planes.ndim == 2 else planes
    if planes.ndim != 3 or len(planes) > 4:
        raise ValueError(f"An image has up to 4 channels, a height and a width, not the shape {pic.shape}.")
    if planes.dtype.kind == "f" and mode != "F":
        planes = (planes * 255).astype(np.uint8)
    if planes.dtype.name not in (_IMAGE_MODES_BY_TYPE if len(planes) == 1 else ["uint8"]):
        raise TypeError(f"No PIL image has {len(planes)} channels of {planes.dtype}.")
    modes = _IMAGE_MODES_BY_CHANNELS.get(len(planes)) or (_IMAGE_MODES_BY_TYPE[planes.dtype.name],)
    if mode not in (None, *modes):
        raise ValueError(f"The mode of this image is one of {modes}, not {mode!r}.")
    return Image.frombytes(mode or modes[0], planes.shape[:0:-1], planes.transpose(1, 2, 0).tobytes())


def convert_image_dtype(image: Tensor, dtype: Any = mindspore.float32) -> Tensor:
    """`astype` does not rescale between 0..1 and 0..255."""
    old, new = _brightest(image.dtype), _brightest(dtype)
    if old == new:
        return image if image.dtype == dtype else image.astype(dtype)
    if new == 1:
        return image.astype(dtype) / old
    if old == 1:
        if new >= (2**63 if image.dtype == mindspore.float64 else 2**31) - 1:
            raise RuntimeError(f"{image.dtype} is too coarse to scale to {dtype}.")
        return (image * (new + 1 - 1e-3)).astype(dtype)
    if old > new:
        return (image // ((old + 1) // (new + 1))).astype(dtype)
    return image.astype(dtype) * ((new + 1) // (old + 1))


def _per_channel(values: Any, dtype: Any) -> Tensor:
    tensor = values.astype(dtype) if isinstance(values, Tensor) else Tensor(np.array(values), dtype)
    return tensor.reshape(-1, 1, 1) if tensor.ndim == 1 else tensor


def image_normalize(tensor: Tensor, mean: Any, std: Any, inplace: bool = False) -> Tensor:
    """MindSpore's `Normalize` takes channels last, and no tensors."""
    if not (isinstance(tensor, Tensor) and tensor.is_floating_point()):
        raise TypeError("Normalizing needs a floating-point Tensor. Is ToTensor missing before it?")
    if tensor.ndim < 3:
        raise ValueError(f"An image has the shape (..., channels, height, width), not {tensor.shape}.")
    if not isinstance(std, Tensor) and not np.all(std):
        raise ValueError("A standard deviation of 0 would divide by zero.")
    result = (tensor - _per_channel(mean, tensor.dtype)) / _per_channel(std, tensor.dtype)
    if result.shape != tensor.shape:
        raise RuntimeError(f"The mean and deviation do not fit an image of shape {tensor.shape}.")
    return write(tensor, result) if inplace else result


def _pil_fill(img: Any, fill: Any) -> Any:
    channels = get_dimensions(img)[0]
    values = np.broadcast_to(0 if fill is None else fill, channels)
    colour = tuple(values.astype(float if img.mode == "F" else int).tolist())
    return colour if channels > 1 else colour[0]
