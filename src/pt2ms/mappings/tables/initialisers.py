"""`torch.nn.init`."""

from pt2ms.mappings.row import call

_PREFIXED = ("constant", "normal", "uniform")  # Tensor methods have these names.
_NAMES = """
    zeros ones eye dirac sparse orthogonal trunc_normal
    xavier_uniform xavier_normal kaiming_uniform kaiming_normal
"""
_NEVER_WITHOUT_UNDERSCORE = ("zeros", "ones", "trunc_normal")

ROWS = {
    **{
        f"torch.nn.init.{name}{ending}": call(
            helper=f"init_{name}_" if name in _PREFIXED else f"{name}_", returns="view"
        )
        for name in (*_PREFIXED, *_NAMES.split())
        for ending in (("_",) if name in _NEVER_WITHOUT_UNDERSCORE else ("_", ""))
    },
    "torch.nn.init._no_grad_fill_": call(helper="init_constant_", returns="view"),
    "torch.nn.init._no_grad_zero_": call(helper="zeros_", returns="view"),
    "torch.nn.init._no_grad_normal_": call(helper="init_normal_", returns="view"),
    "torch.nn.init._no_grad_uniform_": call(helper="init_uniform_", returns="view"),
    "torch.nn.init._no_grad_trunc_normal_": call(helper="trunc_normal_", returns="view"),
    "torch.nn.init.calculate_gain": call(helper="calculate_gain", returns="float"),
    "torch.nn.init._calculate_correct_fan": call(helper="calculate_correct_fan", returns="int"),
    "torch.nn.init._calculate_fan_in_and_fan_out": call(
        helper="calculate_fan_in_and_fan_out", returns="object"
    ),
}
