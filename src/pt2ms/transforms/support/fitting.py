"""Chooses the first of a row's forms that is exact for a call."""

import ast
from collections.abc import Sequence

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.tree import dotted_parts
from pt2ms.engine.site import Site
from pt2ms.mappings.forms import Argument, Bound, Form, Parameter, parse_form
from pt2ms.mappings.row import Row
from pt2ms.transforms.support.guards import holds, is_literal


def is_pure(node: ast.AST) -> bool:
    """Whether evaluating an expression twice is harmless."""
    if isinstance(node, ast.Subscript):
        return is_pure(node.value) and is_pure(node.slice)
    if isinstance(node, ast.BinOp):
        return is_pure(node.left) and is_pure(node.right)
    if isinstance(node, ast.Attribute):
        return is_pure(node.value)
    if isinstance(node, ast.Tuple | ast.Slice):
        return all(is_pure(part) for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
    return isinstance(node, ast.Name) or is_literal(node)


def _accepts(facts: Facts, form: Form, parameter: Parameter, arguments: list[Argument]) -> bool:
    if (
        parameter.name == form.variadic
        and "int" in parameter.accepts
        and (len(arguments) > 1 or arguments[0].star)
    ):
        return True  # PyTorch takes several sizes only as integers.
    is_first = form.positional[:1] == (parameter,)
    return all(any(holds(facts, guard, a.value, is_first) for guard in parameter.accepts) for a in arguments)


def is_unpacked(facts: Facts, call: ast.AST) -> bool:
    match facts.tree.parent[call]:
        case ast.Assign([ast.Tuple() | ast.List()]):
            return True
        case ast.Subscript(value, ast.Constant()):
            return value is call
        case ast.Attribute(_, "values" | "indices"):
            return facts.kind(call).trait == "ranked"  # The `attributes` codemod turns these into indices.
    return False


def _condition_holds(site: Site[ast.Call], condition: str) -> bool:
    match condition:
        case "unpacked":
            return is_unpacked(site.facts, site.node)
        case "nonempty":
            return not (site.facts.shows_selections or site.facts.is_given_selections(site.node))
        case "real":
            return not site.facts.shows_complex_numbers
        case "nanfree":
            return not site.facts.shows_nan
    return condition == site.draft.options.mode


def _repeats_effects(form: Form, bound: Bound) -> bool:
    repeated = (a.value for name, arguments in bound.items() if form.uses[name] > 1 for a in arguments)
    return not all(isinstance(value, str) or dotted_parts(value) or is_pure(value) for value in repeated)


def choose_form(site: Site[ast.Call], row: Row, arguments: Sequence[Argument]) -> tuple[Form, Bound] | None:
    for form in map(parse_form, row.forms):
        bound = form.bind(arguments)
        if bound is None or _repeats_effects(form, bound):
            continue
        guarded = (
            (form.parameters[name], given) for name, given in bound.items() if form.parameters[name].accepts
        )
        if all(_accepts(site.facts, form, parameter, given) for parameter, given in guarded) and all(
            _condition_holds(site, condition) for condition in form.conditions
        ):
            return form, bound
    return None
