"""Methods of tensors and modules follow the mapping tables."""

import ast
import re

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.index import Dialect
from pt2ms.analysis.kinds import Kind, Tag
from pt2ms.analysis.libraries import COMMON_METHODS, CONTAINER_METHODS, NUMPY_METHODS
from pt2ms.analysis.tree import last_name
from pt2ms.engine.codemod import TORCH_CODE, Codemod, Replacement
from pt2ms.engine.site import Site
from pt2ms.mappings.forms import Argument
from pt2ms.mappings.row import Role, Row
from pt2ms.transforms.support.calls import arguments_of, rebuilt
from pt2ms.transforms.support.fitting import choose_form
from pt2ms.transforms.support.receivers import find_row
from pt2ms.transforms.support.rows import apply_form, apply_row, normalized

codemod = Codemod("methods", "Tensor and Module methods follow the mapping tables.", TORCH_CODE)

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
    names = [receiver, *getattr(facts.tree.parent[call], "targets", ())]
    is_named = any(_MODEL_NAME.search(last_name(name)) for name in names)
    return is_called or is_built or is_statement or is_named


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
    name, summary = callee.attr, facts.index.modules.summaries[facts.path]
    owners = (facts.program.methods, CONTAINER_METHODS, facts.table.member_names)
    if name.startswith("__") or any(name in names for names in owners) or facts.names.target(callee):
        return
    kind = facts.kind(callee.value)
    if kind.tag is Tag.TENSOR and not (kind.presumed or kind.target or summary.imports_mindspore):
        site.mark(f"Tensor.{callee.attr}", "no exact MindSpore equivalent is known; port this by hand")


def _decide_at_run_time(site: Site[ast.Call], row: Row, receiver: ast.expr) -> Replacement:
    facts = site.facts
    chosen = choose_form(site, row, normalized(site, row, receiver))
    if (chosen and chosen[0].is_same and not facts.kind(receiver).is_cell) or not row.helper:
        return None
    if chosen and chosen[0].is_identity and last_name(site.node) not in facts.program.methods:
        return apply_row(site, "", row, receiver)  # Whoever owns `.to(device)`, nothing is left for it to do.
    is_within_reach = facts.dialect is Dialect.TORCH or facts.is_called_by_torch_code(site.node)
    if not (is_within_reach or facts.handles_tensors(site.node)):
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
