"""`torchvision.ops` for boxes, given as rows of (x1, y1, x2, y2)."""

from __future__ import annotations

import math
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, mint, ops

from pt2ms.runtime.nn.loss_reduction import _reduced_loss


def _box_sides(boxes: Tensor) -> Tensor:
    return boxes[..., 2:] - boxes[..., :2]


def _area_of(sides: Tensor) -> Tensor:
    return sides[..., 0] * sides[..., 1]


def _as_corners(boxes: Tensor, fmt: str) -> Tensor:
    wide = boxes.float() if boxes.dtype in (mindspore.float16, mindspore.bfloat16) else boxes
    return wide if fmt == "xyxy" else box_convert(wide, fmt, "xyxy")


def box_convert(boxes: Tensor, in_fmt: str, out_fmt: str) -> Tensor:
    """MindSpore has no such function."""
    for name in (in_fmt, out_fmt):
        if name not in ("xyxy", "xywh", "cxcywh"):
            raise NotImplementedError(f"box format {name!r}: only 'xyxy', 'xywh' and 'cxcywh' are converted")
    if in_fmt == out_fmt:
        return boxes * 1
    low, high = boxes[..., :2], boxes[..., 2:]
    if in_fmt != "xyxy":
        low, high = (low, low + high) if in_fmt == "xywh" else (low - high / 2, low + high / 2)
    if out_fmt != "xyxy":
        low, high = (low, high - low) if out_fmt == "xywh" else ((low + high) / 2, high - low)
    return ops.cat([low, high.astype(low.dtype)], -1)


def box_area(boxes: Tensor, fmt: str = "xyxy") -> Tensor:
    """MindSpore has no such function."""
    return _area_of(_box_sides(_as_corners(boxes, fmt)))


def _overlap_and_union(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    sides = ops.minimum(first[..., 2:], second[..., 2:]) - ops.maximum(first[..., :2], second[..., :2])
    overlap = _area_of(mint.clamp(sides, min=0))
    return overlap, box_area(first) + box_area(second) - overlap


def _hull_sides(first: Tensor, second: Tensor) -> Tensor:
    return ops.maximum(first[..., 2:], second[..., 2:]) - ops.minimum(first[..., :2], second[..., :2])


def _iou(first: Tensor, second: Tensor, eps: float) -> Tensor:
    overlap, union = _overlap_and_union(first, second)
    return overlap / (union + eps)


def _generalized_iou(first: Tensor, second: Tensor, eps: float) -> Tensor:
    overlap, union = _overlap_and_union(first, second)
    hull = _area_of(_hull_sides(first, second))
    return overlap / (union + eps) - (hull - union) / (hull + eps)


def _centre_penalty(first: Tensor, second: Tensor, eps: float) -> Tensor:
    offset = (first[..., :2] + first[..., 2:] - second[..., :2] - second[..., 2:]) / 2
    return (offset**2).sum(-1) / ((_hull_sides(first, second) ** 2).sum(-1) + eps)


def _aspect_penalty(first: Tensor, second: Tensor, iou: Tensor, eps: float) -> Tensor:
    angles = [ops.atan(sides[..., 0] / sides[..., 1]) for sides in (_box_sides(first), _box_sides(second))]
    mismatch = 4 / math.pi**2 * (angles[0] - angles[1]) ** 2
    return ops.stop_gradient(mismatch / (1 - iou + mismatch + eps)) * mismatch


def _all_pairs(measure: Any, boxes1: Tensor, boxes2: Tensor) -> Tensor:
    if boxes1.shape[-2] == 0 or boxes2.shape[-2] == 0:
        return ops.zeros(boxes1.shape[:-1] + boxes2.shape[-2:-1], mindspore.float32)
    return measure(boxes1.unsqueeze(-2), boxes2.unsqueeze(-3))


def box_iou(boxes1: Tensor, boxes2: Tensor, fmt: str = "xyxy") -> Tensor:
    """`ops.iou` adds 1 to each side, works in float16 and gives the transposed table."""
    return _all_pairs(lambda a, b: _iou(a, b, 0), _as_corners(boxes1, fmt), _as_corners(boxes2, fmt))


def generalized_box_iou(boxes1: Tensor, boxes2: Tensor) -> Tensor:
    """MindSpore has no such function."""
    return _all_pairs(lambda a, b: _generalized_iou(a, b, 0), boxes1, boxes2)


def distance_box_iou(boxes1: Tensor, boxes2: Tensor, eps: float = 1e-7) -> Tensor:
    """MindSpore has no such function."""
    return _all_pairs(lambda a, b: _iou(a, b, 0) - _centre_penalty(a, b, eps), boxes1, boxes2)


def complete_box_iou(boxes1: Tensor, boxes2: Tensor, eps: float = 1e-7) -> Tensor:
    """MindSpore has no such function."""
    aspect = _all_pairs(lambda a, b: _aspect_penalty(a, b, _iou(a, b, 0), eps), boxes1, boxes2)
    return distance_box_iou(boxes1, boxes2, eps) - aspect


def generalized_box_iou_loss(
    boxes1: Tensor, boxes2: Tensor, reduction: str = "none", eps: float = 1e-7
) -> Tensor:
    """MindSpore has no such function."""
    return _reduced_or_zero(1 - _generalized_iou(boxes1, boxes2, eps), reduction)


def distance_box_iou_loss(
    boxes1: Tensor, boxes2: Tensor, reduction: str = "none", eps: float = 1e-7
) -> Tensor:
    """MindSpore has no such function."""
    return _reduced_or_zero(1 - _iou(boxes1, boxes2, eps) + _centre_penalty(boxes1, boxes2, eps), reduction)


def complete_box_iou_loss(
    boxes1: Tensor, boxes2: Tensor, reduction: str = "none", eps: float = 1e-7
) -> Tensor:
    """MindSpore has no such function."""
    aspect = _aspect_penalty(boxes1, boxes2, _iou(boxes1, boxes2, eps), eps)
    return _reduced_or_zero(distance_box_iou_loss(boxes1, boxes2, "none", eps) + aspect, reduction)


def _reduced_or_zero(losses: Tensor, reduction: str) -> Tensor:
    return _reduced_loss(losses, "sum" if reduction == "mean" and losses.numel() == 0 else reduction)


def clip_boxes_to_image(boxes: Tensor, size: Any) -> Tensor:
    """MindSpore has no such function."""
    limits = Tensor([float(size[1]), float(size[0])] * 2).astype(boxes.dtype)
    return mint.where(boxes > limits, limits, mint.clamp(boxes, min=0))


def remove_small_boxes(boxes: Tensor, min_size: float) -> Tensor:
    """MindSpore has no such function."""
    corners = boxes.asnumpy()
    return Tensor.from_numpy(np.flatnonzero((corners[:, 2:] - corners[:, :2] >= min_size).all(1)))


def masks_to_boxes(masks: Tensor) -> Tensor:
    """MindSpore has no such function."""
    boxes = np.zeros((masks.shape[0], 4), np.float32)
    for box, mask in zip(boxes, masks.asnumpy()):
        rows, columns = np.nonzero(mask)
        if rows.size:
            box[:] = columns.min(), rows.min(), columns.max(), rows.max()
    return Tensor.from_numpy(boxes)


def batched_nms(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Tensor:
    """MindSpore's suppression knows no categories, and returns masks instead of the kept indices."""
    corners, categories = boxes.asnumpy().reshape(-1, 4), idxs.asnumpy()
    areas = (corners[:, 2:] - corners[:, :2]).prod(1)
    waiting, kept = np.argsort(-scores.asnumpy(), kind="stable"), []
    while waiting.size:
        best, waiting = waiting[0], waiting[1:]
        kept.append(best)
        ours, theirs = corners[best], corners[waiting]
        overlap = (np.minimum(ours[2:], theirs[:, 2:]) - np.maximum(ours[:2], theirs[:, :2])).clip(0).prod(1)
        with np.errstate(invalid="ignore"):  # Two boxes without area give NaN, and both stay.
            too_close = overlap / (areas[best] + areas[waiting] - overlap) > iou_threshold
        waiting = waiting[~(too_close & (categories[waiting] == categories[best]))]
    return Tensor.from_numpy(np.array(kept, np.int64))


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    """MindSpore's suppression returns masks instead of the kept indices."""
    return batched_nms(boxes, scores, ops.zeros(scores.shape, mindspore.int64), iou_threshold)
