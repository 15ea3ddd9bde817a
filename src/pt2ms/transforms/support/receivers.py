"""Finds the row for `receiver.name`."""

import ast

from pt2ms.analysis.classes import ClassRef
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.kinds import Kind, Tag
from pt2ms.analysis.tree import last_name
from pt2ms.mappings.row import Row

_OWNERS = {
    Tag.TENSOR: ("Tensor",),
    Tag.CELL: ("Module",),
    Tag.CELL_LIST: ("Module",),
    Tag.SHAPE: ("Size",),
    Tag.DEVICE: ("Device",),
    Tag.DTYPE: ("Dtype",),
}


def find_row(facts: Facts, node: ast.Attribute) -> tuple[str, Row] | None:
    rows = facts.table.rows
    if node.attr not in facts.table.member_names or facts.names.target(node):
        return None
    kind = facts.kind(node.value)
    if _is_users_own(facts, node, kind):
        return None
    owners: tuple[str, ...] = _OWNERS.get(kind.tag, ())
    if kind.is_unknown or kind.presumed:
        by_name = {"dtype": ("Dtype",), "device": ("Device",)}
        owners = by_name.get(last_name(node.value), ("Tensor", "Module"))
    return next(((name, rows[name]) for owner in owners if (name := f"{owner}.{node.attr}") in rows), None)


def _is_users_own(facts: Facts, node: ast.Attribute, kind: Kind) -> bool:
    if not isinstance(kind.target, ClassRef):
        return False
    lineage = list(facts.classes.lineage(kind.target))[last_name(node.value) == "super" :]
    summaries = (facts.classes.summaries[ref] for ref in lineage)
    return any(node.attr in summary.methods or node.attr in summary.attributes for summary in summaries)
