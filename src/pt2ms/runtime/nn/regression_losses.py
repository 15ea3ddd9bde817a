"""Losses that compare values one by one."""

from __future__ import annotations

import math
from typing import Any

from mindspore import Tensor, mint, ops

from pt2ms.runtime.nn.loss_reduction import _reduced_loss, _reduction_from
from pt2ms.runtime.tensor.promotion import _floated
from pt2ms.runtime.tensor.reductions import tensor_sum
from pt2ms.runtime.tensor.special import xlogy


def _weighted_loss(losses: Tensor, weight: Tensor | None, reduction: str) -> Tensor:
    """Its mean is over the weights."""
    if weight is None:
        return _reduced_loss(losses, reduction)
    if reduction == "mean":
        return tensor_sum(losses * weight) / tensor_sum(weight)
    return _reduced_loss(losses * weight, reduction)


def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """`ops.mse_loss` of an empty selection is an arbitrary value, and it lacks the older arguments."""
    return _weighted_loss(
        ops.square(_floated(input - target)), weight, _reduction_from(size_average, reduce, reduction)
    )


def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """`ops.l1_loss` of an empty selection is an arbitrary value, and it lacks the older arguments."""
    return _weighted_loss(ops.abs(input - target), weight, _reduction_from(size_average, reduce, reduction))


def _huber(difference: Tensor, delta: float) -> Tensor:
    distance = ops.abs(difference)
    return mint.where(distance < delta, 0.5 * ops.square(distance), delta * (distance - 0.5 * delta))


def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    """`ops.smooth_l1_loss` does not reduce by default, and does not broadcast."""
    losses = _huber(input - target, float(beta)) / float(beta) if beta else ops.abs(input - target)
    return _reduced_loss(losses, reduction, size_average, reduce)


def huber_loss(
    input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0, weight: Tensor | None = None
) -> Tensor:
    """`ops.huber_loss` of an empty selection is an arbitrary value, and it takes no weight."""
    losses = _huber(input - target, float(delta))
    return _reduced_loss(losses if weight is None else losses * weight, reduction)


def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    """`ops.kl_div` has a wrong gradient for the target, and no `log_target`."""
    losses = ops.exp(target) * (target - input) if log_target else xlogy(target, target) - target * input
    reduction = _reduction_from(size_average, reduce, reduction)
    if reduction == "batchmean":
        return tensor_sum(losses) / (input.shape[0] if input.ndim else 1)
    return _reduced_loss(losses, reduction)


def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    size_average: bool | None = None,
    eps: float = 1e-8,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """MindSpore has no `poisson_nll_loss`."""
    losses = ops.exp(input) - target * input if log_input else input - target * ops.log(input + eps)
    if full:
        count = _floated(mint.where(target > 1, target, 1))
        stirling = count * ops.log(count) - count + 0.5 * ops.log(2 * math.pi * count)
        losses = losses + mint.where(target > 1, stirling, 0)
    return _reduced_loss(losses, reduction, size_average, reduce)


def gaussian_nll_loss(
    input: Tensor, target: Tensor, var: Any, full: bool = False, eps: float = 1e-6, reduction: str = "mean"
) -> Tensor:
    """`ops.gaussian_nll_loss` refuses a number for `var`."""
    if not isinstance(var, Tensor):
        var = ops.ones_like(input) * var
    if var.shape != input.shape and var.shape == input.shape[:-1]:
        var = var.unsqueeze(-1)
    var = var + ops.stop_gradient(mint.clamp(var, min=eps) - var)  # The bound is hidden from the gradient.
    losses = 0.5 * (ops.log(var) + ops.square(input - target) / var)
    return _reduced_loss(losses + 0.5 * math.log(2 * math.pi) if full else losses, reduction)
