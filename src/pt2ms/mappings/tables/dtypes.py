"""Dtypes, casts, memory formats, and conversions to Python values."""

from pt2ms.mappings.row import Returns, Role, Row, attribute, call, constant, dropped, unsupported

_SAME_NAME = (
    "float16 float32 float64 bfloat16 int8 int16 int32 int64 uint8 uint16 uint32 uint64 complex64 complex128"
    " float8_e4m3fn float8_e5m2"
)
_OTHER_NAME = {
    "bool": "bool_",
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "cfloat": "complex64",
    "cdouble": "complex128",
}
# MindSpore lets the gradient through a cast to these.
_WHOLE = (
    "torch.long | torch.int | torch.bool | torch.int64 | torch.int32 | torch.int16 | torch.int8 | torch.uint8"
)
_WHOLE_CASTS: dict[str, Returns] = {
    **dict.fromkeys(("long", "int", "short", "byte"), "integers"),
    "bool": "mask",
}
_TRANSFER = "non_blocking=..., copy: False = ..., memory_format=..."


def _to_whole(name: str, returns: Returns) -> Row:
    return call(
        "(self: constant) -> same",
        f"(self) -> self.data.{name}() when pynative",
        f"(self) -> ops.stop_gradient(self).{name}()",
        helper=f"to_{name}",
        returns=returns,
    )


ROWS = {
    **{f"torch.{name}": constant(f"mindspore.{name}", "dtype") for name in _SAME_NAME.split()},
    **{f"torch.{name}": constant(f"mindspore.{other}", "dtype") for name, other in _OTHER_NAME.items()},
    "torch.dtype": constant("mindspore.Type"),
    "Dtype.is_floating_point Dtype.is_complex Dtype.is_signed": attribute(returns="bool"),
    "Dtype.itemsize Tensor.itemsize Tensor.nbytes": attribute(returns="int"),
    "Tensor.dtype": attribute(returns="dtype"),
    "torch.finfo": call(helper="finfo", returns="object"),
    "torch.iinfo": call(helper="iinfo", returns="object"),
    "torch.result_type": call(helper="result_type", returns="dtype"),
    "torch.promote_types": call(helper="promote_types", returns="dtype"),
    "torch.can_cast": call(helper="can_cast", returns="bool"),
    "torch.get_default_dtype": Row(
        Role.DROPPED, plain="mindspore.float32", returns="dtype", note="It is always float32."
    ),
    "torch.set_default_dtype": call("(d: torch.float32 | torch.float) -> None", returns="object"),
    "torch.set_default_tensor_type": call(
        "(t: torch.FloatTensor | torch.cuda.FloatTensor | 'torch.FloatTensor' | 'torch.cuda.FloatTensor')"
        " -> None",
        returns="object",
    ),
    "Tensor.is_floating_point Tensor.is_complex Tensor.is_signed": call("(self) -> same", returns="bool"),
    "torch.is_floating_point": call("(input) -> input.is_floating_point()", returns="bool"),
    "torch.is_complex": call("(input) -> input.is_complex()", returns="bool"),
    "Tensor.element_size": call("(self) -> self.itemsize", helper="element_size", returns="int"),
    # Casts
    **{
        f"Tensor.{name}": call("(self) -> same", helper=f"to_{name}", returns="view")
        for name in ("float", "double", "half", "bfloat16")
    },
    **{
        f"Module.{name}": call(helper=f"to_{name}", returns="cell")
        for name in ("float", "double", "half", "bfloat16")
    },
    **{f"Tensor.{name}": _to_whole(name, returns) for name, returns in _WHOLE_CASTS.items()},
    "Tensor.char": call(helper="to_char", returns="integers"),
    "Tensor.cfloat": call(helper="to_cfloat", returns="complex"),
    "Tensor.cdouble": call(helper="to_cdouble", returns="complex"),
    "Tensor.to": call(
        "(self: constant, dtype: dtype) -> same",
        f"(self, dtype: {_WHOLE}, *, device=..., {_TRANSFER}) -> ops.stop_gradient(self).to(dtype)",
        f"(self, device, dtype: {_WHOLE}, *, {_TRANSFER}) -> ops.stop_gradient(self).to(dtype)",
        "(self, dtype: dtype | Tensor) -> same",
        f"(self, device: device = ..., *, {_TRANSFER}) -> self",
        f"(self, dtype: dtype, *, {_TRANSFER}) -> self.to(dtype)",
        f"(self, *, device, {_TRANSFER}) -> self",
        f"(self, *, dtype, device=..., {_TRANSFER}) -> self.to(dtype)",
        f"(self, device: device, dtype, *, {_TRANSFER}) -> self.to(dtype)",
        helper="to",
        returns="view",
    ),
    "Module.to": call(
        "(self, device: device = ..., *, non_blocking=..., memory_format=...) -> self",
        helper="to",
        returns="cell",
    ),
    "Module.to_empty": call("(self, *, device, recurse=...) -> self", helper="to_empty", returns="cell"),
    "Tensor.type": call(
        "(self: constant, dtype: dtype) -> same",
        f"(self, dtype: {_WHOLE}) -> ops.stop_gradient(self).type(dtype)",
        "(self, dtype: dtype) -> same",
        "(self, dtype: torch.FloatTensor | torch.cuda.FloatTensor | torch.Tensor) -> self.float()",
        "(self, dtype: torch.LongTensor | torch.cuda.LongTensor) -> ops.stop_gradient(self).long()",
        helper="tensor_type",
        returns="view",
    ),
    "Module.type": call(helper="tensor_type", returns="cell"),
    "Tensor.type_as": call("(self, other) -> same", returns="view"),
    # Python values
    "Tensor.item": call("(self) -> same", returns="float"),
    "Tensor.tolist": call("(self) -> same", returns="list"),
    "Tensor.numpy": call(
        "(self, *, force=...) -> self.asnumpy() when graph",
        "(self) -> same",
        "(self, *, force) -> self.numpy()",
        helper="to_numpy",
        returns="ndarray",
    ),
    "Tensor.is_nonzero torch.is_nonzero": call("(input) -> bool(input)", helper="is_nonzero", returns="bool"),
    "torch.set_printoptions": dropped("MindSpore prints tensors as NumPy does: see numpy.set_printoptions"),
    # Layouts and memory formats change no value, so a name is all that remains of them.
    **{
        f"torch.{name}": constant(repr(name))
        for name in ("strided", "preserve_format", "contiguous_format", "channels_last", "channels_last_3d")
    },
    "torch.legacy_contiguous_format": constant("'contiguous_format'"),
    "torch.memory_format torch.layout": constant("str"),
    "Tensor.layout": attribute("getattr(self, 'layout', 'strided')", returns="object"),
    **{
        f"Tensor.{name}": attribute(f"getattr(self, '{name}', False)", returns="bool")
        for name in ("is_sparse", "is_sparse_csr", "is_quantized", "is_mkldnn", "is_nested", "volatile")
    },
    "torch.qint8 torch.quint8 torch.qint32 torch.quantize_per_tensor torch.quantize_per_channel"
    " torch.quantization.* torch.ao.*": unsupported(
        "quantized tensors do not carry over; quantize the converted float model with MindSpore's tools"
    ),
    "torch.sparse.* torch.sparse_coo_tensor torch.sparse_csr_tensor torch.sparse_coo torch.sparse_csr"
    " Tensor.to_sparse Tensor.to_sparse_csr Tensor.to_sparse_coo Tensor.to_sparse_csc Tensor.coalesce"
    " Tensor.is_coalesced Tensor.sparse_mask Tensor.sparse_dim Tensor.dense_dim Tensor._indices"
    " Tensor._values Tensor._nnz Tensor.crow_indices Tensor.col_indices": unsupported(
        "MindSpore's COOTensor and CSRTensor support few operations; use dense tensors, or index_add"
    ),
    "Tensor.to_dense": call("(self) -> self", helper="to_dense", returns="view"),
}
