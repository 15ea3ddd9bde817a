"""Python that graph mode refuses or misreads, where another spelling means the same."""

import ast

import libcst as cst

from pt2ms.analysis.classes import Family
from pt2ms.analysis.compiled import is_compiled
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.tree import Function, dotted_parts, end, last_name, start
from pt2ms.engine.codemod import Codemod
from pt2ms.engine.site import Site
from pt2ms.mappings.row import Role
from pt2ms.transforms.support.sharing import other_name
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
    code = site.code("value", value=node.value)
    line = f"{node.target.id} = ({code})" if "\n" in code else f"{node.target.id} = {code}"
    site.insert_before(site.facts.tree.statement_of(node), line)
    return cst.Name(node.target.id)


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


def popped_list(facts: Facts, node: ast.Call) -> ast.Name | None:
    """The list that `node` pops. The item would get no gradient, and inside an expression it is misread."""
    match node.func:
        case ast.Attribute(ast.Name() as items, "pop") if facts.kind(items).tag is not Tag.DICT:
            is_by_key = any(not facts.kind(argument).is_number for argument in node.args)
            is_right = isinstance(facts.tree.parent[node], ast.Expr) or (
                isinstance(facts.tree.parent[node], ast.Assign) and facts.kind(items).element.is_number
            )
            return None if is_by_key or is_right else items
    return None


def can_slice(facts: Facts, node: ast.Call, items: ast.Name) -> bool:
    """Whether nobody but this name would miss the change to the list."""
    statement, variable = runs_once_with(facts, node), facts.scopes.variable(items)
    if not (statement and variable and variable.scope is facts.tree.function_of(node)):
        return False
    is_read_first = any(start(name) < start(node) for name in names_in(statement, items.id))
    is_given = any(isinstance(binding, ast.arg) for binding in facts.scopes.reaching(items))
    is_at_an_end = ast.unparse(ast.Tuple(node.args)) in ("()", "(-1,)", "(0,)")
    return is_at_an_end and not (is_read_first or is_given or other_name(facts, items, node))


@codemod.on(ast.Call, named="pop")
def pop_by_slice(site: Site[ast.Call]) -> cst.BaseExpression | None:
    facts, node = site.facts, site.node
    if not (_applies(site) and (items := popped_list(facts, node)) and can_slice(facts, node, items)):
        return None
    name = unused_name(facts, facts.tree.function_of(node) or facts.tree.root, f"{items.id}_item")
    is_first = bool(node.args) and isinstance(node.args[0], ast.Constant)
    item, rest = ("0", "1:") if is_first else ("-1", ":-1")
    line = f"{name}, {items.id} = {items.id}[{item}], {items.id}[{rest}]"
    site.insert_before(facts.tree.statement_of(node), line)
    return cst.Name(name)


def static_construct(facts: Facts, function: ast.FunctionDef) -> ast.expr | None:
    """The decorator of a cell's static `construct`."""
    is_cell = facts.family(facts.tree.parent[function]) is not Family.OTHER
    static = (decorator for decorator in function.decorator_list if last_name(decorator) == "staticmethod")
    return next(static, None) if is_cell and function.name in ("construct", "forward") else None


def can_take_self(facts: Facts, function: ast.FunctionDef) -> bool:
    """Unless somebody calls it on the class."""
    uses = (node.value for node in facts.tree.attributes.get(function.name, ()))
    is_free = (
        bool(function.args.args) and not function.args.posonlyargs and not any(names_in(function, "self"))
    )
    return is_free and not any(facts.kind(owner).tag is Tag.CALLABLE for owner in uses)


@codemod.on(ast.FunctionDef, named="construct forward")
def take_self(site: Site[ast.FunctionDef]) -> None:
    decorator = static_construct(site.facts, site.node) if site.in_graph_mode else None
    if decorator and can_take_self(site.facts, site.node):
        site.remove(decorator)
        site.draft.edits.insert(site.draft.edits.span(site.node.args.args[0])[0], "self, ")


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


def is_bare_super(facts: Facts, node: ast.Call) -> bool:
    """Whether it is a `super()` that a subclass inherits. Graph mode would start from that subclass."""
    owner = facts.tree.enclosing(node, ast.ClassDef)
    if node.args or owner is None or facts.qualified(node.func) != "builtins.super":
        return False
    return any(facts.classes.descendants(facts.ref(owner)))


@codemod.on(ast.Call, named="super")
def name_the_class(site: Site[ast.Call]) -> cst.BaseExpression | None:
    owner = site.facts.tree.enclosing(site.node, ast.ClassDef)
    if not (owner and _applies(site) and is_bare_super(site.facts, site.node)):
        return None
    return site.expression("super(cls, this)", cls=owner.name, this="self")


@codemod.on(ast.Attribute, named="device")
def device_of_weights(site: Site[ast.Attribute]) -> cst.BaseExpression | None:
    owner = site.node.value
    is_of_weights = dotted_parts(owner)[:1] == ("self",) and site.facts.kind(owner).tag is Tag.TENSOR
    is_read = isinstance(site.node.ctx, ast.Load)
    return (
        site.expression("ms_compat.weights_device()")
        if is_of_weights and is_read and _applies(site)
        else None
    )


def does_nothing(facts: Facts, item: ast.withitem) -> bool:
    """Whether a context manager has no effect on MindSpore. `autocast` keeps full precision there."""
    name = facts.qualified(getattr(item.context_expr, "func", item.context_expr))
    row = facts.table.get(name)
    is_autocast = name.endswith("autocast") and name.startswith(("torch.", "ms_compat."))
    is_idle = is_autocast or name == "contextlib.nullcontext" or (row and row.role is Role.DROPPED)
    return bool(is_idle) and item.optional_vars is None


@codemod.on(ast.With)
def use_compilable_context(site: Site[ast.With]) -> None:
    for item in site.node.items if _applies(site) else ():
        if does_nothing(site.facts, item):
            site.replace(item.context_expr, site.expression("ms_compat.no_context()"))
