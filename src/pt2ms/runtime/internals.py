"""Every use of private MindSpore API, each under a name of our own."""

from __future__ import annotations

import sys
from typing import Any

import mindspore
from mindspore import nn
from mindspore._c_expression import TensorPy
from mindspore.ops.auto_generate.gen_ops_prim import as_strided_op
from mindspore.ops.operations._inner_ops import CopyWithSlice
from mindspore.ops.primitive import _pynative_executor


def _grad_enabled() -> bool:
    return bool(_pynative_executor.enable_grad())


def _switch_grad(enabled: bool) -> bool:
    """Turn gradients on or off for this thread, and return the earlier setting."""
    before = _grad_enabled()
    _pynative_executor.set_enable_grad(enabled)
    return before


def _cell_table(cell: Any, kind: str) -> Any:
    """The live dict in which a cell keeps its "cells", "params" or "buffers". An entry may be None."""
    return getattr(cell, "_" + kind)


def _as_buffer(tensor: Any) -> Any:
    """Flag the tensor so that a cell registers it on assignment, and `save_checkpoint` does not drop it."""
    tensor._is_buffer = True
    return tensor


def _load_own_state(cell: Any, *arguments: Any) -> None:
    """Load what belongs to the cell itself. Users override this step, which has PyTorch's name."""
    cell._load_from_state_dict(*arguments)


def _after_load_hooks(cell: Any) -> Any:
    return cell._load_state_dict_post_hooks.values()


def _cell_contents(cell: nn.Cell) -> dict[str, Any]:
    """A cell's attributes, children and hooks, without the bookkeeping that every new Cell sets up anew."""
    kept = ("_params", "_cells", "_buffers", "_primitives", "training", "_phase")
    endings = ("_buffers_set", "_hook", "_hooks", "_with_kwargs", "_always_called")
    bookkeeping = vars(nn.Cell())
    return {
        name: value
        for name, value in vars(cell).items()
        if name not in bookkeeping or name in kept or (value and name.endswith(endings))
    }


def _next_seed_pair(stream: str) -> tuple[int, int]:
    """The next seeds of a named stream, which `mindspore.set_seed` restarts; (0, 0) before any seed."""
    first, second = sys.modules["mindspore.common.seed"]._get_graph_seed(0, stream)
    return first, second


# Graph mode takes the branch of `if _COMPILING:  # @jit.cond: True` and does not parse the rest.
_COMPILING = False
_copy_strided = CopyWithSlice()


def _is_tracked(value: Any) -> bool:
    """Whether an operation on the value would be recorded for a backward pass."""
    return bool(getattr(value, "_requires_grad", False) and _pynative_executor.requires_grad())


def _is_tracked_leaf(tensor: Any) -> bool:
    return bool(tensor._requires_grad and tensor._is_leaf)


def _is_closure_input(tensor: Any) -> bool:
    """Whether the tensor is an argument of a running `value_and_grad`, which cannot be given a history."""
    return _is_tracked_leaf(tensor) and tensor.param_info is None and _is_input_node(tensor._grad_node)


def _is_input_node(node: Any) -> bool:
    return node is not None and bool(node.name().startswith("input_"))


def _depends_on_weights(tensor: Any) -> bool:
    """Whether the history reaches any leaf besides the arguments of `value_and_grad`."""
    pending, seen = [tensor._grad_node], set()
    while pending:
        node = pending.pop()
        if node is None or node._unique_id() in seen:
            continue
        seen.add(node._unique_id())
        if node.is_leaf() and not _is_input_node(node):
            return True
        pending.extend(earlier for earlier, _ in node.next_functions)
    return False


def _subscripted_from(tensor: Any) -> Any:
    return tensor.parent_tensor_


def _strided_view(tensor: Any, shape: Any, strides: Any, offset: int) -> Any:
    """A view of the tensor's storage, without a gradient."""
    return as_strided_op(tensor.data, tuple(shape), tuple(strides), offset)


def _forward_pre_hooks(cell: Any) -> Any:
    return cell._forward_pre_hook


_TAPE_VERSIONS = ("2.9", "2.10")
_OWN_PASSES: list[None] = []  # One entry for each that is running.


def _tape_api(name: str) -> Any:
    """A private part of MindSpore's autograd. On an untried version it might give wrong gradients."""
    if ".".join(mindspore.__version__.split(".")[:2]) not in _TAPE_VERSIONS:
        raise RuntimeError(
            f"ms_compat's gradients work on MindSpore {' and '.join(_TAPE_VERSIONS)}, and this is "
            f"{mindspore.__version__}: install one of those, or differentiate with mindspore.value_and_grad"
        )
    return mindspore._Function if name == "Function" else getattr(mindspore._c_expression, name)


def _switch_tape(recording: bool) -> bool:
    """Turn the recording of operations on or off for this thread, and return the earlier setting."""
    before = bool(_pynative_executor.grad_flag())
    _pynative_executor.set_grad_flag(recording)
    return before


def _run_backward(outputs: Any, seeds: Any, keep: bool, create: bool, inputs: Any, accumulate: bool) -> Any:
    run = _tape_api("run_backward")
    _OWN_PASSES.append(None)
    try:
        return run(
            tuple(outputs), tuple(seeds), keep, create, tuple(inputs), True, accumulate_grad=accumulate
        )
    finally:
        _OWN_PASSES.pop()


def _in_pass_of_value_and_grad() -> bool:
    return not _OWN_PASSES and _pynative_executor.get_current_autodiff_engine_id() != -1


def _node_of(tensor: Any) -> Any:
    """The node that receives the tensor's gradient. A leaf that requires a gradient has one too."""
    return tensor._grad_node


def _node_id(node: Any) -> int:
    return int(node._unique_id())


def _output_index(tensor: Any) -> int:
    return int(tensor._output_index)


def _stored_grad(tensor: Any) -> Any:
    return tensor._grad


def _store_grad(tensor: Any, gradient: Any) -> None:
    tensor._grad = gradient


def _has_grad_flag(tensor: Any) -> bool:
    return bool(tensor._requires_grad)


def _seed_streams() -> tuple[int | None, dict[tuple[str, int], int]]:
    """The global seed, and the live table of how far each random operation has moved on from it."""
    seeds = sys.modules["mindspore.common.seed"]
    return seeds._GLOBAL_SEED, seeds._KERNEL_SEED


def _restore_seed_streams(seed: int, positions: dict[tuple[str, int], int]) -> None:
    """Unlike `mindspore.set_seed`, this leaves NumPy alone."""
    vars(sys.modules["mindspore.common.seed"]).update(_GLOBAL_SEED=seed, _KERNEL_SEED=positions)


def _join_without_launcher(host: str, port: int, rank: int, size: int, timeout: Any) -> None:
    """Form a group around a TCP store. The public form of this accepts only Ascend."""
    join = mindspore.communication.management._init_with_store
    join(None, timeout, size, rank, mindspore.mint.distributed.TCPStore(host, port, size, rank == 0, timeout))


def _is_recording() -> bool:
    return bool(_pynative_executor.requires_grad())


def _finish_launches() -> None:
    """`mindspore.runtime.synchronize` refuses the CPU."""
    _pynative_executor.sync()


def _forget_compiled_graphs(cells: Any) -> None:
    """Make every compiled function and cell compile again. MindSpore does not list deep-copied cells."""
    api = sys.modules[mindspore.jit.__module__]  # It moved in 2.9.
    own = [cell.compile_cache for cell in cells]
    for phases in (api.ms_compile_cache, *api.cells_compile_cache.values(), *own):
        if phases:
            api._cell_graph_executor.del_net_res(None, phases)
            phases.clear()


def _renew(tensor: Any, contents: Any) -> None:
    """Make the Python object hold a new tensor, with the memory and history of `contents`.

    MindSpore remembers a tensor's shape and dtype from its first use, and many kernels go on using those
    after `tensor.data = ...`. About 2 KB of the old tensor are never freed.
    """
    info, is_leaf = tensor.param_info, _is_tracked_leaf(tensor)
    old = mindspore.Tensor(0)
    mindspore._c_expression._swap_tensor_impl(tensor, old)
    TensorPy.__setstate__(tensor, TensorPy.__getstate__(mindspore.Tensor(0)))  # Kernels miss a swap.
    tensor.assign_value(contents)
    if info is not None:
        tensor.param_info = info
    if is_leaf:
        tensor._requires_grad = True
    elif info is None:
        old.assign_value(mindspore.Tensor(0))  # Lets go of its memory and history.


class _CompilesAsParameterTuple:
    """Without this mark, graph mode takes a container's parameters for constants, whose gradient is zero."""

    __parameter_tuple__ = True


def _set_cell_table(cell: Any, kind: str, table: Any) -> None:
    vars(cell)["_" + kind] = table


def _creation_order(node: Any) -> int:
    return int(node._sequence_nr())


def _redirect_edge(node: Any, index: int, edge: tuple[Any, int]) -> None:
    node._set_next_edge(index, edge)


def _edge_shape(edge: tuple[Any, int]) -> tuple[int, ...] | None:
    """The shape of the gradient that goes along an edge. A Function's node does not tell."""
    described = getattr(edge[0], "_input_metadata", None)
    return None if described is None else tuple(described[edge[1]].shape)
