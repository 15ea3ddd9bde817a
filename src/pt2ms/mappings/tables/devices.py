"""Devices, threads and backend settings. MindSpore places tensors on the process's one device by itself."""

from pt2ms.mappings.row import attribute, call, constant, dropped, unsupported

_ONE_DEVICE = "MindSpore uses one device for the whole process: see mindspore.set_device"
_NO_SUCH_BACKEND = "MindSpore has no such backend"
_MEMORY = "memory_allocated memory_reserved max_memory_allocated max_memory_reserved"

ROWS = {
    "torch.device": call(helper="device", returns="device"),
    "torch.types.Device": constant("ms_compat.device"),
    "Tensor.device": attribute(returns="device"),
    "Device.type": attribute("ms_compat.device_type(self)", returns="str"),
    "Device.index": attribute("ms_compat.device_index(self)", returns="unknown"),
    "Tensor.is_cuda": attribute("ms_compat.is_cuda(self)", returns="bool"),
    "Tensor.is_cpu": attribute("not ms_compat.is_cuda(self)", returns="bool"),
    "Tensor.is_meta": attribute(returns="bool"),
    **{
        f"Tensor.{name}": attribute(f"getattr(self, '{name}', False)", returns="bool")
        for name in ("is_mps", "is_xpu", "is_xla")
    },
    "Tensor.get_device": call(helper="get_device", returns="int"),
    "torch.get_default_device": call(helper="get_default_device", returns="device"),
    "Tensor.cuda": call(
        "(self, device=..., non_blocking=..., memory_format=...) -> self", helper="cuda", returns="view"
    ),
    "Tensor.cpu": call("(self, memory_format=...) -> self", helper="cpu", returns="view"),
    "Module.cuda": call("(self, device=...) -> self", helper="cuda", returns="cell"),
    "Module.cpu": call("(self) -> self", helper="cpu", returns="cell"),
    "Tensor.pin_memory": call("(self, device=...) -> self", helper="pin_memory", returns="view"),
    "Tensor.is_pinned Tensor.is_shared": dropped("MindSpore manages host memory itself", "False"),
    "Tensor.record_stream": dropped("Work runs in order"),
    "torch.cuda.is_available torch.accelerator.is_available": call(helper="has_accelerator", returns="bool"),
    "torch.cuda.device_count torch.accelerator.device_count": call(helper="accelerator_count", returns="int"),
    "torch.accelerator.current_accelerator": call(helper="current_accelerator", returns="unknown"),
    "torch.cuda.current_device torch.accelerator.current_device_index"
    " torch.accelerator.current_device_idx torch.cuda._utils._get_device_index": dropped(_ONE_DEVICE, "0"),
    "torch.set_default_device torch.cuda.set_device torch.accelerator.set_device_index"
    " torch.accelerator.set_device_idx torch.npu.set_device torch.xpu.set_device torch.cuda.init": dropped(
        _ONE_DEVICE
    ),
    "torch.cuda.device torch.cuda.device_of torch.accelerator.device_index": dropped(
        _ONE_DEVICE, "contextlib.nullcontext()"
    ),
    "torch.cuda._initialized torch.cuda.is_initialized torch.cuda.is_bf16_supported"
    " torch.cuda.is_current_stream_capturing": dropped(_NO_SUCH_BACKEND, "False"),
    "torch.cuda.get_device_name": call("(device=...) -> str(ms_compat.get_default_device())", returns="str"),
    "torch.cuda.synchronize torch.accelerator.synchronize torch.npu.synchronize torch.xpu.synchronize"
    " torch.mps.synchronize torch.cpu.synchronize": call(
        "(device=...) -> mindspore.runtime.synchronize()", helper="synchronize", returns="object"
    ),
    "torch.cuda.empty_cache torch.accelerator.empty_cache torch.mps.empty_cache"
    " torch.cuda.ipc_collect": dropped("MindSpore manages its memory pool itself"),
    **{
        f"torch.cuda.{name}": call(f"(device=...) -> mindspore.runtime.{name}()", returns="int")
        for name in _MEMORY.split()
    },
    "torch.cuda.reset_peak_memory_stats torch.cuda.reset_max_memory_allocated": call(
        "(device=...) -> mindspore.runtime.reset_peak_memory_stats()", returns="object"
    ),
    "torch.Stream torch.cuda.Stream torch.cuda.current_stream torch.cuda.default_stream": call(
        helper="Stream", returns="object"
    ),
    "torch.Event torch.cuda.Event": call(helper="Event", returns="object"),
    "torch.cuda.stream": dropped("Work runs in order", "contextlib.nullcontext()"),
    "torch.cuda.OutOfMemoryError torch.OutOfMemoryError": constant("MemoryError"),
    "torch.cuda.comm.* torch.cuda.nccl.*": unsupported(
        "MindSpore drives one device in each process; use torch.distributed's collectives"
    ),
    "torch.cuda.get_device_properties torch.cuda.get_device_capability torch.cuda.mem_get_info": unsupported(
        "MindSpore does not describe its device; use a fixed value"
    ),
    "torch.version.cuda torch.version.hip": constant("None"),
    "torch.mps.is_available torch.xpu.is_available torch.npu.is_available torch.backends.mps.is_available"
    " torch.backends.mps.is_built torch.backends.cuda.is_built torch.backends.cudnn.is_available"
    " torch.backends.mkl.is_available torch.backends.mkldnn.is_available": dropped(_NO_SUCH_BACKEND, "False"),
    "torch.backends.cudnn.version": dropped(_NO_SUCH_BACKEND),
    "torch.backends.cudnn.flags torch.backends.cuda.sdp_kernel torch.backends.mkldnn.flags": dropped(
        _NO_SUCH_BACKEND, "contextlib.nullcontext()"
    ),
    "torch.backends.cudnn.* torch.backends.cuda.* torch.backends.mkldnn.*"
    " torch.backends.opt_einsum.*": dropped(_NO_SUCH_BACKEND, "False"),
    "torch.set_float32_matmul_precision torch.set_flush_denormal": dropped("MindSpore chooses the precision"),
    "torch.get_float32_matmul_precision": dropped("MindSpore chooses the precision", "'highest'"),
    "torch.set_num_threads torch.set_num_interop_threads": dropped("MindSpore sizes its own thread pools"),
    "torch.get_num_threads torch.get_num_interop_threads": dropped(
        "MindSpore sizes its own thread pools", "1"
    ),
}
