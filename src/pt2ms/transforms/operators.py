"""The few operators that differ on MindSpore."""

import ast

import libcst as cst

from pt2ms.analysis.kinds import Tag
from pt2ms.engine.codemod import TORCH_CODE, Codemod
from pt2ms.engine.site import Site

codemod = Codemod(
    "operators", "NumPy scalars, ~, shifts and complex products keep their meaning.", TORCH_CODE
)

_SHIFTS = {ast.LShift: "lshift", ast.RShift: "rshift"}
_COMPLEX = {ast.Mult: "mul", ast.Div: "div", ast.MatMult: "matmul", ast.Pow: "tensor_pow"}


def _may_be_zero(exponent: ast.expr) -> bool:
    return (
        not exponent.value
        if isinstance(exponent, ast.Constant)
        else not isinstance(exponent, ast.UnaryOp | ast.BinOp)
    )


@codemod.on(ast.BinOp)
def fix_binary(site: Site[ast.BinOp]) -> cst.BaseExpression | None:
    facts, node = site.facts, site.node
    left, operator = facts.kind(node.left), type(node.op)
    if left.tag is Tag.NUMPY:
        # On the left, NumPy would turn the tensor into an array and lose its gradient.
        right = facts.kind(node.right)
        if right.tag is Tag.TENSOR or (right.is_unknown and facts.handles_tensors(node)):
            site.replace(node.left, site.at(node.left).wrapped("ms_compat.number"))
        return None
    helper = _SHIFTS.get(operator) or (_COMPLEX.get(operator) if facts.shows_complex_numbers else None)
    # The gradient of `0 ** 0` is NaN, and a focal loss with `gamma=0` gets there.
    if operator is ast.Pow and left.tag is Tag.TENSOR and _may_be_zero(node.right):
        helper = "tensor_pow"
    if helper and Tag.TENSOR in (left.tag, facts.kind(node.right).tag):
        return site.expression(f"ms_compat.{helper}(a, b)", a=node.left, b=node.right)
    return None


@codemod.on(ast.UnaryOp)
def fix_inversion(site: Site[ast.UnaryOp]) -> cst.BaseExpression | None:
    node = site.node
    if isinstance(node.op, ast.Invert):
        kind = site.facts.kind(node.operand)
        if kind.may_be_tensor and kind.trait != "mask" and site.facts.handles_tensors(node):
            return site.expression("ms_compat.invert(x)", x=node.operand)
    return None
