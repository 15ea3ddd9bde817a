"""`ModuleList` becomes `CellList`. A None in it becomes a placeholder cell, which guards still skip."""

import ast

import libcst as cst

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.index import Dialect
from pt2ms.analysis.kinds import Kind, Tag
from pt2ms.analysis.known_calls import CELL_LISTS
from pt2ms.analysis.libraries import SUPPORT
from pt2ms.analysis.tree import arguments_of, is_none, last_name
from pt2ms.engine.codemod import Codemod
from pt2ms.engine.site import Site
from pt2ms.mappings.forms import Argument
from pt2ms.mappings.table import MODULE_LIST
from pt2ms.transforms.support.calls import rebuilt
from pt2ms.transforms.support.rows import root_name

codemod = Codemod("cell-list", "ModuleList becomes CellList, with a placeholder cell for each None.")


def _is_cell_list(facts: Facts, node: ast.AST) -> bool:
    return facts.kind(node).tag is Tag.CELL_LIST


def _is_helper_call(facts: Facts, node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and facts.qualified(node.func).startswith(f"{SUPPORT}.")


def _needs_subclass(facts: Facts) -> bool:
    """Whether the class is passed around, or asked for something that CellList cannot do."""
    calls = (pair for name in ("add_module", "pop") for pair in facts.tree.method_calls(name))
    chained = (
        pair
        for pair in facts.tree.method_calls("append")
        if not isinstance(facts.tree.parent[pair[1]], ast.Expr)
    )
    sums = (
        node.left for node in facts.tree.all(ast.BinOp) if isinstance(node.left, ast.Name | ast.Attribute)
    )
    used = [*(receiver for receiver, _ in (*calls, *chained)), *sums]
    return "ModuleList" in facts.program.usage.class_values or any(
        _is_cell_list(facts, node) for node in used
    )


@codemod.on(ast.Module, early=True)
def find_mentions(site: Site[ast.Module]) -> None:
    for node, name in site.facts.outside_names:
        if name == MODULE_LIST:
            site.later(node, rename_class)
        if name in CELL_LISTS and (call := site.facts.tree.call_of(node)) and (given := arguments_of(call)):
            if name == MODULE_LIST and (call.keywords or is_none(given[0])):
                site.later(call, pass_positionally)
            if not is_none(given[0]):
                plan_items(site.at(given[0]))


def rename_class(site: Site[ast.expr]) -> cst.BaseExpression:
    tree = site.facts.tree
    site.draft.settled.add(root_name(site.node))
    is_type = tree.in_annotation(site.node) or tree.in_instance_check(site.node)
    return site.expression(
        "ms_compat.ModuleList" if not is_type and site.facts.once(_needs_subclass) else "nn.CellList"
    )


def pass_positionally(site: Site[ast.Call]) -> cst.BaseExpression | None:
    """CellList ignores keywords without a word."""
    arguments = [Argument(value) for value in arguments_of(site.node) if not is_none(value)]
    return rebuilt(site, site.draft.text(site.node.func), arguments)


def plan_items(site: Site[ast.expr]) -> None:
    """Make an iterable of cells a list without None."""
    node, kind = site.node, site.facts.kind(site.node)
    is_torch = site.facts.dialect is not Dialect.MINDSPORE
    if isinstance(node, ast.List | ast.Tuple) and not any(
        isinstance(item, ast.Starred) for item in node.elts
    ):
        for item in node.elts:
            plan_item(site.at(item))
    elif isinstance(node, ast.ListComp | ast.GeneratorExp):
        plan_item(site.at(node.elt))
    elif _is_helper_call(site.facts, node):
        return
    elif kind.optional or kind.element.may_be_none:
        site.later(node, lambda inner: inner.wrapped("ms_compat.with_placeholders"))
        return
    if isinstance(node, ast.Tuple | ast.GeneratorExp):
        site.later(node, to_list_display)
    elif kind.tag is not Tag.LIST and is_torch and not isinstance(node, ast.Starred):
        site.later(node, lambda inner: inner.wrapped("list"))


def to_list_display(site: Site[ast.Tuple | ast.GeneratorExp]) -> cst.BaseExpression:
    old = site.cst
    if isinstance(old, cst.Tuple):
        return cst.List(old.elements)
    new = cst.ListComp(old.elt, old.for_in)
    if old.lpar:
        opening = cst.LeftSquareBracket(whitespace_after=old.lpar[0].whitespace_after)
        closing = cst.RightSquareBracket(whitespace_before=old.rpar[-1].whitespace_before)
        new = new.with_changes(lbracket=opening, rbracket=closing)
    # A sole argument shares its parentheses with the call.
    is_sole = site.draft.edits.span(site.node)[1] == site.draft.edits.span(site.parent)[1]
    return new.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()]) if is_sole else new


def plan_item(site: Site[ast.expr]) -> None:
    node = site.node
    if is_none(node):
        site.later(node, lambda inner: inner.expression("ms_compat.Placeholder()"))
    elif isinstance(node, ast.IfExp):
        plan_item(site.at(node.body))
        plan_item(site.at(node.orelse))
    elif site.facts.kind(node).may_be_none and not _is_helper_call(site.facts, node):
        site.later(node, lambda inner: inner.wrapped("ms_compat.or_placeholder"))


@codemod.on(ast.Call, named="append insert extend", early=True)
def plan_additions(site: Site[ast.Call]) -> None:
    callee, given = site.node.func, arguments_of(site.node)
    if given and isinstance(callee, ast.Attribute) and _is_cell_list(site.facts, callee.value):
        (plan_items if callee.attr == "extend" else plan_item)(site.at(given[-1]))


@codemod.on(ast.Assign, ast.AugAssign, early=True)
def plan_assignments(site: Site[ast.Assign | ast.AugAssign]) -> None:
    match site.node:
        case ast.Assign([ast.Subscript(container)], value) if _is_cell_list(site.facts, container):
            plan_item(site.at(value))
        case ast.AugAssign(target, ast.Add(), value) if _is_cell_list(site.facts, target):
            plan_items(site.at(value))


def _is_element(facts: Facts, node: ast.expr) -> bool:
    """Whether a value was taken out of a container. Cheaper to tell than its kind."""
    if not isinstance(node, ast.Name):
        return isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice | ast.Tuple)
    values = (facts.scopes.assigned_value(b) for b in facts.scopes.reaching(node) if isinstance(b, ast.Name))
    return any(isinstance(value, ast.Subscript | ast.IfExp | ast.Name | None) for value in values)


def _may_be_placeholder(facts: Facts, node: ast.expr) -> bool:
    if not facts.program.lists_may_hold_none:
        return False
    kind = facts.kind(node)
    if kind.placeholder or not kind.is_unknown or facts.dialect is Dialect.MINDSPORE:
        return kind.placeholder
    # An element of a list that came from elsewhere, which the same function goes on to call.
    if not _is_element(facts, node):
        return False
    scope = facts.tree.function_of(node) or facts.tree.statement_of(node)
    callees = (
        call.func for call in ast.walk(scope) if isinstance(call, ast.Call) and type(call.func) is type(node)
    )
    return ast.dump(node) in map(ast.dump, callees)


@codemod.on(ast.Compare)
def keep_guard(site: Site[ast.Compare]) -> cst.BaseExpression | None:
    node = site.node
    if len(node.ops) != 1 or isinstance(node.ops[0], ast.In | ast.NotIn):
        return None
    sides = [side for side in (node.left, node.comparators[0]) if not is_none(side)]
    if len(sides) != 1 or not _may_be_placeholder(site.facts, sides[0]):
        return None
    negation = "" if isinstance(node.ops[0], ast.Is | ast.Eq) else "not "
    return site.expression(f"{negation}ms_compat.is_absent(cell)", cell=sides[0])


def _holds_placeholders(kind: Kind) -> bool:
    return kind.tag is Tag.CELL_LIST and (kind.element.placeholder or _holds_placeholders(kind.element))


def _sees_placeholders(facts: Facts) -> bool:
    """Whether the file builds or names a list that has any. Most do not, which saves much inference."""
    built = [facts.tree.parent[node] for node, name in facts.outside_names if name in CELL_LISTS]
    stored = [t for call in built for t in getattr(facts.tree.parent.get(call), "targets", ())]
    lists = facts.program.usage.cell_lists & facts.tree.attributes.keys()
    named = [node for name in sorted(lists) for node in facts.tree.attributes[name]]
    kinds = (
        facts.of_binding(n) if isinstance(n, ast.Name) else facts.kind(n) for n in (*built, *stored, *named)
    )
    return any(map(_holds_placeholders, kinds))


@codemod.on(ast.Module, early=True)
def plan_exits(site: Site[ast.Module]) -> None:
    """Where a placeholder would leave our sight, it turns back into None."""
    facts, tree = site.facts, site.facts.tree
    if not (facts.program.lists_may_hold_none and _sees_placeholders(facts)):
        return
    calls = (c for c in tree.all(ast.Call) if last_name(c) not in ("append", "insert"))
    leaving = [value for call in calls if not _is_helper_call(facts, call) for value in arguments_of(call)]
    leaving += [node.value for node in tree.all(ast.Return) if node.value]
    if site.in_graph_mode:  # A placeholder is false in Python, but the compiler takes any cell for true.
        leaving += [node.test for node in tree.all(ast.If)] + [node.test for node in tree.all(ast.IfExp)]
        leaving += [value for node in tree.all(ast.BoolOp) for value in node.values]
        leaving += [node.operand for node in tree.all(ast.UnaryOp)]
    for value in leaving:
        if not isinstance(value, ast.Starred) and facts.kind(value).placeholder:
            site.later(value, lambda inner: inner.wrapped("ms_compat.or_none"))


@codemod.on(ast.Subscript)
def use_plain_index(site: Site[ast.Subscript]) -> None:
    index = site.node.slice
    if isinstance(index, ast.Name | ast.Subscript | ast.Call) and _is_cell_list(site.facts, site.node.value):
        kind = site.facts.kind(index)
        if kind.tag is Tag.NUMPY or (kind.tag is Tag.TENSOR and not kind.presumed):
            site.replace(index, site.at(index).wrapped("int"))
