"""Decides whether an argument is what a form's annotation asks for."""

import ast
from collections.abc import Callable

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.kinds import Kind, Tag
from pt2ms.analysis.tree import last_name, string_of
from pt2ms.mappings.reserved import RESERVED

_CREATORS = frozenset(
    {"zeros", "ones", "empty", "full", "rand", "randn", "eye", "arange", "linspace", "tensor", "Tensor"}
    | {"FloatTensor", "LongTensor", "zeros_like", "ones_like", "empty_like", "full_like", "randn_like"}
)
_WITHOUT_GRADIENT = frozenset(
    {"data", "detach", "stop_gradient", "from_numpy", "floor", "ceil", "round", "sign", "randint"}
)
_PLACEHOLDER_MAKERS = "tensor Tensor FloatTensor LongTensor empty zeros new new_zeros new_empty"
_KIND_GUARDS: dict[str, Callable[[Kind], bool]] = {
    "int": lambda kind: kind.tag is Tag.INT,
    "float": lambda kind: kind.tag is Tag.FLOAT,
    "number": lambda kind: kind.tag in (Tag.INT, Tag.FLOAT),
    "bool": lambda kind: kind.tag is Tag.BOOL,
    "str": lambda kind: kind.tag is Tag.STR,
    "tuple": lambda kind: kind.tag in (Tag.TUPLE, Tag.SHAPE),
    "numbers": lambda kind: kind.tag in (Tag.LIST, Tag.TUPLE, Tag.SHAPE) and kind.element.is_number,
    "shape": lambda kind: kind.tag is Tag.SHAPE,
    "list": lambda kind: kind.tag is Tag.LIST,
    "Tensor": lambda kind: kind.tag is Tag.TENSOR and not kind.presumed,
    "mask": lambda kind: kind.tag is Tag.TENSOR and kind.trait == "mask",
    "dtype": lambda kind: kind.tag is Tag.DTYPE,
    "device": lambda kind: kind.tag in (Tag.DEVICE, Tag.STR),
}


def is_literal(node: ast.AST) -> bool:
    if isinstance(node, ast.Tuple | ast.List):
        return all(map(is_literal, node.elts))
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)


def _is_created(facts: Facts, node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        sides = (node.left, node.right)
        created = [_is_created(facts, side) for side in sides]
        return any(created) and all(c or facts.kind(s).is_number for c, s in zip(created, sides, strict=True))
    return isinstance(node, ast.Call) and last_name(node) in _CREATORS and bool(facts.qualified(node.func))


def _has_no_gradient(facts: Facts, node: ast.expr) -> bool:
    """Whether the source shows that no gradient, or only a zero one, flows back through a value."""
    return (
        facts.kind(node).trait in ("mask", "integers")
        or last_name(node) in _WITHOUT_GRADIENT
        or _is_created(facts, node)
    )


def _are_alike(facts: Facts, node: ast.expr) -> bool:
    """False where the source shows tensors of different dtypes, or makes an empty one to join to."""
    items = getattr(node, "elts", ())
    if len({facts.kind(item).trait for item in items}) > 1 or any(
        _may_be_empty_slice(facts, i) for i in items
    ):
        return False
    calls = (call for name in _PLACEHOLDER_MAKERS.split() for _, call in facts.tree.method_calls(name))
    return not any(map(_is_empty_tensor, calls))


def _may_be_empty_slice(facts: Facts, node: ast.expr) -> bool:
    """As in `x[..., rotated:]`, when all of it is rotated. MindSpore has no gradient for such a slice."""
    value = facts.scopes.sole_value(node)
    if isinstance(node, ast.Name) and value is node:  # first, rest = x[:n], x[n:]
        holders = (facts.tree.statement_of(binding) for binding in facts.scopes.reaching(node))
        sources = [part for holder in holders for part in getattr(getattr(holder, "value", None), "elts", ())]
    else:
        sources = [value]
    indices = [source.slice for source in sources if isinstance(source, ast.Subscript)]
    slices = [
        part for index in indices for part in getattr(index, "elts", [index]) if isinstance(part, ast.Slice)
    ]
    bounds = [bound for part in slices for bound in (part.lower, part.upper) if bound]
    return not all(map(is_literal, bounds)) or any(getattr(part.upper, "value", 1) == 0 for part in slices)


def _is_empty_tensor(call: ast.Call) -> bool:
    sizes = [ast.unparse(argument) for argument in call.args]
    return sizes in ([], ["[]"], ["(0,)"]) or (sizes == ["0"] and last_name(call) != "tensor")


def _may_be_zero(facts: Facts, node: ast.expr, steps: int = 4) -> bool:
    """Whether a size is rounded down from another, as in `channels // reduction`."""
    values = [node]
    if isinstance(node, ast.Name):
        values = [v for b in facts.scopes.reaching(node) if (v := facts.scopes.assigned_value(b))]
    elif isinstance(node, ast.Attribute):
        stores = facts.tree.attributes[node.attr]
        values = [v for s in stores if isinstance(s.ctx, ast.Store) and (v := facts.scopes.assigned_value(s))]
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        values = [node.left, node.right]
    else:
        return isinstance(getattr(node, "op", None), ast.FloorDiv) or last_name(node) in ("int", "round")
    return steps > 0 and any(_may_be_zero(facts, value, steps - 1) for value in values)


def _innermost_trait(facts: Facts, node: ast.expr) -> str:
    kind = facts.kind(node)
    while kind.tag in (Tag.LIST, Tag.TUPLE) and kind.element != kind:
        kind = kind.element
    return kind.trait


_SHOWN: dict[str, Callable[[Facts, ast.expr], bool]] = {
    "literal": lambda _, node: is_literal(node),
    "created": _is_created,
    "constant": _has_no_gradient,
}
_UNLESS_SHOWN: dict[str, Callable[[Facts, ast.expr], bool]] = {
    "floating": lambda facts, node: _innermost_trait(facts, node) not in ("mask", "integers"),
    "numeric": lambda facts, node: _innermost_trait(facts, node) != "mask",
    "positive": lambda facts, node: not _may_be_zero(facts, node),
    "free": lambda _, node: string_of(node) not in RESERVED,
    "alike": _are_alike,
}


def holds(facts: Facts, guard: str, value: ast.expr | str, is_first: bool) -> bool:
    if isinstance(value, str):
        return guard == value or guard in _UNLESS_SHOWN or (guard == "bool" and value == "False")
    if decide := _SHOWN.get(guard) or _UNLESS_SHOWN.get(guard):
        return decide(facts, value)
    if guard.startswith("torch."):
        return facts.qualified(value) == guard
    if guard not in _KIND_GUARDS:
        return is_literal(value) and ast.unparse(value) == guard
    kind = facts.kind(value)
    if guard == "Tensor" and is_first:  # PyTorch takes nothing else there, as a rule.
        is_receiver = isinstance(facts.tree.parent[value], ast.Attribute)
        return kind.tag is Tag.TENSOR or (kind.is_unknown and is_receiver)
    if guard == "device" and kind.is_unknown:
        return last_name(value) == "device"
    return not kind.optional and _KIND_GUARDS[guard](kind)
