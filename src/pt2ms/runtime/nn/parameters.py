"""Making parameters and buffers, and copying what holds them."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from typing import Any

import mindspore
from mindspore import Parameter, Tensor, ops

from pt2ms.runtime.internals import _as_buffer, _is_tracked_leaf, _renew
from pt2ms.runtime.tensor.writes import write
from pt2ms.runtime.training.grad_mode import no_grad


def _alias_without_history(tensor: Tensor) -> Tensor:
    """The same memory, or a copy for a view: MindSpore cannot assign to a Parameter that is a view."""
    return Tensor.from_numpy(tensor.asnumpy())


def parameter(data: Tensor | None = None, requires_grad: bool = True) -> Parameter:
    """MindSpore's takes a name second, copies a variable, and keeps a result's gradient history."""
    if data is None:
        data = mindspore.tensor([], mindspore.float32)
    if not isinstance(data, Tensor):
        raise TypeError(f"a Parameter is made from a Tensor, not from {type(data).__name__}")
    shared = _alias_without_history(data)
    return Parameter(shared, requires_grad=bool(requires_grad)).set_data(shared)


def Buffer(data: Tensor | None = None, *, persistent: bool = True) -> Tensor:
    """MindSpore has no public way to make a buffer by assignment."""
    if not persistent:
        raise NotImplementedError("Buffer(persistent=False): use register_buffer(..., persistent=False)")
    return _as_buffer(mindspore.tensor([], mindspore.float32) if data is None else ops.stop_gradient(data))


def deepcopy(x: Any, memo: dict[int, Any] | None = None) -> Any:
    """`copy.deepcopy` of a Tensor, and so of a buffer or a state dict, shares memory with the original."""
    memo = {} if memo is None else memo
    earlier = len(memo.get(id(memo), ()))  # `copy` lists there every object that it has copied.
    result = copy.deepcopy(x, memo)
    for original in memo.get(id(memo), ())[earlier:]:
        if isinstance(original, Tensor) and not isinstance(original, Parameter):
            twin, contents = memo[id(original)], Tensor.from_numpy(original.asnumpy().copy())
            if _is_tracked_leaf(original):
                _renew(twin, contents)  # Or its gradients would go to the original.
            else:
                twin.assign_value(contents)
    return result


def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    """MindSpore has no such function."""
    return ops.cat([item.reshape(-1) for item in parameters])


def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    """MindSpore has no such function."""
    start = 0
    with no_grad():
        for item in parameters:
            write(item, vec[start : start + item.numel()].reshape(item.shape))
            start += item.numel()


def skip_init(module_cls: Any, *args: Any, **kwargs: Any) -> Any:
    """MindSpore has no such function. The weights are unspecified, so initialised ones will do."""
    kwargs.pop("device", None)
    return module_cls(*args, **kwargs)
