"""Losses that ask for a margin between scores or distances."""

from __future__ import annotations

from typing import Any

from mindspore import Tensor, mint, ops

from pt2ms.runtime.nn.distances import pairwise_distance
from pt2ms.runtime.nn.loss_reduction import _reduced_loss
from pt2ms.runtime.tensor.promotion import _floated, _in_dtype
from pt2ms.runtime.tensor.reductions import mean, tensor_sum


def _hinge(shortfall: Tensor) -> Tensor:
    """Unlike `relu`, it has a gradient at zero."""
    return mint.where(shortfall < 0, 0, shortfall)


def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`ops.margin_ranking_loss` lacks the older arguments."""
    return _reduced_loss(
        _hinge(_floated((input2 - input1) * target) + margin), reduction, size_average, reduce
    )


def hinge_embedding_loss(
    input: Tensor,
    target: Tensor,
    margin: float = 1.0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`ops.hinge_embedding_loss` refuses integer targets, and lacks the older arguments."""
    losses = mint.where(target != 1, _hinge(margin - input), 0) + mint.where(target != -1, input, 0)
    return _reduced_loss(losses, reduction, size_average, reduce)


def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`ops.cosine_embedding_loss` lacks the older arguments."""
    squares = (tensor_sum(input1 * input1, -1) + 1e-12) * (tensor_sum(input2 * input2, -1) + 1e-12)
    cosine = tensor_sum(input1 * input2, -1) / ops.sqrt(squares)
    losses = mint.where(target == 1, 1 - cosine, 0) + mint.where(target == -1, _hinge(cosine - margin), 0)
    return _reduced_loss(losses, reduction, size_average, reduce)


def _triplet_losses(
    to_positive: Tensor, to_negative: Tensor, between: Tensor | None, margin: float
) -> Tensor:
    return _hinge(
        margin + to_positive - (to_negative if between is None else mint.minimum(to_negative, between))
    )


def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`ops.triplet_margin_loss` has no CPU kernel."""
    to_positive, to_negative = (
        pairwise_distance(anchor, positive, p, eps),
        pairwise_distance(anchor, negative, p, eps),
    )
    between = pairwise_distance(positive, negative, p, eps) if swap else None
    return _reduced_loss(
        _triplet_losses(to_positive, to_negative, between, margin), reduction, size_average, reduce
    )


def triplet_margin_with_distance_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    distance_function: Any = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """MindSpore has no such loss."""
    distance = pairwise_distance if distance_function is None else distance_function
    between = distance(positive, negative) if swap else None
    return _reduced_loss(
        _triplet_losses(distance(anchor, positive), distance(anchor, negative), between, margin), reduction
    )


def _as_rows(input: Tensor) -> Tensor:
    return input if input.ndim == 2 else input.reshape(1, -1)


def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`ops.multi_margin_loss` refuses a single sample, and lacks the older arguments."""
    rows, labels = _as_rows(input), target.reshape(-1, 1)
    shortfalls = ops.relu(margin - ops.gather_elements(rows, 1, labels) + rows)
    shortfalls = mint.where(labels == ops.arange(rows.shape[1]), 0, shortfalls**p)
    losses = mean(shortfalls if weight is None else shortfalls * ops.gather(weight, labels, 0), 1)
    return _reduced_loss(losses.reshape(target.shape), reduction, size_average, reduce)


def multilabel_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`ops.multilabel_margin_loss` needs int32 targets, and lacks the older arguments."""
    rows, labels = _as_rows(input), _as_rows(target)
    listed = ops.cumsum((labels < 0).int(), 1) == 0  # The first negative label ends a row's list.
    matches = mint.logical_and(labels.unsqueeze(2) == ops.arange(rows.shape[1]), listed.unsqueeze(2))
    times_listed = mint.sum(_in_dtype(matches, rows.dtype), 1)
    pairs = times_listed.unsqueeze(2) * _in_dtype(times_listed == 0, rows.dtype).unsqueeze(1)
    losses = mint.sum(pairs * ops.relu(1 - rows.unsqueeze(2) + rows.unsqueeze(1)), (1, 2)) / rows.shape[1]
    return _reduced_loss(losses.reshape(input.shape[:-1]), reduction, size_average, reduce)
