"""Chooses the local names of the modules that rewritten code uses, and imports those it ends up using."""

import ast
import re
from functools import cached_property

from pt2ms.analysis.facts import Facts
from pt2ms.analysis.libraries import SUPPORT, needs_torch
from pt2ms.analysis.tree import string_of
from pt2ms.engine.edits import Edits

_FROM_MINDSPORE = ("Parameter", "Tensor", "mint", "nn", "ops")
_MODULES = ("builtins", "contextlib", "functools", "math", "mindspore", "typing", SUPPORT)
_BUILTINS = frozenset(
    {"list", "tuple", "int", "float", "bool", "len", "range", "zip", "enumerate", "isinstance", "max", "min"}
)


class Imports:
    def __init__(self, facts: Facts, edits: Edits, removes_torch: bool, support_import: str) -> None:
        self._facts, self._edits = facts, edits
        self._removes_torch = removes_torch
        self._support_import = support_import
        self._local: dict[str, str] = {}
        self._wanted: dict[str, str] = {}
        self._prelude: dict[str, None] = {}
        self._unedited_uses: list[tuple[int, str]] = []
        self.replaced: ast.stmt | None = None
        """The PyTorch import whose place MindSpore's should take."""

    @cached_property
    def _present(self) -> dict[str, str]:
        """The local name of each module that is imported at the top level, before any other code uses it."""
        found: dict[str, str] = {}
        for statement in self._facts.tree.root.body:
            for alias in statement.names if isinstance(statement, ast.Import | ast.ImportFrom) else ():
                name = alias.asname or alias.name.partition(".")[0]
                variables = self._facts.scopes.variables(name).values()
                bindings = [binding for variable in variables for binding in variable.bindings]
                targets = {
                    self._facts.names.of_alias(b) if isinstance(b, ast.alias) else None for b in bindings
                }
                if len(targets) == 1 and isinstance(target := targets.pop(), str):
                    found.setdefault(target, name)
        return found

    def is_free(self, name: str, meaning: str = "") -> bool:
        """Whether `name` can be bound at the top level without changing what other code means."""
        facts = self._facts
        if name in facts.program.star_victims and name not in _MODULES:
            return False

        def gives_way(target: object) -> bool:
            return target == meaning or (
                self._removes_torch and isinstance(target, str) and needs_torch(target)
            )

        bindings = [b for variable in facts.scopes.variables(name).values() for b in variable.bindings]
        if not all(isinstance(b, ast.alias) and gives_way(facts.names.of_alias(b)) for b in bindings):
            return False
        return bool(bindings) or name not in facts.tree.names or gives_way(facts.names.unbound(name))

    def spell(self, name: str, place: ast.AST) -> str:
        """How to write a template's `ops`, `mindspore` or `list` here. Other names stand for themselves."""
        if name in _BUILTINS:
            scopes = self._facts.scopes.variables(name)
            is_hidden = bool(scopes) and any(above in scopes for above in self._facts.tree.ancestors(place))
            return f"{self.spell('builtins', place)}.{name}" if is_hidden else name
        if name not in self._local:
            if name not in _FROM_MINDSPORE and name not in _MODULES:
                return name
            self._local[name] = self._choose(name, place)
        return self._local[name]

    def _choose(self, name: str, place: ast.AST) -> str:
        module = f"mindspore.{name}" if name in _FROM_MINDSPORE else name
        if module in self._present:
            return self._present[module]
        if name == SUPPORT and self._facts.tree.root in self._facts.scopes.variables(name):
            return name  # An earlier run imported it, perhaps under `try`.
        if name in _FROM_MINDSPORE and not self.is_free(name, module):
            return f"{self.spell('mindspore', place)}.{name}"
        local = name
        while name != SUPPORT and not self.is_free(local, module):
            local += "_"
        self._wanted[local] = name
        return local

    def note_use(self, code: str, place: ast.AST) -> None:
        """Have what `code` names imported ahead of `place`, although no rewrite there spells it."""
        self._unedited_uses.append((self._edits.span(place)[0], code))

    def define(self, statement: str, place: ast.AST) -> None:
        """Put a statement right after the imports, ahead of `place`."""
        self._prelude[statement] = None
        self.note_use(statement, place)

    def add(self) -> None:
        """Call once, after all rewriting."""
        written = sorted(
            [*((begin, text) for begin, _, text in self._edits.replacements), *self._unedited_uses]
        )
        first_use = {}
        for local in self._wanted:
            pattern = re.compile(rf"(?<![\w.]){local}\b")
            uses = (offset for offset, text in written if local in text and pattern.search(text))
            if (offset := next(uses, None)) is not None:
                first_use[local] = offset
        if not first_use:
            return
        plain = sorted(local for local in first_use if self._wanted[local] in _MODULES and local != SUPPORT)
        lines = [f"import {self._wanted[n]}" + (f" as {n}" if self._wanted[n] != n else "") for n in plain]
        if members := sorted(local for local in first_use if local in _FROM_MINDSPORE):
            lines.append(f"from mindspore import {', '.join(members)}")
        earliest = self._after_imports(min(first_use.values()))
        support = self._support_import.splitlines() if SUPPORT in first_use else []
        self._insert(earliest, [*support, *self._prelude])
        self._insert(
            min(earliest, self._edits.line_start(self.replaced.lineno)) if self.replaced else earliest, lines
        )

    def _after_imports(self, limit: int) -> int:
        """The start of the line after the imports that open the file, and no later than `limit`."""
        body = self._facts.tree.root.body
        last = None
        for index, statement in enumerate(body):
            is_docstring = (
                index == 0 and isinstance(statement, ast.Expr) and string_of(statement.value) is not None
            )
            if self._edits.line_start((statement.end_lineno or 0) + 1) > limit and not is_docstring:
                break
            if is_docstring or isinstance(statement, ast.Import | ast.ImportFrom):
                last = statement
            elif isinstance(statement, ast.FunctionDef | ast.ClassDef):
                break
        if last:
            return self._edits.line_start((last.end_lineno or 0) + 1)
        decorators = getattr(body[0], "decorator_list", ())
        return self._edits.line_start(min(node.lineno for node in (body[0], *decorators)))

    def _insert(self, offset: int, lines: list[str]) -> None:
        # Whatever uses an import comes after it, so `offset` is the start of a line.
        if lines:
            self._edits.insert(offset, "".join(line + self._edits.newline for line in lines), first=True)
