"""Variables that the compiler cannot find: it wants each one assigned on every way to its use."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from pt2ms.analysis.compiled import is_compiled
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.scopes import LOOPS, Variable
from pt2ms.analysis.tree import Function, contains, end, start
from pt2ms.analysis.usage import is_self
from pt2ms.transforms.support.compiled_tensors import is_data_dependent
from pt2ms.transforms.support.statements import opens_its_line


class Unset(NamedTuple):
    use: ast.Name
    cause: ast.stmt
    """The loop that the variable does not outlive, or the `if` that assigns it on one side only."""
    start: ast.stmt | None
    """Where `name = None` would mend it."""


def always_assigns(block: list[ast.stmt], targets: list[ast.AST]) -> bool:
    """Whether every way through the block either assigns one of `targets` or leaves."""
    for statement in block:
        if isinstance(statement, ast.If):
            if always_assigns(statement.body, targets) and always_assigns(statement.orelse, targets):
                return True
        elif isinstance(statement, ast.With):
            if always_assigns(statement.body, targets):
                return True
        elif isinstance(statement, ast.Return | ast.Raise | ast.Continue | ast.Break) or (
            isinstance(statement, ast.Assign | ast.AnnAssign)
            and any(contains(statement, target) for target in targets)
        ):
            return True
    return False


def is_assigned_before(facts: Facts, use: ast.AST, targets: list[ast.AST], within: ast.AST) -> bool:
    """Whether every way from the start of `within` to `use` assigns one of `targets`."""
    for node in facts.tree.ancestors(use):
        if (
            isinstance(node, ast.For)
            and not contains(node.iter, use)
            and any(contains(node.target, target) for target in targets)
        ):
            return True
        if node is within:
            break
        if isinstance(node, ast.stmt):
            block = facts.tree.block_of(node)
            if always_assigns(block[: block.index(node)], targets):
                return True
    return False


def unset_variables(facts: Facts) -> list[Unset]:
    stored = (name for name in facts.tree.all(ast.Name) if isinstance(name.ctx, ast.Store))
    nested = (name for name in stored if _is_in_a_block(facts, name) and is_compiled(facts, name))
    variables = dict.fromkeys(map(facts.scopes.variable, nested))
    local = (v for v in variables if v and isinstance(v.scope, Function) and not v.shared)
    found = (min(_unset(facts, v), key=lambda item: start(item.cause), default=None) for v in local)
    return [item for item in found if item]


def _is_in_a_block(facts: Facts, name: ast.Name) -> bool:
    statement = facts.tree.statement_of(name)
    return isinstance(statement, LOOPS) or not isinstance(facts.tree.parent[statement], Function)


def _around(facts: Facts, node: ast.AST, variable: Variable, *kinds: type[ast.stmt]) -> list[ast.stmt]:
    above = facts.tree.ancestors(node)
    return [block for block in above if isinstance(block, kinds) and contains(variable.scope, block)]


def _unset(facts: Facts, variable: Variable) -> Iterator[Unset]:
    assert isinstance(variable.scope, Function)
    updated = [b for b in variable.bindings if isinstance(facts.tree.parent[b], ast.AugAssign)]
    for use in (*variable.loads, *updated):
        assert isinstance(use, ast.Name)
        if is_assigned_before(facts, use, variable.bindings, variable.scope):
            continue
        for binding in facts.scopes.reaching(use) if facts.scopes.runs_in(use, variable.scope) else ():
            for cause in _around(facts, binding, variable, ast.If, *LOOPS):
                if _loses(facts, cause, variable, use) and not _exists_before(facts, variable, cause):
                    first = next(statement for statement in variable.scope.body if contains(statement, cause))
                    is_stuck = isinstance(cause, ast.While) and is_data_dependent(facts, cause)
                    yield Unset(use, cause, first if opens_its_line(facts, first) and not is_stuck else None)


def _loses(facts: Facts, cause: ast.stmt, variable: Variable, use: ast.Name) -> bool:
    if not isinstance(cause, ast.If):
        return not contains(cause, use) or _is_carried(facts, use, variable, cause)
    if contains(cause, use) or always_assigns([cause], variable.bindings):
        return False
    # The parser drops an assignment that a setting turns off, so it must be able to drop the use as well.
    guards = [
        a for a in facts.tree.ancestors(use) if isinstance(a, ast.If | ast.IfExp) and not contains(a, cause)
    ]
    is_dropped = not guards or any(isinstance(a, ast.If) and _is_setting(a.test) for a in guards)
    return not (_is_setting(cause.test) and is_dropped)


def _is_setting(test: ast.expr) -> bool:
    """Whether the parser can decide a test by itself, and so never sees the other side."""
    match test:
        case ast.BoolOp(_, values):
            return all(map(_is_setting, values))
        case ast.UnaryOp(ast.Not(), operand):
            return _is_setting(operand)
        case ast.Compare(left, [sign], [ast.Constant()]):
            return not isinstance(sign, ast.In | ast.NotIn) and _is_setting(left)
    return isinstance(test, ast.Attribute) and is_self(test.value)


def _exists_before(facts: Facts, variable: Variable, cause: ast.AST) -> bool:
    statement = next(s for s in variable.scope.body if contains(s, cause))  # type: ignore[attr-defined]
    earlier = [binding for binding in variable.bindings if start(binding) < start(cause)]
    if any(isinstance(b, ast.arg) for b in earlier) or is_assigned_before(
        facts, cause, earlier, variable.scope
    ):
        return True
    # An earlier statement may have assigned it, and `name = None` must not undo that.
    outside = (binding for binding in earlier if not contains(statement, binding))
    return any(not _around(facts, binding, variable, *LOOPS) for binding in outside)


def _is_carried(facts: Facts, use: ast.Name, variable: Variable, loop: ast.AST) -> bool:
    """The assignment must come later, or in some rounds only: two `if`s on one setting do not count."""
    if is_assigned_before(facts, use, variable.bindings, loop):
        return False
    counters = {name.id for name in ast.walk(getattr(loop, "target", loop)) if isinstance(name, ast.Name)}
    for binding in variable.bindings:
        if contains(loop, binding) and end(facts.tree.statement_of(binding)) <= start(use):
            tests = [
                a.test for a in facts.tree.ancestors(binding) if isinstance(a, ast.If) and contains(loop, a)
            ]
            if not any(getattr(name, "id", "") in counters for test in tests for name in ast.walk(test)):
                return False
    return True
