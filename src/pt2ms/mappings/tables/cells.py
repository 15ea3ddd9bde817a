"""Methods and attributes of modules, parameters, containers, and the utilities around them."""

from pt2ms.mappings.row import Returns, Row, attribute, call, layer, unsupported


def _unchanged(returns: Returns = "object") -> Row:
    return call("(self, *args, **kwargs) -> same", returns=returns)


_METHODS = {
    "Module.train": call("(self, mode=...) -> self.set_train(mode)", helper="train", returns="cell"),
    "Module.eval": call("(self) -> self.set_train(False)", helper="cell_eval", returns="cell"),
    "Module.parameters": call(
        "(self, recurse=...) -> self.get_parameters(expand=recurse) when pynative",
        helper="parameters",
        returns="parameters",
    ),
    "Module.named_parameters": call(
        "(self, prefix=..., recurse=...) -> self.parameters_and_names(name_prefix=prefix, expand=recurse)",
        helper="named_parameters",
        returns="named_parameters",
    ),
    "Module.buffers": _unchanged("parameters"),
    "Module.named_buffers": _unchanged("named_parameters"),
    "Module.children": call(helper="children", returns="cells"),
    "Module.named_children": call(helper="named_children", returns="named_cells"),
    "Module.modules": call(helper="modules", returns="cells"),
    "Module.named_modules": call(helper="named_modules", returns="named_cells"),
    **{
        f"Module.{name}": call(
            "(self, name: free, module) -> self.insert_child_to_cell(name, module)",
            helper=name,
            returns="object",
        )
        for name in ("add_module", "register_module")
    },
    "Module.register_parameter": call(
        # Graph mode fails on a None among a cell's parameters.
        "(self, name, param: None) -> self.insert_param_to_cell(name, param) when pynative",
        "(self, name: free, param) -> setattr(self, name, param)",
        helper="register_parameter",
        returns="object",
    ),
    "Module.register_buffer": _unchanged(),
    "Module.get_buffer": _unchanged("view"),
    "Module.get_parameter": call(helper="get_parameter", returns="view"),
    "Module.get_submodule": call(helper="get_submodule", returns="cell"),
    "Module.set_submodule": call(helper="set_submodule", returns="object"),
    "Module.apply Module._apply": _unchanged("cell"),
    "Module._get_name": _unchanged("str"),
    "Module.share_memory": unsupported("MindSpore cannot share weights between processes; train in one"),
    "Module.state_dict": call(helper="state_dict", returns="state"),
    "Module.load_state_dict": call(helper="load_state_dict", returns="object"),
    "Module._load_from_state_dict Module._save_to_state_dict Module.get_extra_state Module.set_extra_state": (
        _unchanged("unknown")
    ),
}

_HOOKS = {
    **{
        f"Module.{name}": call("(self, hook_fn, **options) -> same", helper=name, returns="object")
        for name in ("register_forward_hook", "register_forward_pre_hook")
    },
    "Module.register_backward_hook": call(
        "(self, hook_fn) -> same", helper="register_backward_hook", returns="object"
    ),
    "Module.register_full_backward_hook": call(
        "(self, hook) -> self.register_backward_hook(hook)",
        helper="register_full_backward_hook",
        returns="object",
    ),
    "Module.register_full_backward_pre_hook": call(
        "(self, hook) -> self.register_backward_pre_hook(hook)",
        helper="register_full_backward_pre_hook",
        returns="object",
    ),
    "Module.register_state_dict_pre_hook Module.register_state_dict_post_hook": _unchanged(),
    "Module.register_load_state_dict_pre_hook Module.register_load_state_dict_post_hook": _unchanged(),
    "Module._register_load_state_dict_pre_hook": call(helper="register_load_pre_hook", returns="object"),
    "Module._register_state_dict_hook": call(helper="register_state_dict_hook", returns="object"),
}

_ATTRIBUTES = {
    "Module.training": attribute(returns="bool"),
    "Module._buffers": attribute(returns="state"),
    "Module._modules": attribute("self._cells", "setattr(self, '_cells', value)"),
    "Module._parameters": attribute(
        "ms_compat.own_parameters(self)", "ms_compat.set_own_parameters(self, value)", "state"
    ),
    **{
        f"Module.{name}s": attribute(f"self.{name}", f"setattr(self, '_lazy{name}', value)", "object")
        for name in ("_forward_hook", "_forward_pre_hook", "_backward_hook")
    },
}

_UTILITIES = {
    "torch.nn.utils.parameters_to_vector": call(helper="parameters_to_vector"),
    "torch.nn.utils.vector_to_parameters": call(helper="vector_to_parameters", returns="object"),
    "torch.nn.utils.skip_init": call(helper="skip_init", returns="cell"),
    "torch.nn.modules.utils.consume_prefix_in_state_dict_if_present": call(
        helper="consume_prefix_in_state_dict_if_present", returns="object"
    ),
    **{
        f"torch.nn.utils.{name}": call(helper=name, returns="cell")
        for name in ("weight_norm", "remove_weight_norm", "spectral_norm", "remove_spectral_norm")
    },
    "torch.nn.utils.weight_norm.WeightNorm": call(helper="WeightNorm", returns="object"),
    "torch.nn.utils.spectral_norm.SpectralNorm": call(helper="SpectralNorm", returns="object"),
    "torch.norm_except_dim": call(helper="norm_except_dim"),
    "torch._weight_norm": call(helper="weight_from_norm"),
    "torch.nn.utils.parametrizations.weight_norm": call(helper="parametrized_weight_norm", returns="cell"),
    "torch.nn.utils.parametrizations.spectral_norm": call(
        helper="parametrized_spectral_norm", returns="cell"
    ),
    **{
        f"torch.nn.utils.parametrize.{name}": call(helper=name, returns="cell")
        for name in ("register_parametrization", "remove_parametrizations")
    },
    "torch.nn.utils.parametrize.is_parametrized": call(helper="is_parametrized", returns="bool"),
    "torch.nn.utils.parametrize.type_before_parametrizations": call(
        helper="type_before_parametrizations", returns="object"
    ),
    "torch.nn.utils.parametrize.ParametrizationList": layer(helper="ParametrizationList"),
    "torch.nn.utils.prune.*": unsupported("multiply the weight by a mask buffer in `construct`"),
}

ROWS = {
    **_METHODS,
    **_HOOKS,
    **_ATTRIBUTES,
    **_UTILITIES,
    "torch.nn.Parameter": call(
        "(data: created, requires_grad: bool = ...)"
        " -> mindspore.Parameter(data, requires_grad=requires_grad)",
        helper="parameter",
        returns="view",
        plain="mindspore.Parameter",
    ),
    "torch.nn.Buffer": call("(data=..., persistent: True = ...) -> ms_compat.Buffer(data)", returns="view"),
    "copy.deepcopy": call(helper="deepcopy", returns="unknown"),
    "torch.nn.Sequential": layer(helper="Sequential", returns="unknown"),
    "torch.nn.ModuleDict": layer(helper="ModuleDict", returns="unknown"),
    "torch.nn.ParameterList": layer(helper="ParameterList", returns="unknown"),
    "torch.nn.ParameterDict": layer(helper="ParameterDict", returns="unknown"),
}
