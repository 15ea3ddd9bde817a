"""Elements chosen by index tensors, masks or diagonals."""

from pt2ms.mappings.row import call

_THROUGH_HELPERS = (
    "take take_along_dim put masked_scatter scatter scatter_add scatter_reduce index_add index_copy"
    " index_fill index_reduce index_put select_scatter slice_scatter diagonal_scatter"
    " diag diag_embed diagflat trace"
)

ROWS = {
    **{f"Tensor.{name} torch.{name}": call(helper=name) for name in _THROUGH_HELPERS.split()},
    "Tensor.gather": call("(self, dim, index) -> same", helper="gather"),
    "torch.gather": call("(input, dim, index) -> mint.gather", helper="gather"),
    "Tensor.index_select": call("(self, dim, index) -> same when nonempty", helper="index_select"),
    "torch.index_select": call(
        "(input, dim, index) -> input.index_select(dim, index) when nonempty", helper="index_select"
    ),
    "Tensor.masked_fill": call("(self: floating, mask, value: number) -> same", helper="masked_fill"),
    "torch.masked_fill": call(
        "(input: floating, mask, value: number) -> input.masked_fill(mask, value)", helper="masked_fill"
    ),
    "Tensor.masked_select": call("(self, mask) -> same", returns="selection"),
    "torch.masked_select": call("(input, mask) -> mint.masked_select", returns="selection"),
    "Tensor.nonzero": call(
        "(self) -> same",
        "(self, *, as_tuple: False) -> self.nonzero()",
        helper="nonzero",
        returns="selection",
    ),
    "torch.nonzero": call(
        "(input, *, as_tuple: False = ...) -> ops.nonzero(input)", helper="nonzero", returns="selection"
    ),
    "Tensor.argwhere": call("(self) -> same", returns="selection"),
    "torch.argwhere": call("(input) -> ops.nonzero(input)", returns="selection"),
    "Tensor.tril Tensor.triu": call("(self, diagonal=...) -> same"),
    "torch.tril": call("(input, diagonal=...) -> ops.tril"),
    "torch.triu": call("(input, diagonal=...) -> ops.triu"),
    "Tensor.diagonal": call(
        "(self, offset=..., axis1=..., axis2=...) -> same",
        "(self, offset=..., dim1=..., dim2=...) -> ops.diagonal(self, offset=offset, dim1=dim1, dim2=dim2)",
        helper="diagonal",
        returns="view",
    ),
    "torch.diagonal": call("(input, offset=..., dim1=..., dim2=...) -> ops.diagonal", returns="view"),
}
