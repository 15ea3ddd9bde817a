"""Tensors in either framework's code. The kinds know only PyTorch's, which are the ones to rewrite."""

import ast

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.tree import last_name

_MAKERS = ("mindspore.ops.", "mindspore.mint.", "mindspore.numpy.", "ms_compat.")
_DESCRIBERS = frozenset({"shape", "rank", "size", "numel", "dtype", "is_tensor", "is_floating_point"})
_REDUCTIONS = frozenset({"sum", "any", "all", "max", "min", "mean", "norm"})
_DEEPEST = 8


def is_tensor(facts: Facts, node: ast.expr, depth: int = _DEEPEST) -> bool:
    kind, value = facts.kind(node), facts.scopes.sole_value(node)
    if kind.tag is Tag.TENSOR or not depth:
        return kind.tag is Tag.TENSOR
    if isinstance(value, ast.BinOp):
        return is_tensor(facts, value.left, depth - 1) or is_tensor(facts, value.right, depth - 1)
    if not isinstance(value, ast.Call) or last_name(value) in _DESCRIBERS:
        return False
    name = facts.qualified(value.func)
    return name == "mindspore.Tensor" or (name.startswith(_MAKERS) and last_name(value).islower())


def may_be_tensor(facts: Facts, node: ast.expr) -> bool:
    if isinstance(node, ast.Call) and last_name(node) == "without_gradient" and node.args:
        node = node.args[0]
    return facts.kind(node).may_be_tensor or is_tensor(facts, node)


def is_data_dependent(facts: Facts, node: ast.AST) -> bool:
    """Whether an `if` or a `while` tests a tensor, so that both of its ways end up in the graph."""
    match getattr(node, "test", node):
        case ast.BoolOp(_, values):
            return any(is_data_dependent(facts, value) for value in values)
        case ast.UnaryOp(ast.Not(), operand):
            return is_data_dependent(facts, operand)
        case ast.Compare(left, [sign], [right]) if not isinstance(
            sign, ast.Is | ast.IsNot | ast.In | ast.NotIn
        ):
            return is_data_dependent(facts, left) or is_data_dependent(facts, right)
        case ast.Call(ast.Attribute(receiver, name)) as call if name in _REDUCTIONS:
            return is_tensor(facts, call) if facts.qualified(receiver) else may_be_tensor(facts, receiver)
        case ast.expr() as value:
            return is_tensor(facts, value) and not facts.kind(value).presumed
    return False
