"""A graph has no switch for gradients, so what leaves a `no_grad` block is cut off one value at a time."""

import ast
from collections.abc import Iterator
from functools import partial

from pt2ms.analysis.compiled import is_compiled
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.tree import contains
from pt2ms.engine.codemod import Codemod
from pt2ms.engine.site import Site

codemod = Codemod("graph-no-grad", "With --mode graph, no_grad still stops gradients once it is compiled.")

_NO_GRAD = ("torch.no_grad", "torch.autograd.no_grad", "ms_compat.no_grad")
_INFERENCE = ("torch.inference_mode", "ms_compat.inference_mode")
_CUT = "ms_compat.without_gradient"


def is_no_grad(facts: Facts, node: ast.expr, names: tuple[str, ...] = _NO_GRAD) -> bool:
    return facts.qualified(getattr(node, "func", node)) in names and not getattr(node, "args", ())


@codemod.on(ast.With, ast.FunctionDef, early=True)
def cut_results(site: Site[ast.With | ast.FunctionDef]) -> None:
    facts, node = site.facts, site.node
    contexts = (
        [item.context_expr for item in node.items] if isinstance(node, ast.With) else node.decorator_list
    )
    if not site.in_graph_mode or not any(is_no_grad(facts, c, _NO_GRAD + _INFERENCE) for c in contexts):
        return
    for value in _leaving(facts, node) if is_compiled(facts, node.body[0]) else ():
        kind = facts.kind(value)
        if not (
            kind.is_number or kind.tag in (Tag.NONE, Tag.STR, Tag.SHAPE) or _is_given(facts, node, value)
        ):
            site.later(facts.tree.parent[value], partial(_cut, value), first=True)


def _cut(value: ast.expr, holder: Site[ast.AST]) -> None:
    holder.replace(value, holder.at(value).wrapped(_CUT))


def _leaving(facts: Facts, block: ast.With | ast.FunctionDef) -> Iterator[ast.expr]:
    function = facts.tree.function_of(block.body[0])
    for node in ast.walk(block):
        match node if facts.tree.function_of(node) is function else None:
            case ast.Return(ast.expr() as value):
                yield value
            case ast.Assign(targets, value) if any(_outlives(facts, block, target) for target in targets):
                yield value
            case ast.AugAssign(target, _, value) if _outlives(facts, block, target):
                yield value
            case ast.Call(ast.Attribute(items, "append" | "extend"), [value]) if _outlives(
                facts, block, items
            ):
                yield value


def _outlives(facts: Facts, block: ast.AST, target: ast.expr) -> bool:
    match target:
        case ast.Tuple(items) | ast.List(items):
            return any(_outlives(facts, block, item) for item in items)
        case ast.Subscript(inner) | ast.Starred(inner):
            return _outlives(facts, block, inner)
        case ast.Name() if variable := facts.scopes.variable(target):
            return any(not contains(block, load) or _is_returned(facts, load) for load in variable.loads)
    return True


def _is_returned(facts: Facts, name: ast.Name) -> bool:
    return isinstance(facts.tree.parent[name], ast.Return)


def _is_given(facts: Facts, block: ast.AST, value: ast.expr) -> bool:
    """A value that is cut already, or that comes from outside and keeps its history in PyTorch too."""
    if isinstance(value, ast.Name):
        is_own = [contains(block, b) and not isinstance(b, ast.arg) for b in facts.scopes.reaching(value)]
        return not any(is_own) or _is_returned(facts, value)
    return facts.qualified(getattr(value, "func", value)) == _CUT
