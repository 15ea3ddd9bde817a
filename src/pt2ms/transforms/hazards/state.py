"""State that a compiled graph does not keep, or keeps for too long."""

import ast
from collections.abc import Iterator

from pt2ms.analysis.classes import ClassRef
from pt2ms.analysis.compiled import compiled, is_compiled, is_compiled_in
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.inference import Definition
from pt2ms.analysis.mentions import member_mentions
from pt2ms.analysis.rules import Hit, quoted, rule
from pt2ms.analysis.scopes import LOOPS
from pt2ms.analysis.tree import Function, contains, last_name, method_of, start
from pt2ms.analysis.usage import LIST_MUTATORS, is_self
from pt2ms.transforms.graph_variables import Kept, is_computed, kept_attributes
from pt2ms.transforms.graph_writes import can_overwrite, written_by
from pt2ms.transforms.hazards.syntax import compiled_calls
from pt2ms.transforms.support.compiled_tensors import is_tensor


@rule(
    "graph-attribute-write",
    "Compiled code assigns an attribute of a cell, and reads it back.",
    error="no error: it reads the first call's value, or the old one, and no gradient passes",
    remedy="keep the value in a local variable or pass it on; keep lasting state in a Parameter",
    scope="graph",
)
def attribute_write(facts: Facts) -> Iterator[Hit]:
    for kept in facts.once(kept_attributes):
        first = kept.stores[0]
        if first.attr in facts.program.usage.buffers and not can_overwrite(facts, kept):
            message = (
                f"a graph overwrites the buffer {quoted(first)}, which keeps its shape and passes no gradient"
            )
            yield Hit(first, message)
        elif _is_parameter(facts, first) or _is_lazy(facts, kept):
            continue
        elif kept.is_read_elsewhere:
            yield Hit(first, f"in graph mode, other methods do not see this assignment to {quoted(first)}")
        elif kept.loads and is_computed(facts, kept):
            fix = "graph-variables" if kept.can_be_local else None
            yield Hit(first, f"in graph mode, {quoted(first)} does not hold what this call assigns", fix)
    for node in compiled(facts, ast.Attribute):
        if isinstance(node.ctx, ast.Store) and not is_self(node.value) and facts.kind(node.value).is_cell:
            yield Hit(node, f"in graph mode, {quoted(node.value)} does not see this assignment")
    for call, name in facts.once(compiled_calls).items():
        if name == "setattr":
            yield Hit(call, "in graph mode, nothing sees what `setattr` assigns")
    for _, call in facts.tree.method_calls("register_forward_pre_hook"):
        if call.args and _assigns_attributes(facts, call.args[0]):
            yield Hit(call, "in graph mode, the cell does not see what this hook assigns")


def _assigns_attributes(facts: Facts, hook: ast.expr) -> bool:
    target, function = facts.kind(hook).target, None
    if isinstance(target, Definition):
        function = facts.in_file(target.path).tree.function_at(target.position)
    elif isinstance(target, ClassRef) and (ref := facts.classes.definer(target, "__call__")):
        function = method_of(facts.in_file(ref.path).class_at(ref.line), "__call__")
    return any(
        last_name(node) == "setattr" or (isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
        for node in (ast.walk(function) if function else ())
    )


def _is_parameter(facts: Facts, store: ast.Attribute) -> bool:
    owner = facts.tree.enclosing(store, ast.ClassDef)
    mentions = member_mentions(facts, facts.ref(owner), store.attr) if owner else ()
    values = (file.scopes.assigned_value(node) for file, node in mentions if isinstance(node.ctx, ast.Store))
    made = (value for value in values if value and not contains(facts.tree.statement_of(store), value))
    return store.attr in facts.program.usage.buffers or "Parameter" in map(last_name, made)


def _is_lazy(facts: Facts, kept: Kept) -> bool:
    """`if self.cache is None: self.cache = ...` is left to Python, which gets it right."""
    tests = (
        [above.test for above in facts.tree.ancestors(store) if isinstance(above, ast.If)]
        for store in kept.stores
    )
    is_guarded = all(any(contains(test, load) for test in found for load in kept.loads) for found in tests)
    return is_guarded and not kept.is_read_elsewhere


@rule(
    "graph-lasting-change",
    "Compiled code changes a global, or a list or dict that the cell holds.",
    error="no error: the change is lost, or is not there in the next call",
    remedy="return the value, or keep it in a Parameter and use `ops.assign`",
    scope="graph",
)
def lasting_change(facts: Facts) -> Iterator[Hit]:
    local = {load for kept in facts.once(kept_attributes) if kept.can_be_local for load in kept.loads}
    for call, name in facts.once(compiled_calls).items():
        match call.func:
            case ast.Attribute(ast.Attribute(ast.Name("self")) as held) if name in LIST_MUTATORS:
                if held not in local:
                    yield Hit(call, f"graph mode loses this change to {quoted(held)}")
        if (
            isinstance(written := written_by(facts, call), ast.Attribute)
            and is_self(written.value)
            and is_tensor(facts, written)
            and written not in local
            and not _is_parameter(facts, written)
        ):
            yield Hit(call, f"graph mode takes {quoted(written)} for a constant, and loses this write")
    for update in compiled(facts, ast.AugAssign):
        match update.target:
            case ast.Subscript(ast.Attribute(ast.Name("self")) as held) if facts.kind(held).item:
                yield Hit(update, f"graph mode loses this change to {quoted(held)}")
    for declaration in compiled(facts, ast.Global):
        function = facts.scopes.scope_of(declaration)
        for node in ast.walk(function):
            if (
                isinstance(node, ast.Name)
                and isinstance(node.ctx, ast.Store)
                and node.id in declaration.names
            ):
                yield Hit(node, f"graph mode loses this change to the global `{node.id}`")


@rule(
    "graph-frozen-value",
    "An attribute, a global or a captured variable changes between calls of the graph that reads it.",
    error="no error: the value that it had at the first call is compiled in",
    remedy="pass it as an argument, or keep it in a Parameter and use `ops.assign`",
    scope="graph",
)
def frozen_value(facts: Facts) -> Iterator[Hit]:
    for node in facts.tree.all(ast.Attribute):
        if (
            isinstance(node.ctx, ast.Store)
            and _happens_again(facts, node)
            and not is_compiled(facts, node)
            and _is_compiled_in(facts, node)
        ):
            yield Hit(node, f"a compiled graph keeps the old value of {quoted(node)}")
    for use in compiled(facts, ast.Name):
        variable, reader = facts.scopes.variable(use), facts.tree.function_of(use)
        if variable is None or not isinstance(use.ctx, ast.Load) or reader is None:
            continue
        if not isinstance(variable.scope, Function | ast.Module) or variable.scope is reader:
            continue
        for binding in variable.bindings:
            loop = next((above for above in facts.tree.ancestors(binding) if isinstance(above, LOOPS)), None)
            is_outside = loop and not contains(loop, reader) and not is_compiled(facts, binding)
            if is_outside and isinstance(binding, ast.Name):
                yield Hit(
                    use, f"a compiled graph keeps the first `{use.id}`, which line {binding.lineno} changes"
                )
                break


def _happens_again(facts: Facts, store: ast.Attribute) -> bool:
    """Setting up a model once is no hazard: the assignment must be an update, or stand in a loop."""
    if getattr(facts.tree.function_of(store), "name", "") == "__init__":
        return False
    root = store.value
    loops = [above for above in facts.tree.ancestors(store) if isinstance(above, LOOPS)]
    # A loop over many objects assigns to each of them once.
    bindings = facts.scopes.reaching(root) if isinstance(root, ast.Name) else [root]
    is_repeated = any(not any(contains(loop, binding) for binding in bindings) for loop in loops)
    return (is_repeated and not is_self(root)) or isinstance(facts.tree.parent[store], ast.AugAssign)


def _is_compiled_in(facts: Facts, store: ast.Attribute) -> bool:
    ref = facts.kind(store.value).target
    if not isinstance(ref, ClassRef) or store.attr == "training":
        return False
    mentions = list(member_mentions(facts, ref, store.attr))
    if any(last_name(file.scopes.assigned_value(node) or node) == "Parameter" for file, node in mentions):
        return False
    return any(
        isinstance(node.ctx, ast.Load) and is_compiled_in(facts, file, node) for file, node in mentions
    )


@rule(
    "graph-late-set-train",
    "A new cell is called before its first `set_train`.",
    error="no error: the graph of the first call is kept, so dropout stays off",
    remedy="call `set_train(False)` before the first call",
    scope="graph",
)
def late_set_train(facts: Facts) -> Iterator[Hit]:
    for receiver, call in facts.tree.method_calls("set_train"):
        variable = facts.scopes.variable(receiver) if isinstance(receiver, ast.Name) else None
        made = facts.scopes.sole_value(receiver)
        if variable is None or not (isinstance(made, ast.Call) and facts.kind(made.func).target):
            continue
        earlier = [load for load in variable.loads if start(made) < start(load) < start(receiver)]
        runs = [
            load
            for load in earlier
            if facts.tree.call_of(load) and facts.scopes.runs_in(load, variable.scope)
        ]
        is_set = any(last_name(facts.tree.parent[load]) == "set_train" for load in earlier)
        turns_on = not any(getattr(argument, "value", True) is False for argument in call.args)
        if runs and turns_on and not is_set and facts.kind(made).is_cell and not is_tensor(facts, made):
            yield Hit(
                call, f"{quoted(receiver)} was compiled on line {runs[0].lineno}, before any `set_train`"
            )
