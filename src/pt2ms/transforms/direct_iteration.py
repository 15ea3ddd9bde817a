"""`for i in range(len(self.layers))` becomes `for layer in self.layers`."""

import ast
import keyword
from dataclasses import dataclass

import libcst as cst

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.tree import contains, dotted_parts, last_name
from pt2ms.analysis.usage import is_changed, is_self
from pt2ms.engine.codemod import Codemod
from pt2ms.engine.site import Site
from pt2ms.transforms.support.list_lengths import has_length

codemod = Codemod("direct-iteration", "An indexed loop over a cell list iterates over the list itself.")

Loop = ast.For | ast.comprehension


@dataclass
class Walked:
    """One list that a loop steps through."""

    cells: ast.expr
    subscripts: list[ast.Subscript]
    name: str = ""
    code: str = ""
    """The list as other codemods have rewritten it."""

    def take_element(self, site: Site[ast.Subscript]) -> cst.Name:
        self.code = site.draft.text(site.node.value)
        return cst.Name(self.name)


def indexed_lists(facts: Facts, loop: Loop) -> tuple[list[Walked], bool]:
    """The lists that the loop could iterate over instead, and whether it would still need its index."""
    match loop.target, loop.iter:
        case ast.Name() as index, ast.Call(callee, [count] | [ast.Constant(0), count]):
            variable = facts.scopes.variable(index)
        case _:
            return [], False
    if variable is None or variable.shared or facts.qualified(callee) != "builtins.range":
        return [], False
    whole = loop if isinstance(loop, ast.For) else facts.tree.parent[loop]
    if any(binding is not index and contains(whole, binding) for binding in variable.bindings):
        return [], False
    uses = [load for load in variable.loads if index in facts.scopes.reaching(load)]
    lists = [
        walked
        for walked in _subscripted_lists(facts, loop, whole, uses)
        if has_length(facts, walked.cells, count) and not _may_change(facts, whole, walked.cells)
    ]
    return lists, len(uses) > sum(len(walked.subscripts) for walked in lists)


@codemod.on(ast.For, ast.comprehension, early=True)
def plan_loop(site: Site[Loop]) -> None:
    loop = site.node
    lists, needs_index = indexed_lists(site.facts, loop)
    if not lists:
        return
    for walked in lists:
        _name_element(site, walked)
    whole = loop if isinstance(loop, ast.For) else site.parent
    site.later(whole, lambda outer: rewrite_header(outer.at(loop), lists, needs_index))


def _subscripted_lists(facts: Facts, loop: Loop, whole: ast.AST, uses: list[ast.Name]) -> list[Walked]:
    found: dict[tuple[str, ...], Walked] = {}
    after = getattr(loop, "orelse", ())
    for use in uses:
        subscript = facts.tree.parent[use]
        if not (isinstance(subscript, ast.Subscript) and subscript.slice is use and contains(whole, use)):
            continue
        parts = dotted_parts(subscript.value)
        is_inside = not any(contains(statement, use) for statement in after)
        if parts and is_inside and facts.kind(subscript.value).tag is Tag.CELL_LIST:
            found.setdefault(parts, Walked(subscript.value, [])).subscripts.append(subscript)
    return list(found.values())


def _may_change(facts: Facts, loop: ast.AST, cells: ast.expr) -> bool:
    tree, parts = facts.tree, dotted_parts(cells)
    inside = [node for node in ast.walk(loop) if isinstance(node, ast.Name | ast.Attribute)]
    for node in inside:
        spelled, above = dotted_parts(node), tree.parent[node]
        if spelled == parts:
            is_lent = isinstance(above, ast.Assign | ast.keyword | ast.Call) and last_name(above) != "len"
            if is_lent or is_changed(tree, node):
                return True
        elif spelled and spelled == parts[: len(spelled)] and not isinstance(node.ctx, ast.Load):
            return True
    # A method that the loop calls might do it.
    changers = {
        function.name
        for mention in tree.attributes.get(parts[-1], ())
        if is_changed(tree, mention) and (function := tree.function_of(mention))
    }
    calls_methods = any(isinstance(n, ast.Attribute) and is_self(n.value) and tree.call_of(n) for n in inside)
    return calls_methods and bool(changers - {"__init__", getattr(tree.function_of(loop), "name", "")})


def _name_element(site: Site[Loop], walked: Walked) -> None:
    facts, loop = site.facts, site.node
    # The user's own `block = self.blocks[i]`, where it opens the loop, gives the name.
    for statement in getattr(loop, "body", ()):
        if not (isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Subscript)):
            break
        target = statement.targets[0]
        variable = facts.scopes.variable(target) if isinstance(target, ast.Name) else None
        if variable and statement.value in walked.subscripts and len(statement.targets) == 1:
            mentions = [node for node in (*variable.bindings, *variable.loads) if contains(loop, node)]
            if all(
                node is target or (node in variable.loads and node.lineno > statement.lineno)
                for node in mentions
            ):
                walked.name = last_name(target)
                site.later(statement, lambda _: cst.RemoveFromParent())
                break
    walked.name = walked.name or _fresh_name(site, last_name(walked.cells))
    for subscript in walked.subscripts:
        site.later(subscript, walked.take_element)


def _taken_names(facts: Facts) -> dict[str, list[ast.AST]]:
    """The loops to which each new name has been given."""
    return {}


def _fresh_name(site: Site[Loop], plural: str) -> str:
    facts = site.facts
    stem = plural.strip("_").removesuffix("_list")
    name = stem[:-2] if stem.endswith(("ches", "shes", "sses", "xes")) else stem.removesuffix("s")
    if not name.isidentifier() or name == plural or keyword.iskeyword(name):
        name = f"{stem}_cell" if stem.isidentifier() else "cell"
    scope = facts.tree.function_of(site.node) or facts.tree.root
    whole = site.node if isinstance(site.node, ast.For) else site.parent
    taken = facts.once(_taken_names)

    def is_taken(candidate: str) -> bool:
        mentions = [
            *facts.tree.names.get(candidate, ()),
            *(b for v in facts.scopes.variables(candidate).values() for b in v.bindings),
        ]
        in_scope = any(scope is facts.tree.root or contains(scope, mention) for mention in mentions)
        return in_scope or any(
            contains(other, whole) or contains(whole, other) for other in taken.get(candidate, ())
        )

    fresh = next(c for c in (name, *(f"{name}_{n}" for n in range(2, 1000))) if not is_taken(c))
    taken.setdefault(fresh, []).append(whole)
    return fresh


def rewrite_header(site: Site[Loop], lists: list[Walked], needs_index: bool) -> None:
    loop = site.node
    parts = {f"cells{number}": walked.code for number, walked in enumerate(lists)}
    source = f"zip({', '.join(parts)})" if len(lists) > 1 else "cells0"
    targets = ", ".join(walked.name for walked in lists)
    if needs_index:
        source = f"enumerate({source})"
        targets = f"{last_name(loop.target)}, {f'({targets})' if len(lists) > 1 else targets}"
    site.replace(loop.iter, site.expression(source, **parts))
    site.replace(loop.target, cst.parse_expression(targets))
