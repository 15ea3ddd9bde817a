"""Attributes of tensors and modules follow the mapping tables."""

import ast
from functools import partial

import libcst as cst

from pt2ms.analysis.classes import ClassRef
from pt2ms.analysis.kinds import Tag
from pt2ms.engine.codemod import TORCH_CODE, Codemod
from pt2ms.engine.site import Site
from pt2ms.mappings.row import Role, Row
from pt2ms.transforms.support.fitting import is_pure
from pt2ms.transforms.support.operators import IN_PLACE_HELPERS
from pt2ms.transforms.support.receivers import find_row

codemod = Codemod("attributes", "Tensor and Module attributes follow the mapping tables.", TORCH_CODE)

_COMMON_ELSEWHERE = ("real", "imag", "layout", "name", "names", "H")


@codemod.on(ast.Attribute, named="values indices")
def index_named_result(site: Site[ast.Attribute]) -> cst.BaseExpression | None:
    facts, node = site.facts, site.node
    if facts.tree.call_of(node) or facts.kind(node.value).trait != "ranked":
        return None
    return site.expression(f"result[{int(node.attr == 'indices')}]", result=node.value)


@codemod.on(ast.Attribute, named="training")
def ask_for_mode(site: Site[ast.Attribute]) -> cst.BaseExpression | None:
    """Only the project's own cells are sure to have started in training mode."""
    kind = site.facts.kind(site.node.value)
    is_own = isinstance(kind.target, ClassRef) and kind.tag is Tag.CELL
    if kind.is_cell and not is_own and isinstance(site.node.ctx, ast.Load):
        return site.expression("ms_compat.is_training(cell)", cell=site.node.value)
    return None


@codemod.on(ast.Attribute)
def rewrite_attribute(site: Site[ast.Attribute]) -> cst.BaseExpression | None:
    facts, node = site.facts, site.node
    if facts.tree.call_of(node) or not (found := find_row(facts, node)):
        return None
    (name, row), kind = found, facts.kind(node.value)
    is_sure = not (kind.is_unknown or kind.presumed)
    if row.role is not Role.ATTRIBUTE:
        return _method_as_value(site, name, row) if is_sure else None
    if not is_sure and node.attr in _COMMON_ELSEWHERE and not facts.handles_tensors(node):
        return None
    if isinstance(node.ctx, ast.Load):
        return site.expression(row.plain, self=node.value) if row.plain and row.plain != "same" else None
    if row.store and isinstance(node.ctx, ast.Store):
        _plan_store(site, name, row)
    return None


def _method_as_value(site: Site[ast.Attribute], name: str, row: Row) -> cst.BaseExpression | None:
    facts, node = site.facts, site.node
    if row.role is Role.UNSUPPORTED:
        site.mark(name, row.note)
    is_own = facts.kind(node.value).is_cell and node.attr in facts.program.module_members
    if row.helper and isinstance(node.ctx, ast.Load) and not is_own:
        return site.expression(f"functools.partial(ms_compat.{row.helper}, x)", x=node.value)
    return None


def _plan_store(site: Site[ast.Attribute], name: str, row: Row) -> None:
    statement = site.parent
    targets = getattr(statement, "targets", [site.node])
    if isinstance(statement, ast.Assign):
        is_alike = all(getattr(target, "attr", "") == site.node.attr for target in targets)
        is_simple = is_alike and (len(targets) == 1 or is_pure(statement.value))
    else:
        is_simple = isinstance(statement, ast.AugAssign) and is_pure(site.node)
    if not is_simple:
        site.mark(name, "assign this in a statement of its own, and convert again")
    elif site.node is targets[0]:
        site.later(statement, partial(rewrite_store, row=row, targets=targets))


def rewrite_store(
    site: Site[ast.Assign | ast.AugAssign], row: Row, targets: list[ast.Attribute]
) -> cst.CSTNode:
    node = site.node
    value: ast.expr | str = node.value
    if isinstance(node, ast.AugAssign):
        old = targets[0] if row.plain == "same" else site.code(row.plain or "", self=targets[0].value)
        value = site.code(f"ms_compat.{IN_PLACE_HELPERS[type(node.op)]}(old, new)", old=old, new=node.value)
    site.draft.settled.add(node)
    return site.statement(", ".join(site.code(row.store or "", self=t.value, value=value) for t in targets))
