"""Python that graph mode refuses to compile."""

import ast
from collections.abc import Iterator

from pt2ms.analysis.classes import ClassRef
from pt2ms.analysis.compiled import compiled, is_compiled
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.libraries import FRAMEWORK, SUPPORT, root_of
from pt2ms.analysis.rules import Hit, quoted, rule
from pt2ms.analysis.tree import last_name
from pt2ms.transforms import graph_syntax as fixes
from pt2ms.transforms.graph_no_grad import is_no_grad

_STATEMENTS: dict[type[ast.stmt], tuple[str, str]] = {
    ast.Try: ("try", "test for the condition with `if`"),
    ast.Delete: ("del", "build a new list or dict without the item"),
    ast.Match: ("match", "write `if` and `elif`"),
    ast.Nonlocal: ("nonlocal", "return the new value"),
    ast.Import: ("import", "import at the top of the file"),
    ast.ImportFrom: ("import", "import at the top of the file"),
    ast.ClassDef: ("class", "define the class at the top of the file"),
}
_EXPRESSIONS: dict[type[ast.expr], tuple[str, str]] = {
    ast.NamedExpr: ("`:=`", "assign in a statement of its own"),
    ast.Set: ("a set literal", "write a tuple"),
    ast.SetComp: ("a set comprehension", "write `set([...])`"),
    ast.Yield: ("`yield`", "return a list"),
    ast.YieldFrom: ("`yield from`", "return a list"),
}
_CELL_GENERATORS = frozenset(
    {"named_parameters", "get_parameters", "parameters_and_names", "cells_and_names"}
)


def _fix(is_fixable: object) -> str | None:
    return fixes.codemod.name if is_fixable else None


@rule(
    "graph-statement",
    "`try`, `del`, `match`, `nonlocal`, `import`, `class` or a loop's `else` in compiled code.",
    error="RuntimeError: Unsupported statement 'Try'",
    remedy="write it without that statement, or move it out of the compiled code",
    scope="graph",
)
def statement(facts: Facts) -> Iterator[Hit]:
    for node in compiled(facts, *_STATEMENTS):
        word, remedy = _STATEMENTS[type(node)]
        fix = _fix(isinstance(node, ast.Delete) and fixes.only_frees_memory(node))
        if isinstance(node, ast.Import | ast.ImportFrom):
            fix = (
                "imports" if root_of(getattr(node, "module", "") or node.names[0].name) in FRAMEWORK else None
            )
        error = f"RuntimeError: Unsupported statement '{type(node).__name__}'"
        yield Hit(
            node, f"graph mode refuses `{word}`", fix, error, "delete it" if word == "del" and fix else remedy
        )
    for loop in compiled(facts, ast.For, ast.While):
        if getattr(loop, "orelse", None):
            error = (
                f"RuntimeError: The '{type(loop).__name__.lower()}...else...' statement is not supported now"
            )
            yield Hit(loop, "graph mode refuses a loop's `else`", None, error, "set a flag before `break`")


@rule(
    "graph-expression",
    "`:=`, a set, `yield`, or two `for` in one comprehension, in compiled code.",
    error="RuntimeError: Unsupported expression 'NamedExpr'",
    remedy="write it without that expression",
    scope="graph",
)
def expression(facts: Facts) -> Iterator[Hit]:
    for node in compiled(facts, *_EXPRESSIONS):
        what, remedy = _EXPRESSIONS[type(node)]
        is_fixable = (isinstance(node, ast.Set) and fixes.is_only_searched(facts, node)) or (
            isinstance(node, ast.NamedExpr) and fixes.can_hoist_walrus(facts, node)
        )
        error = f"RuntimeError: Unsupported expression '{type(node).__name__}'"
        yield Hit(node, f"graph mode refuses {what}", _fix(is_fixable), error, remedy)
    for node in compiled(facts, ast.ListComp, ast.GeneratorExp, ast.DictComp):
        if len(getattr(node, "generators", ())) > 1:
            error = "TypeError: The 'generators' supports 1 'comprehension' in ListComp/GeneratorExp"
            message = "graph mode refuses a second `for` in a comprehension"
            yield Hit(node, message, _fix(fixes.can_nest(facts, node)), error, "write nested loops")
    for call, name in facts.once(compiled_calls).items():
        if name in _CELL_GENERATORS and facts.kind(getattr(call.func, "value", call)).is_cell:
            error = "RuntimeError: Unsupported expression 'Yield'"
            message = f"graph mode refuses {quoted(call)}, which is a generator"
            yield Hit(call, message, None, error, "collect the items in `__init__`, or name them")


@rule(
    "graph-with",
    "A `with` in compiled code, on anything but an instance of a `jit_class`.",
    error="TypeError: Only support jit_class instance",
    remedy="move the `with` around the call; for `no_grad`, apply `ops.stop_gradient` to the results",
    scope="graph",
)
def with_statement(facts: Facts) -> Iterator[Hit]:
    for node in compiled(facts, ast.With):
        for item in node.items:
            if not _compiles(facts, item.context_expr):
                fix = "graph-no-grad" if is_no_grad(facts, item.context_expr) else None
                fix = fix or _fix(fixes.does_nothing(facts, item))
                yield Hit(node, f"graph mode refuses `with` on {quoted(item.context_expr)}", fix)


def _compiles(facts: Facts, context: ast.expr) -> bool:
    name = facts.qualified(getattr(context, "func", context))
    ref = facts.kind(context).target
    decorators = (
        facts.in_file(ref.path).class_at(ref.line).decorator_list if isinstance(ref, ClassRef) else []
    )
    return name in (f"{SUPPORT}.no_grad", f"{SUPPORT}.no_context") or "jit_class" in map(
        last_name, decorators
    )


@rule(
    "graph-self-name",
    "A compiled method's first parameter is not called `self`, as in a `classmethod`.",
    error="TypeError: The parameters number of the function is 2, but the number of provided arguments is 1",
    remedy="call it `self`, or make the method static",
    scope="graph",
)
def self_name(facts: Facts) -> Iterator[Hit]:
    for function in facts.tree.all(ast.FunctionDef):
        if first := fixes.misnamed_self(facts, function):
            message = f"graph mode passes the instance only to a parameter called `self`, not `{first.arg}`"
            yield Hit(first, message, _fix(fixes.can_rename_self(function)))
        elif decorator := fixes.static_construct(facts, function):
            fix, error = (
                _fix(fixes.can_take_self(facts, function)),
                "RuntimeError: Parse Resolve convert failed",
            )
            yield Hit(decorator, "graph mode refuses a static `construct`", fix, error, "give it a `self`")


@rule(
    "graph-reversed",
    "`reversed` over cells, or over tensors in a comprehension or a `zip`.",
    error="RuntimeError: Unsupported element type[unknown]; over tensors, silently other items",
    remedy="write `list(items)[::-1]`",
    scope="graph",
)
def reversed_items(facts: Facts) -> Iterator[Hit]:
    for name in facts.tree.names.get("reversed", ()):
        call = facts.tree.call_of(name)
        if call and call in facts.once(compiled_calls) and (items := fixes.reversed_items(facts, call)):
            has_cells = any(facts.kind(part).is_cell for part in ast.walk(items) if last_name(part) != "self")
            above = facts.tree.parent[call]
            if has_cells or isinstance(above, ast.comprehension) or last_name(above) == "zip":
                yield Hit(call, f"graph mode misreads {quoted(call)}", _fix(fixes.can_be_list(facts, call)))


def compiled_calls(facts: Facts) -> dict[ast.Call, str]:
    """Each with the last part of its callee's name."""
    return {call: last_name(call) for call in compiled(facts, ast.Call)}


@rule(
    "graph-map-closure",
    "`map` is given a lambda that reads a local variable.",
    error="RuntimeError: The Map operator don't support Closure with free variable yet",
    remedy="write a list comprehension",
    scope="graph",
)
def map_closure(facts: Facts) -> Iterator[Hit]:
    for call, name in facts.once(compiled_calls).items():
        if name == "map" and call.args and (function := fixes.mapped_closure(facts, call)):
            fix = _fix(fixes.can_be_comprehension(facts, call, function))
            yield Hit(call, "graph mode refuses to map a lambda that reads local variables", fix)


@rule(
    "graph-container-method",
    "A list's or a dict's `pop`, a list's `sort` or `remove`, or `next`.",
    error="a misleading error from `Map` or `Concat`, or silently another value or no gradient",
    remedy="write `item, items = items[-1], items[:-1]`",
    scope="graph",
)
def container_method(facts: Facts) -> Iterator[Hit]:
    for call, name in facts.once(compiled_calls).items():
        receiver = facts.kind(call.func.value) if isinstance(call.func, ast.Attribute) else None
        if name == "pop" and (items := fixes.popped_list(facts, call)):
            fix = _fix(fixes.can_slice(facts, call, items))
            yield Hit(call, f"graph mode misreads {quoted(call)}, or passes it no gradient", fix)
        elif name == "pop" and receiver and receiver.tag is Tag.DICT:
            yield Hit(call, f"graph mode misreads {quoted(call)}", remedy="read the item with `[]` or `get`")
        elif name in ("sort", "remove") and receiver and receiver.tag is Tag.LIST:
            remedy = "assign the result of `sorted`, or of a comprehension"
            yield Hit(call, f"graph mode ignores {quoted(call)}", remedy=remedy)
        elif name == "next" and facts.qualified(call.func) == "builtins.next":
            yield Hit(call, "in graph mode, `next` does not give the next item", remedy="index a list")


@rule(
    "graph-super",
    "A compiled method calls a bare `super()`, in a class that has subclasses.",
    error="RuntimeError: Exceed function call depth limit 1000",
    remedy="write `super(TheClass, self)`",
    scope="graph",
)
def bare_super(facts: Facts) -> Iterator[Hit]:
    for call, name in facts.once(compiled_calls).items():
        if name == "super" and fixes.is_bare_super(facts, call):
            yield Hit(
                call,
                "for an instance of a subclass, graph mode resolves `super()` to this very class",
                _fix(True),
            )


@rule(
    "graph-undefined-name",
    "Compiled code has a name that is not defined, perhaps in a branch that never runs.",
    error="NameError: The name 'y' is not defined, or not supported in graph mode",
    remedy="define or import it, or delete the branch",
    scope="graph",
)
def undefined_name(facts: Facts) -> Iterator[Hit]:
    if facts.index.modules.star_modules(facts.path):
        return
    for identifier, uses in facts.tree.names.items():
        for use in uses if identifier not in ("torch", "F") and not identifier.startswith("__") else ():
            is_unbound = facts.scopes.variable(use) is None and not facts.qualified(use)
            if is_unbound and is_compiled(facts, use) and not facts.tree.in_annotation(use):
                yield Hit(use, f"`{identifier}` is not defined, and graph mode looks it up in either branch")
