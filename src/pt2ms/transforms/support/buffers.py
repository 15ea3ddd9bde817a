"""Which attributes may be buffers, to which a Cell refuses assignment."""

import ast

from pt2ms.analysis.classes import ClassRef
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.tree import is_none, last_name


def may_be_buffer(facts: Facts, owner: ast.expr, name: str | None) -> bool:
    """`name` is None where it is computed. Helper layers see to their own buffers."""
    known = facts.program.usage.buffers
    if not (known if name is None else name in known or "" in known):
        return False
    kind = facts.kind(owner)
    if isinstance(kind.target, ClassRef) and kind.is_cell:
        relatives = (*facts.classes.lineage(kind.target), *facts.classes.descendants(kind.target))
        summaries = [facts.classes.summaries[ref] for ref in relatives]
        own = {buffer for summary in summaries for buffer in summary.buffers}
        is_later = getattr(facts.tree.function_of(owner), "name", "") != "__init__"
        return bool(own) if name is None else name in own or ("" in own and is_later)
    return (kind.is_unknown or (kind.is_cell and kind.target is None)) and (name is None or name in known)


def may_be_plain_tensor(facts: Facts, value: ast.expr) -> bool:
    """Neither None nor a new Parameter or Buffer, which a Cell takes."""
    if isinstance(value, ast.IfExp):
        return may_be_plain_tensor(facts, value.body) or may_be_plain_tensor(facts, value.orelse)
    return (
        not is_none(value)
        and last_name(value) not in ("Buffer", "Parameter")
        and facts.kind(value).may_be_tensor
    )
