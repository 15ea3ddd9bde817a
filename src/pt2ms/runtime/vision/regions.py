"""`torchvision.ops` that sample a feature map: region pooling and deformable convolution."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from mindspore import Tensor, ops

from pt2ms.runtime.nn.arguments import _pair
from pt2ms.runtime.nn.base import Layer, _new_parameter
from pt2ms.runtime.nn.init import init_uniform_

_REGIONS_AT_ONCE = 32  # Bounds the memory of the half-pooled maps.


def _region_rows(boxes: Any, spatial_scale: float) -> tuple[Any, Any]:
    """Each region's image number, and its corners on the feature map."""
    if isinstance(boxes, Tensor):
        rows = boxes.asnumpy()
        if rows.ndim != 2 or rows.shape[1] != 5:
            raise ValueError(f"boxes must be a list, or a tensor of shape (K, 5), not {rows.shape}")
        return rows[:, 0].astype(np.int64), rows[:, 1:] * spatial_scale
    images = np.repeat(np.arange(len(boxes)), [part.shape[0] for part in boxes])
    return images, np.concatenate([part.asnumpy() for part in boxes]) * spatial_scale


def _bin_weights(start: float, length: float, bins: int, samples: int, size: int) -> Any:
    """(bins, size): each pixel's share in each bin, when a bin averages linearly interpolated samples."""
    samples = samples if samples > 0 else max(math.ceil(length / bins), 0)
    places = start + (np.arange(bins * samples) + 0.5) * length / max(bins * samples, 1)
    shares = (1 - np.abs(places.clip(0, size - 1)[:, None] - np.arange(size))).clip(0)
    shares[(places < -1) | (places > size)] = 0
    return shares.reshape(bins, samples, size).sum(1) / max(samples, 1)


def roi_align(
    input: Tensor,
    boxes: Any,
    output_size: Any,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Tensor:
    """`ops.ROIAlign` has no `aligned`, takes no list of boxes, and adds 1 to a box's far corner."""
    (rows, columns), (_, channels, height, width) = _pair(output_size), input.shape
    images, corners = _region_rows(boxes, spatial_scale)
    starts = corners[:, :2] - (0.5 if aligned else 0)
    lengths = (corners[:, 2:] - corners[:, :2]).clip(-np.inf if aligned else 1)

    def weights(regions: Any, axis: int, bins: int, size: int) -> Tensor:
        table = [_bin_weights(starts[k, axis], lengths[k, axis], bins, sampling_ratio, size) for k in regions]
        return Tensor(np.stack(table), input.dtype)

    pooled = []
    for image in np.unique(images):
        features = input[int(image)].swapaxes(0, 1).reshape(height, channels * width)
        own = np.flatnonzero(images == image)
        for regions in np.array_split(own, math.ceil(len(own) / _REGIONS_AT_ONCE)):
            strips = ops.matmul(weights(regions, 1, rows, height).reshape(-1, height), features)
            across = weights(regions, 0, columns, width).swapaxes(1, 2)
            pooled.append(ops.matmul(strips.reshape(len(regions), rows * channels, width), across))
    if not pooled:
        return ops.zeros((0, channels, rows, columns), input.dtype)
    by_image = ops.cat(pooled).reshape(len(images), rows, channels, columns).swapaxes(1, 2)
    return ops.gather(by_image, Tensor(np.argsort(np.argsort(images, kind="stable"))), 0)


def _bin_pixels(start: int, end: int, bins: int, size: int) -> tuple[Tensor, Any]:
    """Each bin's pixels, padded by repeating the last, and whether it has any."""
    step = np.float32(max(end - start + 1, 1)) / np.float32(bins)
    edges = np.arange(bins + 1, dtype=np.float32) * step
    low, high = (np.floor(edges[:-1]) + start).clip(0, size), (np.ceil(edges[1:]) + start).clip(0, size)
    pixels = np.minimum(low[:, None] + np.arange(max((high - low).max(), 1)), high[:, None] - 1)
    return Tensor(pixels.clip(0).astype(np.int64)), high > low


def roi_pool(input: Tensor, boxes: Any, output_size: Any, spatial_scale: float = 1.0) -> Tensor:
    """MindSpore has no such function."""
    rows, columns = _pair(output_size)
    images, corners = _region_rows(boxes, spatial_scale)
    pooled = []
    for image, (x1, y1, x2, y2) in zip(images, np.trunc(corners + np.copysign(0.5, corners))):
        down, has_rows = _bin_pixels(y1, y2, rows, input.shape[2])
        across, has_columns = _bin_pixels(x1, x2, columns, input.shape[3])
        strips = ops.max(ops.gather(input[int(image)], down, 1), 2)[0]
        largest = ops.max(ops.gather(strips, across, 2), 3)[0]
        pooled.append(largest.masked_fill(Tensor(~np.outer(has_rows, has_columns)), 0.0))
    return ops.stack(pooled) if pooled else ops.zeros((0, input.shape[1], rows, columns), input.dtype)


class RoIAlign(Layer):
    """`ops.ROIAlign` has no `aligned`, takes no list of boxes, and adds 1 to a box's far corner."""

    def __init__(
        self, output_size: Any, spatial_scale: float, sampling_ratio: int, aligned: bool = False
    ) -> None:
        super().__init__()
        self.output_size, self.spatial_scale = output_size, spatial_scale
        self.sampling_ratio, self.aligned = sampling_ratio, aligned

    def construct(self, input: Tensor, rois: Any) -> Tensor:
        return roi_align(input, rois, self.output_size, self.spatial_scale, self.sampling_ratio, self.aligned)


class RoIPool(Layer):
    """MindSpore has no such layer."""

    def __init__(self, output_size: Any, spatial_scale: float) -> None:
        super().__init__()
        self.output_size, self.spatial_scale = output_size, spatial_scale

    def construct(self, input: Tensor, rois: Any) -> Tensor:
        return roi_pool(input, rois, self.output_size, self.spatial_scale)


def deform_conv2d(
    input: Tensor,
    offset: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = (1, 1),
    padding: Any = (0, 0),
    dilation: Any = (1, 1),
    mask: Tensor | None = None,
) -> Tensor:
    """`ops.deformable_conv2d` lays the offsets out differently, and takes no groups."""
    batch, channels = input.shape[:2]
    kernel, result = weight.shape[2:], offset.shape[2:]
    taps, groups = kernel[0] * kernel[1], channels // weight.shape[1]
    if offset.shape[1] == 0 or offset.shape[1] % (2 * taps):
        raise RuntimeError(f"offset needs a multiple of {2 * taps} channels, but has {offset.shape[1]}")
    moves = offset.reshape((-1, *kernel, 2, *result))
    grid = []
    for axis in (1, 0):
        size, step, margin = input.shape[2 + axis], _pair(stride)[axis], _pair(padding)[axis]
        within = ops.arange(kernel[axis]) * _pair(dilation)[axis]
        origins = ops.arange(result[axis]) * step - margin
        fixed = within.reshape(-1, 1, 1) + origins if axis else within.reshape(-1, 1, 1, 1) + origins[:, None]
        grid.append((2 * (moves[:, :, :, axis] + fixed.astype(input.dtype)) + 1) / size - 1)
    images = input.reshape((moves.shape[0], -1, *input.shape[2:]))
    samples = ops.grid_sample(images, ops.stack(grid, -1).reshape(moves.shape[0], taps, -1, 2))
    if mask is not None:
        samples = samples * mask.reshape(moves.shape[0], 1, taps, -1)
    patches = samples.reshape(batch, groups, -1, result[0] * result[1])
    output = ops.matmul(weight.reshape(groups, -1, patches.shape[2]), patches).reshape((batch, -1, *result))
    return output if bias is None else output + bias.reshape(-1, 1, 1)


class DeformConv2d(Layer):
    """MindSpore has no such layer."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        bias: bool = True,
    ) -> None:
        super().__init__()
        if in_channels % groups or out_channels % groups:
            raise ValueError("in_channels and out_channels must be divisible by groups")
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size, self.stride = _pair(kernel_size), _pair(stride)
        self.padding, self.dilation = _pair(padding), _pair(dilation)
        self.weight = _new_parameter((out_channels, in_channels // groups, *self.kernel_size))
        self.bias = _new_parameter((out_channels,)) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        bound = 1 / math.sqrt(math.prod(self.weight.shape[1:]))
        for tensor in self.get_parameters(False):
            init_uniform_(tensor, -bound, bound)

    def construct(self, input: Tensor, offset: Tensor, mask: Tensor | None = None) -> Tensor:
        return deform_conv2d(
            input, offset, self.weight, self.bias, self.stride, self.padding, self.dilation, mask
        )
