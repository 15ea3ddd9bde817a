"""Making tensors."""

from pt2ms.mappings.row import Returns, Row, call, constant

_OPTIONS = "device=..., requires_grad: False = ..., pin_memory=..., layout=..."
_TYPED = {
    "Float": "float32",
    "Double": "float64",
    "Half": "float16",
    "BFloat16": "bfloat16",
    "Long": "int64",
    "Int": "int32",
    "Short": "int16",
    "Char": "int8",
    "Byte": "uint8",
    "Bool": "bool_",
}


def _filled(name: str, target: str, value: float) -> Row:
    return call(
        f"(size: () | [], *, dtype=..., {_OPTIONS}) -> mindspore.tensor({value}, dtype=dtype)",
        f"(size, *, dtype=..., {_OPTIONS}) -> {target}(size, dtype=dtype)",
        f"(*size: int, dtype=..., {_OPTIONS}) -> {target}(size, dtype=dtype)",
        helper=name,
    )


def _like(target: str, helper: str) -> Row:
    return call(
        f"(input, *, dtype=..., memory_format=..., {_OPTIONS}) -> {target}(input, dtype=dtype)", helper=helper
    )


def _new(name: str) -> Row:
    return call(
        "(self, size) -> same",
        f"(self, size, *, dtype=..., {_OPTIONS}) -> self.{name}(size, dtype=dtype)",
        f"(self, *size: int, dtype=..., {_OPTIONS}) -> self.{name}(size, dtype=dtype)",
        helper=name,
    )


def _typed(helper: str, dtype: str, plain: str | None = None) -> Row:
    returns: Returns = "tensor" if "float" in dtype else "mask" if dtype == "bool_" else "integers"
    dtype = f"dtype=mindspore.{dtype}"
    return call(
        f"(size: int | shape, *, device=...) -> mint.empty(size, {dtype})",
        f"(data: literal | numbers, *, device=...) -> mindspore.tensor(data, {dtype})",
        f"(data: tuple, *, device=...) -> ms_compat.tensor(data, {dtype})",
        f"(rows, columns, *more, device=...) -> mint.empty(rows, columns, *more, {dtype})",
        helper=helper,
        returns=returns,
        plain=plain,
    )


ROWS = {
    "torch.tensor": call(
        f"(data: literal | number | numbers | bool, dtype=..., *, {_OPTIONS})"
        " -> mindspore.tensor(data, dtype=dtype) when real",
        helper="tensor",
    ),
    "torch.scalar_tensor": call(helper="scalar_tensor"),
    "torch.as_tensor": call(
        "(data: literal | number, dtype=..., device=...) -> mindspore.tensor(data, dtype=dtype)",
        helper="as_tensor",
        returns="view",
    ),
    "torch.asarray": call(helper="asarray", returns="view"),
    "torch.frombuffer": call(helper="frombuffer", returns="view"),
    "torch.from_numpy": call("(ndarray) -> mindspore.from_numpy", returns="view"),
    "torch.zeros": _filled("zeros", "ops.zeros", 0.0),
    "torch.ones": _filled("ones", "ops.ones", 1.0),
    "torch.empty": _filled("empty", "mint.empty", 0.0),
    "torch.full": call(
        f"(size, fill_value: number, *, dtype: dtype, {_OPTIONS}) -> ops.full(size, fill_value, dtype=dtype)",
        helper="full",
    ),
    "torch.zeros_like": _like("ops.zeros_like", "zeros_like"),
    "torch.ones_like": _like("ops.ones_like", "ones_like"),
    "torch.empty_like": _like("ops.zeros_like", "zeros_like"),
    "torch.full_like": call(
        f"(input, fill_value, *, dtype=..., memory_format=..., {_OPTIONS})"
        " -> ops.full_like(input, fill_value, dtype=dtype)",
        helper="full_like",
    ),
    "torch.eye": call(f"(n, m=..., *, dtype=..., {_OPTIONS}) -> mint.eye(n, m, dtype=dtype)", helper="eye"),
    "torch.arange": call(
        f"(end: int, *, dtype=..., {_OPTIONS}) -> ops.arange(end, dtype=dtype)",
        f"(start: int, end: int, *, dtype=..., {_OPTIONS}) -> ops.arange(start, end, dtype=dtype)",
        f"(start: int, end: int, step: int, *, dtype=..., {_OPTIONS})"
        " -> ops.arange(start, end, step, dtype=dtype)",
        helper="arange",
        returns="integers",
    ),
    "torch.range": call(helper="tensor_range"),
    "torch.linspace": call(helper="linspace"),
    "torch.logspace": call(helper="logspace"),
    "torch.tril_indices": call(helper="tril_indices", returns="integers"),
    "torch.triu_indices": call(helper="triu_indices", returns="integers"),
    "Tensor.new_zeros": _new("new_zeros"),
    "Tensor.new_ones": _new("new_ones"),
    "Tensor.new_empty": _new("new_empty"),
    "Tensor.new_full": call(helper="new_full"),
    "Tensor.new_tensor": call(helper="new_tensor"),
    "Tensor.new": call(
        "(self, size: int | shape) -> self.new_empty(size)",
        "(self, data: tuple) -> ms_compat.new_tensor(self, data)",
        helper="new",
    ),
    "torch.Tensor": _typed("DefaultTensor", "float32", "mindspore.Tensor"),
    **{
        f"torch.{kind}Tensor torch.cuda.{kind}Tensor": _typed(f"{kind}Tensor", dtype)
        for kind, dtype in _TYPED.items()
    },
    "torch.autograd.Variable": call(
        "(data, requires_grad: False = ..., volatile=...) -> ops.stop_gradient(data)",
        helper="Variable",
        returns="view",
        plain="mindspore.Tensor",
    ),
    "torch.Size": call("(sizes) -> tuple", "() -> tuple", returns="shape", plain="tuple"),
    "torch.is_tensor": call("(obj) -> isinstance(obj, mindspore.Tensor)", helper="is_tensor", returns="bool"),
    "torch.types.Number": constant("complex"),
}
