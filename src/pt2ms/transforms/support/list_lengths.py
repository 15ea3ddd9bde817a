"""Proves, from a constructor, that a cell list has as many items as some number says."""

import ast

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.tree import contains, dotted_parts, last_name
from pt2ms.analysis.usage import is_changed, is_self


def has_length(facts: Facts, cells: ast.expr, count: ast.expr) -> bool:
    match count:
        case ast.Call(callee, [measured]) if facts.qualified(callee) == "builtins.len":
            if dotted_parts(measured) == dotted_parts(cells):
                return True
            wanted = _length(facts, measured)
        case _:
            wanted = _meaning(facts, count)
    return wanted is not None and wanted == _length(facts, cells)


def changes_of(facts: Facts, node: ast.expr) -> list[ast.Attribute] | None:
    """Each place where `self.name` is assigned or mutated; None if there may be some that we cannot see."""
    owner = facts.tree.enclosing(node, ast.ClassDef)
    if not (owner and isinstance(node, ast.Attribute) and is_self(node.value)):
        return None
    ref, classes = facts.ref(owner), facts.classes
    relatives = [*classes.lineage(ref), *classes.descendants(ref)][1:]
    if node.attr in facts.program.usage.changed_outside or any(
        node.attr in classes.summaries[relative].attributes for relative in relatives
    ):
        return None
    return [mention for mention in facts.self_mentions(owner, node.attr) if is_changed(facts.tree, mention)]


def _in_constructor(facts: Facts, statement: ast.AST) -> bool:
    """Directly in its body, so that it runs exactly once."""
    function = facts.tree.parent[statement]
    return isinstance(function, ast.FunctionDef) and function.name == "__init__"


def _meaning(facts: Facts, node: ast.expr) -> str | None:
    """A number in terms of the constructor's parameters."""
    match node:
        case ast.Constant(int(number)):
            return str(number)
        case ast.BinOp(left, operator, right):
            sides = [_meaning(facts, left), _meaning(facts, right)]
            return None if None in sides else f"{type(operator).__name__}{sides}"
        case ast.Call(callee, [measured]) if facts.qualified(callee) == "builtins.len":
            inner = _meaning(facts, measured)
            return inner and f"len({inner})"
        case ast.Name():
            variable = facts.scopes.variable(node)
            if (
                not variable
                or len(variable.bindings) != 1
                or getattr(variable.scope, "name", "") != "__init__"
            ):
                return None
            is_mutated = any(is_changed(facts.tree, load) for load in variable.loads)
            return None if is_mutated else f"{node.id}@{variable.scope.lineno}"  # type: ignore[attr-defined]
        case ast.Attribute(owner, name) if not is_self(owner):
            inner = _meaning(facts, owner)
            return None if inner is None or name in facts.program.usage.changed_outside else f"{inner}.{name}"
        case ast.Attribute():
            changes = changes_of(facts, node) or []
            if (
                len(changes) == 1
                and (value := facts.scopes.assigned_value(changes[0]))
                and not contains(value, node)
            ):
                is_earlier = changes[0].lineno < node.lineno or facts.tree.function_of(
                    node
                ) is not facts.tree.function_of(value)
                if is_earlier and _in_constructor(facts, facts.tree.parent[changes[0]]):
                    return _meaning(facts, value)
    return None


def _iterations(facts: Facts, source: ast.expr) -> str | None:
    match source:
        case ast.Call(callee, [count] | [ast.Constant(0), count]) if (
            facts.qualified(callee) == "builtins.range"
        ):
            return _meaning(facts, count)
        case ast.Call(callee, [inner]) if facts.qualified(callee) == "builtins.enumerate":
            return _iterations(facts, inner)
    meaning = _meaning(facts, source)
    return meaning and f"len({meaning})"


def _length(facts: Facts, node: ast.expr) -> str | None:
    changes: list[ast.expr]
    match node:
        case ast.Call(callee, arguments) if last_name(callee) in ("ModuleList", "CellList", "list"):
            return _length(facts, arguments[0]) if arguments else None if node.keywords else "0"
        case ast.List(items) | ast.Tuple(items):
            return None if any(isinstance(item, ast.Starred) for item in items) else str(len(items))
        case ast.ListComp(_, [clause]) | ast.GeneratorExp(_, [clause]):
            return None if clause.ifs else _iterations(facts, clause.iter)
        case ast.Name() if (variable := facts.scopes.variable(node)) and len(variable.bindings) == 1:
            mutations = [load for load in variable.loads if is_changed(facts.tree, load)]
            changes = [variable.bindings[0], *mutations]  # type: ignore[list-item]
            if any(change.lineno > node.lineno for change in mutations):
                return None
        case _:
            changes = list(changes_of(facts, node) or ())
    if not changes or not _in_constructor(facts, facts.tree.parent[changes[0]]):
        return None
    value = facts.scopes.assigned_value(changes[0])
    initial = _length(facts, value) if value else None
    if len(changes) == 1 or initial != "0":
        return initial if len(changes) == 1 else None
    loop = facts.tree.enclosing(changes[1], ast.For)
    if not (loop and _in_constructor(facts, loop) and all(contains(loop, change) for change in changes[1:])):
        return None
    leaves_early = any(isinstance(inner, ast.Break | ast.Continue | ast.Return) for inner in ast.walk(loop))
    is_once_each = not leaves_early and not contains(loop, node) and _appends(loop.body, changes[1:]) == 1
    return _iterations(facts, loop.iter) if is_once_each else None


def _appends(block: list[ast.stmt], changes: list[ast.expr]) -> int | None:
    """How many items every path through a block appends."""
    total = 0
    for statement in block:
        if not any(contains(statement, change) for change in changes):
            continue
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(receiver, "append"))) if receiver in changes:
                total += 1
            case ast.If(_, body, orelse) if (count := _appends(body, changes)) == _appends(
                orelse, changes
            ) and count:
                total += count
            case _:
                return None
    return total
