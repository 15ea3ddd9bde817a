"""Backward passes over MindSpore's tape, which records every operation once this file is loaded."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from mindspore import Tensor, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.internals import (
    _grad_enabled,
    _has_grad_flag,
    _in_pass_of_value_and_grad,
    _is_input_node,
    _is_recording,
    _node_id,
    _node_of,
    _run_backward,
    _store_grad,
    _stored_grad,
    _tape_api,
)
from pt2ms.runtime.training.gradients import (
    _BACKWARD_LISTENERS,
    _FROZEN,
    _TAPE_USERS,
    _check_differentiable,
    _differentiable,
    _nodes_before,
    _resume_tape,
)
from pt2ms.runtime.training.second_order import _guard_histories


def _start_tape() -> Callable[..., Any]:
    """Start recording, and return the function that runs a backward pass."""
    _tape_api("run_backward")
    _TAPE_USERS.append(__name__)
    _resume_tape()
    return _run_backward


# The forward pass comes before the first `backward`, so recording must start on import.
_backward_pass = _start_tape()


def _tensor_tuple(tensors: Any) -> tuple[Any, ...]:
    return (tensors,) if isinstance(tensors, Tensor) else tuple(tensors)


def _graph_of(outputs: Sequence[Tensor]) -> dict[int, Any]:
    roots = [_node_of(output) for output in outputs]
    return {**{_node_id(node): node for node in roots}, **_nodes_before(roots)}


@contextlib.contextmanager
def _removing(handles: Iterable[Any]) -> Iterator[None]:
    try:
        yield
    finally:
        for handle in handles:
            handle.remove()


def _output_gradients(outputs: Sequence[Tensor], given: Any) -> list[Tensor]:
    """The gradient that each output starts from, checked: MindSpore would silently sum a non-scalar."""
    given = (None,) * len(outputs) if given is None else _tensor_tuple(given)
    if len(given) != len(outputs):
        raise RuntimeError(f"got {len(outputs)} outputs and {len(given)} gradients for them")
    seeds = []
    for output, gradient in zip(outputs, given):
        if not _differentiable(output):
            raise RuntimeError(_missing_history())
        if gradient is None:
            if output.size != 1:
                raise RuntimeError("a gradient can be left out only for an output with one element")
            gradient = Tensor.from_numpy(np.ones(output.shape, np.float32))
        elif gradient.shape != output.shape:
            raise RuntimeError(f"an output has shape {output.shape}, and its gradient {gradient.shape}")
        seeds.append(gradient if gradient.dtype == output.dtype else gradient.astype(output.dtype))
    return seeds


def _missing_history() -> str:
    message = "the output does not require grad and has no history (none is kept under no_grad or GRAPH_MODE)"
    if _grad_enabled() and not _is_recording():
        message += "; in a new thread, or after value_and_grad, call zero_grad() before the forward pass"
    return message


def _own_copy(gradients: tuple[Tensor, ...]) -> tuple[Tensor]:
    """MindSpore clones a gradient that something else holds too, and the CPU build has no kernel for that."""
    return (ops.deepcopy(gradients[0]),)


def _accumulate(outputs: Sequence[Tensor], seeds: Sequence[Tensor], keep: bool, create: bool) -> None:
    nodes = _graph_of(outputs)
    leaves = {key: node for key, node in nodes.items() if node.is_leaf()}
    if _in_pass_of_value_and_grad() and not all(map(_is_input_node, leaves.values())):
        raise NotImplementedError(
            "value_and_grad would miss the gradients that this Function's backward puts into `.grad`: "
            "differentiate with backward(), or pass the weights to the Function"
        )
    frozen = [tensor for tensor in map(_FROZEN.get, leaves) if tensor is not None]
    untouched = [(tensor, _stored_grad(tensor)) for tensor in frozen if not _has_grad_flag(tensor)]
    handles = [node.register_prehook(_own_copy) for node in leaves.values()]
    with _removing(handles), _removing(_guard_histories(nodes.values()) if create else []):
        _backward_pass(outputs, seeds, keep, create, (), accumulate=True)
    for tensor, gradient in untouched:
        _store_grad(tensor, gradient)
    for listener in sorted(_BACKWARD_LISTENERS, key=lambda listener: listener.turn):
        listener.after_backward(leaves.keys())


def _independent_groups(inputs: Sequence[Tensor]) -> list[list[Tensor]]:
    """MindSpore stops at the first input it meets, so one that leads to another needs a pass of its own."""
    groups = []
    remaining = list({id(tensor): tensor for tensor in inputs}.values())
    while len(remaining) > 1:
        hidden = _nodes_before(_node_of(tensor) for tensor in remaining)
        groups.append([tensor for tensor in remaining if _node_id(_node_of(tensor)) not in hidden])
        remaining = [tensor for tensor in remaining if _node_id(_node_of(tensor)) in hidden]
    return [*groups, remaining] if remaining else groups


def _gradients(outputs: Any, seeds: Any, inputs: Sequence[Tensor], keep: bool, create: bool) -> list[Any]:
    if not inputs:
        raise RuntimeError("`inputs` cannot be empty")
    for tensor in inputs:
        _check_differentiable(tensor, "differentiate with respect to")
    groups = _independent_groups(inputs)
    found: dict[int, Any] = {}
    with _removing(_guard_histories(_graph_of(outputs).values()) if create else []):
        for group in groups:
            results = _backward_pass(outputs, seeds, keep or group is not groups[-1], create, group, False)
            found.update(zip(map(id, group), results))
    return [found[id(tensor)] for tensor in inputs]


def autograd_backward(
    tensors: Any,
    grad_tensors: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    grad_variables: Any = None,
    inputs: Any = None,
) -> None:
    """MindSpore's public API differentiates a function, not a result that has been computed already."""
    outputs = _tensor_tuple(tensors)
    seeds = _output_gradients(outputs, grad_variables if grad_tensors is None else grad_tensors)
    keep, create = bool(create_graph if retain_graph is None else retain_graph), bool(create_graph)
    _resume_tape()
    if inputs is None:
        _accumulate(outputs, seeds, keep, create)
        return
    inputs = _tensor_tuple(inputs.values() if isinstance(inputs, Mapping) else inputs)
    inputs = list({id(tensor): tensor for tensor in inputs}.values())
    for tensor, gradient in zip(inputs, _gradients(outputs, seeds, inputs, keep, create)):
        if gradient is not None:
            earlier = _stored_grad(tensor)
            _store_grad(tensor, ops.deepcopy(gradient) if earlier is None else earlier + gradient)


@tensor_method("backward")
def backward(
    tensor: Tensor,
    gradient: Tensor | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Any = None,
) -> None:
    """MindSpore's tensors have no `backward`; its public API differentiates a whole function instead."""
    autograd_backward(tensor, gradient, retain_graph, create_graph, inputs=inputs)


def autograd_grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> Any:
    """`mindspore.grad` differentiates a function, not a result that has been computed already."""
    if is_grads_batched:
        raise NotImplementedError("autograd.grad(is_grads_batched=True): loop over the gradients instead")
    outputs = _tensor_tuple(outputs)
    tensors = _tensor_tuple(inputs.values() if isinstance(inputs, Mapping) else inputs)
    keep, create = bool(create_graph if retain_graph is None else retain_graph), bool(create_graph)
    results = _gradients(outputs, _output_gradients(outputs, grad_outputs), tensors, keep, create)
    for index, tensor in enumerate(tensors):
        if results[index] is None and materialize_grads:
            results[index] = ops.zeros(tensor.shape, tensor.dtype)
        elif results[index] is None and not allow_unused:
            raise RuntimeError(f"input {index} was not used to compute the outputs; pass allow_unused=True")
    return dict(zip(inputs, results)) if isinstance(inputs, Mapping) else tuple(results)
