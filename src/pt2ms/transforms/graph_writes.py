"""A graph has values, not memory, so a write becomes an assignment to the name."""

import ast

import libcst as cst

from pt2ms.analysis.compiled import is_compiled
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.libraries import SUPPORT
from pt2ms.analysis.tree import end, last_name, start, string_of
from pt2ms.analysis.usage import is_self
from pt2ms.engine.codemod import Codemod
from pt2ms.engine.site import Site
from pt2ms.mappings.row import Role
from pt2ms.transforms.graph_variables import Kept, local_names
from pt2ms.transforms.support.compiled_tensors import is_tensor, may_be_tensor
from pt2ms.transforms.support.sharing import is_basic_index

_ITEM_WRITERS = (f"{SUPPORT}.setitem", f"{SUPPORT}.update")

codemod = Codemod(
    "graph-writes", "With --mode graph, in-place writes also rebind the name that they go through."
)


@codemod.on(ast.AugAssign)
def spell_out(site: Site[ast.AugAssign]) -> cst.CSTNode | None:
    """PyNative only rebinds. The compiler writes in place, to a tensor that it may share with another."""
    is_due = site.in_graph_mode and isinstance(site.node.target, ast.Name)
    return spelled_out(site) if is_due and is_compiled(site.facts, site.node) else None


def spelled_out(site: Site[ast.AugAssign]) -> cst.CSTNode | None:
    facts, node = site.facts, site.node
    sides = (node.target, node.value)
    if node in site.draft.settled or not any(may_be_tensor(facts, side) for side in sides):
        return None
    if not all(may_be_tensor(facts, side) or facts.kind(side).is_number for side in sides):
        return None
    if not (any(is_tensor(facts, side) for side in sides) or facts.aliases.is_private(node.target, node)):
        return None  # It may be a list that somebody else holds.
    site.draft.settled.add(node)
    operation = ast.unparse(ast.BinOp(ast.Name("x"), node.op, ast.Name("y")))
    value = site.code(operation, x=node.target, y=node.value)
    return site.statement(f"{last_name(node.target)} = {value}")


def written_by(facts: Facts, node: ast.AST) -> ast.expr | None:
    """The tensor or container that an item assignment, or a call such as `x.add_(1).abs_()`, changes."""
    match node:
        case ast.Subscript(whole, _, ast.Store()):
            return whole
        case ast.Call(callee, [first, *_]) if facts.qualified(callee) in _ITEM_WRITERS:
            return first
        case ast.Call(callee, arguments, keywords) if row := facts.row_of(node):
            is_flagged = any(
                k.arg == "inplace" and getattr(k.value, "value", False) is True for k in keywords
            )
            is_named = last_name(node).endswith("_") and last_name(node) not in ("requires_grad_", "detach_")
            if row.role is Role.CALL and row.returns != "cell" and (is_flagged or is_named):
                is_method = isinstance(callee, ast.Attribute) and not facts.qualified(callee)
                target = getattr(callee, "value", None) if is_method else next(iter(arguments), None)
                return written_by(facts, target) or target if isinstance(target, ast.Call) else target
    return None


def can_rebind(facts: Facts, target: ast.expr) -> bool:
    """Whether it is a local variable, or a plain slice of one."""
    while isinstance(target, ast.Subscript) and is_basic_index(facts, target):
        if any(isinstance(inner, ast.Call) for inner in ast.walk(target.slice)):
            return False
        target = target.value
    variable = facts.scopes.variable(target) if isinstance(target, ast.Name) else None
    return variable is not None and variable.scope is facts.tree.function_of(target)


@codemod.on(ast.Expr, ast.Assign, ast.AugAssign)
def rebind(site: Site[ast.Expr | ast.Assign | ast.AugAssign]) -> cst.CSTNode | None:
    """A helper's write is lost on a constant, such as `zeros`, and on a slice. Its result is right."""
    facts, node = site.facts, site.node
    if not (site.in_graph_mode and is_compiled(facts, node)):
        return None
    write = getattr(node, "targets", [getattr(node, "target", node.value)])[0]
    target = written_by(facts, write)
    names = facts.once(local_names) if "graph-variables" in site.draft.options.names else {}
    if target is None or not (target in names or can_rebind(facts, target)):
        return None
    code = site.draft.text(node)
    if not code.startswith(f"{SUPPORT}.") or code.startswith(f"{SUPPORT}.Items("):
        return None
    while isinstance(target, ast.Subscript):  # Its text has gone into the call, so the original is used.
        whole, index = ast.unparse(target.value), ast.unparse(target)[len(ast.unparse(target.value)) :]
        parts = {"x": whole, "index": site.code("ms_compat.s_") + index, "value": code}
        code, target = site.code("ms_compat.setitem(x, index, value)", **parts), target.value
    return site.statement(f"{names.get(target, last_name(target))} = {code}")


@codemod.on(ast.Assign, early=True)
def plan_buffer_write(site: Site[ast.Assign]) -> None:
    """A graph cannot replace a buffer, but it can overwrite one."""
    match site.node.targets:
        case [ast.Attribute(ast.Name("self"), name) as target] if site.in_graph_mode:
            if name in site.facts.program.usage.buffers and is_compiled(site.facts, target):
                site.draft.settled.add(site.node)
                parts = {"buffer": target, "value": site.node.value}
                site.later(
                    site.node, lambda s: cst.Expr(s.expression("ms_compat.write(buffer, value)", **parts))
                )


def can_overwrite(facts: Facts, kept: Kept) -> bool:
    """Whether overwriting a buffer does what assigning it did: no old value or gradient is wanted later."""
    owner = facts.tree.parent[kept.function]
    for call in (node for node in ast.walk(owner) if last_name(node) == "register_buffer"):
        match call:
            case ast.Call(_, [name, ast.Constant(None), *_]) if string_of(name) == kept.stores[0].attr:
                return False
    for store in kept.stores:
        statement = facts.tree.statement_of(store)
        is_cut = any(last_name(node) in ("detach", "data") for node in ast.walk(statement))
        is_cut |= any(isinstance(above, ast.With) for above in facts.tree.ancestors(store))
        for load in kept.loads:
            is_named = facts.scopes.assigned_value(load) is load and start(load) < start(store)
            if is_named or (start(load) >= end(statement) and not is_cut):
                return False
    return True


def _written_buffers(facts: Facts) -> set[str]:
    found = set()
    for name in facts.program.usage.buffers:
        for node in facts.tree.attributes.get(name, ()):
            use = facts.tree.parent[node] if last_name(facts.tree.parent[node]) == "data" else node
            above = facts.tree.parent[use]
            is_written = written_by(facts, facts.tree.call_of(above) or above) is use
            if (is_written or isinstance(getattr(use, "ctx", None), ast.Store)) and is_compiled(facts, node):
                found.add(name)
    return found


@codemod.on(ast.Call, named="register_buffer", early=True)
def keep_state_in_parameters(site: Site[ast.Call]) -> None:
    """A buffer is a constant to the compiler, unless it is a Parameter."""
    facts, arguments = site.facts, site.node.args
    if (
        site.in_graph_mode
        and len(arguments) > 1
        and string_of(arguments[0]) in facts.once(_written_buffers)
        and may_be_tensor(facts, arguments[1])
        and last_name(arguments[1]) not in ("Parameter", "as_state")
    ):
        site.later(site.node, _wrap_buffer)


def _wrap_buffer(site: Site[ast.Call]) -> None:
    value = site.node.args[1]
    site.replace(value, site.at(value).wrapped("ms_compat.as_state"))


@codemod.on(ast.Attribute, named="data")
def read_without_data(site: Site[ast.Attribute]) -> cst.BaseExpression | None:
    """The compiler leaves `.data` to Python, and then knows neither the shape nor the type."""
    facts, node = site.facts, site.node
    if not (site.in_graph_mode and isinstance(node.ctx, ast.Load) and is_compiled(facts, node)):
        return None
    use: ast.AST = node
    while isinstance(above := facts.tree.parent[use], ast.Subscript) and isinstance(above.ctx, ast.Load):
        use = above
    is_written = written_by(facts, facts.tree.call_of(above) or above) is use or (
        isinstance(above, ast.AugAssign) and above.target is use
    )
    if is_written or facts.kind(node.value).tag is not Tag.TENSOR:
        return None
    return site.expression("ops.stop_gradient(x)", x=node.value)


@codemod.on(ast.Assign)
def drop_parameter(site: Site[ast.Assign]) -> cst.CSTNode | None:
    """A None that takes a Parameter's place stays among the parameters, where the compiler trips over it."""
    match site.node:
        case ast.Assign([ast.Attribute(owner, "weight" | "bias" as name)], ast.Constant(None)):
            if site.in_graph_mode and not is_self(owner) and site.facts.kind(owner).is_cell:
                return cst.Expr(site.expression(f'ms_compat.set_member(owner, "{name}", None)', owner=owner))
    return None
