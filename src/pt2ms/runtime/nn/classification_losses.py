"""Losses over classes and labels."""

from __future__ import annotations

from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, mint, ops

from pt2ms.runtime.nn.activations import log_softmax, softplus
from pt2ms.runtime.nn.arguments import _ints
from pt2ms.runtime.nn.loss_reduction import _reduced_loss, _reduction_from
from pt2ms.runtime.tensor.promotion import _in_dtype, _widened
from pt2ms.runtime.tensor.reductions import mean, tensor_sum


def _class_weighted(scores: Tensor, weight: Tensor | None) -> Tensor:
    return scores if weight is None else scores * weight.reshape((-1,) + (1,) * (scores.ndim - 2))


def _label_loss(
    log_probabilities: Tensor,
    target: Tensor,
    weight: Tensor | None,
    ignore_index: int,
    reduction: str,
    smoothing: float,
) -> Tensor:
    axis, shape = min(log_probabilities.ndim - 1, 1), log_probabilities.shape
    if target.shape != shape[:axis] + shape[axis + 1 :] and (axis == 1 or target.size != 1):
        raise ValueError(f"A target of shape {target.shape} does not suit an input of shape {shape}")
    if log_probabilities.dtype == mindspore.bfloat16:  # The kernels below lack it.
        wide = _label_loss(log_probabilities.float(), target, weight, ignore_index, reduction, smoothing)
        return wide.astype(mindspore.bfloat16)
    if target.size == 0:
        return _reduced_loss(tensor_sum(log_probabilities, axis), reduction)
    target = _in_dtype(target if axis else target.reshape(()), mindspore.int64)
    counted = target != int(ignore_index)
    labels = mint.where(counted, target, 0)
    # MindSpore would count a negative label from the end; past the end, it raises as PyTorch does.
    labels = mint.where(labels < 0, shape[axis], labels)
    scores = _class_weighted(log_probabilities, weight)
    picked = ops.gather_elements(scores, axis, labels.unsqueeze(axis)).squeeze(axis)
    if smoothing > 0:
        picked = (1 - smoothing) * picked + smoothing * mint.mean(scores, axis)
    losses = mint.where(counted, -picked, 0)
    if reduction != "mean":
        return _reduced_loss(losses, reduction)
    weights = _in_dtype(counted, losses.dtype)
    total = mint.sum(weights if weight is None else weights * ops.gather(weight, labels, 0))
    return mint.sum(losses) / total


def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`ops.nll_loss` gives NaN if any class has a probability of zero, and lacks the older arguments."""
    return _label_loss(
        input, target, weight, ignore_index, _reduction_from(size_average, reduce, reduction), 0.0
    )


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """`ops.cross_entropy` gives NaN if a class is masked with minus infinity, and lacks `size_average`."""
    axis, reduction = min(input.ndim - 1, 1), _reduction_from(size_average, reduce, reduction)
    scores = log_softmax(input, axis)
    if target.shape != input.shape or not target.is_floating_point():
        if target.is_floating_point():
            raise RuntimeError("A target of class numbers must hold integers")
        return _label_loss(scores, target, weight, ignore_index, reduction, label_smoothing)
    if label_smoothing > 0:
        target = target * (1 - label_smoothing) + label_smoothing / input.shape[axis]
    return _reduced_loss(-tensor_sum(_class_weighted(scores, weight) * target, axis), reduction)


def _require_same_shape(input: Tensor, target: Tensor) -> None:
    if input.shape != target.shape:
        raise ValueError(f"The target's shape {target.shape} must be the input's, {input.shape}")


def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`ops.binary_cross_entropy` has another cap on the loss of a probability near zero."""
    _require_same_shape(input, target)
    wide = _widened(input)
    fixed = ops.stop_gradient(wide)
    complement = 1 - fixed
    losses = (target - 1) * mint.clamp(ops.log(complement), min=-100) - target * mint.clamp(
        ops.log(fixed), min=-100
    )
    # PyTorch bounds the gradient apart from the loss. Only the change in `wide`, which is zero, carries it.
    slope = (wide - target) / mint.clamp(wide * (1 - wide), min=1e-12)
    change = wide - fixed
    losses = losses + change * (slope + ops.stop_gradient(slope)) / 2
    losses = losses if weight is None else losses * weight
    return _in_dtype(_reduced_loss(losses, reduction, size_average, reduce), input.dtype)


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """MindSpore's takes its arguments in another order, and refuses float64."""
    _require_same_shape(input, target)
    losses = target * softplus(-input)
    losses = (losses if pos_weight is None else losses * pos_weight) + (1 - target) * softplus(input)
    return _reduced_loss(losses if weight is None else losses * weight, reduction, size_average, reduce)


def soft_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`ops.soft_margin_loss` lacks the older arguments, and has no gradient for the target."""
    return _reduced_loss(softplus(-input * target), reduction, size_average, reduce)


def multilabel_soft_margin_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`ops.multilabel_soft_margin_loss` lacks the older arguments."""
    losses = target * softplus(-input) + (1 - target) * softplus(input)
    return _reduced_loss(
        mean(losses if weight is None else losses * weight, -1), reduction, size_average, reduce
    )


def _length_tensor(lengths: Any) -> Tensor:
    return lengths.long().reshape(-1) if isinstance(lengths, Tensor) else Tensor(_ints(lengths))


def _padded_targets(targets: Tensor, lengths: Tensor, blank: int) -> Tensor:
    """Targets that were joined end to end, as one row each."""
    counts = lengths.asnumpy()
    rows = np.full((len(counts), counts.max(initial=1)), 1 if blank == 0 else 0)
    rows[np.arange(rows.shape[1]) < counts[:, None]] = targets.asnumpy()[: counts.sum()]
    return Tensor(rows)


def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Any,
    target_lengths: Any,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    """`ops.ctc_loss` returns a pair, and refuses targets that are joined end to end."""
    single = log_probs.ndim == 2
    steps, lengths = _length_tensor(input_lengths), _length_tensor(target_lengths)
    if targets.ndim == 1:
        targets = _padded_targets(targets, lengths, blank)
    scores = _widened(log_probs.unsqueeze(1) if single else log_probs)
    losses = ops.ctc_loss(scores, targets.long(), steps, lengths, int(blank), "none", zero_infinity)[0]
    if zero_infinity:  # The kernel zeroes only the gradient.
        losses = mint.where(ops.isinf(losses), 0, losses)
    if reduction == "mean":
        losses = losses / mint.clamp(_in_dtype(lengths, losses.dtype), min=1)
    return _reduced_loss(losses.squeeze(0) if single else losses, reduction)
