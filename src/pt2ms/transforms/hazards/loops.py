"""Loops that are too long for graph mode."""

import ast
from collections.abc import Iterator

from pt2ms.analysis.compiled import compiled
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.rules import Hit, quoted, rule
from pt2ms.analysis.tree import contains, last_name
from pt2ms.transforms.graph_depth import can_raise_limit, deep_loops, rounds_of

_DEPTH_ERROR = "RuntimeError: Exceed function call depth limit 1000"
_DEPTH_REMEDY = "vectorise the loop, or call `mindspore.set_recursion_limit` with a little over two a round"
_FEW_ROUNDS = 8


@rule(
    "call-depth",
    "Graph mode unrolls a function's loops past its call depth: 490 rounds compile, and 500 do not.",
    error=_DEPTH_ERROR,
    remedy=_DEPTH_REMEDY,
    scope="both",
)
def call_depth(facts: Facts) -> Iterator[Hit]:
    for loop, rounds, depth in facts.once(deep_loops):
        message = f"graph mode unrolls {rounds} rounds here, to a call depth of about {depth}"
        yield Hit(loop, message, "graph-depth" if can_raise_limit(facts) else None)


@rule(
    "shape-sized-loops",
    "Nested loops are sized by a tensor's shape, so graph mode unrolls their product.",
    error=f"{_DEPTH_ERROR}, from 500 rounds on",
    remedy=_DEPTH_REMEDY,
    level="warning",
    scope="both",
)
def shape_sized_loops(facts: Facts) -> Iterator[Hit]:
    loops = list(compiled(facts, ast.For))
    counted = [item.loop for item in facts.once(deep_loops)]
    for outer in loops:
        if any(other is not outer and contains(other, outer) for other in loops) or outer in counted:
            continue
        for inner in (loop for loop in loops if loop is not outer and contains(outer, loop)):
            shaped = [_is_sized_by_shape(facts, loop.iter) for loop in (outer, inner)]
            long = [(rounds_of(facts, loop) or 0) > _FEW_ROUNDS for loop in (outer, inner)]
            if any(shaped) and all(map(max, shaped, long)) and can_raise_limit(facts):
                yield Hit(outer, f"graph mode unrolls {quoted(outer.iter)} times {quoted(inner.iter)}")
                break


def _is_sized_by_shape(facts: Facts, source: ast.expr) -> bool:
    if isinstance(source, ast.Call) and last_name(source) == "range":
        return len(source.args) < 3 and any(_is_extent(facts, bound) for bound in source.args[-1:])
    if isinstance(source, ast.Call) and last_name(source) in ("enumerate", "zip"):
        return any(_is_sized_by_shape(facts, inner) for inner in source.args)
    kind = facts.kind(source)
    return kind.tag is Tag.TENSOR and not kind.presumed


def _is_extent(facts: Facts, node: ast.expr, steps: int = 4) -> bool:
    """Whether a number is a tensor's size along some axis, give or take."""
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult(), right):
            return _is_extent(facts, left, steps) or _is_extent(facts, right, steps)
        case ast.Subscript(whole):
            return _is_extent(facts, whole, steps)
        case ast.Attribute(_, "shape") | ast.Call(ast.Attribute(_, "size" | "shape")):
            return True
        case ast.Name() if steps:
            statements = map(facts.tree.parent.get, facts.scopes.reaching(node))
            holders = (facts.tree.parent[s] if isinstance(s, ast.Tuple) else s for s in statements)
            return any(isinstance(h, ast.Assign) and _is_extent(facts, h.value, steps - 1) for h in holders)
    return False
