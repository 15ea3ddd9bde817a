"""Finds the statements between a batch and its `backward()`, and whether they can be a function."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.inference import Definition
from pt2ms.analysis.kinds import Tag
from pt2ms.analysis.rules import hits_of
from pt2ms.analysis.tree import arguments_of, contains, dotted_parts, last_name, start
from pt2ms.analysis.usage import is_self
from pt2ms.transforms.hazards import HAZARDS
from pt2ms.transforms.support.statements import opens_its_line

_ON_THE_HOST = frozenset({"item", "numpy", "tolist", "print", "next", "float", "int"})
_NEEDS_THE_TAPE = (
    "DistributedDataParallel",
    "register_hook",
    "backward_hook",
    "retain_grad",
    "autograd.grad",
)
_PLAIN_VALUES = (Tag.BOOL, Tag.INT, Tag.FLOAT, Tag.STR, Tag.DTYPE, Tag.DEVICE, Tag.SHAPE)


class CannotOutline(Exception):
    """Its text is the reason, for the user."""


class Step(NamedTuple):
    loop: ast.For | ast.While
    forward: list[ast.stmt]
    backward: ast.stmt
    inputs: list[str]
    outputs: list[str]
    """The loss comes first."""
    owners: list[str]
    """The expressions that may hold weights."""


def outline(facts: Facts, call: ast.Call) -> Step:
    statement = facts.tree.statement_of(call)
    loop, loss = facts.tree.parent[statement], getattr(call.func, "value", None)
    if not isinstance(loop, ast.For | ast.While) or statement not in loop.body:
        raise CannotOutline("`backward` does not stand directly in a loop")
    if not isinstance(loss, ast.Name) or arguments_of(call) or facts.tree.parent[call] is not statement:
        raise CannotOutline("it is not a plain `loss.backward()`")
    if sum(contains(loop, other) for _, other in facts.tree.method_calls("backward")) > 1:
        raise CannotOutline("its loop has several backward passes")
    text = facts.index.modules.summaries[facts.path].text
    if feature := next((word for word in _NEEDS_THE_TAPE if word in text), None):
        raise CannotOutline(f"this file uses `{feature}`")
    if any(
        last_name(node).startswith(("requires_grad", "train", "eval")) for node in _settings_in(facts, loop)
    ):
        raise CannotOutline("its loop changes the model's mode, or what is trained")
    forward = _forward_pass(facts, loop.body[: loop.body.index(statement)], loss)
    if not all(
        opens_its_line(facts, part) and part.end_lineno != _next_line(loop, part) for part in (*forward, loop)
    ):
        raise CannotOutline("several statements share a line")
    inputs, owners = _free_values(facts, loop, forward)
    if place := facts.once(_first_obstacle):
        raise CannotOutline(f"the model has a graph finding, at {place}")
    return Step(loop, forward, statement, inputs, _outputs(facts, forward, loss), owners)


def _next_line(loop: ast.For | ast.While, statement: ast.stmt) -> int | None:
    return next((other.lineno for other in loop.body if start(other) > start(statement) != start(loop)), None)


def _settings_in(facts: Facts, loop: ast.AST) -> Iterator[ast.Attribute]:
    for node in ast.walk(loop):
        if isinstance(node, ast.Attribute) and (isinstance(node.ctx, ast.Store) or facts.tree.call_of(node)):
            yield node


def _calls_a_model(facts: Facts, node: ast.AST) -> bool:
    """Whether it may leave a history. That is any call which is not known to be harmless."""
    if not isinstance(node, ast.Call) or facts.qualified(node.func) or facts.row_of(node):
        return False
    callee = facts.kind(node.func)
    if isinstance(callee.target, Definition):
        return any(facts.kind(a).is_cell for a in arguments_of(node)) or not _is_self_contained(
            facts, callee.target
        )
    receiver = getattr(node.func, "value", None)
    is_of_tensors = f"Tensor.{last_name(node)}" in facts.table.rows or not node.args
    is_on_data = receiver and is_of_tensors and not facts.kind(receiver).is_cell and not is_self(receiver)
    return callee.is_cell or (callee.is_unknown and not is_on_data)


def _is_self_contained(facts: Facts, definition: Definition) -> bool:
    """Whether a function could reach weights only through its arguments."""
    file = facts.in_file(definition.path)
    function = file.tree.function_at(definition.position)
    for name in ast.walk(function):
        if isinstance(name, ast.Name) and not file.names.qualified(name):
            variable, kind = file.scopes.variable(name), file.kind(name)
            is_own = variable and variable.scope is not file.tree.root and contains(function, variable.scope)
            is_plain = kind.tag in _PLAIN_VALUES or kind.trait == "settings" or name.id == last_name(function)
            if is_self(name) or not (is_own or is_plain):
                return False
    return True


def _forward_pass(facts: Facts, block: list[ast.stmt], loss: ast.Name) -> list[ast.stmt]:
    bindings = facts.scopes.reaching(loss)
    last = max((i for i, s in enumerate(block) if any(contains(s, b) for b in bindings)), default=-1)
    calling = (i for i, s in enumerate(block) if any(_calls_a_model(facts, node) for node in ast.walk(s)))
    if (first := next(calling, len(block))) > last:
        raise CannotOutline("the loss is not computed in the same loop")
    forward = [s for s in block[first : last + 1] if last_name(getattr(s, "value", s)) != "zero_grad"]
    for statement in forward:
        targets = getattr(statement, "targets", [getattr(statement, "target", None)])
        names = [name for target in targets for name in getattr(target, "elts", [target])]
        if not (
            isinstance(statement, ast.Assign | ast.AugAssign) and all(isinstance(n, ast.Name) for n in names)
        ):
            raise CannotOutline(f"line {statement.lineno} of its forward pass is not a plain assignment")
        for node in ast.walk(statement):
            if isinstance(node, ast.Call) and _runs_on_the_host(facts, node):
                raise CannotOutline(f"its forward pass calls `{last_name(node)}`")
            if isinstance(node, ast.NamedExpr | ast.Set | ast.Lambda | ast.comprehension | ast.Starred):
                raise CannotOutline(f"line {statement.lineno} of its forward pass may not compile")
    return forward


def _runs_on_the_host(facts: Facts, call: ast.Call) -> bool:
    name, target = facts.qualified(call.func), facts.kind(call.func).target
    if isinstance(target, Definition):
        function = facts.in_file(target.path).tree.function_at(target.position)
        inner = (node for node in ast.walk(function) if isinstance(node, ast.Call | ast.With | ast.Try))
        is_risky = any(
            not isinstance(n, ast.Call) or last_name(n) in ("item", "numpy", "random") for n in inner
        )
        return is_risky or not _is_self_contained(facts, target)
    is_conversion = last_name(call) in _ON_THE_HOST and (name or last_name(call) not in ("float", "int"))
    return bool(is_conversion or (name and not name.startswith(("torch.", "math.", "builtins."))))


def _free_values(facts: Facts, loop: ast.stmt, forward: list[ast.stmt]) -> tuple[list[str], list[str]]:
    """What changes from round to round becomes a parameter. The rest is compiled in, and may hold weights."""
    inputs, owners = [], []
    names = (n for statement in forward for n in ast.walk(statement) if isinstance(n, ast.Name))
    for name in sorted(names, key=start):
        is_read = isinstance(name.ctx, ast.Load) or isinstance(facts.tree.parent[name], ast.AugAssign)
        variable = facts.scopes.variable(name)
        if not is_read or variable is None or facts.qualified(name):
            continue
        earlier = [s for s in forward if start(s) < start(facts.tree.statement_of(name))]
        if any(contains(s, binding) for s in earlier for binding in variable.bindings):
            continue
        if any(contains(loop, binding) for binding in variable.bindings):
            _check_input(facts, name, forward)
            inputs.append(name.id)
        elif variable.shared:
            raise CannotOutline(f"its forward pass reads `{name.id}`, which another function changes")
        elif owner := _owner(facts, loop, name):
            owners.append(owner)
    if not owners:
        raise CannotOutline("it does not show whose weights are trained")
    return list(dict.fromkeys(inputs)), list(dict.fromkeys(owners))


def _check_input(facts: Facts, name: ast.Name, forward: list[ast.stmt]) -> None:
    """The compiler takes anything but a tensor for a constant, and compiles again for each new one."""
    kind, above = facts.kind(name), facts.tree.parent[name]
    is_taken_apart = isinstance(above, ast.Subscript) and above.value is name
    is_taken_apart |= isinstance(above, ast.Attribute) and not (
        facts.tree.call_of(above) or above.attr == "shape"
    )
    is_carried = any(contains(s, binding) for s in forward for binding in facts.scopes.reaching(name))
    values = filter(None, map(facts.scopes.assigned_value, facts.scopes.reaching(name)))
    is_carried |= any(
        last_name(inner) == name.id and isinstance(facts.kind(value.func).target, Definition)
        for value in values
        if isinstance(value, ast.Call)
        for inner in value.args
    )
    if not kind.may_be_tensor or ((is_taken_apart or is_carried) and (kind.is_unknown or kind.presumed)):
        raise CannotOutline(f"`{name.id}` changes from step to step, and may not be a tensor")


def _owner(facts: Facts, loop: ast.stmt, name: ast.Name) -> str | None:
    above = facts.tree.parent[name]
    value = above if is_self(name) and isinstance(above, ast.Attribute) else name
    kind, spelled = facts.kind(value), dotted_parts(value)
    for node in ast.walk(loop):
        if (
            isinstance(node, ast.Attribute)
            and isinstance(node.ctx, ast.Store)
            and dotted_parts(node)[: len(spelled)] == spelled
        ):
            raise CannotOutline(f"its loop changes `{ast.unparse(node)}`, which would be compiled in")
    if kind.tag in _PLAIN_VALUES or kind.trait == "settings" or isinstance(kind.target, Definition):
        return None
    if kind.is_cell or kind.is_unknown:
        return ".".join(spelled)
    raise CannotOutline(f"its forward pass reads `{'.'.join(spelled)}`, which is neither a batch nor a model")


def _outputs(facts: Facts, forward: list[ast.stmt], loss: ast.Name) -> list[str]:
    outputs = [loss.id]
    for name in (n for s in forward for n in ast.walk(s) if isinstance(n, ast.Name)):
        variable = facts.scopes.variable(name) if isinstance(name.ctx, ast.Store) else None
        for load in variable.loads if variable else ():
            is_later_inside = any(contains(s, load) and start(load) > start(name) for s in forward)
            if name in facts.scopes.reaching(load) and not is_later_inside:
                if not facts.kind(load).may_be_tensor:
                    raise CannotOutline(f"`{name.id}` leaves its forward pass, and is not a tensor")
                outputs.append(name.id)
    return list(dict.fromkeys(outputs))


def _first_obstacle(facts: Facts) -> str | None:
    """A graph finding that will be left, in this file or in one that it imports."""
    pending, seen = [facts.path], {facts.path}
    for path in pending:
        file = facts if path == facts.path else Facts(path, facts.index, facts.table)
        if left := next((hit for _, hit in hits_of(file, HAZARDS) if not hit.fixed_by), None):
            return f"{facts.index.modules.summaries[path].path.name}:{getattr(left.node, 'lineno', 1)}"
        pending += sorted(facts.index.modules.edges[path] - seen)
        seen.update(pending)
    return None
