"""In-place methods. Each has a helper of its own name; the names here lack the final underscore."""

from pt2ms.mappings.row import call, unsupported

_ALSO_FUNCTIONS = (
    "abs acos acosh addmv arccos arccosh arcsin arcsinh arctan arctanh as_strided asin asinh atan atanh"
    " ceil clamp clamp_max clamp_min clip cos cosh deg2rad erf erfc exp exp2 expm1 fill fix floor frac gcd"
    " i0 index_put lcm ldexp log log10 log1p log2 logit nan_to_num neg negative rad2deg reciprocal relu"
    " resize_as round rsqrt sigmoid sin sinc sinh sqrt square tan tanh trunc xlogy zero"
)
_ONLY_METHODS = (
    "absolute add addbmm addcdiv addcmul addmm addr apply arctan2 atan2 baddbmm bernoulli bitwise_and"
    " bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor cauchy copy copysign"
    " cumprod cumsum digamma div divide eq erfinv exponential fill_diagonal float_power floor_divide fmod"
    " ge geometric greater greater_equal gt heaviside hypot index_add index_copy index_fill index_reduce"
    " le lerp less less_equal lgamma log_normal logical_and logical_not logical_or logical_xor lt"
    " masked_fill masked_scatter mul multiply mvlgamma ne normal not_equal polygamma pow put random"
    " remainder renorm resize scatter scatter_add scatter_reduce set sgn sign squeeze sub subtract t"
    " swapaxes swapdims"
    " transpose tril triu true_divide uniform unsqueeze"
)

ROWS = {
    **{
        f"Tensor.{name}_ torch.{name}_": call(helper=f"{name}_", returns="view")
        for name in _ALSO_FUNCTIONS.split()
    },
    **{f"Tensor.{name}_": call(helper=f"{name}_", returns="view") for name in _ONLY_METHODS.split()},
    "Tensor.share_memory_": unsupported("MindSpore tensors cannot be shared between processes; send copies"),
}
