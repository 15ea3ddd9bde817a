"""A tensor's `.grad`, `.requires_grad` and their kin. Using these alone does not start the tape."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable
from typing import Any

import mindspore
from mindspore import Parameter, Tensor, nn, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.internals import (
    _COMPILING,
    _has_grad_flag,
    _node_id,
    _node_of,
    _output_index,
    _store_grad,
    _stored_grad,
    _switch_tape,
)

# MindSpore records these as depending on the tensor that lends them its shape.
_SHAPE_ONLY_NODES = ("ZerosLike", "OnesLike", "ZerosLikeExt", "OnesLikeExt", "FullLike")
_TAPE_USERS: list[str] = []
# Leaves that were frozen, by node: a graph recorded before that would still give them a gradient.
_FROZEN: weakref.WeakValueDictionary[int, Tensor] = weakref.WeakValueDictionary()
# The leaves that are not Parameters.
_FLAGGED: weakref.WeakValueDictionary[int, Tensor] = weakref.WeakValueDictionary()
# Each is told, through `after_backward`, the ids of the leaf nodes that a pass reached.
_BACKWARD_LISTENERS: weakref.WeakSet[Any] = weakref.WeakSet()


def _resume_tape() -> None:
    """The tape is off in a new thread, and after `value_and_grad`. It would disturb compiled gradients."""
    if _TAPE_USERS and mindspore.get_context("mode") != mindspore.GRAPH_MODE:
        _switch_tape(True)


def _nodes_before(nodes: Iterable[Any]) -> dict[int, Any]:
    """Every node that the gradient goes on to from these, by id."""
    found: dict[int, Any] = {}
    pending = list(nodes)
    while pending:
        for node, _ in pending.pop().next_functions:
            if node is not None and _node_id(node) not in found:
                found[_node_id(node)] = node
                pending.append(node)
    return found


def _differentiable(tensor: Tensor) -> bool:
    """MindSpore flags comparisons and indices too."""
    return _has_grad_flag(tensor) and bool(tensor.is_floating_point() or tensor.is_complex())


def _producer(tensor: Tensor) -> Any:
    """The node of the operation that made the tensor; None for a leaf."""
    node = _node_of(tensor) if _differentiable(tensor) else None
    return None if node is None or node.is_leaf() or node.name() in _SHAPE_ONLY_NODES else node


def grad_fn(tensor: Any) -> Any:
    """MindSpore's tensors have no `grad_fn`."""
    return _producer(tensor) if isinstance(tensor, Tensor) else tensor.grad_fn


def is_leaf(tensor: Any) -> Any:
    """MindSpore's tensors have no `is_leaf`."""
    return _producer(tensor) is None if isinstance(tensor, Tensor) else tensor.is_leaf


def requires_grad(tensor: Any) -> Any:
    """Of MindSpore's tensors only a Parameter has `requires_grad`."""
    if _COMPILING:  # @jit.cond: True
        return tensor.requires_grad
    if isinstance(tensor, nn.Cell):
        return vars(tensor).get("own_requires_grad", tensor.requires_grad)
    if not isinstance(tensor, Tensor) or isinstance(tensor, Parameter):
        return tensor.requires_grad
    node = _node_of(tensor)
    return _differentiable(tensor) and (node is None or node.name() not in _SHAPE_ONLY_NODES)


def set_requires_grad(tensor: Any, value: Any) -> None:
    """Assigning `requires_grad` has no effect on a plain Tensor, and on a Cell it means something else."""
    if _COMPILING:  # @jit.cond: True
        if isinstance(tensor, (Parameter, nn.Cell)):
            raise NotImplementedError("a graph cannot freeze or unfreeze weights: do it outside `construct`")
        return  # A graph is differentiated with respect to what `grad` is given.
    if isinstance(tensor, nn.Cell):
        tensor.own_requires_grad = value
    elif not isinstance(tensor, Tensor):
        tensor.requires_grad = value
    elif _producer(tensor) is not None:
        if not value:
            raise RuntimeError("only a leaf can stop requiring a gradient: use detach() on a computed tensor")
    else:
        _flag_leaf(tensor, bool(value))


def _flag_leaf(tensor: Tensor, wanted: bool) -> None:
    if wanted:
        if not (tensor.is_floating_point() or tensor.is_complex()):
            raise RuntimeError(f"only floating point and complex tensors have gradients, not {tensor.dtype}")
        _resume_tape()
    node = _node_of(tensor)
    if node is not None and not node.is_leaf():
        tensor.assign_value(ops.stop_gradient(tensor))
    elif node is not None and not wanted:
        _FROZEN[_node_id(node)] = tensor
    if isinstance(tensor, Parameter):
        tensor.requires_grad = wanted
    else:
        tensor.requires_grad_(wanted)
        _FLAGGED[id(tensor)] = tensor


def requires_grad_(target: Any, requires_grad: bool = True) -> Any:
    """MindSpore's method returns None, and a Cell has none."""
    if isinstance(target, Tensor):
        set_requires_grad(target, requires_grad)
    elif isinstance(target, nn.Cell) and not hasattr(target, "requires_grad_"):
        for parameter in target.get_parameters():
            set_requires_grad(parameter, requires_grad)
    else:
        return target.requires_grad_(requires_grad)
    return target


@tensor_method("detach_")
def detach_(tensor: Tensor) -> Tensor:
    """MindSpore's tensors cannot be detached in place."""
    if _COMPILING:  # @jit.cond: True
        return ops.stop_gradient(tensor)
    if _has_grad_flag(tensor):
        _flag_leaf(tensor, False)
    return tensor


def grad(tensor: Any) -> Any:
    """MindSpore's tensors have no `grad`."""
    return _stored_grad(tensor) if isinstance(tensor, Tensor) else tensor.grad


def set_grad(tensor: Any, value: Any) -> None:
    """MindSpore's tensors have no `grad`."""
    if not isinstance(tensor, Tensor):
        tensor.grad = value
        return
    if value is not None:
        if not isinstance(value, Tensor):
            raise TypeError(f"a gradient is a Tensor or None, not {type(value).__name__}")
        if (value.shape, value.dtype) != (tensor.shape, tensor.dtype):
            raise RuntimeError(
                f"a gradient of shape {value.shape} and type {value.dtype} does not fit a tensor of shape "
                f"{tensor.shape} and type {tensor.dtype}"
            )
    _store_grad(tensor, value)


def _clear_grads(parameters: Iterable[Tensor], set_to_none: bool) -> None:
    _resume_tape()
    for parameter in parameters:
        gradient = _stored_grad(parameter)
        if gradient is not None and set_to_none:
            _store_grad(parameter, None)
        elif gradient is not None:
            gradient = ops.stop_gradient(gradient)
            gradient[...] = 0
            _store_grad(parameter, gradient)


def zero_grad(cell: Any, *args: Any, **kwargs: Any) -> Any:
    """A Cell has no `zero_grad`. An optimizer, or a cell that defines one, keeps its own."""
    if hasattr(cell, "zero_grad"):
        return cell.zero_grad(*args, **kwargs)
    return _clear_grads(cell.get_parameters(), args[0] if args else kwargs.get("set_to_none", True))


def _check_differentiable(tensor: Tensor, purpose: str) -> None:
    if not _differentiable(tensor):
        raise RuntimeError(f"cannot {purpose} a tensor that does not require a gradient")


@tensor_method("retain_grad")
def retain_grad(tensor: Tensor) -> None:
    """MindSpore's is private, and needs a kernel that the CPU build lacks."""
    _check_differentiable(tensor, "retain the gradient of")
    if _producer(tensor) is None or getattr(tensor, "retains_grad", False):
        return
    tensor.retains_grad = True
    reference, index = weakref.ref(tensor), _output_index(tensor)

    def keep(gradients: tuple[Tensor | None, ...]) -> None:
        owner, gradient = reference(), gradients[index]
        if owner is not None and gradient is not None:
            earlier = _stored_grad(owner)
            _store_grad(owner, ops.deepcopy(gradient) if earlier is None else earlier + gradient)

    _node_of(tensor).register_prehook(keep)


@tensor_method("register_post_accumulate_grad_hook")
def register_post_accumulate_grad_hook(tensor: Tensor, hook: Callable[[Tensor], None]) -> Any:
    """MindSpore has no hook that runs once `.grad` is filled."""
    _check_differentiable(tensor, "register a hook on")
    if _producer(tensor) is not None:
        raise RuntimeError("only a leaf accumulates its gradient")
    reference = weakref.ref(tensor)
    return _node_of(tensor).register_hook(lambda *gradients: hook(reference()))
