"""The words with which a form restricts itself. `transforms/support/` decides them."""

GUARDS = {
    # These hold when the source shows it.
    "int": "an integer",
    "float": "a float",
    "number": "an integer or a float",
    "bool": "a bool",
    "str": "a string",
    "tuple": "a tuple or a shape",
    "list": "a list",
    "numbers": "a list or tuple of numbers",
    "shape": "a tensor's shape",
    "Tensor": "a tensor",
    "mask": "a bool tensor",
    "dtype": "a dtype",
    "device": "a device",
    "literal": "a constant, or a list or tuple of constants",
    "created": "a tensor made on the spot, as by `zeros`",
    "constant": "a tensor through which no gradient flows",
    # These hold unless the source shows otherwise.
    "floating": "a tensor of neither integers nor booleans",
    "numeric": "a tensor that is not boolean",
    "positive": "a size that is not rounded down from another",
    "free": "a name that Cell does not reserve",
    "alike": "tensors of one dtype, none of them empty",
}
CONDITIONS = {
    "unpacked": "the result is unpacked or indexed at once",
    "nonempty": "the file makes no selections, which may be empty",
    "real": "the file shows no complex numbers",
    "nanfree": "the file shows no NaN",
    "pynative": "converting for PyNative mode",
    "graph": "converting for graph mode",
}
