"""Models that run on several devices or in several processes."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import mindspore
from mindspore import Tensor, nn, ops

from pt2ms.runtime.internals import _grad_enabled, _node_id, _node_of, _store_grad, _stored_grad
from pt2ms.runtime.nn.base import Layer
from pt2ms.runtime.training.collectives import _across_ranks, broadcast
from pt2ms.runtime.training.gradients import _BACKWARD_LISTENERS
from pt2ms.runtime.training.process_groups import _group_or_world

_WRAPPER_TURNS = itertools.count()


class DataParallel(Layer):
    """A MindSpore process drives one device, so this only keeps `.module` and the `module.` in the keys."""

    def __init__(
        self, module: nn.Cell, device_ids: Any = None, output_device: Any = None, dim: int = 0
    ) -> None:
        super().__init__()
        self.module = module
        self.device_ids: list[int] = []
        self.output_device, self.dim = output_device, dim

    def construct(self, *inputs: Any, **kwargs: Any) -> Any:
        return self.module(*inputs, **kwargs)


def data_parallel(
    module: nn.Cell,
    inputs: Any,
    device_ids: Any = None,
    output_device: Any = None,
    dim: int = 0,
    module_kwargs: dict[str, Any] | None = None,
) -> Any:
    """A MindSpore process drives one device, so the whole batch runs on it."""
    if not isinstance(inputs, tuple):
        inputs = () if inputs is None else (inputs,)
    return module(*inputs, **(module_kwargs or {}))


def broadcast_to_devices(target_gpus: Sequence[Any], *inputs: Tensor) -> tuple[Tensor, ...]:
    """A MindSpore process drives one device, which stands for each of the targets."""
    return inputs * len(target_gpus)


def sum_from_devices(destination: Any, num_inputs: int, *grads: Tensor) -> tuple[Tensor, ...]:
    """A MindSpore process drives one device, on which all the terms lie already."""
    return tuple(sum(grads[index + num_inputs :: num_inputs], grads[index]) for index in range(num_inputs))


def scatter_to_devices(target_gpus: Sequence[Any], chunk_sizes: Any, dim: int, input: Tensor) -> Any:
    """A MindSpore process drives one device, which stands for each of the targets."""
    return (
        ops.chunk(input, len(target_gpus), dim) if chunk_sizes is None else ops.split(input, chunk_sizes, dim)
    )


def gather_from_devices(outputs: Sequence[Any], target_device: Any = None, dim: int = 0) -> Any:
    """A MindSpore process drives one device, on which all the parts lie already."""
    first = outputs[0]
    if first is None:
        return None
    if isinstance(first, Tensor):
        return ops.cat([part if part.ndim else part.reshape(1) for part in outputs], dim)
    if isinstance(first, dict):
        return type(first)(
            (key, gather_from_devices([part[key] for part in outputs], dim=dim)) for key in first
        )
    joined = (gather_from_devices(parts, dim=dim) for parts in zip(*outputs))
    return first._make(joined) if hasattr(first, "_make") else type(first)(joined)


class DistributedDataParallel(Layer):
    """MindSpore reduces what `value_and_grad` returns; this averages `.grad` after `backward`."""

    def __init__(
        self,
        module: nn.Cell,
        device_ids: Any = None,
        output_device: Any = None,
        dim: int = 0,
        broadcast_buffers: bool = True,
        init_sync: bool = True,
        process_group: Any = None,
        bucket_cap_mb: Any = None,
        find_unused_parameters: bool = False,
        check_reduction: bool = False,
        gradient_as_bucket_view: bool = False,
        static_graph: bool = False,
    ) -> None:
        super().__init__()
        self.module = module
        self.device_ids, self.output_device, self.dim = device_ids, output_device, dim
        self.process_group = _group_or_world(process_group)
        self.broadcast_buffers = broadcast_buffers
        self.require_backward_grad_sync = self.require_forward_param_sync = True
        self.reduces_next = False
        self.turn = next(_WRAPPER_TURNS)  # Every process must reduce its models in the same order.
        _BACKWARD_LISTENERS.add(self)
        if init_sync:
            self._copy_from_first(
                [*module.get_parameters(), *(module.buffers() if broadcast_buffers else ())]
            )

    def _copy_from_first(self, tensors: Sequence[Tensor]) -> None:
        for tensor in tensors if self.process_group.size() > 1 else ():
            broadcast(tensor, self.process_group.ranks[0], self.process_group)

    def construct(self, *inputs: Any, **kwargs: Any) -> Any:
        if self.broadcast_buffers and self.require_forward_param_sync:
            self._copy_from_first(list(self.module.buffers()))
        self.require_forward_param_sync = _grad_enabled() and self.require_backward_grad_sync
        if _grad_enabled():
            self.reduces_next = self.require_backward_grad_sync
        return self.module(*inputs, **kwargs)

    @contextlib.contextmanager
    def no_sync(self) -> Iterator[None]:
        before, self.require_backward_grad_sync = self.require_backward_grad_sync, False
        try:
            yield
        finally:
            self.require_backward_grad_sync = before

    def after_backward(self, reached: Collection[int]) -> None:
        if self.process_group.size() == 1 or not self.reduces_next:
            return
        weights = [weight for weight in self.module.get_parameters() if weight.requires_grad]
        if any(_node_id(_node_of(weight)) in reached for weight in weights):
            for dtype in dict.fromkeys(weight.dtype for weight in weights):
                self._average_gradients([weight for weight in weights if weight.dtype == dtype], dtype)

    def _average_gradients(self, weights: list[Tensor], dtype: Any) -> None:
        """In one message, with a flag for each weight: one that no process used keeps `None`."""
        gradients = [_stored_grad(weight) for weight in weights]
        parts = [
            ops.zeros(weight.size, dtype) if gradient is None else gradient.reshape(-1)
            for weight, gradient in zip(weights, gradients)
        ]
        parts.append(mindspore.tensor([float(gradient is not None) for gradient in gradients], dtype))
        mean = _across_ranks(ops.cat(parts), "avg", self.process_group)
        *averages, used = ops.split(mean, [part.size for part in parts])
        for weight, average, is_used in zip(weights, averages, used.tolist()):
            if is_used:
                _store_grad(weight, ops.deepcopy(average.reshape(weight.shape)))
