"""`f"{loss:.3f}"` raises for a MindSpore tensor, so the number is taken out first."""

import ast
import itertools
import re
import string

import libcst as cst

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.index import Dialect
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.tree import arguments_of, string_of
from pt2ms.engine.codemod import TORCH_CODE, Codemod
from pt2ms.engine.site import Site
from pt2ms.mappings.forms import Argument
from pt2ms.transforms.support import calls

codemod = Codemod("formatting", "A tensor with a number format is formatted as its number.", TORCH_CODE)

_NUMBER_FORMAT = re.compile(r"[deEfFgG%,]$|\.\d")


def _may_be_tensor(facts: Facts, node: ast.expr) -> bool:
    kind = facts.kind(node)
    is_plausible = facts.dialect is Dialect.TORCH or facts.handles_tensors(node)
    return kind.tag is Tag.TENSOR or (kind.is_unknown and is_plausible)


def _take_number(site: Site[ast.AST], value: ast.expr) -> None:
    if _may_be_tensor(site.facts, value):
        kind = site.facts.kind(value)
        is_sure = kind.tag is Tag.TENSOR and not kind.presumed
        site.replace(value, site.expression("x.item()" if is_sure else "ms_compat.formattable(x)", x=value))


@codemod.on(ast.FormattedValue)
def fix_f_string(site: Site[ast.FormattedValue]) -> None:
    node = site.node
    spec = "".join(string_of(part) or "0" for part in getattr(node.format_spec, "values", ()))
    if node.conversion < 0 and _NUMBER_FORMAT.search(spec):
        _take_number(site, node.value)


@codemod.on(ast.Call, named="format")
def fix_format_call(site: Site[ast.Call]) -> cst.BaseExpression | None:
    facts, node = site.facts, site.node
    if not isinstance(node.func, ast.Attribute):
        if facts.qualified(node.func) == "builtins.format" and len(node.args) == 2:
            _take_number(site, node.args[0])
        return None
    pattern = string_of(facts.scopes.sole_value(node.func.value))
    is_spread = any(argument.star for argument in calls.arguments_of(node))
    if pattern is not None and not is_spread:
        for value in _formatted_as_numbers(pattern, node):
            _take_number(site, value)
        return None
    is_text = facts.kind(node.func.value).tag is Tag.STR and (pattern is None or ":" in pattern)
    if is_text and any(_may_be_tensor(facts, value) for value in arguments_of(node)):
        arguments = [Argument(node.func.value), *calls.arguments_of(node)]
        return calls.rebuilt(site, site.code("ms_compat.format_text"), arguments)
    return None


def _formatted_as_numbers(pattern: str, call: ast.Call) -> list[ast.expr]:
    by_name = {keyword.arg: keyword.value for keyword in call.keywords}
    by_name |= {str(position): value for position, value in enumerate(call.args)}
    positions = itertools.count()
    try:
        fields = [
            (field or str(next(positions)), spec)
            for _, field, spec, _ in string.Formatter().parse(pattern)
            if field is not None
        ]
    except ValueError:  # It will fail in the same way when it runs.
        return []
    names = {name for name, spec in fields if spec and _NUMBER_FORMAT.search(spec)}
    return [value for name, value in by_name.items() if name in names]
