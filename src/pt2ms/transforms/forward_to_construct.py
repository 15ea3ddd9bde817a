"""A module's `forward` becomes `construct`, wherever it is defined or named."""

import ast

import libcst as cst

from pt2ms.analysis.classes import ClassRef, Family, outside_family
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.index import Dialect
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.tree import string_of
from pt2ms.engine.codemod import Codemod
from pt2ms.engine.site import Site

codemod = Codemod("forward-to-construct", "A module's forward becomes construct; other classes keep theirs.")


def is_renamed(facts: Facts, ref: ClassRef) -> bool:
    """A cell whose own `construct` calls a `forward` is right as it stands."""
    classes = facts.classes
    if classes.family(ref) in (Family.TORCH, Family.OTHER):
        return classes.family(ref) is Family.TORCH
    return not any(
        "forward" in classes.summaries[relative].methods
        or "self.forward" in facts.index.modules.summaries[relative.path].text
        for relative in (*classes.lineage(ref), *classes.descendants(ref))
        if "construct" in classes.summaries[relative].methods and classes.family(relative) is not Family.TORCH
    )


def _repairs_a_cell(facts: Facts) -> bool:
    summaries = facts.classes.summaries.items()
    owners = (ref for ref, summary in summaries if "forward" in summary.methods)
    return any(facts.index.program(ref.path) is facts.program and is_renamed(facts, ref) for ref in owners)


def has_construct(facts: Facts, receiver: ast.expr) -> bool | None:
    """None where only the running program can tell."""
    kind = facts.kind(receiver)
    if isinstance(kind.target, ClassRef):
        return is_renamed(facts, kind.target)
    if kind.tag is Tag.CALLABLE:
        return isinstance(kind.target, str) and outside_family(kind.target) is not Family.OTHER
    if not (kind.is_cell or kind.is_unknown or kind.presumed):
        return False
    if facts.dialect in (Dialect.MINDSPORE, Dialect.UNRELATED) and not facts.once(_repairs_a_cell):
        return False
    return None if "forward" in facts.program.other_methods and not kind.is_cell else True


@codemod.on(ast.FunctionDef, named="forward")
def rename_definition(site: Site[ast.FunctionDef]) -> None:
    facts, owner = site.facts, site.facts.scopes.scope_of(site.node)
    if isinstance(owner, ast.ClassDef) and is_renamed(facts, ref := facts.ref(owner)):
        site.rename("construct")
        if any(facts.classes.family(heir) is Family.OTHER for heir in facts.classes.descendants(ref)):
            site.insert_after(site.node, "", "forward = construct  # For subclasses that are not cells.")


@codemod.on(ast.Name, named="forward")
def rename_in_class_body(site: Site[ast.Name]) -> cst.Name | None:
    variable = site.facts.scopes.variable(site.node)
    if variable and isinstance(variable.scope, ast.ClassDef):
        return cst.Name("construct") if is_renamed(site.facts, site.facts.ref(variable.scope)) else None
    return None


@codemod.on(ast.Attribute, named="forward")
def rename_attribute(site: Site[ast.Attribute]) -> cst.BaseExpression | None:
    verdict = has_construct(site.facts, site.node.value)
    if verdict is None and isinstance(site.node.ctx, ast.Load):
        return site.expression('ms_compat.member(owner, "forward")', owner=site.node.value)
    if verdict is None and isinstance(site.parent, ast.Assign) and len(site.parent.targets) == 1:
        site.later(site.parent, assign_at_run_time)
    elif verdict is not False:
        site.rename("construct")
    return None


def assign_at_run_time(site: Site[ast.Assign]) -> cst.CSTNode:
    target = site.node.targets[0]
    assert isinstance(target, ast.Attribute)
    template = 'ms_compat.set_member(owner, "forward", value)'
    return cst.Expr(site.expression(template, owner=target.value, value=site.node.value))


@codemod.on(ast.Call, named="getattr hasattr setattr")
def rename_in_string(site: Site[ast.Call]) -> None:
    arguments = site.node.args
    if (
        len(arguments) > 1
        and string_of(arguments[1]) == "forward"
        and has_construct(site.facts, arguments[0])
    ):
        site.replace(
            arguments[1], cst.SimpleString(site.draft.text(arguments[1]).replace("forward", "construct"))
        )
