"""Shapes, views, joining and splitting."""

from pt2ms.mappings.row import attribute, call, unsupported

ROWS = {
    "Tensor.shape": attribute(returns="shape"),
    "Tensor.ndim": attribute(returns="int"),
    "Tensor.data": attribute(store="ms_compat.set_data(self, value)", returns="view"),
    "Tensor.T Tensor.mT Tensor.H Tensor.mH": attribute(returns="view"),
    "Tensor.size": call(
        "(self) -> self.shape", "(self, dim) -> self.shape[dim]", helper="size", returns="shape"
    ),
    "Tensor.dim Tensor.ndimension Tensor.numel Tensor.nelement Tensor.storage_offset Tensor.data_ptr": call(
        "(self) -> same", returns="int"
    ),
    "torch.numel": call("(input) -> input.numel()", returns="int"),
    "Size.numel": call("(self) -> math.prod(self)", helper="numel", returns="int"),
    "Tensor.is_same_size torch.is_same_size": call(
        "(input, other) -> input.shape == other.shape", helper="is_same_size", returns="bool"
    ),
    "Tensor.stride": call("(self, dim) -> same", helper="stride", returns="unknown"),
    "Tensor.storage Tensor.untyped_storage": unsupported("MindSpore's storages differ; work on the tensor"),
    # Copies and aliases
    "Tensor.clone torch.clone": call("(input, *, memory_format=...) -> ops.deepcopy(input)", helper="clone"),
    "Tensor.detach torch.detach": call(
        "(input) -> ops.stop_gradient(input)", helper="detach", returns="view"
    ),
    "Tensor.contiguous": call(
        "(self) -> same", "(self, *, memory_format) -> self.contiguous()", helper="contiguous", returns="view"
    ),
    "Tensor.is_contiguous": call("(self) -> same", helper="is_contiguous", returns="bool"),
    "Tensor.resolve_conj": call("(self) -> self", helper="resolve_conj", returns="view"),
    "Tensor.resolve_neg": call("(self) -> self", helper="resolve_neg", returns="view"),
    # The same elements in another shape
    "Tensor.view": call(
        "(self, *shape) -> same", "(self, *, size) -> self.view(size)", helper="view", returns="view"
    ),
    "Tensor.reshape Tensor.permute Tensor.flatten Tensor.unsqueeze Tensor.t Tensor.ravel Tensor.view_as"
    " Tensor.reshape_as Tensor.expand_as Tensor.swapaxes Tensor.swapdims Tensor.movedim Tensor.moveaxis"
    " Tensor.adjoint Tensor.broadcast_to Tensor.sum_to_size": call(
        "(self, *args, **kwargs) -> same", returns="view"
    ),
    "torch.reshape": call("(input, shape) -> mint.reshape", returns="view"),
    "torch.permute": call("(input, dims) -> input.permute(dims)", returns="view"),
    "torch.flatten": call("(input, start_dim=..., end_dim=...) -> mint.flatten", returns="view"),
    "torch.ravel": call("(input) -> ops.ravel", returns="view"),
    "torch.unsqueeze": call("(input, dim) -> mint.unsqueeze", returns="view"),
    "torch.t": call("(input) -> input.t()", returns="view"),
    "torch.adjoint": call("(input) -> input.adjoint()", returns="view"),
    "torch.movedim torch.moveaxis": call(
        "(input, source, destination) -> ops.movedim(input, source, destination)", returns="view"
    ),
    "torch.broadcast_to": call("(input, size) -> input.broadcast_to(size)", returns="view"),
    "torch.transpose torch.swapdims": call("(input, dim0, dim1) -> mint.transpose", returns="view"),
    "torch.swapaxes": call("(input, axis0, axis1) -> mint.transpose(input, axis0, axis1)", returns="view"),
    "Tensor.transpose": call(
        "(self, dim0, dim1) -> self.swapaxes(dim0, dim1) when graph",
        "(self, *args, **kwargs) -> same",
        helper="transpose",
        returns="view",
    ),
    "Tensor.squeeze": call(
        "(self, axis=...) -> same", "(self, *, dim) -> self.squeeze(dim)", helper="squeeze", returns="view"
    ),
    "torch.squeeze": call("(input, dim=...) -> input.squeeze(dim)", helper="squeeze", returns="view"),
    "Tensor.unflatten torch.unflatten": call(helper="unflatten", returns="view"),
    "Tensor.resize": call(helper="resize", returns="view"),
    "Tensor.resize_as": call("(self, tensor) -> self.reshape_as(tensor)", helper="resize_as", returns="view"),
    "Tensor.expand": call(
        "(self, *size) -> same when pynative",
        "(self, *size: int) -> self.broadcast_to(size)",
        "(self, size: tuple) -> self.broadcast_to(size)",
        helper="expand",
        returns="view",
    ),
    "torch.broadcast_tensors": call(helper="broadcast_tensors", returns="views"),
    "torch.broadcast_shapes": call(helper="broadcast_shapes", returns="shape"),
    **{f"torch.atleast_{rank}d": call(helper=f"atleast_{rank}d", returns="unknown") for rank in (1, 2, 3)},
    # Parts
    "Tensor.narrow torch.narrow": call(helper="narrow", returns="view"),
    "Tensor.select torch.select": call(
        "(input, dim: 0, index: int) -> input[index]",
        "(input, dim: 1, index: int) -> input[:, index]",
        "(input, dim: -1, index: int) -> input[..., index]",
        helper="select",
        returns="view",
    ),
    "Tensor.unfold": call(helper="unfold", returns="view"),
    "Tensor.as_strided torch.as_strided": call(helper="as_strided", returns="view"),
    # The same elements in another order, or several times
    "Tensor.flip": call(
        "(self, dims: tuple | list) -> same when nonempty",
        "(self, *dims: int) -> self.flip(dims) when nonempty",
        helper="flip",
    ),
    "torch.flip": call("(input, dims) -> mint.flip when nonempty", helper="flip"),
    "Tensor.fliplr torch.fliplr": call(helper="fliplr"),
    "Tensor.flipud torch.flipud": call(helper="flipud"),
    "Tensor.roll torch.roll": call(helper="roll"),
    "Tensor.rot90 torch.rot90": call(helper="rot90"),
    "Tensor.repeat": call(
        "(self, *repeats: int) -> self.tile(repeats)",
        "(self, repeats: tuple) -> self.tile(repeats)",
        helper="repeat",
    ),
    "Tensor.tile": call(
        "(self, dims: tuple) -> same", "(self, *dims: int) -> self.tile(dims)", helper="tile"
    ),
    "torch.tile": call("(input, dims: tuple) -> mint.tile", helper="tile"),
    "Tensor.repeat_interleave": call(
        "(self: numeric, repeats: int, dim=...) -> same when pynative", helper="repeat_interleave"
    ),
    "torch.repeat_interleave": call(
        "(input: numeric, repeats: int, dim=...) -> ops.repeat_interleave(input, repeats, dim)",
        helper="repeat_interleave",
    ),
    # Joining
    "torch.cat torch.concat torch.concatenate": call("(tensors: alike, dim=...) -> mint.cat", helper="cat"),
    "torch.stack": call("(tensors: alike, dim=...) -> ops.stack(tensors, dim)", helper="stack"),
    "torch._utils._flatten_dense_tensors": call(helper="flatten_dense_tensors"),
    "torch._utils._unflatten_dense_tensors": call(helper="unflatten_dense_tensors", returns="views"),
    "torch.hstack": call(helper="hstack"),
    "torch.vstack torch.row_stack": call(helper="vstack"),
    "torch.dstack": call(helper="dstack"),
    "torch.column_stack": call(helper="column_stack"),
    "torch.block_diag": call(helper="block_diag"),
    "torch.meshgrid": call("(*tensors, indexing=...) -> mint.meshgrid", returns="views"),
    "torch.cartesian_prod": call(helper="cartesian_prod"),
    "torch.combinations": call(helper="combinations"),
    # Splitting
    "Tensor.split": call(
        "(self, split_size: int | numbers | str, dim=...) -> same when pynative",
        helper="split",
        returns="views",
    ),
    "torch.split": call(
        "(tensor, split_size_or_sections: int | numbers, dim=...)"
        " -> ops.split(tensor, split_size_or_sections, dim)",
        helper="split",
        returns="views",
    ),
    "Tensor.split_with_sizes torch.split_with_sizes": call(helper="split_with_sizes", returns="views"),
    "Tensor.chunk": call(
        "(self, chunks, dim=...) -> same when pynative",
        "(self, chunks, dim=...) -> ops.chunk(self, chunks, dim)",
        helper="chunk",
        returns="views",
    ),
    "torch.chunk": call(
        "(input, chunks, dim=...) -> ops.chunk(input, chunks, dim)", helper="chunk", returns="views"
    ),
    "Tensor.unbind": call("(self, dim=...) -> same", returns="views"),
    "torch.unbind": call("(input, dim=...) -> ops.unbind", returns="views"),
    **{
        f"Tensor.{name} torch.{name}": call(helper=name, returns="views")
        for name in ("tensor_split", "hsplit")
    },
    "Tensor.vsplit Tensor.dsplit": call("(self, indices_or_sections) -> same", returns="views"),
    "torch.vsplit": call("(input, indices_or_sections) -> ops.vsplit", returns="views"),
    "torch.dsplit": call("(input, indices_or_sections) -> ops.dsplit", returns="views"),
}
