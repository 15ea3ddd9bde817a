"""Gradients, their clipping, checkpointing, mixed precision and seeds."""

from pt2ms.mappings.row import Row, attribute, call, constant, dropped, unsupported


def _helper(name: str) -> Row:
    return call(helper=name, returns="object")


_TENSORS = {
    "Tensor.backward": _helper("backward"),
    "Tensor.grad": attribute("ms_compat.grad(self)", "ms_compat.set_grad(self, value)", returns="view"),
    "Tensor.requires_grad": attribute(
        "ms_compat.requires_grad(self)", "ms_compat.set_requires_grad(self, value)", returns="bool"
    ),
    "Tensor.requires_grad_": call(helper="requires_grad_", returns="view"),
    "Module.requires_grad_": call(helper="requires_grad_", returns="cell"),
    "Tensor.grad_fn": attribute("ms_compat.grad_fn(self)", returns="object"),
    "Tensor.is_leaf": attribute("ms_compat.is_leaf(self)", returns="bool"),
    "Tensor.detach_ torch.detach_": call(helper="detach_", returns="view"),
    "Tensor.retain_grad": _helper("retain_grad"),
    "Tensor.register_hook": call("(self, hook) -> same", returns="object"),
    "Tensor.register_post_accumulate_grad_hook": _helper("register_post_accumulate_grad_hook"),
    "Module.zero_grad": _helper("zero_grad"),
}

_AUTOGRAD = {
    **{
        f"torch.{name} torch.autograd.{name}": _helper(name)
        for name in ("no_grad", "enable_grad", "inference_mode", "set_grad_enabled")
    },
    "torch.is_grad_enabled": call(helper="is_grad_enabled", returns="bool"),
    "torch.autograd.backward": _helper("autograd_backward"),
    "torch.autograd.grad": call(helper="autograd_grad", returns="tensors"),
    "torch.autograd.Function torch.autograd.function.InplaceFunction": _helper("Function"),
    "torch.autograd.function.FunctionCtx": _helper("FunctionCtx"),
    "torch.autograd.function.once_differentiable": _helper("once_differentiable"),
    "torch.autograd.set_detect_anomaly torch.autograd.detect_anomaly torch.set_anomaly_enabled": dropped(
        "it only reports where a NaN arose"
    ),
    "torch.autograd.profiler.record_function torch.profiler.record_function": dropped(
        "it only labels a region for PyTorch's profiler"
    ),
    "torch.autograd._is_checkpoint_valid": dropped("checkpointing works with every kind of pass", "True"),
    "torch.autograd.gradcheck torch.autograd.gradgradcheck": unsupported(
        "compare `ms_compat.autograd_grad` with finite differences yourself"
    ),
    "torch.autograd.functional.* torch.func.* torch.autograd.forward_ad.*": unsupported(
        "see mindspore.grad, vjp, jvp, jacrev and vmap"
    ),
    "torch.autograd.profiler.* torch.profiler.*": unsupported("see mindspore.profiler"),
    "torch.nn.utils.clip_grad_norm_ torch.nn.utils.clip_grad_norm": call(helper="clip_grad_norm_"),
    "torch.nn.utils.clip_grad_value_": _helper("clip_grad_value_"),
    "torch.nn.utils.clip_grads_with_norm_": _helper("clip_grads_with_norm_"),
    "torch.nn.utils.get_total_norm": call(helper="get_total_norm"),
    **{
        f"torch.utils.checkpoint.{name}": call(helper=name, returns="unknown")
        for name in ("checkpoint", "checkpoint_sequential", "detach_variable")
    },
    "torch.utils.checkpoint.get_device_states": _helper("get_device_states"),
    "torch.utils.checkpoint.set_device_states": dropped("`set_rng_state` covers every device"),
    "torch.utils.checkpoint.check_backward_validity": dropped("it only warns"),
}

_MIXED_PRECISION = {
    "torch.autocast torch.amp.autocast": _helper("autocast"),
    "torch.cuda.amp.autocast": _helper("cuda_autocast"),
    "torch.cpu.amp.autocast": _helper("cpu_autocast"),
    "torch.GradScaler torch.amp.GradScaler": _helper("GradScaler"),
    "torch.cuda.amp.GradScaler": _helper("CudaGradScaler"),
    "torch.amp.custom_fwd torch.amp.custom_bwd torch.cuda.amp.custom_fwd torch.cuda.amp.custom_bwd": _helper(
        "custom_precision"
    ),
    "torch.is_autocast_enabled torch.is_autocast_cpu_enabled": dropped(
        "autocast keeps full precision", "False"
    ),
    "torch.is_autocast_cache_enabled": dropped("autocast keeps full precision", "True"),
    "torch.clear_autocast_cache": dropped("autocast keeps full precision"),
    "torch.get_autocast_gpu_dtype": dropped("autocast keeps full precision", "mindspore.float32"),
}

_SEEDS = {
    "torch.manual_seed torch.random.manual_seed": _helper("manual_seed"),
    "torch.seed torch.random.seed": call(helper="random_seed", returns="int"),
    "torch.initial_seed torch.random.initial_seed torch.cuda.initial_seed": call(
        helper="initial_seed", returns="int"
    ),
    "torch.get_rng_state torch.random.get_rng_state": call(helper="get_rng_state", returns="integers"),
    "torch.set_rng_state torch.random.set_rng_state": _helper("set_rng_state"),
    "torch.random.fork_rng": _helper("fork_rng"),
    "torch.default_generator torch.random.default_generator": constant("ms_compat.default_generator"),
    "torch.cuda.manual_seed torch.cuda.manual_seed_all torch.cuda.seed torch.cuda.seed_all "
    "torch.cuda.set_rng_state torch.cuda.set_rng_state_all torch.cuda.get_rng_state torch.mps.manual_seed": (
        dropped("MindSpore has one random state for all devices")
    ),
    "torch.cuda.get_rng_state_all": dropped("MindSpore has one random state for all devices", "[]"),
}

ROWS = _TENSORS | _AUTOGRAD | _MIXED_PRECISION | _SEEDS
