"""Writes a call again with another callee and other arguments, in the layout that it had."""

import ast
from collections.abc import Sequence
from functools import cache

import libcst as cst

from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.tree import start
from pt2ms.engine.fragments import parse_expression
from pt2ms.engine.site import Site
from pt2ms.mappings.forms import Argument, Bound, Form

_unparse = cache(ast.unparse)


def arguments_of(call: ast.Call) -> list[Argument]:
    """In the order in which they are written."""
    found = [Argument(a.value, None, "*") if isinstance(a, ast.Starred) else Argument(a) for a in call.args]
    found += [Argument(k.value, k.arg, "" if k.arg else "**") for k in call.keywords]
    is_mixed = call.args and call.keywords and start(call.args[-1]) > start(call.keywords[0].value)
    return sorted(found, key=lambda argument: start(argument.value)) if is_mixed else found


def _code(site: Site[ast.Call], argument: Argument) -> str:
    value = argument.value
    text = value if isinstance(value, str) else site.draft.operand(value, bool(argument.star))
    return f"{argument.keyword}={text}" if argument.keyword else argument.star + text


def rebuilt(site: Site[ast.Call], callee: str, arguments: Sequence[Argument]) -> cst.BaseExpression | None:
    """The new call; or None after changing only the callee, where that is all it takes."""
    call = site.node
    written = arguments_of(call)
    if list(arguments) == written:
        site.replace(call.func, parse_expression(callee))
        return None
    new = parse_expression(f"{callee}({', '.join(_code(site, argument) for argument in arguments)})")
    is_one_line = call.func.end_lineno == call.end_lineno
    return (
        new if is_one_line or not written or not arguments else _laid_out(new, arguments, site.cst, written)
    )


def _laid_out(
    new: cst.BaseExpression, arguments: Sequence[Argument], old: cst.Call, written: list[Argument]
) -> cst.BaseExpression:
    """Give each argument the line break and comment that followed it before."""
    assert isinstance(new, cst.Call)
    before = {argument.value: arg for argument, arg in zip(written, old.args, strict=True)}
    last, opening = old.args[-1], old.whitespace_before_args
    between: cst.Comma | cst.MaybeSentinel = cst.MaybeSentinel.DEFAULT
    if isinstance(opening, cst.ParenthesizedWhitespace) and len({a.value.lineno for a in written}) > 1:  # type: ignore[union-attr]
        between = cst.Comma(
            whitespace_after=opening.with_changes(first_line=cst.TrailingWhitespace(), empty_lines=())
        )
    args = []
    for argument, arg in zip(arguments, new.args, strict=True):
        source = before.pop(argument.value, last)
        if arg is new.args[-1]:
            args.append(arg.with_changes(comma=last.comma, whitespace_after_arg=last.whitespace_after_arg))
        else:
            args.append(arg.with_changes(comma=between if source is last else source.comma))
    return new.with_changes(args=args, whitespace_before_args=opening)


def renamed_method(site: Site[ast.Call], name: str) -> str:
    """The callee `receiver.name`, with any line break before the dot."""
    assert isinstance(site.node.func, ast.Attribute)
    return site.draft.checked_text(site.node.func).rpartition(".")[0] + f".{name}"


def from_template(site: Site[ast.Call], form: Form, bound: Bound) -> cst.BaseExpression | None:
    parts = {name: _part(site, form, name, bound) for name in form.parameters if form.uses[name]}
    template = form.template
    if not isinstance(template, ast.Call):
        return site.expression(_unparse(template), **parts)

    def filled(node: ast.expr, keyword: str | None = None, star: str = "") -> list[Argument]:
        name = getattr(node, "id", None)
        if name not in form.parameters:
            return [Argument(site.code(_unparse(node), **parts), keyword, star)]
        if star and name in (form.variadic, form.keywords):
            return bound.get(name, [])
        if name not in bound and name != form.variadic and form.parameters[name].default == "...":
            return []
        return [Argument(parts[name], keyword, star)]

    arguments = [
        argument
        for node in template.args
        for argument in (filled(node.value, star="*") if isinstance(node, ast.Starred) else filled(node))
    ]
    arguments += [a for k in template.keywords for a in filled(k.value, k.arg, "" if k.arg else "**")]
    callee, written = template.func, site.node.func
    if isinstance(callee, ast.Attribute) and parts.get(getattr(callee.value, "id", "")) is getattr(
        written, "value", 0
    ):
        return rebuilt(site, renamed_method(site, callee.attr), arguments)
    return rebuilt(site, site.code(_unparse(callee), **parts), arguments)


def _part(site: Site[ast.Call], form: Form, name: str, bound: Bound) -> ast.expr | str:
    given = bound.get(name, [])
    if name == form.variadic:
        first = given[0] if len(given) == 1 else None
        if first and first.star and isinstance(first.value, ast.expr):
            is_tuple = site.facts.kind(first.value).tag in (Tag.TUPLE, Tag.SHAPE)
            return first.value if is_tuple else site.code("tuple(sizes)", sizes=first.value)
        return f"({', '.join(_code(site, argument) for argument in given)}{',' if first else ''})"
    if given:
        return given[0].value
    default = form.parameters[name].default or "..."
    return "None" if default == "..." else site.code(default)
