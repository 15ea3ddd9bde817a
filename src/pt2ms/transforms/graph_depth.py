"""Graph mode unrolls loops by recursion, and gives up at a depth of 1000."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from pt2ms.analysis.compiled import N, is_compiled
from pt2ms.analysis.constants import known_lengths, known_numbers
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.tree import Function, contains, start
from pt2ms.engine.codemod import Codemod
from pt2ms.engine.site import Site

codemod = Codemod("graph-depth", "With --mode graph, the recursion limit is raised for long loops.")

_DEFAULT_LIMIT = 1000
_CALLERS = 10  # Of that depth, about this much goes to the calls around the function.
_GENEROUS_LIMIT = 100_000  # The same in every file, so that importing one cannot lower another's.
_SET_LIMIT = re.compile(r"(?:set_recursion_limit\(\s*(?:recursion_limit\s*=)?|max_call_depth\s*=)\s*([\d_]*)")


class DeepLoop(NamedTuple):
    loop: ast.expr | ast.stmt
    """The longest of a function's loops."""
    rounds: int
    depth: int
    """Both count all of the function's loops, which add up."""


def rounds_of(facts: Facts, loop: ast.AST) -> int | None:
    match loop:
        case ast.For(_, source) | ast.ListComp(_, [ast.comprehension(_, source)]):
            return int(max(known_lengths(facts, source), default=0)) or None
        case ast.GeneratorExp(_, [clause]):
            return int(max(known_lengths(facts, clause.iter), default=0)) or None
        case ast.While(ast.Compare(ast.Name() as counter, [ast.Lt() | ast.LtE()], [bound])):
            steps = (
                known_numbers(facts, statement.value)
                for statement in loop.body
                if isinstance(statement, ast.AugAssign) and getattr(statement.target, "id", "") == counter.id
            )
            first, last = known_numbers(facts, counter), known_numbers(facts, bound)
            if first and last and (step := max(next(steps, []), default=0)) > 0:
                return max(int((max(last) - min(first)) / step), 0)
    return None


def _cost(facts: Facts, block: list[ast.stmt]) -> tuple[int, int]:
    """Rounds and depth. Measured: a round takes two levels, and an `if` one; loops in a row add up."""
    rounds = depth = 0
    for statement in block:
        if isinstance(statement, ast.If):
            more, deeper = max(_cost(facts, statement.body), _cost(facts, statement.orelse))
            rounds, depth = rounds + more, depth + deeper + 1
        elif isinstance(statement, ast.For | ast.While):
            times = rounds_of(facts, statement) or 1
            more, deeper = _cost(facts, statement.body)
            rounds, depth = rounds + times * max(more, 1), depth + times * (deeper + 2)
        elif isinstance(statement, ast.With):
            more, deeper = _cost(facts, statement.body)
            rounds, depth = rounds + more, depth + deeper
    return rounds, depth


def recursion_limit(facts: Facts) -> float:
    """The highest that the program sets; infinite if it computes one."""
    summaries = facts.index.modules.summaries
    texts = (s.text for path, s in summaries.items() if facts.index.program(path) is facts.program)
    given = (number for text in texts for number in _SET_LIMIT.findall(text))
    return max((int(number) if number else float("inf") for number in given), default=_DEFAULT_LIMIT)


def _outside_constructors(facts: Facts, *kinds: type[N]) -> Iterator[N]:
    """Counting rounds costs less than proving that they are compiled, so it comes first."""
    nodes = (node for kind in kinds for node in facts.tree.all(kind))
    return (node for node in nodes if getattr(facts.tree.function_of(node), "name", "__init__") != "__init__")


def deep_loops(facts: Facts) -> list[DeepLoop]:
    by_function: dict[Function | None, list[ast.For | ast.While]] = {}
    for loop in _outside_constructors(facts, ast.For, ast.While):
        by_function.setdefault(facts.tree.function_of(loop), []).append(loop)  # type: ignore[arg-type]
    found = [
        DeepLoop(
            max(loops, key=lambda loop: (_cost(facts, [loop]), -loop.lineno)), *_cost(facts, function.body)
        )
        for function, loops in by_function.items()
        if function
    ]
    for node in _outside_constructors(facts, ast.ListComp, ast.GeneratorExp):  # Each gives its depth back.
        if rounds := rounds_of(facts, node):
            found.append(DeepLoop(node, rounds, 2 * rounds))
    found = [
        item for item in found if item.depth + _CALLERS > _DEFAULT_LIMIT and is_compiled(facts, item.loop)
    ]
    for node, name in facts.outside_names:  # Its `construct` is a loop too.
        if (
            name.endswith((".Sequential", ".SequentialCell"))
            and (call := facts.tree.call_of(node))
            and call.args
        ):
            layers = call.args[0].value if isinstance(call.args[0], ast.Starred) else call.args[0]
            rounds = int(max(known_lengths(facts, layers), default=0))
            found.append(DeepLoop(call, rounds, 2 * rounds))
    found = [item for item in found if item.depth + _CALLERS > _DEFAULT_LIMIT]
    return [item for item in found if item.depth + _CALLERS > facts.once(recursion_limit)]


def can_raise_limit(facts: Facts) -> bool:
    """A limit of the program's own might be set later, and win."""
    return facts.once(recursion_limit) == _DEFAULT_LIMIT


@codemod.on(ast.Module, early=True)
def raise_limit(site: Site[ast.Module]) -> None:
    loops = site.facts.once(deep_loops) if site.in_graph_mode else []
    if loops and can_raise_limit(site.facts):
        first = min((item.loop for item in loops), key=start)
        rounds, depth = max((item.rounds, item.depth) for item in loops)
        call = site.code(f"mindspore.set_recursion_limit({max(_GENEROUS_LIMIT, 2 * depth):_})")
        holder = next(statement for statement in site.node.body if contains(statement, first))
        site.insert_before(holder, f"{call}  # Graph mode unrolls {rounds} rounds below.", "", "")
