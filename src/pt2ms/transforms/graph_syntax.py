"""Python that graph mode refuses or misreads, where another spelling means the same."""

import ast

import libcst as cst

from pt2ms.analysis.compiled import is_compiled
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.tree import Function, contains, end, last_name, start
from pt2ms.engine.codemod import Codemod
from pt2ms.engine.site import Site
from pt2ms.transforms.support.statements import names_in, runs_once_with, unused_name

codemod = Codemod("graph-syntax", "With --mode graph, refused Python gets a spelling that compiles.")

_CONSUMERS = frozenset({"list", "tuple", "sum", "max", "min", "zip", "enumerate"})


def _applies(site: Site[ast.AST]) -> bool:
    return site.in_graph_mode and is_compiled(site.facts, site.node)


def only_frees_memory(node: ast.Delete) -> bool:
    return all(isinstance(name, ast.Name) for item in node.targets for name in getattr(item, "elts", [item]))


@codemod.on(ast.Delete)
def drop_del(site: Site[ast.Delete]) -> cst.RemovalSentinel | None:
    return cst.RemoveFromParent() if _applies(site) and only_frees_memory(site.node) else None


def is_only_searched(facts: Facts, node: ast.Set) -> bool:
    match facts.tree.parent[node]:
        case ast.Compare(_, [ast.In() | ast.NotIn()], [searched]):
            return searched is node
    return False


@codemod.on(ast.Set)
def set_to_tuple(site: Site[ast.Set]) -> cst.BaseExpression | None:
    return (
        cst.Tuple(site.cst.elements) if _applies(site) and is_only_searched(site.facts, site.node) else None
    )


def can_hoist_walrus(facts: Facts, node: ast.NamedExpr) -> bool:
    """Nothing before it in the statement may have an effect, or read the name."""
    if not (statement := runs_once_with(facts, node)):
        return False
    earlier = (
        inner
        for inner in ast.walk(statement)
        if isinstance(inner, ast.Call | ast.NamedExpr | ast.Name) and end(inner) <= start(node)
    )
    return all(isinstance(inner, ast.Name) and inner.id != node.target.id for inner in earlier)


@codemod.on(ast.NamedExpr)
def hoist_walrus(site: Site[ast.NamedExpr]) -> cst.Name | None:
    node = site.node
    if not (_applies(site) and can_hoist_walrus(site.facts, node)):
        return None
    _assign_first(site, node.target.id, node.value)
    return cst.Name(node.target.id)


def _assign_first(site: Site[ast.expr], name: str, value: ast.expr) -> None:
    code = site.code("value", value=value)
    statement = site.facts.tree.statement_of(site.node)
    site.insert_before(statement, f"{name} = ({code})" if "\n" in code else f"{name} = {code}")


def _is_consumed_at_once(facts: Facts, node: ast.expr) -> bool:
    """Whether a list would do as well as an iterator."""
    match above := facts.tree.parent[node]:
        case ast.Call():
            return last_name(above) in _CONSUMERS
        case ast.Assign(targets):
            return all(isinstance(target, ast.Tuple | ast.List) for target in targets)
    return isinstance(above, ast.For | ast.comprehension | ast.Starred)


def can_nest(facts: Facts, node: ast.expr) -> bool:
    return isinstance(node, ast.ListComp) or (
        isinstance(node, ast.GeneratorExp) and _is_consumed_at_once(facts, node)
    )


@codemod.on(ast.ListComp, ast.GeneratorExp)
def nest_comprehensions(site: Site[ast.ListComp | ast.GeneratorExp]) -> cst.BaseExpression | None:
    node, text = site.node, site.draft.text
    if len(node.generators) < 2 or not (_applies(site) and can_nest(site.facts, node)):
        return None
    code = site.code("item", item=node.elt)
    for clause in reversed(node.generators):
        conditions = "".join(
            f" if {site.draft.operand(test, isinstance(test, ast.IfExp))}" for test in clause.ifs
        )
        code = f"[{code} for {text(clause.target)} in {site.draft.operand(clause.iter, True)}{conditions}]"
        if clause is not node.generators[-1]:
            code = site.code("ms_compat.chained(lists)", lists=code)
    # A generator that is the sole argument shares its parentheses with the call.
    is_sole = (
        isinstance(node, ast.GeneratorExp)
        and isinstance(site.parent, ast.Call)
        and end(node) == end(site.parent)
    )
    return site.expression("(items)" if is_sole else "items", items=code)


def reversed_items(facts: Facts, node: ast.Call) -> ast.expr | None:
    """What a call of `reversed` goes through, unless it is numbers, which graph mode gets right."""
    if facts.qualified(node.func) != "builtins.reversed" or len(node.args) != 1:
        return None
    items = node.args[0]
    return None if last_name(items) == "range" or facts.kind(items).element.is_number else items


@codemod.on(ast.Call, named="reversed")
def reverse_by_slice(site: Site[ast.Call]) -> cst.BaseExpression | None:
    facts, node = site.facts, site.node
    if not (_applies(site) and (items := reversed_items(facts, node)) and can_be_list(facts, node)):
        return None
    is_list = facts.kind(items).tag in (Tag.LIST, Tag.TUPLE)
    return site.expression("items[::-1]" if is_list else "list(items)[::-1]", items=items)


def can_be_list(facts: Facts, node: ast.expr) -> bool:
    """Whether an iterator is never advanced by hand."""
    function = facts.tree.function_of(node) or facts.tree.root
    return _is_consumed_at_once(facts, node) or not any(names_in(function, "next"))


def mapped_closure(facts: Facts, node: ast.Call) -> ast.Lambda | None:
    """The lambda of a `map`, if it reads a local variable of the function around it."""
    if facts.qualified(node.func) != "builtins.map" or not isinstance(node.args[0], ast.Lambda):
        return None
    for name in ast.walk(function := node.args[0]):
        variable = facts.scopes.variable(name) if isinstance(name, ast.Name) and name.id != "self" else None
        if variable and isinstance(variable.scope, Function):
            return function
    return None


def can_be_comprehension(facts: Facts, node: ast.Call, function: ast.Lambda) -> bool:
    sources, signature = node.args[1:], function.args
    is_plain = len(signature.args) == len(sources) and not any(isinstance(s, ast.Starred) for s in sources)
    has_extras = signature.posonlyargs or signature.kwonlyargs or signature.vararg or signature.kwarg
    return is_plain and not has_extras and _is_consumed_at_once(facts, node)


@codemod.on(ast.Call, named="map")
def map_to_comprehension(site: Site[ast.Call]) -> cst.BaseExpression | None:
    facts, node = site.facts, site.node
    function = mapped_closure(facts, node) if node.args and _applies(site) else None
    if not (function and can_be_comprehension(facts, node, function)):
        return None
    sources = [site.draft.operand(source, True) for source in node.args[1:]]
    return site.expression(
        "[item for names in items]",
        item=function.body,
        names=", ".join(parameter.arg for parameter in function.args.args),
        items=f"zip({', '.join(sources)})" if len(sources) > 1 else sources[0],
    )


def popped_inline(facts: Facts, node: ast.Call) -> ast.Name | None:
    """The list, if `node` is a `pop` inside a larger expression."""
    match node.func:
        case ast.Attribute(ast.Name() as items, "pop") if facts.kind(items).tag is not Tag.DICT:
            is_by_key = any(not facts.kind(argument).is_number for argument in node.args)
            stands_alone = isinstance(facts.tree.parent[node], ast.Assign | ast.Expr)
            return None if is_by_key or stands_alone else items
    return None


def can_hoist_pop(facts: Facts, node: ast.Call, items: ast.Name) -> bool:
    statement = runs_once_with(facts, node)
    others = (name for name in names_in(statement, items.id) if not contains(node, name)) if statement else ()
    return statement is not None and not any(start(name) < start(node) for name in others)


@codemod.on(ast.Call, named="pop")
def hoist_pop(site: Site[ast.Call]) -> cst.Name | None:
    facts, node = site.facts, site.node
    if not (_applies(site) and (items := popped_inline(facts, node)) and can_hoist_pop(facts, node, items)):
        return None
    name = unused_name(facts, facts.tree.function_of(node) or facts.tree.root, f"{items.id}_item")
    _assign_first(site, name, node)
    return cst.Name(name)


def misnamed_self(facts: Facts, function: ast.FunctionDef) -> ast.arg | None:
    """A compiled method's first parameter, if it is not called `self`."""
    is_static = any(last_name(decorator) == "staticmethod" for decorator in function.decorator_list)
    if is_static or not isinstance(facts.tree.parent[function], ast.ClassDef) or not function.args.args:
        return None
    first = function.args.args[0]
    return first if first.arg != "self" and is_compiled(facts, function.body[0]) else None


def can_rename_self(function: ast.FunctionDef) -> bool:
    is_class_method = any(last_name(decorator) == "classmethod" for decorator in function.decorator_list)
    return not is_class_method and not any(names_in(function, "self"))


@codemod.on(ast.FunctionDef, early=True)
def rename_self(site: Site[ast.FunctionDef]) -> None:
    first = misnamed_self(site.facts, site.node) if site.in_graph_mode else None
    if first and can_rename_self(site.node) and (variable := site.facts.scopes.variable(first)):
        for mention in (*variable.bindings, *variable.loads):
            site.later(mention, lambda _: cst.Name("self"))
