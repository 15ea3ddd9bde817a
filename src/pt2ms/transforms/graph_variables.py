"""Values that graph mode loses: one that leaves its loop or its `if`, and one that is kept on `self`."""

import ast
from typing import NamedTuple

import libcst as cst

from pt2ms.analysis.compiled import is_compiled, is_compiled_in
from pt2ms.analysis.constants import assigned_to
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.mentions import member_mentions
from pt2ms.analysis.scopes import LOOPS
from pt2ms.analysis.tree import Function, contains
from pt2ms.engine.codemod import Codemod
from pt2ms.engine.site import Site
from pt2ms.mappings.reserved import RESERVED
from pt2ms.transforms.support.compiled_tensors import may_be_tensor
from pt2ms.transforms.support.statements import opens_its_line, unused_name
from pt2ms.transforms.support.unset_variables import is_assigned_before, unset_variables

codemod = Codemod("graph-variables", "With --mode graph, values survive a loop, an if, and a stay on self.")


@codemod.on(ast.Module, early=True)
def define_first(site: Site[ast.Module]) -> None:
    for use, _, first in site.facts.once(unset_variables) if site.in_graph_mode else ():
        if first:
            site.insert_before(first, f"{use.id} = None")


class Kept(NamedTuple):
    """An attribute of `self` that one compiled function assigns."""

    function: Function
    stores: list[ast.Attribute]
    loads: list[ast.Attribute]
    is_read_elsewhere: bool
    """By another compiled function, which sees the old value."""
    can_be_local: bool


def _holder(node: ast.Attribute) -> str:
    """`ctx` is to an autograd Function what `self` is to a cell."""
    return getattr(node.value, "id", "")


def kept_attributes(facts: Facts) -> list[Kept]:
    stores: dict[tuple[Function | None, str], list[ast.Attribute]] = {}
    for node in facts.tree.all(ast.Attribute):
        if isinstance(node.ctx, ast.Store) and _holder(node) in ("self", "ctx") and is_compiled(facts, node):
            stores.setdefault((facts.tree.function_of(node), node.attr), []).append(node)
    return [
        _kept(facts, function, owner, found)
        for (function, _), found in stores.items()
        if function and (owner := facts.tree.enclosing(function, ast.ClassDef))
    ]


def _kept(facts: Facts, function: Function, owner: ast.ClassDef, stores: list[ast.Attribute]) -> Kept:
    name = stores[0].attr
    holder = _holder(stores[0])
    same = (node for node in facts.tree.attributes[name] if _holder(node) == holder)
    inside = [node for node in same if facts.tree.function_of(node) is function]
    loads = [node for node in inside if isinstance(node.ctx, ast.Load)]
    mentions = member_mentions(facts, facts.ref(owner), name) if holder == "self" else ()
    outside = [node for file, node in mentions if node not in inside and is_compiled_in(facts, file, node)]
    is_simple = (
        name not in facts.program.usage.buffers
        and name not in RESERVED
        and all(
            isinstance(statement := facts.tree.statement_of(store), ast.Assign)
            and len(statement.targets) == 1
            and store in getattr(statement.targets[0], "elts", statement.targets)
            and opens_its_line(facts, statement)
            for store in stores
        )
    )
    is_fresh = all(is_assigned_before(facts, load, [*stores], function) for load in loads)
    # A local that a loop creates would be lost in turn.
    stays_in_loops = all(
        contains(loop, load)
        for store in stores
        for loop in facts.tree.ancestors(store)
        if isinstance(loop, LOOPS) and not is_assigned_before(facts, loop, [*stores], function)
        for load in loads
    )
    is_read = any(isinstance(node.ctx, ast.Load) for node in outside)
    is_written = any(isinstance(node.ctx, ast.Store) for node in outside)
    can_be_local = bool(loads) and is_simple and is_fresh and stays_in_loops and not is_written
    return Kept(function, stores, loads, is_read, can_be_local)


def is_computed(facts: Facts, kept: Kept) -> bool:
    """Graph mode does follow numbers, shapes and strings through an attribute of `self`."""
    first = kept.stores[0]
    if _holder(first) == "ctx":
        return True
    holder = facts.tree.parent[first]
    unpacked = facts.scopes.assigned_value(holder) if isinstance(holder, ast.Tuple) else None
    value = assigned_to(facts, first) or unpacked or first
    kind = facts.kind(value)
    holds_things = kind.tag in (Tag.LIST, Tag.TUPLE, Tag.DICT) and not kind.element.is_number
    return kind.is_cell or holds_things or may_be_tensor(facts, value)


def local_names(facts: Facts) -> dict[ast.AST, str]:
    """The mentions of attributes that become local variables."""
    return {
        mention: unused_name(facts, kept.function, kept.stores[0].attr)
        for kept in facts.once(kept_attributes)
        if kept.can_be_local and is_computed(facts, kept)
        for mention in (*kept.stores, *kept.loads)
    }


@codemod.on(ast.Module, early=True)
def read_from_locals(site: Site[ast.Module]) -> None:
    for kept in site.facts.once(kept_attributes) if site.in_graph_mode else ():
        if name := site.facts.once(local_names).get(kept.stores[0]):
            _plan_local(site, kept, name)


def _plan_local(site: Site[ast.Module], kept: Kept, name: str) -> None:
    facts, attribute = site.facts, kept.stores[0].attr

    def store_too(inner: Site[ast.Assign]) -> None:
        inner.draft.settled.add(inner.node)
        inner.insert_after(inner.node, f"{_holder(kept.stores[0])}.{attribute} = {name}")

    for mention in (*kept.stores, *kept.loads):
        site.later(mention, lambda _: cst.Name(name))
    for store in kept.stores:
        site.later(facts.tree.statement_of(store), store_too)
