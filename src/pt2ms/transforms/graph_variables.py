"""Values that graph mode loses: one that leaves its loop, and one that is kept on `self`."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from pt2ms.analysis.compiled import compiled, is_compiled, is_compiled_in
from pt2ms.analysis.constants import assigned_to
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.mentions import member_mentions
from pt2ms.analysis.scopes import LOOPS, Variable
from pt2ms.analysis.summary import is_self
from pt2ms.analysis.tree import Function, contains, end, start
from pt2ms.engine.codemod import Codemod
from pt2ms.engine.site import Site
from pt2ms.mappings.reserved import RESERVED
from pt2ms.transforms.support.compiled_tensors import is_data_dependent, may_be_tensor
from pt2ms.transforms.support.statements import opens_its_line, unused_name

codemod = Codemod("graph-variables", "With --mode graph, values survive a loop, and a stay on self.")


def always_assigns(block: list[ast.stmt], targets: list[ast.AST]) -> bool:
    """Whether every way through the block either assigns one of `targets` or leaves."""
    for statement in block:
        if isinstance(statement, ast.If):
            if always_assigns(statement.body, targets) and always_assigns(statement.orelse, targets):
                return True
        elif isinstance(statement, ast.With):
            if always_assigns(statement.body, targets):
                return True
        elif isinstance(statement, ast.Return | ast.Raise | ast.Continue | ast.Break) or (
            isinstance(statement, ast.Assign | ast.AnnAssign)
            and any(contains(statement, target) for target in targets)
        ):
            return True
    return False


def is_assigned_before(facts: Facts, use: ast.AST, targets: list[ast.AST], within: ast.AST) -> bool:
    """Whether every way from the start of `within` to `use` assigns one of `targets`."""
    for node in facts.tree.ancestors(use):
        if (
            isinstance(node, ast.For)
            and not contains(node.iter, use)
            and any(contains(node.target, target) for target in targets)
        ):
            return True
        if node is within:
            break
        if isinstance(node, ast.stmt):
            block = facts.tree.block_of(node)
            if always_assigns(block[: block.index(node)], targets):
                return True
    return False


class Escape(NamedTuple):
    """A variable that a loop creates, and that is read after it or in its next round."""

    use: ast.Name
    loop: ast.For | ast.AsyncFor | ast.While
    start: ast.stmt | None
    """Where `name = None` would mend it."""


def escapes(facts: Facts) -> list[Escape]:
    stored = (
        name
        for loop in compiled(facts, ast.For, ast.While)
        for name in ast.walk(loop)
        if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)
    )
    variables = dict.fromkeys(map(facts.scopes.variable, stored))
    local = (v for v in variables if v and isinstance(v.scope, Function) and not v.shared)
    found = (min(_escapes_of(facts, v), key=lambda escape: start(escape.loop), default=None) for v in local)
    return [escape for escape in found if escape]


def _loops_around(
    facts: Facts, node: ast.AST, variable: Variable
) -> list[ast.For | ast.AsyncFor | ast.While]:
    above = facts.tree.ancestors(node)
    return [loop for loop in above if isinstance(loop, LOOPS) and contains(variable.scope, loop)]


def _escapes_of(facts: Facts, variable: Variable) -> Iterator[Escape]:
    updated = [b for b in variable.bindings if isinstance(facts.tree.parent[b], ast.AugAssign)]
    for use in (*variable.loads, *updated):
        assert isinstance(use, ast.Name)
        for binding in facts.scopes.reaching(use) if facts.scopes.runs_in(use, variable.scope) else ():
            for loop in reversed(_loops_around(facts, binding, variable)):
                is_lost = not contains(loop, use) or _is_carried(facts, use, variable, loop)
                if is_lost and not _exists_before(facts, variable, loop):
                    first = next(s for s in variable.scope.body if contains(s, loop))  # type: ignore[attr-defined]
                    is_fixable = opens_its_line(facts, first) and not is_data_dependent(facts, loop)
                    yield Escape(use, loop, first if is_fixable else None)


def _exists_before(facts: Facts, variable: Variable, loop: ast.AST) -> bool:
    earlier = (binding for binding in variable.bindings if start(binding) < start(loop))
    return any(all(contains(outer, loop) for outer in _loops_around(facts, b, variable)) for b in earlier)


def _is_carried(facts: Facts, use: ast.Name, variable: Variable, loop: ast.AST) -> bool:
    """The assignment must come later, or in some rounds only: two `if`s on one setting do not count."""
    if is_assigned_before(facts, use, variable.bindings, loop):
        return False
    counters = {name.id for name in ast.walk(getattr(loop, "target", loop)) if isinstance(name, ast.Name)}
    for binding in variable.bindings:
        if contains(loop, binding) and end(facts.tree.statement_of(binding)) <= start(use):
            tests = [
                a.test for a in facts.tree.ancestors(binding) if isinstance(a, ast.If) and contains(loop, a)
            ]
            if not any(getattr(name, "id", "") in counters for test in tests for name in ast.walk(test)):
                return False
    return True


@codemod.on(ast.Module, early=True)
def define_before_loops(site: Site[ast.Module]) -> None:
    for escape in site.facts.once(escapes) if site.in_graph_mode else ():
        if escape.start:
            site.insert_before(escape.start, f"{escape.use.id} = None")


class Kept(NamedTuple):
    """An attribute of `self` that one compiled function assigns."""

    function: Function
    stores: list[ast.Attribute]
    loads: list[ast.Attribute]
    is_read_elsewhere: bool
    """By another compiled function, which sees the old value."""
    can_be_local: bool


def kept_attributes(facts: Facts) -> list[Kept]:
    stores: dict[tuple[Function | None, str], list[ast.Attribute]] = {}
    for node in facts.tree.all(ast.Attribute):
        if isinstance(node.ctx, ast.Store) and is_self(node.value) and is_compiled(facts, node):
            stores.setdefault((facts.tree.function_of(node), node.attr), []).append(node)
    return [
        _kept(facts, function, owner, found)
        for (function, _), found in stores.items()
        if function and (owner := facts.tree.enclosing(function, ast.ClassDef))
    ]


def _kept(facts: Facts, function: Function, owner: ast.ClassDef, stores: list[ast.Attribute]) -> Kept:
    name = stores[0].attr
    mentions = [m for m in member_mentions(facts, facts.ref(owner), name) if is_compiled_in(facts, *m)]
    inside = [
        node for file, node in mentions if file.tree.function_of(node) is function and is_self(node.value)
    ]
    loads = [node for node in inside if isinstance(node.ctx, ast.Load)]
    outside = [node for _, node in mentions if node not in inside]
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
    """Graph mode does follow numbers, shapes and strings through an attribute."""
    first = kept.stores[0]
    holder = facts.tree.parent[first]
    unpacked = facts.scopes.assigned_value(holder) if isinstance(holder, ast.Tuple) else None
    value = assigned_to(facts, first) or unpacked or first
    kind = facts.kind(value)
    holds_things = kind.tag in (Tag.LIST, Tag.TUPLE, Tag.DICT) and not kind.element.is_number
    return kind.is_cell or holds_things or may_be_tensor(facts, value)


@codemod.on(ast.Module, early=True)
def read_from_locals(site: Site[ast.Module]) -> None:
    for kept in site.facts.once(kept_attributes) if site.in_graph_mode else ():
        if kept.can_be_local and is_computed(site.facts, kept):
            _plan_local(site, kept)


def _plan_local(site: Site[ast.Module], kept: Kept) -> None:
    facts, attribute = site.facts, kept.stores[0].attr
    name = unused_name(facts, kept.function, attribute)

    def store_too(inner: Site[ast.Assign]) -> None:
        inner.draft.settled.add(inner.node)
        inner.insert_after(inner.node, f"self.{attribute} = {name}")

    for mention in (*kept.stores, *kept.loads):
        site.later(mention, lambda _: cst.Name(name))
    for store in kept.stores:
        site.later(facts.tree.statement_of(store), store_too)
