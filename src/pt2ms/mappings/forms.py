"""Parses a row's forms, and binds a call's arguments to them. `row.py` describes the notation."""

import ast
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from pt2ms.mappings.guards import CONDITIONS, GUARDS


class Argument(NamedTuple):
    value: ast.expr | str
    """A node of the user's code, or source text."""
    keyword: str | None = None
    star: str = ""


Bound = dict[str, list[Argument]]
"""The arguments of each parameter that got any; only `*args` and `**kwargs` can have several."""


class Parameter(NamedTuple):
    name: str
    default: str | None
    accepts: tuple[str, ...]
    """Guard names and literals; empty for anything."""


@dataclass(frozen=True)
class Form:
    positional: tuple[Parameter, ...]
    parameters: dict[str, Parameter]
    variadic: str | None
    keywords: str | None
    template: ast.expr
    conditions: tuple[str, ...]
    uses: Counter[str]
    """How often the template mentions each name."""

    @property
    def is_same(self) -> bool:
        return isinstance(self.template, ast.Name) and self.template.id == "same"

    @property
    def new_name(self) -> str | None:
        """The new callee, for a form that leaves the arguments as they are."""
        root = self.template
        while isinstance(root, ast.Attribute):
            root = root.value
        if isinstance(root, ast.Name) and root.id not in self.parameters and not self.is_same:
            return ast.unparse(self.template)
        return None

    @property
    def is_identity(self) -> bool:
        return bool(self.positional) and getattr(self.template, "id", None) == self.positional[0].name

    def bind(self, arguments: Sequence[Argument]) -> Bound | None:
        """None if Python would refuse the call, or if a `*` hides which parameter gets what."""
        bound: Bound = {}
        places = iter(self.positional)
        name: str | None
        for argument in arguments:
            if argument.keyword in self.parameters and argument.keyword not in (self.variadic, self.keywords):
                name = argument.keyword
                if name in bound:
                    return None
            elif argument.keyword or argument.star == "**":
                name = self.keywords
            elif place := next(places, None):
                name = None if argument.star else place.name
            else:
                name = self.variadic
            if name is None:
                return None
            bound.setdefault(name, []).append(argument)
        complete = all(p.default is not None or name in bound for name, p in self.parameters.items())
        return bound if complete else None


def _accepted(annotation: ast.expr | None) -> tuple[str, ...]:
    if annotation is None:
        return ()
    if isinstance(annotation, ast.BinOp):
        return _accepted(annotation.left) + _accepted(annotation.right)
    if isinstance(annotation, ast.Name) and annotation.id not in GUARDS:
        raise ValueError(f"unknown guard {annotation.id}")
    return (ast.unparse(annotation),)


def _parameter(node: ast.arg, default: ast.expr | None) -> Parameter:
    return Parameter(node.arg, ast.unparse(default) if default else None, _accepted(node.annotation))


@cache
def parse_form(text: str) -> Form:
    try:
        return _parse(text)
    except (SyntaxError, ValueError) as error:
        raise ValueError(f"bad form {text!r}: {error}") from None


def _parse(text: str) -> Form:
    body, _, when = text.partition(" when ")
    conditions = tuple(word for word in when.replace(",", " ").split() if word not in ("and", "when"))
    if unknown := set(conditions) - set(CONDITIONS):
        raise ValueError(f"unknown condition {unknown.pop()}")
    function = ast.parse(f"def form{body}: pass").body[0]
    if not isinstance(function, ast.FunctionDef) or function.returns is None:
        raise ValueError("expected (parameters) -> expression")
    signature, template = function.args, function.returns
    plain = [*signature.posonlyargs, *signature.args]
    defaults = [*[None] * (len(plain) - len(signature.defaults)), *signature.defaults]
    positional = tuple(map(_parameter, plain, defaults))
    others = [*map(_parameter, signature.kwonlyargs, signature.kw_defaults)]
    others += [_parameter(node, ast.Constant(...)) for node in (signature.vararg, signature.kwarg) if node]
    return Form(
        positional,
        {parameter.name: parameter for parameter in (*positional, *others)},
        signature.vararg.arg if signature.vararg else None,
        signature.kwarg.arg if signature.kwarg else None,
        template,
        conditions,
        Counter(node.id for node in ast.walk(template) if isinstance(node, ast.Name)),
    )
