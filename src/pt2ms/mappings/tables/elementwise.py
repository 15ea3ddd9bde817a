"""Elementwise maths, as functions and as methods."""

from pt2ms.mappings.row import attribute, call, constant, unsupported

# Plain MindSpore is exact for these, except that it refuses integers.
_ON_FLOATS = (
    "exp log rsqrt sigmoid sin cos tan sinh cosh asin acos atan asinh atanh"
    " arcsin arccos arctan arcsinh arctanh erf erfc floor ceil"
)
_THROUGH_HELPERS = (
    "tanh expm1 log1p log2 log10 erfinv acosh arccosh"
    " exp2 sinc deg2rad rad2deg sgn lgamma digamma i0 logit mvlgamma xlogy fmod float_power"
    " ldexp lerp hypot logaddexp logaddexp2 copysign heaviside addcmul addcdiv angle conj conj_physical"
)
_SPECIAL = (
    "digamma entr erfcx erfinv exp2 expm1 i0 i0e i1 i1e log1p log_ndtr logit ndtr ndtri sinc xlog1py xlogy"
)

ROWS = {
    "torch.pi": constant("math.pi", "float"),
    "torch.e": constant("math.e", "float"),
    "torch.inf": constant("math.inf", "float"),
    "torch.nan": constant("math.nan", "float"),
    **{
        f"torch.{name}": call(f"(input: floating) -> ops.{name}(input)", helper=name)
        for name in _ON_FLOATS.split()
    },
    **{f"Tensor.{name}": call("(self: floating) -> same", helper=name) for name in _ON_FLOATS.split()},
    **{f"torch.{name} Tensor.{name}": call(helper=name) for name in _THROUGH_HELPERS.split()},
    "torch.abs torch.absolute": call("(input) -> ops.abs when real", helper="tensor_abs"),
    "Tensor.abs": call("(self) -> same when real", helper="tensor_abs"),
    "Tensor.absolute": call("(self) -> same when real", helper="absolute"),
    "torch.sqrt": call("(input) -> mint.sqrt"),
    "torch.neg torch.negative": call("(input) -> ops.neg"),
    "torch.reciprocal": call("(input) -> ops.reciprocal"),
    "torch.trunc torch.fix Tensor.fix": call("(input) -> ops.trunc(input)", helper="fix"),
    "torch.frac": call("(input) -> ops.frac(input)"),
    "Tensor.sqrt Tensor.neg Tensor.negative Tensor.reciprocal Tensor.trunc Tensor.frac": call(
        "(self) -> same"
    ),
    "torch.positive": call("(input) -> ops.positive", returns="view"),
    "Tensor.positive": call("(self) -> same", returns="view"),
    "torch.square": call("(input: numeric) -> ops.square when real", helper="square"),
    "Tensor.square": call("(self: numeric) -> same when real", helper="square"),
    "torch.sign": call("(input: floating) -> ops.sign", helper="sign"),
    "Tensor.sign": call("(self: floating) -> same", helper="sign"),
    "torch.round torch.special.round": call("(input: floating) -> ops.round", helper="tensor_round"),
    "Tensor.round": call("(self: floating) -> same", helper="tensor_round"),
    "torch.nan_to_num Tensor.nan_to_num": call(helper="nan_to_num"),
    # Two operands
    "torch.add": call("(input, other, *, alpha: number = ...) -> mint.add when real", helper="add"),
    "Tensor.add": call("(self, other, *, alpha: number = ...) -> same when real", helper="add"),
    "torch.sub torch.subtract": call(
        "(input, other, *, alpha: number = ...) -> mint.sub when real", helper="sub"
    ),
    "Tensor.sub": call("(self, other, *, alpha: number = ...) -> same when real", helper="sub"),
    "Tensor.subtract": call(helper="subtract"),
    "torch.rsub": call(helper="rsub"),
    "torch.mul torch.multiply": call("(input, other) -> mint.mul when real", helper="mul"),
    "Tensor.mul": call("(self, other) -> same when real", helper="mul"),
    "Tensor.multiply": call(helper="multiply"),
    "torch.div torch.divide torch.true_divide": call(
        "(input, other) -> mint.div when real",
        "(input, other, *, rounding_mode: 'floor') -> ops.floor_divide(input, other)",
        helper="div",
    ),
    "Tensor.div": call(
        "(self, other) -> same when real",
        "(self, other, *, rounding_mode: 'floor') -> ops.floor_divide(self, other)",
        helper="div",
    ),
    "Tensor.divide": call(helper="divide"),
    "Tensor.true_divide": call(helper="true_divide"),
    "torch.floor_divide Tensor.floor_divide": call(
        "(input, other) -> ops.floor_divide(input, other)", helper="floor_divide"
    ),
    "torch.remainder": call("(input, other) -> mint.remainder"),
    "Tensor.remainder": call("(self, other) -> same"),
    # An exponent that the source does not show may be zero, as a focal loss's often is.
    "torch.pow": call(
        "(input, exponent: 0) -> ms_compat.tensor_pow",
        "(input, exponent: literal) -> mint.pow when real",
        "(input: literal, exponent) -> mint.pow when real",
        helper="tensor_pow",
    ),
    "Tensor.pow": call(
        "(self, exponent: 0) -> ms_compat.tensor_pow(self, exponent)",
        "(self, exponent: literal) -> same when real",
        helper="tensor_pow",
    ),
    "torch.atan2 torch.arctan2": call("(input: floating, other: floating) -> ops.atan2", helper="atan2"),
    "Tensor.atan2": call("(self: floating, other: floating) -> same", helper="atan2"),
    "Tensor.arctan2": call(helper="arctan2"),
    "torch.gcd Tensor.gcd": call(helper="gcd", returns="integers"),
    "torch.lcm Tensor.lcm": call(helper="lcm", returns="integers"),
    # Complex numbers
    "torch.complex": call(helper="tensor_complex", returns="complex"),
    "torch.polar": call(helper="polar", returns="complex"),
    "torch.view_as_complex": call(helper="view_as_complex", returns="complex"),
    "torch.view_as_real": call("(input) -> ops.view_as_real"),
    "torch.real": call(helper="real", returns="view"),
    "torch.imag": call(helper="imag"),
    "Tensor.real": attribute("ms_compat.real(self)", returns="view"),
    "Tensor.imag": attribute("ms_compat.imag(self)", returns="tensor"),
    "torch.resolve_conj torch.resolve_neg": call("(input) -> input", returns="view"),
    # torch.special
    "torch.special.erf": call("(input: floating) -> ops.erf", helper="erf"),
    "torch.special.erfc": call("(input: floating) -> ops.erfc", helper="erfc"),
    **{f"torch.special.{name}": call(helper=name) for name in _SPECIAL.split()},
    "torch.special.expit": call("(input: floating) -> ops.sigmoid", helper="sigmoid"),
    "torch.special.gammaln": call(helper="lgamma"),
    "torch.special.psi": call(helper="digamma"),
    "torch.special.multigammaln": call(helper="mvlgamma"),
    "torch.polygamma torch.special.polygamma": call(helper="polygamma"),
    "Tensor.polygamma": call(helper="tensor_polygamma"),
    "torch.special.*": unsupported("use scipy.special on `.asnumpy()`, which has no gradient"),
    "torch.igamma torch.igammac Tensor.igamma Tensor.igammac": unsupported(
        "use scipy.special.gammainc or gammaincc on `.asnumpy()`, which has no gradient"
    ),
    "torch.frexp Tensor.frexp": unsupported("use numpy.frexp on `.asnumpy()`"),
    "torch.nextafter Tensor.nextafter": unsupported("use numpy.nextafter on `.asnumpy()`"),
}
