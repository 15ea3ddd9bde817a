"""Several devices and several processes."""

from pt2ms.mappings.row import call, constant, dropped, layer, unsupported

_SAME_NAME = (
    "ProcessGroup init_process_group destroy_process_group new_group get_process_group_ranks all_reduce "
    "broadcast barrier all_gather all_gather_into_tensor reduce_scatter reduce_scatter_tensor "
    "all_to_all_single all_gather_object gather_object broadcast_object_list"
)
_REDUCTIONS = ("SUM", "AVG", "PRODUCT", "MIN", "MAX")
_PROCESS_TOOLS = (
    "Array Barrier BoundedSemaphore Condition Event JoinableQueue Lock Manager Pipe Pool Process Queue RLock "
    "Semaphore SimpleQueue Value active_children cpu_count current_process freeze_support "
    "get_all_start_methods get_context get_start_method set_start_method"
)

ROWS = {
    **{f"torch.distributed.{name}": call(helper=name, returns="object") for name in _SAME_NAME.split()},
    **{
        f"torch.distributed.{name}": call(helper=f"distributed_{name}", returns="object")
        for name in ("reduce", "gather", "scatter")
    },
    "torch.distributed.is_available": dropped("MindSpore always has its communication package", "True"),
    "torch.distributed.is_initialized": call(helper="is_initialized", returns="bool"),
    "torch.distributed.get_rank": call(helper="get_rank", returns="int"),
    "torch.distributed.get_world_size": call(helper="get_world_size", returns="int"),
    "torch.distributed.get_backend": call(helper="get_backend", returns="str"),
    "torch.distributed.group": constant("ms_compat.distributed_group"),
    "torch.distributed.group.WORLD": constant("ms_compat.distributed_group.WORLD"),
    "torch.distributed.ReduceOp torch.distributed.reduce_op": constant("ms_compat.ReduceOp"),
    **{
        f"torch.distributed.ReduceOp.{name} torch.distributed.reduce_op.{name}": constant(
            f"ms_compat.ReduceOp.{name}"
        )
        for name in _REDUCTIONS
    },
    **{
        f"torch.distributed.Backend.{name}": constant(f'"{name.lower()}"', "str") for name in ("GLOO", "NCCL")
    },
    "torch.distributed.is_gloo_available": dropped("MindSpore has its own backend for the CPU", "True"),
    "torch.distributed.is_nccl_available torch.distributed.is_mpi_available": dropped(
        "MindSpore picks the backend by the device", "False"
    ),
    "torch.distributed.send torch.distributed.recv torch.distributed.isend torch.distributed.irecv "
    "torch.distributed.batch_isend_irecv torch.distributed.P2POp": unsupported(
        "MindSpore's CPU build cannot send between two processes; on Ascend, see mindspore.mint.distributed"
    ),
    "torch.distributed.*": unsupported("see mindspore.mint.distributed and mindspore.parallel"),
    "torch.nn.DataParallel torch.nn.parallel.DataParallel": layer(helper="DataParallel", returns="unknown"),
    "torch.nn.parallel.DistributedDataParallel": layer(helper="DistributedDataParallel", returns="unknown"),
    "torch.nn.parallel.data_parallel": call(helper="data_parallel", returns="unknown"),
    "torch.nn.parallel.gather": call(helper="gather_from_devices", returns="unknown"),
    "torch.nn.parallel._functions.Broadcast.apply": call(helper="broadcast_to_devices", returns="views"),
    "torch.nn.parallel._functions.ReduceAddCoalesced.apply": call(helper="sum_from_devices", returns="views"),
    "torch.nn.parallel._functions.Scatter.apply": call(helper="scatter_to_devices", returns="views"),
    "torch.nn.parallel.*": unsupported("a MindSpore process drives one device: use DistributedDataParallel"),
    "torch.multiprocessing.spawn": call(helper="spawn", returns="object"),
    "torch.multiprocessing.set_sharing_strategy": dropped("it picks how PyTorch's tensors are shared"),
    **{
        f"torch.multiprocessing.{name}": constant(f"mindspore.multiprocessing.{name}")
        for name in _PROCESS_TOOLS.split()
    },
}
