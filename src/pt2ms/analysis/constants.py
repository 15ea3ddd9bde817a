"""The values that the source shows an expression to take: literals, and what constructors are given."""

import ast
import contextlib
import operator
from collections.abc import Callable, Iterator
from itertools import islice, product
from typing import Any

from pt2ms.analysis.classes import ClassRef
from pt2ms.analysis.inference import Inference
from pt2ms.analysis.mentions import mentions_of
from pt2ms.analysis.modules import Symbol
from pt2ms.analysis.tree import Function, last_name
from pt2ms.analysis.usage import is_self

OPERATORS: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: lambda base, exponent: float(base) ** exponent,  # Floats overflow where integers would hang.
}
_MOST_VALUES = 16
_MOST_CALLS = 8  # Each may cost the parsing of a file.
_MOST_STEPS = 400

Number = int | float


def known_numbers(file: Inference, node: ast.expr) -> list[Number]:
    """Some of the numbers that `node` can be; it may take others, which the source does not show."""
    return _Evaluation().numbers(file, node)


def known_lengths(file: Inference, node: ast.expr) -> list[Number]:
    """As `known_numbers`, for how many items iterating over `node` gives."""
    return _Evaluation().lengths(file, node)


class _Evaluation:
    def __init__(self) -> None:
        self._steps = 0
        self._open: set[ast.AST] = set()

    def _follow(
        self, read: Callable[[Inference, ast.expr], list[Number]], file: Inference, node: ast.expr
    ) -> list[Number]:
        self._steps += 1
        if self._steps > _MOST_STEPS or node in self._open or len(self._open) > _MOST_VALUES:
            return []
        self._open.add(node)
        found = [value for other, origin in _origins(file, node) for value in read(other, origin)]
        self._open.remove(node)
        return list(dict.fromkeys(found))[:_MOST_VALUES]

    def numbers(self, file: Inference, node: ast.expr) -> list[Number]:
        match node:
            case ast.Constant(int(value) | float(value)):
                return [value]
            case ast.UnaryOp(ast.USub(), operand):
                return [-value for value in self.numbers(file, operand)]
            case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
                return _combined(OPERATORS[type(sign)], self.numbers(file, left), self.numbers(file, right))
            case ast.Call(ast.Name("len"), [inner]):
                return self.lengths(file, inner)
            case ast.Call(ast.Name("int"), [inner]):
                return _combined(int, self.numbers(file, inner))
        return self._follow(self.numbers, file, node)

    def lengths(self, file: Inference, node: ast.expr) -> list[Number]:
        match node:
            case ast.Call(ast.Name("range"), bounds) if bounds:
                values = (self.numbers(file, bound) for bound in bounds)
                return _combined(lambda *given: len(range(*map(int, given))), *values)
            case ast.Call(ast.Name("zip"), sources) if sources:
                return _combined(lambda *given: min(given), *(self.lengths(file, item) for item in sources))
            case ast.Call(_, [inner, *_]) if last_name(node) in _KEEP_LENGTH:
                return self.lengths(file, inner)
            case ast.List(items) | ast.Tuple(items):
                return [] if any(isinstance(item, ast.Starred) for item in items) else [len(items)]
            case ast.ListComp(_, [clause]) | ast.GeneratorExp(_, [clause]):
                return [] if clause.ifs else self.lengths(file, clause.iter)
        return self._follow(self.lengths, file, node)


_KEEP_LENGTH = frozenset({"enumerate", "reversed", "list", "tuple", "CellList", "ModuleList"})


def _combined(function: Callable[..., Any], *choices: list[Number]) -> list[Number]:
    found = []
    for values in islice(product(*choices), _MOST_VALUES):
        with contextlib.suppress(ArithmeticError, TypeError, ValueError):
            if isinstance(result := function(*values), int | float) and abs(result) < 2**63:
                found.append(result)
    return found


def _origins(file: Inference, node: ast.expr) -> Iterator[tuple[Inference, ast.expr]]:
    """The expressions that give a name or an attribute of `self` its value."""
    bindings: list[ast.AST] = []
    if isinstance(target := file.names.target(node), Symbol):
        file = file.in_file(target.path)
        variable = file.scopes.variables(target.name).get(file.tree.root)
        bindings = variable.bindings if variable else []
    elif isinstance(node, ast.Name):
        bindings = list(file.scopes.reaching(node))
    elif isinstance(node, ast.Attribute) and is_self(node.value):
        owner = file.tree.enclosing(node, ast.ClassDef)
        for ref in file.index.classes.lineage(ClassRef(file.path, owner.lineno)) if owner else ():
            other = file.in_file(ref.path)
            for mention in other.self_mentions(other.class_at(ref.line), node.attr):
                if isinstance(mention.ctx, ast.Store) and (value := assigned_to(other, mention)):
                    yield other, value
    for binding in bindings:
        if isinstance(binding, ast.arg):
            yield from _arguments(file, binding)
        elif value := assigned_to(file, binding):
            yield file, value


def assigned_to(file: Inference, target: ast.AST) -> ast.expr | None:
    holder = file.tree.parent[target]
    if isinstance(holder, ast.Tuple):  # self.rows, self.columns = rows, columns
        whole = file.scopes.assigned_value(holder)
        if isinstance(whole, ast.Tuple) and len(whole.elts) == len(holder.elts):
            return whole.elts[holder.elts.index(target)]  # type: ignore[arg-type]
    return file.scopes.assigned_value(target)


def _arguments(file: Inference, parameter: ast.arg) -> Iterator[tuple[Inference, ast.expr]]:
    """What the project's calls pass, and the default unless they all pass something."""
    function = file.scopes.scope_of(parameter)
    if not isinstance(function, Function):
        return
    signature, owner = function.args, file.scopes.scope_of(function)
    positional = [*signature.posonlyargs, *signature.args][isinstance(owner, ast.ClassDef) :]
    defaults: dict[ast.arg, ast.expr | None] = {
        **dict(zip(reversed(positional), reversed(signature.defaults), strict=False)),
        **dict(zip(signature.kwonlyargs, signature.kw_defaults, strict=True)),
    }
    called = owner if isinstance(owner, ast.ClassDef) and function.name == "__init__" else function
    mentions = islice(mentions_of(file, called), _MOST_CALLS)
    calls = [(other, call) for other, name in mentions if (call := other.tree.call_of(name))]
    uses_default = not calls
    for other, call in calls:
        by_position = dict(zip(positional, call.args, strict=False))
        by_name = {keyword.arg: keyword.value for keyword in call.keywords}
        if given := by_position.get(parameter) or by_name.get(parameter.arg):
            yield other, given
        else:
            uses_default = True
    if uses_default and (default := defaults.get(parameter)):
        yield file, default
