"""Collective communication.

MindSpore's CPU build has three collectives: broadcast, all-gather, and all-reduce for three dtypes. The rest
are made of those. Each call has finished when it returns.
"""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, mint, ops

from pt2ms.runtime.tensor.writes import write
from pt2ms.runtime.training.process_groups import ProcessGroup, _group_or_world

_REDUCIBLE_DTYPES = (mindspore.float32, mindspore.int32, mindspore.int64)


class ReduceOp:
    """MindSpore's has other names, and no average."""

    SUM = "sum"
    AVG = "avg"
    PRODUCT = "prod"
    MIN = "min"
    MAX = "max"


class _FinishedWork:
    def wait(self, timeout: Any = None) -> bool:
        return True

    def is_completed(self) -> bool:
        return True


def _deliver(targets: Sequence[Tensor], values: Sequence[Tensor], async_op: bool) -> _FinishedWork | None:
    if len(targets) != len(values):
        raise ValueError(f"a collective needs {len(values)} tensors to write to, and got {len(targets)}")
    for target, value in zip(targets, values):
        write(ops.stop_gradient(target), value.reshape(target.shape))
    return _FinishedWork() if async_op else None


def _sendable(tensor: Tensor) -> Tensor:
    return ops.deepcopy(ops.stop_gradient(tensor).reshape(-1))


def _from_all(tensor: Tensor, group: ProcessGroup) -> list[Tensor]:
    if group.size() == 1 or not tensor.size:
        return [ops.stop_gradient(tensor)] * group.size()
    parts = [ops.zeros(tensor.size, tensor.dtype) for _ in group.ranks]
    mint.distributed.all_gather(parts, _sendable(tensor), group.name)
    return [part.reshape(tensor.shape) for part in parts]


def _from_one(tensor: Tensor, source: int, group: ProcessGroup) -> Tensor:
    if source not in group.ranks:
        raise ValueError(f"rank {source} is not in the group {group.ranks}")
    data = _sendable(tensor)
    if group.size() > 1 and tensor.size:
        mint.distributed.broadcast(data, source, group.name)
    return data.reshape(tensor.shape)


def _across_ranks(tensor: Tensor, op: str, group: ProcessGroup) -> Tensor:
    if op == ReduceOp.AVG:
        return _across_ranks(tensor, ReduceOp.SUM, group) / group.size()
    if op not in (ReduceOp.SUM, ReduceOp.PRODUCT, ReduceOp.MIN, ReduceOp.MAX):
        raise ValueError(f"unknown reduction {op!r}")
    if group.size() > 1 and tensor.size and tensor.dtype in _REDUCIBLE_DTYPES and op != ReduceOp.PRODUCT:
        data = _sendable(tensor)
        mint.distributed.all_reduce(data, op, group.name)
        return data.reshape(tensor.shape)
    wide = tensor.float() if tensor.dtype == mindspore.bfloat16 else tensor
    return Tensor(getattr(np, op)([part.asnumpy() for part in _from_all(wide, group)], 0)).to(tensor.dtype)


def _member(group: ProcessGroup | None) -> ProcessGroup | None:
    """The group, or None if this process is not in it and so has nothing to do."""
    chosen = _group_or_world(group)
    return chosen if chosen.rank() >= 0 else None


def all_reduce(tensor: Tensor, op: str = "sum", group: Any = None, async_op: bool = False) -> Any:
    """MindSpore's fails on CPU for float64 and smaller types, and in a single process."""
    group = _member(group)
    return group and _deliver([tensor], [_across_ranks(tensor, op, group)], async_op)


def distributed_reduce(
    tensor: Tensor, dst: int, op: str = "sum", group: Any = None, async_op: bool = False
) -> Any:
    """MindSpore's has no CPU kernel."""
    group = _member(group)
    result = group and _across_ranks(tensor, op, group)
    return group and _deliver([tensor], [result if group.own_rank == dst else tensor], async_op)


def broadcast(tensor: Tensor, src: int, group: Any = None, async_op: bool = False) -> Any:
    """MindSpore's fails in a single process."""
    group = _member(group)
    return group and _deliver([tensor], [_from_one(tensor, src, group)], async_op)


def barrier(group: Any = None, async_op: bool = False, device_ids: Any = None) -> Any:
    """MindSpore's logs an error on CPU."""
    return all_reduce(ops.zeros(1, mindspore.float32), group=group, async_op=async_op)


def all_gather(tensor_list: list[Tensor], tensor: Tensor, group: Any = None, async_op: bool = False) -> Any:
    """MindSpore's fails in a single process."""
    group = _member(group)
    return group and _deliver(tensor_list, _from_all(tensor, group), async_op)


def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: Any = None, async_op: bool = False
) -> Any:
    """MindSpore's has no CPU kernel."""
    group = _member(group)
    return group and _deliver([output_tensor], [ops.stack(_from_all(input_tensor, group))], async_op)


def distributed_gather(
    tensor: Tensor, gather_list: Any = None, dst: int = 0, group: Any = None, async_op: bool = False
) -> Any:
    """MindSpore's fails in a single process."""
    group = _member(group)
    if group is None:
        return None
    parts = _from_all(tensor, group)
    return _deliver(gather_list, parts, async_op) if group.own_rank == dst else _deliver([], [], async_op)


def distributed_scatter(
    tensor: Tensor, scatter_list: Any = None, src: int = 0, group: Any = None, async_op: bool = False
) -> Any:
    """MindSpore's fails in a single process."""
    group = _member(group)
    if group is None:
        return None
    parts = ops.stack(scatter_list if group.own_rank == src else [tensor] * group.size())
    return _deliver([tensor], [_from_one(parts, src, group)[group.rank()]], async_op)


def reduce_scatter_tensor(
    output: Tensor, input: Tensor, op: str = "sum", group: Any = None, async_op: bool = False
) -> Any:
    """MindSpore's has no CPU kernel."""
    group = _member(group)
    result = group and _across_ranks(input, op, group).reshape(group.size(), -1)[group.rank()]
    return group and _deliver([output], [result], async_op)


def reduce_scatter(
    output: Tensor, input_list: list[Tensor], op: str = "sum", group: Any = None, async_op: bool = False
) -> Any:
    """MindSpore's has no CPU kernel."""
    return reduce_scatter_tensor(output, ops.stack(input_list), op, group, async_op)


def all_to_all_single(
    output: Tensor,
    input: Tensor,
    output_split_sizes: Any = None,
    input_split_sizes: Any = None,
    group: Any = None,
    async_op: bool = False,
) -> Any:
    """MindSpore's has no CPU kernel."""
    if output_split_sizes or input_split_sizes:
        raise NotImplementedError("all_to_all_single with output_split_sizes or input_split_sizes")
    group = _member(group)
    if group is None:
        return None
    parts = [part.reshape(group.size(), -1)[group.rank()] for part in _from_all(input, group)]
    return _deliver([output], [ops.stack(parts)], async_op)


def _objects_from_all(own: Any, group: ProcessGroup) -> list[Any]:
    """As in PyTorch, objects travel as pickles, so the processes must trust each other."""
    data = np.frombuffer(pickle.dumps(own), np.uint8)
    sizes = [int(size) for size in _from_all(Tensor(data.size), group)]
    parts = _from_all(Tensor(np.pad(data, (0, max(sizes) - data.size))), group)
    return [pickle.loads(part.asnumpy()[:size].tobytes()) for part, size in zip(parts, sizes)]


def all_gather_object(object_list: list[Any], obj: Any, group: Any = None) -> None:
    """MindSpore's fails on CPU, and refuses most classes."""
    group = _member(group)
    if group:
        object_list[: group.size()] = _objects_from_all(obj, group)


def gather_object(obj: Any, object_gather_list: Any = None, dst: int = 0, group: Any = None) -> None:
    """MindSpore's fails on CPU, and refuses most classes."""
    all_gather_object(object_gather_list if _group_or_world(group).own_rank == dst else [], obj, group)


def broadcast_object_list(
    object_list: list[Any], src: int = 0, group: Any = None, device: Any = None
) -> None:
    """MindSpore's fails on CPU, and refuses most classes."""
    group = _member(group)
    if group:
        sent = _objects_from_all(object_list if group.own_rank == src else None, group)
        object_list[:] = object_list if group.own_rank == src else sent[group.ranks.index(src)]
