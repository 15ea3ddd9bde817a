"""Reductions, running totals, sorting and counting."""

from pt2ms.mappings.row import call, unsupported

_THROUGH_HELPERS = (
    "nansum nanmean logsumexp cumsum cumprod logcumsumexp diff var std renorm quantile nanquantile"
    " corrcoef msort histc"
)
_RUN_OPTIONS = "return_inverse=..., return_counts=..., dim=..."

ROWS = {
    **{f"torch.{name} Tensor.{name}": call(helper=name) for name in _THROUGH_HELPERS.split()},
    "torch.sum": call(
        "(input, dim=..., keepdim=..., *, dtype=...) -> mint.sum when nonempty", helper="tensor_sum"
    ),
    "Tensor.sum": call(
        "(self, dim=..., keepdim=..., *, dtype=...) -> same when nonempty", helper="tensor_sum"
    ),
    "torch.mean": call(
        "(input, dim=..., keepdim=..., *, dtype=...) -> mint.mean when nonempty, real", helper="mean"
    ),
    "Tensor.mean": call(
        "(self, dim=..., keepdim=..., *, dtype=...) -> same when nonempty, real", helper="mean"
    ),
    "torch.prod": call("(input, dim=..., keepdim=...) -> mint.prod when nonempty, real", helper="prod"),
    "Tensor.prod": call("(self, dim=..., keepdim=...) -> same when nonempty, real", helper="prod"),
    "torch.cov": call("(input, *, correction=..., fweights=..., aweights=...) -> ops.cov"),
    "Tensor.cov": call("(self, *, correction=..., fweights=..., aweights=...) -> same"),
    # The general helper brings the singular value decomposition along, which most projects can do without.
    "torch.norm Tensor.norm": call(
        "(input, p: number = ..., dim=..., keepdim=...)"
        " -> ms_compat.vector_norm(input, ord=p, dim=dim, keepdim=keepdim)",
        helper="norm",
    ),
    "torch.special.logsumexp": call(helper="logsumexp"),
    "torch.var_mean": call(helper="var_mean", returns="tensors"),
    "torch.std_mean": call(helper="std_mean", returns="tensors"),
    "torch.dist Tensor.dist": call(helper="tensor_dist"),
    "torch.trapezoid torch.trapz": call(helper="trapezoid"),
    "torch.cumulative_trapezoid": call(helper="cumulative_trapezoid"),
    "torch.gradient": unsupported("write the central differences with `ops.diff` or slices"),
    "torch.count_nonzero Tensor.count_nonzero": call(helper="count_nonzero", returns="integers"),
    **{
        f"torch.{name}": call(
            f"(input: mask) -> mint.{name} when nonempty",
            f"(input: mask, dim: int, keepdim=...) -> mint.{name} when nonempty",
            helper=f"tensor_{name}",
            returns="mask",
        )
        for name in ("any", "all")
    },
    **{
        f"Tensor.{name}": call(
            "(self: mask, dim: int = ..., keepdim=...) -> same when nonempty",
            helper=f"tensor_{name}",
            returns="mask",
        )
        for name in ("any", "all")
    },
    # Extremes. The second argument of `max` is a dimension or another tensor.
    **{
        f"torch.{name}": call(
            f"(input: numeric) -> mint.{name} when nanfree",
            f"(input: numeric, dim: int, keepdim=...) -> mint.{name} when unpacked, nanfree, nonempty",
            f"(input: numeric, *, dim, keepdim=...) -> mint.{name} when unpacked, nanfree, nonempty",
            f"(input: numeric, other: Tensor) -> mint.{name}imum when nanfree, nonempty",
            helper=f"tensor_{name}",
            returns="ranked",
        )
        for name in ("max", "min")
    },
    **{
        f"Tensor.{name}": call(
            "(self: numeric) -> same when nanfree",
            "(self: numeric, dim: int, keepdim=...) -> same when unpacked, nanfree, nonempty, pynative",
            f"(self: numeric, dim: int, keepdim=...) -> mint.{name}(self, dim, keepdim=keepdim)"
            " when unpacked, nanfree, nonempty",
            "(self: numeric, *, dim, keepdim=...) -> same when unpacked, nanfree, nonempty, pynative",
            f"(self: numeric, other: Tensor) -> self.{name}imum(other) when nanfree, nonempty",
            helper=f"tensor_{name}",
            returns="ranked",
        )
        for name in ("max", "min")
    },
    **{
        f"torch.{name} Tensor.{name}": call(
            f"(input: numeric, dim, keepdim=...) -> mint.{name}(input, dim, keepdim=keepdim) when nanfree",
            helper=name,
        )
        for name in ("amax", "amin")
    },
    "torch.aminmax Tensor.aminmax": call(helper="aminmax", returns="tensors"),
    "torch.argmax": call(
        "(input: numeric) -> ops.argmax when nanfree",
        "(input: numeric, dim, keepdim=...) -> ops.argmax when nanfree, nonempty",
        helper="argmax",
        returns="integers",
    ),
    "Tensor.argmax": call(
        "(self: numeric) -> same when nanfree",
        "(self: numeric, dim, keepdim=...) -> same when nanfree, nonempty",
        helper="argmax",
        returns="integers",
    ),
    "torch.argmin Tensor.argmin": call(helper="argmin", returns="integers"),
    "torch.argsort Tensor.argsort": call(helper="argsort", returns="integers"),
    **{
        f"torch.{name} Tensor.{name}": call(helper=name, returns="ranked")
        for name in ("sort", "topk", "kthvalue", "median", "nanmedian", "cummax", "cummin")
    },
    "torch.mode Tensor.mode": call(helper="tensor_mode", returns="ranked"),
    # Counting
    "torch.unique Tensor.unique": call(helper="unique", returns="selection"),
    "torch.unique_consecutive": call(
        f"(input, {_RUN_OPTIONS}) -> ops.unique_consecutive", returns="selection"
    ),
    "Tensor.unique_consecutive": call(f"(self, {_RUN_OPTIONS}) -> same", returns="selection"),
    "torch.bincount Tensor.bincount": call(helper="bincount", returns="integers"),
    "torch.histogram Tensor.histogram": call(helper="histogram", returns="tensors"),
    "torch.histogramdd": unsupported("use numpy.histogramdd on `.asnumpy()`"),
    "torch.searchsorted": call(helper="searchsorted", returns="integers"),
    "torch.bucketize": call(helper="bucketize", returns="integers"),
}
