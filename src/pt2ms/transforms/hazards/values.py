"""Calls that mean something else once they are compiled."""

import ast
import math
import re
import struct
from collections.abc import Callable, Iterator

from pt2ms.analysis.classes import ClassRef
from pt2ms.analysis.compiled import compiled, is_compiled, is_function_class
from pt2ms.analysis.constants import OPERATORS, Number, known_numbers
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.index import Dialect
from pt2ms.analysis.inference import Definition
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.modules import Symbol
from pt2ms.analysis.rules import Hit, quoted, rule
from pt2ms.analysis.tree import arguments_of, is_none, last_name, method_of
from pt2ms.transforms.hazards.syntax import compiled_calls
from pt2ms.transforms.support.compiled_tensors import is_tensor, may_be_tensor

_HOST_SOURCES = ("random.", "numpy.random.", "time.time", "time.perf_counter")
_ROUNDINGS: dict[str, Callable[[float], int]] = {
    "builtins.int": int,
    "math.floor": math.floor,
    "math.ceil": math.ceil,
}
_RANDOM = re.compile(r"rand|bernoulli|uniform|normal_?$|dropout|multinomial|poisson|exponential")
_LARGEST_SIZE = 1024


@rule(
    "graph-tensor-method",
    "A tensor method is called in PyTorch's way, which only PyNative understands.",
    error="`transpose` and `max` silently give something else; `expand`, `split` and `chunk` raise",
    remedy="use the function from `ops`, which is the same in both modes",
    scope="graph",
)
def tensor_method(facts: Facts) -> Iterator[Hit]:
    for call, name in facts.once(compiled_calls).items() if facts.dialect is Dialect.MINDSPORE else ():
        if (
            isinstance(call.func, ast.Attribute)
            and not facts.qualified(call.func)
            and (advice := _misread(facts, call, name))
            and may_be_tensor(facts, call.func.value)
        ):
            yield Hit(call, f"in graph mode, {advice[0]}", remedy=f"write `{advice[1]}`")


def _misread(facts: Facts, call: ast.Call, name: str) -> tuple[str, str] | None:
    axes = [known[0] for argument in call.args if (known := known_numbers(facts, argument))]
    if name == "transpose" and len(axes) == len(call.args) == 2 and axes != [1, 0]:
        return "the two axes of `transpose` are read as a permutation", "x.swapaxes(a, b)"
    is_split = isinstance(facts.tree.parent[call], ast.Subscript) or any(
        isinstance(target, ast.Tuple) for target in getattr(facts.tree.parent[call], "targets", ())
    )
    if name in ("max", "min") and len(call.args) == 1 and is_split and not call.keywords:
        return f"`{name}` along an axis gives no indices", f"ops.{name}(x, axis)"
    if name == "expand" and len(call.args) > 1:
        return "`expand` takes one argument", "x.broadcast_to(shape)"
    if name in ("split", "chunk") and any(keyword.arg == "dim" for keyword in call.keywords):
        return f"`{name}` with `dim=` has no CPU kernel", f"ops.{name}(x, n, axis)"
    return None


@rule(
    "graph-host-value",
    "Compiled code draws from `random` or `numpy.random`, or reads the clock.",
    error="no error: it is evaluated once, and every call gets that value",
    remedy="draw with `ops.rand` and its kin, or pass the value in",
    scope="graph",
)
def host_value(facts: Facts) -> Iterator[Hit]:
    for call in facts.once(compiled_calls):
        if (name := facts.qualified(call.func)).startswith(_HOST_SOURCES) and not name.endswith("seed"):
            yield Hit(call, f"graph mode calls `{name}` once, while it compiles")


@rule(
    "graph-float-rounding",
    "A product with a Python float is rounded to a whole number.",
    error="no error: graph mode computes in float32, so `int(100 * 0.29)` is 29, where Python gives 28",
    remedy="use integers, as in `n * 29 // 100`, or compute it in a function under `ops.constexpr`",
    level="warning",
    scope="graph",
)
def float_rounding(facts: Facts) -> Iterator[Hit]:
    for call in facts.once(compiled_calls):
        rounding = _ROUNDINGS.get(facts.qualified(call.func))
        match call.args:
            case [ast.BinOp(left, ast.Mult() | ast.Div() as sign, right) as value] if rounding:
                sides = [known_numbers(facts, side) for side in (left, right)]
                if is_tensor(facts, value) or not any(isinstance(n, float) for side in sides for n in side):
                    continue
                lefts, rights = (side or range(1, _LARGEST_SIZE + 1) for side in sides)
                compute = OPERATORS[type(sign)]
                pairs = ((a, b) for a in lefts for b in rights if abs(a) < 1e9 and 1e-9 < abs(b) < 1e9)
                for a, b in pairs:
                    if rounding(compute(a, b)) != rounding(_single(compute(_single(a), _single(b)))):
                        yield Hit(call, f"in graph mode, {quoted(call)} is off by one for {a} and {b}")
                        break


def _single(number: Number) -> float:
    return float(struct.unpack("f", struct.pack("f", number))[0])


@rule(
    "graph-record",
    "Compiled code puts tensors into a namedtuple or a dataclass.",
    error="no error: the values are right, but the gradients are zero",
    remedy="use a plain tuple or a dict",
    scope="graph",
)
def record(facts: Facts) -> Iterator[Hit]:
    for call in facts.once(compiled_calls):
        if _is_record(facts, call.func) and any(may_be_tensor(facts, value) for value in arguments_of(call)):
            yield Hit(call, f"in graph mode, no gradient passes through {quoted(call.func)}")


def _is_record(facts: Facts, callee: ast.expr) -> bool:
    if isinstance(ref := facts.kind(callee).target, ClassRef) and facts.kind(callee).tag is Tag.CALLABLE:
        definition = facts.in_file(ref.path).class_at(ref.line)
        signs = map(last_name, (*definition.decorator_list, *definition.bases))
        return any(sign in ("dataclass", "NamedTuple", "namedtuple") for sign in signs)
    value = facts.scopes.sole_value(callee)
    if isinstance(target := facts.names.target(callee), Symbol):
        file = facts.in_file(target.path)
        variable = file.scopes.variables(target.name).get(file.tree.root)
        value = (variable and file.scopes.assigned_value(variable.bindings[-1])) or value
    return isinstance(value, ast.Call) and last_name(value) in ("namedtuple", "NamedTuple")


@rule(
    "graph-decorator",
    "A compiled function has a decorator that is made with `functools.wraps`.",
    error="no error: graph mode compiles the function inside, and skips the wrapper",
    remedy="move the wrapper's work into the function, or leave out `functools.wraps`",
    scope="graph",
)
def decorator(facts: Facts) -> Iterator[Hit]:
    for function in facts.tree.all(ast.FunctionDef):
        for node in function.decorator_list:
            target = facts.kind(getattr(node, "func", node)).target
            if (
                isinstance(target, Definition)
                and "wraps"
                in map(last_name, ast.walk(facts.in_file(target.path).tree.function_at(target.position)))
                and is_compiled(facts, function.body[0])
            ):
                yield Hit(node, f"graph mode skips the decorator {quoted(node)}")


@rule(
    "graph-identity",
    "Two tensors are compared with `is`.",
    error="no error: in graph mode the answer is always False",
    remedy="pass a flag, or None, to say that they are the same",
    scope="graph",
)
def identity(facts: Facts) -> Iterator[Hit]:
    for node in compiled(facts, ast.Compare):
        sides = (node.left, node.comparators[0])
        if (
            isinstance(node.ops[0], ast.Is | ast.IsNot)
            and not any(map(is_none, sides))
            and all(is_tensor(facts, side) for side in sides)
        ):
            yield Hit(node, f"graph mode cannot tell whether {quoted(node)}")


@rule(
    "graph-custom-function",
    "An autograd Function's `forward` draws random numbers.",
    error="no error: in a graph, `forward` runs again for the gradient, and draws other numbers",
    remedy="draw them outside, and pass them in",
    scope="graph",
)
def custom_function(facts: Facts) -> Iterator[Hit]:
    for owner in facts.tree.all(ast.ClassDef):
        forward = method_of(owner, "forward") if is_function_class(facts, facts.ref(owner)) else None
        for node in ast.walk(forward) if forward else ():
            if isinstance(node, ast.Call) and _RANDOM.match(last_name(node)):
                yield Hit(node, f"in graph mode, the gradient gets other numbers from {quoted(node.func)}")
