"""Indexing works alike in both frameworks, apart from a few kinds of index and writes to shared memory."""

import ast

import libcst as cst

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.kinds import Kind, Tag
from pt2ms.analysis.tree import is_none
from pt2ms.engine.codemod import TORCH_CODE, Codemod
from pt2ms.engine.site import Site
from pt2ms.transforms.support.operators import index_code, update_item

codemod = Codemod("indexing", "Indices that MindSpore refuses or mishandles go through a helper.", TORCH_CODE)


def _is_refused(kind: Kind) -> bool:
    return kind.tag is Tag.NUMPY or kind.trait == "range"


def _parts(index: ast.expr) -> list[ast.expr]:
    return index.elts if isinstance(index, ast.Tuple) else [index]


def _is_of_tensor(facts: Facts, node: ast.Subscript) -> bool:
    kind = facts.kind(node.value)
    if not kind.is_unknown:
        return kind.tag is Tag.TENSOR
    is_multi_axis = isinstance(node.slice, ast.Tuple) and any(
        isinstance(p, ast.Slice) for p in node.slice.elts
    )
    if not isinstance(node.ctx, ast.Load) and facts.is_given_tensor(node.value):
        return True
    return facts.kind(node.slice).tag is Tag.TENSOR or (is_multi_axis and facts.handles_tensors(node))


def _is_step(part: ast.expr) -> bool:
    return isinstance(part, ast.Slice) and part.step is not None


def _is_basic(facts: Facts, part: ast.expr) -> bool:
    """A number, a slice, None or `...`, as far as the source shows."""
    if isinstance(part, ast.Constant | ast.Slice):
        return True
    kind = facts.kind(part)
    return kind.is_number or kind.tag is Tag.NONE or (kind.is_unknown and kind.trait != "mask")


def _reads_alike(facts: Facts, node: ast.Subscript) -> bool:
    parts = _parts(node.slice)
    is_last_axis = len(parts) == 2 and getattr(parts[0], "value", None) is Ellipsis
    if any(map(_is_step, parts[1:])) and not is_last_axis:
        return False  # Its gradient raises.
    kinds = [facts.kind(part) for part in parts if not _is_basic(facts, part)]
    if len(parts) > 1:
        # MindSpore orders the result's axes as NumPy does, where a number stands among index tensors.
        mixes = bool(kinds) and any(facts.kind(part).is_number for part in parts)
        return not mixes and not any(kind.trait == "mask" or _is_refused(kind) for kind in kinds)
    whole, index = facts.kind(node.value), facts.kind(node.slice)
    # A tensor of positions loses the gradient of its negative entries.
    is_open = index.is_unknown and whole.tag is Tag.TENSOR and not whole.presumed
    return not _is_refused(index) and (index.trait == "mask" or not (index.tag is Tag.TENSOR or is_open))


@codemod.on(ast.Subscript)
def read_through_helper(site: Site[ast.Subscript]) -> cst.BaseExpression | None:
    facts, node = site.facts, site.node
    if isinstance(node.slice, ast.Constant) or not isinstance(node.ctx, ast.Load):
        return None
    if facts.tree.in_annotation(node) or not _is_of_tensor(facts, node) or _reads_alike(facts, node):
        return None
    return site.expression("ms_compat.getitem(x, index)", x=node.value, index=index_code(site, node.slice))


def _writes_alike(facts: Facts, target: ast.Subscript, statement: ast.stmt) -> bool:
    """MindSpore moves the tensor to new memory, which only its own name follows."""
    parts = _parts(target.slice)
    is_mask = len(parts) == 1 and facts.kind(parts[0]).trait == "mask"
    is_simple = all(_is_basic(facts, part) and not is_none(part) and not _is_step(part) for part in parts)
    is_whole = len(parts) == 1 and getattr(parts[0], "value", None) is Ellipsis
    if is_whole or not (is_mask or is_simple) or not isinstance(target.value, ast.Name):
        return False
    values = map(facts.scopes.assigned_value, facts.scopes.reaching(target.value))
    is_slice = any(isinstance(value, ast.Subscript) for value in values)
    return not is_slice and facts.aliases.is_private(target.value, statement)


@codemod.on(ast.Assign, ast.AugAssign)
def write_through_helper(site: Site[ast.Assign | ast.AugAssign]) -> cst.CSTNode | None:
    facts, node = site.facts, site.node
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    written = [item for target in targets for item in getattr(target, "elts", [target])]
    hard = [
        t
        for t in written
        if isinstance(t, ast.Subscript) and _is_of_tensor(facts, t) and not _writes_alike(facts, t, node)
    ]
    if not hard or node in site.draft.settled:
        return None
    if len(written) > 1 or written != targets:
        # Inside a longer assignment there is no room for a call, but there is for a subscript.
        for target in hard:
            site.replace(target.value, site.at(target.value).wrapped("ms_compat.Items"))
        return None
    if isinstance(node, ast.AugAssign):
        return update_item(site.at(node), hard[0])
    index = index_code(site, hard[0].slice)
    return cst.Expr(
        site.expression("ms_compat.setitem(x, i, value)", x=hard[0].value, i=index, value=node.value)
    )
