"""The words that a form may use to restrict itself. `transforms/support/fitting.py` decides them."""

GUARDS = frozenset(
    {"Tensor", "bool", "created", "device", "dtype", "float", "floating", "int", "list", "literal", "mask"}
    | {"number", "numbers", "numeric", "positive", "alike", "constant", "shape", "str", "tuple"}
)
CONDITIONS = frozenset({"graph", "nanfree", "nonempty", "pynative", "real", "unpacked"})
