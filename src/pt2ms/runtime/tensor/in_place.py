"""In-place methods that are an out-of-place operation followed by a write."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.arithmetic import (
    add,
    addcdiv,
    addcmul,
    atan2,
    copysign,
    div,
    float_power,
    floor_divide,
    fmod,
    gcd,
    heaviside,
    hypot,
    lcm,
    ldexp,
    lerp,
    mul,
    sub,
    tensor_pow,
)
from pt2ms.runtime.tensor.augmented import _bits_and, _bits_or, _bits_xor, _computed
from pt2ms.runtime.tensor.complex_numbers import tensor_abs
from pt2ms.runtime.tensor.elementwise import (
    acos,
    acosh,
    asin,
    asinh,
    atan,
    atanh,
    ceil,
    cos,
    cosh,
    deg2rad,
    exp,
    exp2,
    expm1,
    fix,
    floor,
    log,
    log1p,
    log2,
    log10,
    nan_to_num,
    rad2deg,
    rsqrt,
    sgn,
    sigmoid,
    sign,
    sin,
    sinc,
    sinh,
    square,
    tan,
    tanh,
    tensor_round,
)
from pt2ms.runtime.tensor.gathering import (
    index_add,
    index_copy,
    index_fill,
    index_put,
    index_reduce,
    masked_fill,
    masked_scatter,
    put,
    scatter,
    scatter_add,
    scatter_reduce,
)
from pt2ms.runtime.tensor.logic import clamp, clamp_max, clamp_min, invert, lshift, rshift
from pt2ms.runtime.tensor.norms import renorm
from pt2ms.runtime.tensor.products import addbmm, addmm, addmv, addr, baddbmm
from pt2ms.runtime.tensor.scans import cumprod, cumsum
from pt2ms.runtime.tensor.special import (
    digamma,
    erf,
    erfc,
    erfinv,
    i0,
    lgamma,
    logit,
    mvlgamma,
    tensor_polygamma,
    xlogy,
)
from pt2ms.runtime.tensor.writes import write


def _in_place(name: str, operation: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """MindSpore's in-place methods leave the tensor unchanged on CPU, or have no kernel there."""

    def method(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        return write(input, _computed(operation, input, *args, **kwargs))

    return tensor_method(name)(method)


# Older PyTorch put the factors first, as in `add_(alpha, other)`, and still accepts that.
def _add_either_order(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return add(input, args[1], alpha=args[0]) if len(args) == 2 else add(input, *args, **kwargs)


def _sub_either_order(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return sub(input, args[1], alpha=args[0]) if len(args) == 2 else sub(input, *args, **kwargs)


def _addcmul_either_order(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return addcmul(input, *args[1:], value=args[0]) if len(args) == 3 else addcmul(input, *args, **kwargs)


def _addcdiv_either_order(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return addcdiv(input, *args[1:], value=args[0]) if len(args) == 3 else addcdiv(input, *args, **kwargs)


def _addmm_either_order(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    if len(args) > 2:
        return addmm(input, args[-2], args[-1], beta=args[0], alpha=args[1] if len(args) == 4 else 1)
    return addmm(input, *args, **kwargs)


abs_ = _in_place("abs_", tensor_abs)
absolute_ = _in_place("absolute_", tensor_abs)
acos_ = _in_place("acos_", acos)
acosh_ = _in_place("acosh_", acosh)
add_ = _in_place("add_", _add_either_order)
addbmm_ = _in_place("addbmm_", addbmm)
addcdiv_ = _in_place("addcdiv_", _addcdiv_either_order)
addcmul_ = _in_place("addcmul_", _addcmul_either_order)
addmm_ = _in_place("addmm_", _addmm_either_order)
addmv_ = _in_place("addmv_", addmv)
addr_ = _in_place("addr_", addr)
arccos_ = _in_place("arccos_", acos)
arccosh_ = _in_place("arccosh_", acosh)
arcsin_ = _in_place("arcsin_", asin)
arcsinh_ = _in_place("arcsinh_", asinh)
arctan_ = _in_place("arctan_", atan)
arctan2_ = _in_place("arctan2_", atan2)
arctanh_ = _in_place("arctanh_", atanh)
asin_ = _in_place("asin_", asin)
asinh_ = _in_place("asinh_", asinh)
atan_ = _in_place("atan_", atan)
atan2_ = _in_place("atan2_", atan2)
atanh_ = _in_place("atanh_", atanh)
baddbmm_ = _in_place("baddbmm_", baddbmm)
bitwise_and_ = _in_place("bitwise_and_", _bits_and)
bitwise_left_shift_ = _in_place("bitwise_left_shift_", lshift)
bitwise_not_ = _in_place("bitwise_not_", invert)
bitwise_or_ = _in_place("bitwise_or_", _bits_or)
bitwise_right_shift_ = _in_place("bitwise_right_shift_", rshift)
bitwise_xor_ = _in_place("bitwise_xor_", _bits_xor)
ceil_ = _in_place("ceil_", ceil)
clamp_ = _in_place("clamp_", clamp)
clamp_max_ = _in_place("clamp_max_", clamp_max)
clamp_min_ = _in_place("clamp_min_", clamp_min)
clip_ = _in_place("clip_", clamp)
copysign_ = _in_place("copysign_", copysign)
cos_ = _in_place("cos_", cos)
cosh_ = _in_place("cosh_", cosh)
cumprod_ = _in_place("cumprod_", cumprod)
cumsum_ = _in_place("cumsum_", cumsum)
deg2rad_ = _in_place("deg2rad_", deg2rad)
digamma_ = _in_place("digamma_", digamma)
div_ = _in_place("div_", div)
divide_ = _in_place("divide_", div)
eq_ = _in_place("eq_", ops.eq)
erf_ = _in_place("erf_", erf)
erfc_ = _in_place("erfc_", erfc)
erfinv_ = _in_place("erfinv_", erfinv)
exp_ = _in_place("exp_", exp)
exp2_ = _in_place("exp2_", exp2)
expm1_ = _in_place("expm1_", expm1)
fix_ = _in_place("fix_", fix)
float_power_ = _in_place("float_power_", float_power)
floor_ = _in_place("floor_", floor)
floor_divide_ = _in_place("floor_divide_", floor_divide)
fmod_ = _in_place("fmod_", fmod)
frac_ = _in_place("frac_", ops.frac)
gcd_ = _in_place("gcd_", gcd)
ge_ = _in_place("ge_", ops.ge)
greater_ = _in_place("greater_", ops.gt)
greater_equal_ = _in_place("greater_equal_", ops.ge)
gt_ = _in_place("gt_", ops.gt)
heaviside_ = _in_place("heaviside_", heaviside)
hypot_ = _in_place("hypot_", hypot)
i0_ = _in_place("i0_", i0)
index_add_ = _in_place("index_add_", index_add)
index_copy_ = _in_place("index_copy_", index_copy)
index_fill_ = _in_place("index_fill_", index_fill)
index_put_ = _in_place("index_put_", index_put)
index_reduce_ = _in_place("index_reduce_", index_reduce)
lcm_ = _in_place("lcm_", lcm)
ldexp_ = _in_place("ldexp_", ldexp)
le_ = _in_place("le_", ops.le)
lerp_ = _in_place("lerp_", lerp)
less_ = _in_place("less_", ops.lt)
less_equal_ = _in_place("less_equal_", ops.le)
lgamma_ = _in_place("lgamma_", lgamma)
log_ = _in_place("log_", log)
log10_ = _in_place("log10_", log10)
log1p_ = _in_place("log1p_", log1p)
log2_ = _in_place("log2_", log2)
logical_and_ = _in_place("logical_and_", ops.logical_and)
logical_not_ = _in_place("logical_not_", ops.logical_not)
logical_or_ = _in_place("logical_or_", ops.logical_or)
logical_xor_ = _in_place("logical_xor_", ops.logical_xor)
logit_ = _in_place("logit_", logit)
lt_ = _in_place("lt_", ops.lt)
masked_fill_ = _in_place("masked_fill_", masked_fill)
masked_scatter_ = _in_place("masked_scatter_", masked_scatter)
mul_ = _in_place("mul_", mul)
multiply_ = _in_place("multiply_", mul)
mvlgamma_ = _in_place("mvlgamma_", mvlgamma)
nan_to_num_ = _in_place("nan_to_num_", nan_to_num)
ne_ = _in_place("ne_", ops.ne)
neg_ = _in_place("neg_", ops.neg)
negative_ = _in_place("negative_", ops.neg)
not_equal_ = _in_place("not_equal_", ops.ne)
polygamma_ = _in_place("polygamma_", tensor_polygamma)
pow_ = _in_place("pow_", tensor_pow)
put_ = _in_place("put_", put)
rad2deg_ = _in_place("rad2deg_", rad2deg)
reciprocal_ = _in_place("reciprocal_", ops.reciprocal)
remainder_ = _in_place("remainder_", ops.remainder)
renorm_ = _in_place("renorm_", renorm)
round_ = _in_place("round_", tensor_round)
rsqrt_ = _in_place("rsqrt_", rsqrt)
scatter_ = _in_place("scatter_", scatter)
scatter_add_ = _in_place("scatter_add_", scatter_add)
scatter_reduce_ = _in_place("scatter_reduce_", scatter_reduce)
sgn_ = _in_place("sgn_", sgn)
sigmoid_ = _in_place("sigmoid_", sigmoid)
sign_ = _in_place("sign_", sign)
sin_ = _in_place("sin_", sin)
sinc_ = _in_place("sinc_", sinc)
sinh_ = _in_place("sinh_", sinh)
sqrt_ = _in_place("sqrt_", mint.sqrt)
square_ = _in_place("square_", square)
sub_ = _in_place("sub_", _sub_either_order)
subtract_ = _in_place("subtract_", _sub_either_order)
tan_ = _in_place("tan_", tan)
tanh_ = _in_place("tanh_", tanh)
tril_ = _in_place("tril_", ops.tril)
triu_ = _in_place("triu_", ops.triu)
true_divide_ = _in_place("true_divide_", div)
trunc_ = _in_place("trunc_", fix)
xlogy_ = _in_place("xlogy_", xlogy)
