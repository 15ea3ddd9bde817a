"""A training step under `mindspore.value_and_grad`, for optimizers that read each weight's gradient."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import mindspore
from mindspore import Parameter, Tensor, nn

from pt2ms.runtime.internals import _node_id, _node_of, _store_grad, _stored_grad, _switch_tape
from pt2ms.runtime.training.gradients import _differentiable, _nodes_before, _resume_tape


def trainable(*owners: Any) -> list[Parameter]:
    """`value_and_grad` must be given the weights, which `backward` found by itself."""
    if mindspore.get_context("mode") == mindspore.GRAPH_MODE:
        _switch_tape(False)  # It is on if the mode was set after this file was loaded.
    weights: dict[int, Parameter] = {}
    for owner in owners:
        owner = getattr(owner, "__self__", owner)
        if isinstance(owner, nn.Cell):
            weights.update((id(weight), weight) for weight in owner.trainable_params())
        elif isinstance(owner, Parameter):
            weights.update({id(owner): owner} if owner.requires_grad else {})
        elif isinstance(owner, Tensor) and _differentiable(owner):
            raise NotImplementedError(
                "a compiled step trains only Parameters; convert with --ignore graph-step"
            )
    return list(weights.values())


def add_gradients(loss: Tensor, weights: Sequence[Parameter], gradients: Sequence[Tensor]) -> None:
    """`value_and_grad` returns gradients and does not store them. It gives zeros for an unused weight.

    Those are left out, as in PyTorch, or weight decay would act on them.
    """
    root = _node_of(loss)
    used = _nodes_before([root]) if root is not None else None  # There is no history under GRAPH_MODE.
    for weight, gradient in zip(weights, gradients):
        node = _node_of(weight)
        if used is None or (node is not None and _node_id(node) in used):
            earlier = _stored_grad(weight)
            _store_grad(weight, gradient if earlier is None else earlier + gradient)
    _resume_tape()
