"""Attributes that a Module allows and a Cell does not: reserved names, and assignment to buffers."""

import ast

import libcst as cst

from pt2ms.analysis.classes import ClassRef, Family
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.kinds import Kind, Tag
from pt2ms.analysis.tree import last_name, string_of
from pt2ms.engine.codemod import TORCH_CODE, Codemod
from pt2ms.engine.site import Site
from pt2ms.mappings.reserved import RESERVED
from pt2ms.transforms.support.buffers import may_be_buffer, may_be_plain_tensor

codemod = Codemod(
    "cell-attributes", "Buffers can be assigned, and names that Cell reserves step aside.", TORCH_CODE
)


def _clashes(facts: Facts, name: str | None) -> bool:
    return name in RESERVED and name in facts.program.module_members


def _owns(facts: Facts, kind: Kind, name: str) -> bool | None:
    """Whether the receiver's class defines a reserved name; None where only the running program can tell."""
    if isinstance(ref := kind.target, ClassRef):
        classes = facts.classes
        relatives = (classes.summaries[other] for other in (*classes.lineage(ref), *classes.descendants(ref)))
        is_module = classes.family(ref) in (Family.TORCH, Family.MIXIN)
        return is_module and any(name in summary.methods | summary.attributes for summary in relatives)
    # On anything else, `requires_grad` is a tensor's.
    return None if (kind.is_cell or kind.is_unknown) and name != "requires_grad" else False


@codemod.on(ast.FunctionDef, ast.Name, named=RESERVED)
def rename_definition(site: Site[ast.FunctionDef | ast.Name]) -> cst.Name | None:
    facts, node, name = site.facts, site.node, last_name(site.node)
    variable = facts.scopes.variable(node) if isinstance(node, ast.Name) else None
    owner = variable.scope if variable else site.parent
    if not (_clashes(facts, name) and facts.family(owner) in (Family.TORCH, Family.MIXIN)):
        return None
    if isinstance(node, ast.Name):
        return cst.Name(f"{name}_")
    site.rename(f"{name}_")
    return None


@codemod.on(ast.Attribute, named=RESERVED)
def rename_use(site: Site[ast.Attribute]) -> cst.BaseExpression | None:
    facts, node = site.facts, site.node
    verdict = _clashes(facts, node.attr) and _owns(facts, facts.kind(node.value), node.attr)
    if verdict is None and isinstance(node.ctx, ast.Load):
        return site.expression(f'ms_compat.member(owner, "{node.attr}")', owner=node.value)
    if verdict and not (isinstance(node.ctx, ast.Store) and _needs_helper(facts, node)):
        site.rename(f"{node.attr}_")
    return None


def _needs_helper(facts: Facts, target: ast.Attribute) -> bool:
    statement = facts.tree.statement_of(target)
    if not isinstance(statement, ast.Assign | ast.AnnAssign) or statement.value is None:
        return False
    value = statement.value
    if facts.tree.parent[target] is not statement:  # One of several that are unpacked.
        return _clashes(facts, target.attr) or may_be_buffer(facts, target.value, target.attr)
    if _clashes(facts, target.attr):
        verdict, kind = _owns(facts, facts.kind(target.value), target.attr), facts.kind(value)
        # Children and parameters keep their name in the state dict.
        return verdict is None or (verdict and (kind.is_cell or kind.may_be_tensor))
    # A tensor that has been a buffer would make any attribute one.
    is_from_buffer = isinstance(value, ast.Attribute) and may_be_buffer(facts, value.value, value.attr)
    if may_be_buffer(facts, target.value, target.attr) or (
        is_from_buffer and facts.kind(target.value).is_cell
    ):
        return may_be_plain_tensor(facts, value)
    # Cell refuses a list of parameters if two have the same name.
    holds_parameters = isinstance(value, ast.List | ast.ListComp | ast.Call | ast.BinOp) and bool(
        _attributes_in(value) & {"parameters", "weight", "bias"}
    )
    return holds_parameters and facts.kind(value).tag is Tag.LIST and facts.kind(target.value).is_cell


def _attributes_in(node: ast.AST) -> set[str]:
    return {inner.attr for inner in ast.walk(node) if isinstance(inner, ast.Attribute)}


@codemod.on(ast.Assign, ast.AnnAssign)
def assign_through_helper(site: Site[ast.Assign | ast.AnnAssign]) -> cst.CSTNode | None:
    node = site.node
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    written = [item for target in targets for item in getattr(target, "elts", [target])]
    hard = [t for t in written if isinstance(t, ast.Attribute) and _needs_helper(site.facts, t)]
    if not hard or node in site.draft.settled or node.value is None:
        return None
    if targets != hard[:1]:
        for target in hard:
            site.replace(target.value, site.at(target.value).wrapped("ms_compat.Members"))
        return None
    target = hard[0]
    template = f'ms_compat.set_member(owner, "{target.attr}", value)'
    return cst.Expr(site.expression(template, owner=target.value, value=node.value))


@codemod.on(ast.Call, named="register_buffer")
def mark_reserved_buffer(site: Site[ast.Call]) -> None:
    if site.node.args and (name := string_of(site.node.args[0])) in RESERVED:
        site.mark("Module.register_buffer", f"Cell reserves the name {name}; give the buffer another")


@codemod.on(ast.Call, named="setattr getattr hasattr")
def fix_reflection(site: Site[ast.Call]) -> None:
    facts, node = site.facts, site.node
    if len(node.args) < 2 or not facts.qualified(node.func).startswith("builtins."):
        return
    name, owner = string_of(node.args[1]), facts.kind(node.args[0])
    if last_name(node) == "setattr":
        is_buffer = may_be_buffer(facts, node.args[0], name) and may_be_plain_tensor(facts, node.args[-1])
        if is_buffer or (_clashes(facts, name) and (owner.is_cell or owner.is_unknown)):
            site.replace(node.func, site.expression("ms_compat.set_member"))
    elif name and _clashes(facts, name) and owner.is_cell:
        site.replace(node.args[1], cst.SimpleString(f'"{name}_"'))
