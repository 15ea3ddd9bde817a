"""Dotted PyTorch names become what the mapping tables say, or are left and marked."""

import ast
import re
from functools import partial

import libcst as cst

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.index import Dialect
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.libraries import FRAMEWORK, needs_torch, root_of
from pt2ms.analysis.tree import is_none, last_name, string_of
from pt2ms.engine.codemod import TORCH_CODE, Codemod, Replacement
from pt2ms.engine.fragments import parse_expression
from pt2ms.engine.site import Site
from pt2ms.mappings.forms import parse_form
from pt2ms.mappings.row import Role, Row
from pt2ms.mappings.table import MODULE_BASES, MODULE_LIST
from pt2ms.transforms.support.leftovers import leave
from pt2ms.transforms.support.rows import apply_row, root_name
from pt2ms.transforms.support.values import namespace_value, value_template

codemod = Codemod(
    "torch-names", "torch, torch.nn and torchvision names follow the mapping tables.", TORCH_CODE
)

_DOTTED = re.compile(r"[A-Za-z_][\w.]*")
_LAYER_MODULES = re.compile(r"torch\.nn\.modules(\.[a-z]+)?")
_GENERICS_FROM = ("builtins", "collections", "typing", "typing_extensions")
_RECEIVERS = {"torch.Tensor": "Tensor", **dict.fromkeys(MODULE_BASES, "Module")}


@codemod.on(ast.Module, early=True)
def plan_names(site: Site[ast.Module]) -> None:
    facts = site.facts
    for node, name in facts.outside_names:
        row = facts.table.rows.get(name)
        if _plan_unbound_method(site.at(node), name) or name in (*MODULE_BASES, MODULE_LIST):
            continue
        if needs_torch(name):
            _plan(site.at(node), name, row or facts.table.advice(name))
        elif row and _involves_tensors(facts, node):
            if row.role is Role.UNSUPPORTED:
                site.at(node).mark(name, row.note)
            else:
                _plan(site.at(node), name, row)


def _involves_tensors(facts: Facts, node: ast.expr) -> bool:
    """For another library's function that needs help with tensors, such as `copy.deepcopy`."""
    call = facts.tree.call_of(node)
    kind = facts.kind(call.args[0]) if call and call.args else None
    if kind is None:
        return facts.dialect is Dialect.TORCH
    if kind.tag is Tag.TENSOR or kind.is_cell or (kind.is_unknown and facts.handles_tensors(node)):
        return True
    held = kind.element if kind.tag in (Tag.LIST, Tag.TUPLE, Tag.DICT) else kind
    return (held.may_be_tensor or held.is_cell) and facts.index.modules.summaries[facts.path].imports_torch


def _plan_unbound_method(site: Site[ast.expr], name: str) -> bool:
    """`torch.Tensor.detach` or `nn.Module.eval`, taken from the class."""
    above = site.parent
    if name not in _RECEIVERS or not isinstance(above, ast.Attribute):
        return False
    row = site.facts.table.rows.get(f"{_RECEIVERS[name]}.{above.attr}")
    if above.attr == "train":
        site.later(above, lambda inner: inner.rename("set_train"))
    elif row and row.helper and name == "torch.Tensor":
        site.draft.settled.add(root_name(site.node))
        site.later(above, lambda inner: inner.expression(f"ms_compat.{row.helper}"))
        return True
    elif row and row.helper:
        site.later(above, lambda inner: inner.expression(f"ms_compat.{row.helper}.__wrapped__"))
    return False


def _plan(site: Site[ast.expr], name: str, row: Row | None) -> None:
    node, tree = site.node, site.facts.tree
    call = tree.call_of(node)
    if name in site.facts.table.namespaces and root_of(name) in FRAMEWORK:
        _plan_package(site, name)
    elif row is None and _LAYER_MODULES.fullmatch(name):
        _plan_package(site, "torch.nn")
    elif row is None or row.role is Role.UNSUPPORTED:
        site.later(node, partial(leave, name=name))
    elif _plan_removal(site.at(call or node), row):
        site.draft.settled.add(root_name(node))
    elif call and row.role in (Role.CALL, Role.LAYER):
        site.later(call, partial(rewrite_call, name=name, row=row))
    else:
        site.later(
            call if call and row.role is Role.DROPPED else node, partial(rewrite_value, name=name, row=row)
        )


def _plan_removal(site: Site[ast.expr], row: Row) -> bool:
    """Statements and decorators that mean nothing on MindSpore go altogether."""
    node, above = site.node, site.parent
    is_identity = bool(row.forms) and not isinstance(node, ast.Call) and parse_form(row.forms[0]).is_identity
    if node in getattr(above, "decorator_list", ()) and (is_identity or row.role is Role.DROPPED):
        site.later(node, lambda _: cst.RemoveFromParent())
        return True
    is_setting = (
        isinstance(getattr(node, "ctx", None), ast.Store) and len(getattr(above, "targets", "1")) == 1
    )
    if (
        (row.role is Role.DROPPED and isinstance(above, ast.Expr))
        or (is_setting and isinstance(above, ast.stmt))
    ) and row.role in (Role.DROPPED, Role.CONSTANT):
        site.later(above, lambda _: cst.RemoveFromParent())
        return True
    return False


def _needs_own_class(facts: Facts, name: str, row: Row) -> bool:
    """Whether the program could tell a layer's plain stand-in from PyTorch's class."""
    if row.role is not Role.LAYER or not (row.helper and row.forms):
        return False
    usage, form = facts.program.usage, parse_form(row.forms[0])
    # A class that is passed around anywhere has one spelling everywhere, so that comparisons hold.
    is_passed_around = name.rpartition(".")[2] in usage.class_values
    return is_passed_around or (not form.new_name and not usage.read_outside.isdisjoint(form.parameters))


def rewrite_call(site: Site[ast.Call], name: str, row: Row) -> Replacement:
    site.draft.settled.add(root := root_name(site.node.func))
    new = apply_row(site, name, row, plain=not _needs_own_class(site.facts, name, row))
    if root not in site.draft.settled and (spelled := leave(site.at(site.node.func), name, marked=False)):
        site.replace(site.node.func, spelled)
    return new


def rewrite_value(site: Site[ast.expr], name: str, row: Row) -> cst.BaseExpression | None:
    named = site.node.func if isinstance(site.node, ast.Call) else site.node
    is_assigned = isinstance(getattr(named, "ctx", None), ast.Store)
    if is_assigned or (template := value_template(site, name, row)) is None:
        return leave(site.at(named), name)  # Patching PyTorch cannot carry over.
    site.draft.settled.add(root_name(named))
    if isinstance(named, ast.Name) and template == f"mindspore.{named.id}":  # from torch import Tensor
        template = named.id if named.id in ("Tensor", "Parameter") else template
        site.draft.imports.note_use(site.code(template), named)
    return site.expression(template)


def _plan_package(site: Site[ast.expr], package: str) -> None:
    """A package as a value: `getattr(nn, name)`, `hasattr(F, "silu")`, `torch is None`, `init = nn.init`."""
    facts, node, above = site.facts, site.node, site.parent
    is_alias = isinstance(above, ast.Assign) and facts.names.is_package_alias(above.targets[0])
    if is_alias and not site.draft.options.removes_torch:
        return
    site.draft.settled.add(root_name(node))
    if is_alias:
        site.later(above, lambda _: cst.RemoveFromParent())
        return
    if isinstance(above, ast.Compare) and is_none(above.comparators[0]):
        site.later(node, lambda inner: inner.expression("mindspore"))
        return
    if (
        isinstance(above, ast.Call)
        and above.args[:1] == [node]
        and (member := string_of(above.args[-1 if len(above.args) < 2 else 1]))
    ):
        name = facts.table.canonical(f"{package}.{member}")
        row = facts.table.rows.get(name)
        is_usable = row is not None and row.role is not Role.UNSUPPORTED
        if last_name(above) == "hasattr":
            site.later(above, lambda _: cst.Name(str(is_usable or name in facts.table.namespaces)))
            return
        if (
            last_name(above) == "getattr"
            and row
            and is_usable
            and (template := value_template(site, name, row))
        ):
            site.later(above, lambda inner: inner.expression(template))
            return
        if last_name(above) == "getattr" and len(above.args) > 2:
            site.later(above, lambda inner: inner.expression("default", default=above.args[2]))
            return
    site.later(node, lambda inner: inner.expression(namespace_value(inner, package)))


@codemod.on(ast.Module, early=True)
def plan_quoted_types(site: Site[ast.Module]) -> None:
    for node in site.facts.tree.all(ast.Constant):
        if type(node.value) is str and _is_quoted_type(site.facts, node):
            site.later(node, rewrite_quoted_type)


def _is_quoted_type(facts: Facts, string: ast.AST) -> bool:
    """In an annotation or an alias such as `Union["torch.Tensor", list]`, but not in `Literal["torch"]`."""
    holder = facts.tree.parent[string]
    while isinstance(holder, ast.Tuple | ast.List):
        holder = facts.tree.parent[holder]
    if isinstance(holder, ast.Subscript):
        generic = facts.qualified(holder.value)
        return root_of(generic) in _GENERICS_FROM and not generic.endswith(("Literal", "Annotated"))
    return isinstance(
        holder, ast.arg | ast.AnnAssign | ast.FunctionDef | ast.BinOp
    ) and facts.tree.in_annotation(string)


def rewrite_quoted_type(site: Site[ast.Constant]) -> cst.BaseExpression | None:
    def converted(match: re.Match[str]) -> str:
        name = site.facts.names.at_top_level(match.group().split("."))
        if not needs_torch(name):
            return match.group()
        row = site.facts.table.get(name)
        known = {**dict.fromkeys(MODULE_BASES, "nn.Cell"), MODULE_LIST: "nn.CellList"}.get(name)
        template = known or (row and (row.plain or (row.helper and f"ms_compat.{row.helper}")))
        return site.code(template) if template else "object"

    text = site.draft.text(site.node)
    return parse_expression(new) if (new := _DOTTED.sub(converted, text)) != text else None
