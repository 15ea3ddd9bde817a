"""Methods and attributes of tensors and modules follow the mapping tables."""

import ast
import re
from functools import partial

import libcst as cst

from pt2ms.analysis.classes import ClassRef
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.index import Dialect
from pt2ms.analysis.kinds import Kind, Tag
from pt2ms.analysis.libraries import COMMON_METHODS, CONTAINER_METHODS, NUMPY_METHODS
from pt2ms.analysis.tree import last_name, string_of
from pt2ms.engine.codemod import TORCH_CODE, Codemod, Replacement
from pt2ms.engine.site import Site
from pt2ms.mappings.forms import Argument
from pt2ms.mappings.row import Role, Row
from pt2ms.transforms.support.calls import arguments_of, rebuilt
from pt2ms.transforms.support.fitting import choose_form, is_pure
from pt2ms.transforms.support.operators import IN_PLACE_HELPERS
from pt2ms.transforms.support.rows import apply_form, apply_row, normalized

codemod = Codemod(
    "methods", "Tensor and Module methods and attributes follow the mapping tables.", TORCH_CODE
)

_OWNERS = {
    Tag.TENSOR: ("Tensor",),
    Tag.CELL: ("Module",),
    Tag.CELL_LIST: ("Module",),
    Tag.SHAPE: ("Size",),
    Tag.DEVICE: ("Device",),
    Tag.DTYPE: ("Dtype",),
}
_CASTS = frozenset({"float", "double", "half", "bfloat16", "type"})
_MODEL_NAME = re.compile(r"(model|net|network|module|coder|backbone|generator|discriminator)$", re.IGNORECASE)
# Their out-of-place twins draw other numbers, or give another shape or dtype.
_NO_TWIN = frozenset({"bernoulli_", "normal_", "resize_", "resize_as_", "detach_", "fill_", "requires_grad_"})
_NO_TWIN |= {
    "eq_",
    "ne_",
    "lt_",
    "le_",
    "gt_",
    "ge_",
    "logical_and_",
    "logical_or_",
    "logical_not_",
    "cumsum_",
}


def find_row(facts: Facts, node: ast.Attribute) -> tuple[str, Row] | None:
    rows = facts.table.rows
    if not any(f"{owner}.{node.attr}" in rows for owner in ("Tensor", "Module", "Size", "Device", "Dtype")):
        return None
    if facts.names.target(node):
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


def _could_be_another_class(facts: Facts, call: ast.Call, name: str, kind: Kind) -> bool:
    """Whether something other than PyTorch's class might own this call."""
    if kind.is_cell:
        return name in facts.program.module_members
    if kind.tag is not Tag.TENSOR and not kind.is_unknown:
        return False
    if not (kind.is_unknown or kind.presumed) or any(k.arg in ("dim", "keepdim") for k in call.keywords):
        return False
    if name in CONTAINER_METHODS or name in facts.program.other_methods:
        return True
    return kind.is_unknown and (
        name in NUMPY_METHODS or name in COMMON_METHODS or name in facts.program.methods
    )


def _may_be_model(facts: Facts, call: ast.Call, receiver: ast.expr) -> bool:
    """For the casts, such as `half`, that a tensor keeps and a cell lacks."""
    if last_name(call) not in _CASTS or not facts.kind(receiver).is_unknown:
        return False
    variable = facts.scopes.variable(receiver) if isinstance(receiver, ast.Name) else None
    is_called = variable is not None and any(map(facts.tree.call_of, variable.loads))
    is_built = isinstance(receiver, ast.Call) and not facts.handles_tensors(call)
    is_statement = isinstance(facts.tree.parent[call], ast.Expr)
    return is_called or is_built or is_statement or bool(_MODEL_NAME.search(last_name(receiver)))


def _is_plainly_not_torch(facts: Facts, call: ast.Call, name: str) -> bool:
    """For an unknown receiver: arguments that no tensor or module would take."""
    kinds = [facts.kind(argument).tag for argument in call.args]
    if (
        name in ("split", "index", "count", "add", "new", "select", "eval", "apply", "sub", "put")
        and Tag.STR in kinds
    ):
        return True
    if name == "sort":
        return any(k.arg in ("key", "reverse") for k in call.keywords) or isinstance(
            facts.tree.parent[call], ast.Expr
        )
    if name in ("add", "put", "mul", "sub") and isinstance(facts.tree.parent[call], ast.Expr):
        return True  # A tensor's would have no effect.
    takes_nothing = not (call.args or call.keywords)
    return takes_nothing and name in ("split", "values", "copy", "index")


@codemod.on(ast.Call)
def rewrite_method_call(site: Site[ast.Call]) -> Replacement:
    facts, call = site.facts, site.node
    callee = call.func
    if not isinstance(callee, ast.Attribute) or callee.attr == "load_state_dict":
        return None
    found = find_row(facts, callee)
    if found is None:
        _mark_if_tensor(site, callee)
        return None
    (name, row), receiver = found, callee.value
    kind = facts.kind(receiver)
    is_unsure = kind.is_unknown or kind.presumed
    if row.role is Role.ATTRIBUTE or (is_unsure and _is_plainly_not_torch(facts, call, callee.attr)):
        return None
    is_shared = _could_be_another_class(facts, call, callee.attr, kind)
    if row.role is Role.UNSUPPORTED:
        if not is_shared:
            site.mark(name, row.note)
        return None
    if row.role is Role.DROPPED:
        return None if is_shared else site.expression(row.plain or "None")
    if _may_be_model(facts, call, receiver):
        return apply_row(site, name, row, receiver, plain=False)
    if is_shared:
        return _decide_at_run_time(site, row, receiver)
    return _out_of_place(site, receiver) or apply_row(site, name, row, receiver)


def _mark_if_tensor(site: Site[ast.Call], callee: ast.Attribute) -> None:
    facts = site.facts
    kind = facts.kind(callee.value)
    is_foreign = callee.attr.startswith("__") or callee.attr in (*facts.program.methods, *CONTAINER_METHODS)
    is_ported = facts.index.modules.summaries[facts.path].imports_mindspore
    is_foreign |= f"Module.{callee.attr}" in facts.table.rows
    if kind.tag is Tag.TENSOR and not (kind.presumed or kind.target or is_foreign or is_ported):
        site.mark(f"Tensor.{callee.attr}", "no exact MindSpore equivalent is known; port this by hand")


def _decide_at_run_time(site: Site[ast.Call], row: Row, receiver: ast.expr) -> Replacement:
    facts = site.facts
    chosen = choose_form(site, row, normalized(site, row, receiver))
    if (chosen and chosen[0].is_same and not facts.kind(receiver).is_cell) or not row.helper:
        return None
    if facts.dialect is Dialect.NEIGHBOUR and not facts.handles_tensors(site.node):
        return None
    return rebuilt(site, site.code(f"ms_compat.{row.helper}"), [Argument(receiver), *arguments_of(site.node)])


def _out_of_place(site: Site[ast.Call], receiver: ast.expr) -> Replacement:
    """`x.add_(y)` is `x.add(y)` where nobody would see the write."""
    facts, name = site.facts, last_name(site.node)
    row = facts.table.rows.get(f"Tensor.{name[:-1]}")
    if not name.endswith("_") or name in _NO_TWIN or not (row and row.forms):
        return None
    is_statement = isinstance(site.parent, ast.Expr)
    rebinds = (
        is_statement and isinstance(receiver, ast.Name) and facts.aliases.is_private(receiver, site.node)
    )
    if not rebinds and (
        _is_discarded(facts, site.node) or not facts.aliases.is_disposable(receiver, site.node)
    ):
        return None
    arguments = normalized(site, row, receiver)
    if not (chosen := choose_form(site, row, arguments)):
        return None
    site.at(site.node.func).rename(name[:-1])
    new = apply_form(site, *chosen, arguments, receiver)
    if rebinds:
        site.later(
            site.parent,
            lambda statement: statement.statement(f"{last_name(receiver)} = {site.draft.text(site.node)}"),
        )
    return new or site.cst


def _is_discarded(facts: Facts, node: ast.AST) -> bool:
    """Whether a chain of calls stands as a statement, for its effect alone."""
    while isinstance(above := facts.tree.parent[node], ast.Attribute) and (call := facts.tree.call_of(above)):
        node = call
    return isinstance(above, ast.Expr)


@codemod.on(ast.Attribute)
def rewrite_attribute(site: Site[ast.Attribute]) -> Replacement:
    facts, node = site.facts, site.node
    if (
        node.attr in ("values", "indices")
        and not facts.tree.call_of(node)
        and facts.kind(node.value).trait == "ranked"
    ):
        return site.expression(f"result[{int(node.attr == 'indices')}]", result=node.value)
    if facts.tree.call_of(node) or not (found := find_row(facts, node)):
        return None
    (name, row), kind = found, facts.kind(node.value)
    is_sure = not (kind.is_unknown or kind.presumed)
    if row.role is not Role.ATTRIBUTE:
        if is_sure and row.role is Role.UNSUPPORTED:
            site.mark(name, row.note)
        is_own = kind.is_cell and node.attr in facts.program.module_members
        is_method = is_sure and isinstance(node.ctx, ast.Load) and row.helper and not is_own
        return (
            site.expression(f"functools.partial(ms_compat.{row.helper}, x)", x=node.value)
            if is_method
            else None
        )
    if (
        not is_sure
        and node.attr in ("real", "imag", "layout", "name", "names", "H")
        and not facts.handles_tensors(node)
    ):
        return None
    if isinstance(node.ctx, ast.Load):
        return site.expression(row.plain, self=node.value) if row.plain and row.plain != "same" else None
    if row.store and isinstance(node.ctx, ast.Store):
        _plan_store(site, name, row)
    return None


def _plan_store(site: Site[ast.Attribute], name: str, row: Row) -> None:
    statement = site.parent
    is_simple = isinstance(statement, ast.AugAssign) and is_pure(site.node)
    if is_simple or (isinstance(statement, ast.Assign) and all(map(_is_attribute, statement.targets))):
        if site.node is getattr(statement, "targets", [site.node])[0]:
            site.later(statement, partial(rewrite_store, row=row))
    else:
        site.mark(name, "assign this in a statement of its own, and convert again")


def _is_attribute(node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute)


def rewrite_store(site: Site[ast.Assign | ast.AugAssign], row: Row) -> Replacement:
    node = site.node
    value: ast.expr | str = node.value
    if isinstance(node, ast.AugAssign):
        assert isinstance(node.target, ast.Attribute)
        old = node.target if row.plain == "same" else site.code(row.plain or "", self=node.target.value)
        value = site.code(f"ms_compat.{IN_PLACE_HELPERS[type(node.op)]}(old, new)", old=old, new=node.value)
    calls = []
    for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
        assert isinstance(target, ast.Attribute)
        calls.append(site.code(row.store or "", self=target.value, value=value))
    site.draft.settled.add(node)
    return site.statement(calls[0] if len(calls) == 1 else f"({', '.join(calls)})")


@codemod.on(ast.Call, named="hasattr getattr")
def rewrite_reflection(site: Site[ast.Call]) -> Replacement:
    """`getattr(p, "grad", None)`."""
    arguments = site.node.args
    row = site.facts.table.rows.get(f"Tensor.{string_of(arguments[1])}") if len(arguments) > 1 else None
    kind = site.facts.kind(arguments[0]) if row else None
    if row and kind and kind.tag is Tag.TENSOR and not kind.presumed:
        if last_name(site.node) == "hasattr":
            return cst.Name("True")
        if row.role is Role.ATTRIBUTE and row.plain and row.plain != "same":
            return site.expression(row.plain, self=arguments[0])
    return None
