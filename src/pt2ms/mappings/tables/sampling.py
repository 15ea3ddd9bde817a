"""Random tensors."""

from pt2ms.mappings.row import call

ROWS = {
    "torch.Generator": call(helper="Generator", returns="object"),
    # Casting what `ops.rand` draws to half precision would round some values up to 1.
    "torch.rand": call(
        "(*size: int, device=...) -> ops.rand(*size)",
        "(size: tuple | list, *, device=...) -> ops.rand(size)",
        helper="rand",
    ),
    "torch.randn": call(
        "(*size: int, dtype=..., device=...) -> ops.randn(*size, dtype=dtype) when real",
        "(size: tuple | list, *, dtype=..., device=...) -> ops.randn(size, dtype=dtype) when real",
        helper="randn",
    ),
    **{
        f"torch.{name}": call(helper=name)
        for name in ("rand_like", "randn_like", "randint_like", "normal", "poisson")
    },
    "torch.randint": call(helper="randint", returns="integers"),
    "torch.randperm": call(helper="randperm", returns="integers"),
    "torch.bernoulli Tensor.bernoulli": call(helper="bernoulli"),
    "torch.multinomial Tensor.multinomial": call(helper="multinomial", returns="integers"),
}
