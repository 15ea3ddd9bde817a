"""Applies a mapping row to a call: a plain form if one is exact, and the helper otherwise."""

import ast
import re

import libcst as cst

from pt2ms.analysis.kinds import NEW_MEMORY, Tag
from pt2ms.analysis.tree import is_none, last_name
from pt2ms.engine.codemod import Replacement
from pt2ms.engine.fragments import expression_code
from pt2ms.engine.site import Site
from pt2ms.mappings.forms import Argument, Bound, Form, parse_form
from pt2ms.mappings.row import Role, Row
from pt2ms.transforms.support.calls import arguments_of, from_template, rebuilt
from pt2ms.transforms.support.fitting import choose_form
from pt2ms.transforms.support.unseen_writes import without_unseen_write

NUMPY_KEYWORDS = {"axis": "dim", "keepdims": "keepdim"}
_PYTHON_DTYPES = {"bool": "mindspore.bool_", "int": "mindspore.int64", "float": "mindspore.float64"}
_NAMES = re.compile(r"[\w.,]+")
_TAKE_ARRAYS = ("from_numpy", "tensor", "Tensor", "asarray")


def normalized(site: Site[ast.Call], row: Row, receiver: ast.expr | None = None) -> list[Argument]:
    """A call's arguments as forms and helpers expect them, the receiver first."""
    arguments = [Argument(receiver)] if receiver else []
    takes_tensors = row.role is Role.CALL and row.returns in (*NEW_MEMORY, "view", "views")
    for argument in arguments_of(site.node):
        if takes_tensors and argument.keyword in NUMPY_KEYWORDS:
            argument = argument._replace(keyword=NUMPY_KEYWORDS[argument.keyword])
        dtype = _PYTHON_DTYPES.get(getattr(argument.value, "id", ""))
        if dtype and argument.keyword == "dtype" and receiver is None:
            argument = argument._replace(value=site.code(dtype))
        if not (takes_tensors and argument.keyword == "out"):
            arguments.append(argument)
    return without_unseen_write(site, row, arguments)


def apply_row(
    site: Site[ast.Call], name: str, row: Row, receiver: ast.expr | None = None, *, plain: bool = True
) -> Replacement:
    arguments = normalized(site, row, receiver)
    if plain and (chosen := choose_form(site, row, arguments)):
        new = apply_form(site, *chosen, arguments, receiver)
    elif row.helper:
        new = rebuilt(site, site.code(f"ms_compat.{row.helper}"), arguments)
    elif any(argument.star for argument in arguments) and (spelling := as_function(row)):
        new = rebuilt(site, site.code(spelling), arguments) if not receiver or "lambda" in spelling else None
    else:
        if receiver is None or site.facts.kind(receiver).tag is Tag.TENSOR:
            site.mark(name, "no exact equivalent is known for these arguments; port this call by hand")
        if receiver is None:
            site.draft.settled.discard(root_name(site.node.func))
        return None
    out = next((k.value for k in site.node.keywords if k.arg == "out" and not is_none(k.value)), None)
    if out is None or any(argument.keyword == "out" for argument in arguments):
        return new
    result = site.draft.text(site.node) if new is None else expression_code(new, site.draft.edits.newline)
    return site.expression("ms_compat.into(out, result)", out=out, result=result)


def root_name(node: ast.expr) -> ast.expr:
    while isinstance(node, ast.Attribute):
        node = node.value
    return node


def apply_form(
    site: Site[ast.Call], form: Form, bound: Bound, arguments: list[Argument], receiver: ast.expr | None
) -> cst.BaseExpression | None:
    if not last_name(site.node).endswith(_TAKE_ARRAYS):
        arguments = [a if a.value is receiver else _without_numpy(site, a) for a in arguments]
        bound = form.bind(arguments) or bound
    if form.is_same and receiver:
        return rebuilt(site, site.draft.checked_text(site.node.func), arguments[1:])
    if form.new_name:
        return rebuilt(site, site.code(form.new_name), arguments)
    statement = site.facts.tree.statement_of(site.node)
    if form.is_identity and isinstance(statement, ast.Expr | ast.Assign):
        site.later(statement, _drop_if_idle)
    return from_template(site, form, bound)


def _without_numpy(site: Site[ast.Call], argument: Argument) -> Argument:
    """MindSpore refuses NumPy's scalars as sizes and factors."""
    value = argument.value
    if isinstance(value, str) or argument.star or site.facts.kind(value).tag is not Tag.NUMPY:
        return argument
    return argument._replace(value=site.code("ms_compat.number(value)", value=value))


def _drop_if_idle(site: Site[ast.Expr | ast.Assign]) -> cst.RemovalSentinel | None:
    """`x.cuda()` and `x, y = x.cuda(), y.cuda()` would leave statements that do nothing."""
    sides = [site.draft.text(side).split() for side in (*getattr(site.node, "targets", ()), site.node.value)]
    is_idle = _NAMES.fullmatch("".join(sides[-1])) and all(side == sides[-1] for side in sides)
    return cst.RemoveFromParent() if is_idle else None


def as_function(row: Row) -> str | None:
    """A template for the name as a value, such as `act = torch.tanh`."""
    if row.helper:
        return f"ms_compat.{row.helper}"
    form = parse_form(row.forms[-1])
    if form.new_name or form.is_same:
        return form.new_name
    if row.role is Role.LAYER:
        return row.plain or ast.unparse(getattr(form.template, "func", form.template))
    if any(parameter.accepts for parameter in form.parameters.values()) or form.variadic or form.keywords:
        return None
    required = [name for name, parameter in form.parameters.items() if parameter.default is None]
    optional = [f"{n}={p.default}" for n, p in form.parameters.items() if p.default not in (None, "...")]
    if len(required) + len(optional) < len(form.parameters):
        return None
    return f"(lambda {', '.join(required + optional)}: {ast.unparse(form.template)})"
