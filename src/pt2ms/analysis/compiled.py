"""Which code graph mode compiles: each `construct`, what is under `jit`, and all that those call."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TypeVar

from pt2ms.analysis.classes import ClassRef, Family
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.index import ProjectIndex
from pt2ms.analysis.inference import Definition, Inference
from pt2ms.analysis.mentions import member_mentions, mentions_of
from pt2ms.analysis.tree import Function, contains, last_name, start
from pt2ms.analysis.usage import is_self

N = TypeVar("N", bound=ast.AST)

_RUN_BY_PYTHON = frozenset({"constexpr", "_primexpr", "lru_cache", "cache"})
_JIT = frozenset({"mindspore.jit", "mindspore.common.api.jit", "mindspore.graph.api.jit"})
_DIFFERENTIATORS = frozenset(
    f"mindspore.{package}{name}" for package in ("", "ops.") for name in ("grad", "value_and_grad")
)
_FIXED_CONDITION = re.compile(r"#\s*@jit\.cond:\s*(True|False)")


def source_lines(facts: Facts) -> list[str]:
    return re.split(r"\r\n|\r|\n", facts.index.modules.summaries[facts.path].text)


def is_compiled(facts: Facts, node: ast.AST) -> bool:
    """Whether `node` is compiled under GRAPH_MODE."""
    function = facts.tree.function_of(node)
    if function is None or not facts.once(_Reach, False).includes(facts, function):
        return False
    return start(node) >= start(function.body[0]) and not _is_skipped(facts, node)


def uses_jit(facts: Facts) -> bool:
    return any(name in _JIT for _, name in facts.outside_names)


def is_jitted(facts: Facts, node: ast.AST) -> bool:
    """Whether `node` is compiled in PyNative mode too."""
    function = facts.tree.function_of(node)
    return function is not None and facts.once(_Reach, True).includes(facts, function)


def compiled(facts: Facts, *kinds: type[N]) -> Iterator[N]:
    return (node for kind in kinds for node in facts.tree.all(kind) if is_compiled(facts, node))


def is_compiled_in(facts: Facts, file: Inference, node: ast.AST) -> bool:
    """As `is_compiled`, for a node of another file."""
    function = file.tree.function_of(node)
    return function is not None and facts.once(_Reach, False).includes(file, function)


@lru_cache(maxsize=2)
def _verdicts(index: ProjectIndex, only_jit: bool) -> dict[Definition, bool]:
    """Kept for the whole project, since a search parses the files of a function's callers."""
    return {}


class _Reach:
    def __init__(self, facts: Facts, only_jit: bool) -> None:
        self._facts, self._only_jit = facts, only_jit
        self._known = _verdicts(facts.index, only_jit)

    def includes(self, file: Inference, function: Function) -> bool:
        definition = Definition(file.path, start(function))
        if definition not in self._known:
            self._known[definition] = self._search(definition)
        return self._known[definition]

    def _search(self, first: Definition) -> bool:
        """Goes from callees to their callers, until it meets a function where compiling starts."""
        pending: list[Iterator[Definition]] = [iter([first])]
        seen: set[Definition] = set()
        while pending:
            if (definition := next(pending[-1], None)) is None:
                pending.pop()
            elif definition not in seen and self._known.get(definition) is not False:
                seen.add(definition)
                file = self._facts.in_file(definition.path)
                function = file.tree.function_at(definition.position)
                if isinstance(function, ast.Lambda) or _is_left_to_python(function):
                    continue
                if self._known.get(definition) or self._is_entry(file, function):
                    return True
                pending.append(
                    Definition(other.path, start(caller)) for other, caller in _callers(file, function)
                )
        self._known.update(dict.fromkeys(seen, False))
        return False

    def _is_entry(self, file: Inference, function: Function) -> bool:
        if any(file.names.qualified(getattr(d, "func", d)) in _JIT for d in function.decorator_list):
            return True
        owner = file.scopes.scope_of(function)
        if isinstance(owner, ast.ClassDef):
            ref = ClassRef(file.path, owner.lineno)
            is_module = file.index.classes.family(ref) is not Family.OTHER or is_function_class(file, ref)
            return not self._only_jit and is_module and function.name in ("construct", "forward", "bprop")
        variable = file.scopes.variables(function.name).get(owner)
        calls = (file.tree.parent[load] for load in (variable.loads if variable else ()))
        takers = {file.names.qualified(call.func) for call in calls if isinstance(call, ast.Call)}
        return bool(takers & (_JIT if self._only_jit else _JIT | _DIFFERENTIATORS))


def is_function_class(file: Inference, ref: ClassRef) -> bool:
    """Whether it is an operation with a gradient written by hand."""
    bases = file.index.classes.outside_bases(ref)
    return any(base.endswith("Function") and base.startswith(("torch.", "ms_compat.")) for base in bases)


def _is_left_to_python(function: Function) -> bool:
    return function.name == "__init__" or any(last_name(d) in _RUN_BY_PYTHON for d in function.decorator_list)


def _callers(file: Inference, function: Function) -> Iterator[tuple[Inference, Function]]:
    for other, mention in mentions_of(file, function):
        if caller := other.tree.function_of(mention):
            yield other, caller
        match other.tree.parent[mention]:  # self.activation = swish
            case ast.Assign([ast.Attribute(receiver, name)]) if is_self(receiver):
                if owner := other.tree.enclosing(mention, ast.ClassDef):
                    for user, use in member_mentions(other, ClassRef(other.path, owner.lineno), name):
                        if caller := user.tree.function_of(use):
                            yield user, caller


def _fixed_conditions(facts: Facts) -> list[tuple[ast.If, bool]]:
    lines = facts.once(source_lines)
    found = ((node, _FIXED_CONDITION.search(lines[node.lineno - 1])) for node in facts.tree.all(ast.If))
    return [(node, comment[1] == "True") for node, comment in found if comment]


def _is_skipped(facts: Facts, node: ast.AST) -> bool:
    """The compiler reads one side only of an `if` with the comment `@jit.cond: True`, or False."""
    for branching, value in facts.once(_fixed_conditions):
        taken, skipped = (branching.body, branching.orelse)[:: 1 if value else -1]
        if taken and isinstance(taken[-1], ast.Return | ast.Raise):
            block = facts.tree.block_of(branching)
            skipped = [*skipped, *block[block.index(branching) + 1 :]]
        if any(contains(statement, node) for statement in skipped):
            return True
    return False
