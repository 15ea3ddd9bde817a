"""TorchScript, `torch.compile`, tracing, export and profiling."""

from pt2ms.mappings.row import call, constant, dropped, unsupported

_EAGER = "Converted code runs as Python; mindspore.jit compiles it"
_TYPING = "Any List Dict Tuple Optional Union Callable"

ROWS = {
    "torch.jit.script torch.jit.script_method torch.jit.script_if_tracing torch.jit._script_if_tracing"
    " torch.jit.export torch.jit.unused torch.jit.interface torch.jit._overload torch.jit._overload_method"
    " torch._jit_internal._overload torch._jit_internal._overload_method torch._jit_internal.unused"
    " torch.jit._unwrap_optional torch.jit.freeze torch.jit.optimize_for_inference torch.fx.wrap"
    " torch.jit.ignore torch.compiler.disable torch._dynamo.disable"
    " torch.compiler.allow_in_graph torch._dynamo.allow_in_graph": call(
        "(obj) -> obj", helper="unchanged", returns="unknown"
    ),
    "torch.compile torch.compiler.compile": call(
        "(model, **options) -> model", helper="unchanged", returns="unknown"
    ),
    "Module.compile": dropped(_EAGER),
    "torch.jit.trace": call("(func, example_inputs=..., **options) -> func", returns="unknown"),
    "torch.jit.annotate": call("(the_type, the_value) -> the_value", returns="unknown"),
    "torch.jit.Attribute": call("(value, type) -> value", returns="unknown"),
    "torch.jit.isinstance": call(helper="jit_isinstance", returns="bool"),
    "torch.jit.Final torch._jit_internal.Final": constant("typing.Final"),
    **{
        f"torch.jit.annotations.{name} torch._jit_internal.{name}": constant(f"typing.{name}")
        for name in _TYPING.split()
    },
    "torch.jit.is_scripting torch.jit.is_tracing torch._jit_internal.is_scripting torch.compiler.is_compiling"
    " torch.compiler.is_exporting torch.compiler.is_dynamo_compiling torch._dynamo.is_compiling"
    " torch.onnx.is_in_onnx_export torchvision._is_tracing torch.fx._symbolic_trace.is_fx_tracing": dropped(
        _EAGER, "False"
    ),
    "torch._C._get_tracing_state torch._C._log_api_usage_once torch._dynamo.reset torch._dynamo.mark_dynamic"
    " torch._dynamo.graph_break torch.compiler.reset torch.compiler.cudagraph_mark_step_begin"
    " torch._dynamo.config.* torch._inductor.config.* torch.jit.set_fusion_strategy"
    " torch._C._jit_set_profiling_executor torch._C._jit_set_profiling_mode"
    " torch._C._jit_set_texpr_fuser_enabled torch._C._jit_set_nvfuser_enabled"
    " torch._C._jit_set_nvfuser_guard_mode torch._C._jit_override_can_fuse_on_cpu"
    " torch._C._jit_override_can_fuse_on_gpu torch._C._jit_can_fuse_on_cpu"
    " torch._C._jit_can_fuse_on_gpu": dropped(_EAGER),
    "torch.jit.optimized_execution torch.jit.fuser": dropped(_EAGER, "contextlib.nullcontext()"),
    "torch.overrides.has_torch_function torch.overrides.has_torch_function_unary"
    " torch.overrides.has_torch_function_variadic": dropped("MindSpore has no such protocol", "False"),
    "torch.overrides.handle_torch_function": dropped("It is reached only if has_torch_function holds"),
    "torch._assert torch._assert_async torch._check": call(helper="require", returns="object"),
    "torch.__version__ torch.version.__version__": constant("ms_compat.torch_version", "str"),
    "torch.onnx.operators.shape_as_tensor torch._shape_as_tensor": call(
        "(x) -> mindspore.tensor(x.shape, dtype=mindspore.int64)", returns="integers"
    ),
    "torch.onnx.operators.reshape_from_tensor_shape": call(
        "(x, shape) -> x.reshape(shape.tolist())", returns="view"
    ),
    "torch.cuda.nvtx.range": dropped("It only labels a profile", "contextlib.nullcontext()"),
    "torch.cuda.nvtx.range_push torch.cuda.nvtx.range_pop": dropped("It only labels a profile"),
    "torch.jit.load torch.jit.save": unsupported(
        "a TorchScript archive holds PyTorch code; convert the model's source and load its state dict"
    ),
    "torch.fx.*": unsupported("graph rewriting does not carry over; use forward hooks, or change the model"),
    "torch.onnx.* torch.export.*": unsupported("export with mindspore.export, as MINDIR or ONNX"),
    "torch.utils.cpp_extension.* torch.ops.* torch.library.*": unsupported(
        "PyTorch operators in C++ or CUDA do not run on MindSpore; write them with tensors, or as ops.Custom"
    ),
}
