"""The helper calls that stand for augmented and item assignments."""

import ast

import libcst as cst

from pt2ms.engine.site import Site

IN_PLACE_HELPERS: dict[type[ast.operator], str] = {
    ast.Add: "iadd",
    ast.Sub: "isub",
    ast.Mult: "imul",
    ast.Div: "itruediv",
    ast.FloorDiv: "ifloordiv",
    ast.Mod: "imod",
    ast.Pow: "ipow",
    ast.BitAnd: "iand",
    ast.BitOr: "ior",
    ast.BitXor: "ixor",
    ast.LShift: "ilshift",
    ast.RShift: "irshift",
    ast.MatMult: "imatmul",
}


def index_code(site: Site[ast.AST], index: ast.expr) -> str:
    """An index as an argument."""
    if any(isinstance(part, ast.Slice | ast.Starred) for part in getattr(index, "elts", [index])):
        return f"{site.code('ms_compat.s_')}[{site.draft.checked_text(index)}]"
    return site.code("index", index=index)


def update_item(site: Site[ast.AugAssign], target: ast.Subscript) -> cst.Expr:
    template = f"ms_compat.update(x, index, ms_compat.{IN_PLACE_HELPERS[type(site.node.op)]}, value)"
    index = index_code(site, target.slice)
    return cst.Expr(site.expression(template, x=target.value, index=index, value=site.node.value))
