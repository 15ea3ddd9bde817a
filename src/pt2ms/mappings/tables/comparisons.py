"""Comparisons, logical and bitwise operations, and choices between values."""

from pt2ms.mappings.row import call

_COMPARISONS = {
    "eq": "eq",
    "ne": "ne not_equal",
    "lt": "lt less",
    "le": "le less_equal",
    "gt": "gt greater",
    "ge": "ge greater_equal",
    "logical_and": "logical_and",
    "logical_or": "logical_or",
    "logical_xor": "logical_xor",
}
_BITWISE = ("bitwise_and", "bitwise_or", "bitwise_xor")

ROWS = {
    **{
        f"torch.{name}": call(f"(input, other) -> mint.{plain}", returns="mask")
        for plain, names in _COMPARISONS.items()
        for name in names.split()
    },
    **{
        f"Tensor.{name}": call("(self, other) -> same", returns="mask")
        for names in _COMPARISONS.values()
        for name in names.split()
    },
    "torch.logical_not": call("(input) -> mint.logical_not", returns="mask"),
    "torch.isreal": call("(input) -> ops.isreal", returns="mask"),
    "Tensor.logical_not Tensor.isreal": call("(self) -> same", returns="mask"),
    **{f"torch.{name}": call(f"(input, other) -> ops.{name}", returns="integers") for name in _BITWISE},
    **{f"Tensor.{name}": call("(self, other) -> same", returns="integers") for name in _BITWISE},
    "torch.bitwise_not Tensor.bitwise_not": call(helper="invert", returns="integers"),
    "torch.bitwise_left_shift Tensor.bitwise_left_shift": call(helper="lshift", returns="integers"),
    "torch.bitwise_right_shift Tensor.bitwise_right_shift": call(helper="rshift", returns="integers"),
    "torch.isnan": call("(input) -> ops.isnan when real", helper="isnan", returns="mask"),
    "Tensor.isnan": call("(self) -> same", returns="mask"),
    "torch.isfinite": call("(input) -> mint.isfinite when real", helper="isfinite", returns="mask"),
    "Tensor.isfinite": call("(self) -> same when real", helper="isfinite", returns="mask"),
    "torch.isinf": call("(input: floating) -> mint.isinf when real", helper="isinf", returns="mask"),
    "Tensor.isinf": call("(self: floating) -> same when real", helper="isinf", returns="mask"),
    **{
        f"torch.{name} Tensor.{name}": call(helper=name, returns="mask")
        for name in ("isposinf", "isneginf", "isclose", "signbit")
    },
    "torch.isin": call(helper="isin", returns="mask"),
    "torch.allclose Tensor.allclose": call(helper="allclose", returns="bool"),
    "torch.equal Tensor.equal": call(helper="equal", returns="bool"),
    "torch.where": call(
        "(condition: mask | floating, input, other) -> mint.where when real",
        helper="where",
    ),
    "Tensor.where": call(helper="tensor_where"),
    # A bound that is a tensor may be larger than the input, which MindSpore refuses.
    "torch.clamp torch.clip": call(
        "(input, min: Tensor, max=...) -> ms_compat.clamp",
        "(input, min=..., *, max: Tensor) -> ms_compat.clamp",
        "(input, min, max: Tensor) -> ms_compat.clamp",
        "(input: numeric, min=..., max=...) -> mint.clamp when nanfree",
        helper="clamp",
    ),
    **{
        f"Tensor.{name}": call(
            "(self, min: Tensor, max=...) -> ms_compat.clamp(self, min, max)",
            "(self, min=None, *, max: Tensor) -> ms_compat.clamp(self, min, max)",
            "(self, min, max: Tensor) -> ms_compat.clamp(self, min, max)",
            "(self: numeric, min=..., max=...) -> same when nanfree",
            helper=name,
        )
        for name in ("clamp", "clip")
    },
    "torch.clamp_min": call(
        "(input: numeric, min: number) -> mint.clamp(input, min=min) when nanfree", helper="clamp_min"
    ),
    "torch.clamp_max": call(
        "(input: numeric, max: number) -> mint.clamp(input, max=max) when nanfree", helper="clamp_max"
    ),
    "Tensor.clamp_min": call(
        "(self: numeric, min: number) -> self.clamp(min=min) when nanfree", helper="clamp_min"
    ),
    "Tensor.clamp_max": call(
        "(self: numeric, max: number) -> self.clamp(max=max) when nanfree", helper="clamp_max"
    ),
    "torch.maximum": call("(input, other) -> mint.maximum when nanfree, nonempty", helper="maximum"),
    "Tensor.maximum": call("(self, other) -> same when nanfree, nonempty", helper="maximum"),
    "torch.minimum": call("(input: numeric, other) -> mint.minimum when nanfree, nonempty", helper="minimum"),
    "Tensor.minimum": call("(self: numeric, other) -> same when nanfree, nonempty", helper="minimum"),
    "torch.fmax Tensor.fmax": call(helper="fmax"),
    "torch.fmin Tensor.fmin": call(helper="fmin"),
}
