"""Rotations, affine and perspective warps. Each is a matrix from output pixels to input pixels."""

from __future__ import annotations

import math
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, ops
from PIL import Image

from pt2ms.runtime.nn.grids import grid_sample
from pt2ms.runtime.vision.geometry import InterpolationMode, _interpolation_mode, _pil_filter
from pt2ms.runtime.vision.images import (
    _float_image,
    _per_channel,
    _pil_fill,
    _rounded_like,
    get_dimensions,
    get_image_size,
)


def _warped(img: Any, matrix: Any, interpolation: Any, fill: Any, size: Any = None) -> Any:
    channels, height, width = get_dimensions(img)
    if not isinstance(img, Tensor):
        method = Image.Transform.PERSPECTIVE if matrix[2, :2].any() else Image.Transform.AFFINE
        coefficients = matrix.ravel()[:8].tolist()
        return img.transform(
            img.size, method, coefficients, _pil_filter(interpolation), fillcolor=_pil_fill(img, fill)
        )
    mode = _interpolation_mode(interpolation).value
    if mode not in ("nearest", "bilinear"):
        raise ValueError(f"Tensors are warped with nearest or bilinear interpolation, not {mode}.")
    planes = _float_image(img).reshape(1, -1, height, width)
    # About the centre and in the image's precision, so that a point between two pixels falls as in PyTorch.
    precision = np.float64 if planes.dtype == mindspore.float64 else np.float32
    size = size or (width, height)
    centred = _shift_matrix((-width / 2, -height / 2)) @ matrix @ _shift_matrix(np.divide(size, 2))
    x, y = np.meshgrid(*(np.arange(length) + (1 - length) / 2 for length in size))
    scaled = centred.T.astype(precision) / np.array([width / 2, height / 2, 1], precision)
    points = np.stack([x, y, np.ones_like(x)], -1).astype(precision) @ scaled
    grid = Tensor(points[None, ..., :2] / points[..., 2:])
    result = grid_sample(planes, grid, mode, "zeros", False).reshape(-1, channels, *x.shape)
    if fill is not None:
        inside = grid_sample(ops.ones_like(planes[:, :1]), grid, mode, "zeros", False)
        result = result * inside + (1 - inside) * _per_channel(fill, planes.dtype)
    return _rounded_like(result.reshape(img.shape[:-2] + x.shape), img)


def _shift_matrix(offset: Any) -> Any:
    return np.array([[1, 0, offset[0]], [0, 1, offset[1]], [0, 0, 1]], float)


def _inverse_affine(center: Any, angle: float, translate: Any, scale: float, shear: Any) -> Any:
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    along_x, along_y = np.tan(np.radians(shear))
    linear = np.eye(3)
    linear[:2, :2] = (
        np.array([[1, along_x], [0, 1]]) @ [[1, 0], [along_y, 1]] @ [[cos, sin], [-sin, cos]] / scale
    )
    return _shift_matrix(center) @ linear @ _shift_matrix(-np.add(center, translate))


def image_affine(
    img: Any,
    angle: float,
    translate: Any,
    scale: float,
    shear: Any,
    interpolation: Any = InterpolationMode.NEAREST,
    fill: Any = None,
    center: Any = None,
) -> Any:
    """MindSpore's `Affine` measures the shift in shares of the image, and takes no tensors."""
    if scale <= 0:
        raise ValueError(f"The scale must be positive, not {scale}.")
    shear = (shear, 0) if np.ndim(shear) == 0 else (shear[0], shear[-1])
    center = np.divide(get_image_size(img), 2) if center is None else center
    return _warped(img, _inverse_affine(center, angle, translate, scale, shear), interpolation, fill)


def image_rotate(
    img: Any,
    angle: float,
    interpolation: Any = InterpolationMode.NEAREST,
    expand: bool = False,
    center: Any = None,
    fill: Any = None,
) -> Any:
    """MindSpore's `Rotate` gives other pixels, and takes no tensors."""
    size = np.array(get_image_size(img))
    if not isinstance(img, Tensor):
        return img.rotate(angle, _pil_filter(interpolation), expand, center, fillcolor=_pil_fill(img, fill))
    matrix = _inverse_affine(size / 2 if center is None else center, -angle, (0, 0), 1, (0, 0))
    if not expand:
        return _warped(img, matrix, interpolation, fill)
    corners = [(x, y, 1) for x in (0, size[0]) for y in (0, size[1])] @ matrix[:2].T
    corners = np.trunc(corners / 1e-4) * 1e-4  # A rounding error must not add a pixel.
    larger = (np.ceil(corners.max(0)) - np.floor(corners.min(0))).astype(int)
    return _warped(img, matrix @ _shift_matrix((size - larger) / 2), interpolation, fill, tuple(larger))


def perspective(
    img: Any,
    startpoints: Any,
    endpoints: Any,
    interpolation: Any = InterpolationMode.BILINEAR,
    fill: Any = None,
) -> Any:
    """MindSpore's `Perspective` has no fill, and takes no tensors."""
    equations = []
    for (x, y), (u, v) in zip(endpoints, startpoints):
        equations += [[x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y]]
    solution = np.linalg.lstsq(np.array(equations, float), np.ravel(startpoints), rcond=None)[0]
    matrix = np.append(solution.astype(np.float32), 1).astype(float).reshape(3, 3)
    return _warped(img, matrix, interpolation, fill)
