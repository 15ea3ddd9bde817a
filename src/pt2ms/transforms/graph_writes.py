"""A graph has values, not memory, so a write becomes an assignment to the name."""

import ast

import libcst as cst

from pt2ms.analysis.compiled import is_compiled
from pt2ms.engine.codemod import Codemod
from pt2ms.engine.site import Site
from pt2ms.transforms.support.compiled_tensors import may_be_tensor

codemod = Codemod(
    "graph-writes", "With --mode graph, in-place writes also rebind the name that they go through."
)


@codemod.on(ast.AugAssign)
def spell_out(site: Site[ast.AugAssign]) -> cst.CSTNode | None:
    """PyNative only rebinds. The compiler writes in place, to a tensor that it may share with another."""
    facts, node = site.facts, site.node
    if not (site.in_graph_mode and isinstance(node.target, ast.Name) and is_compiled(facts, node)):
        return None
    sides = (node.target, node.value)
    if node in site.draft.settled or not any(may_be_tensor(facts, side) for side in sides):
        return None
    if not all(may_be_tensor(facts, side) or facts.kind(side).is_number for side in sides):
        return None
    operation = ast.unparse(ast.BinOp(ast.Name("x"), node.op, ast.Name("y")))
    value = site.code(operation, x=node.target, y=node.value)
    return site.statement(f"{node.target.id} = {value}")
