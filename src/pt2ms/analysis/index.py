"""Facts about a whole project, computed once from its files' summaries."""

import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from pt2ms.analysis.classes import Classes, ClassRef, Family
from pt2ms.analysis.kinds import Kind
from pt2ms.analysis.libraries import FRAMEWORK, needs_torch, root_of
from pt2ms.analysis.modules import Loader, Modules
from pt2ms.analysis.summary import FileSummary
from pt2ms.analysis.usage import Usage


class Dialect(Enum):
    TORCH = "names PyTorch, or defines a module"
    NEIGHBOUR = "names neither framework, but may be handed tensors by a file that does"
    MINDSPORE = "names MindSpore and not PyTorch, so only repairs apply"
    UNRELATED = "has nothing to do with either"


@dataclass
class Program:
    """Files that are connected by imports. Unconnected files cannot see each other's objects."""

    usage: Usage = field(default_factory=Usage)
    uses_torch: bool = False
    called_with_torch: set[str] = field(default_factory=set)
    """The names of what its PyTorch files call."""
    lists_may_hold_none: bool = False
    module_members: set[str] = field(default_factory=set)
    """Methods and attributes that its PyTorch modules define."""
    methods: set[str] = field(default_factory=set)
    """Methods that any of its classes defines."""
    other_methods: set[str] = field(default_factory=set)
    """Methods of classes that are no modules, or that keep their `forward` beside a `construct`."""
    star_victims: set[str] = field(default_factory=set)
    """Names that a new import could overwrite, in a file that uses a star import."""


class ProjectIndex:
    """`load` supplies imported files that are not among `summaries`, or None."""

    def __init__(self, summaries: Iterable[FileSummary], load: Loader | None = None) -> None:
        self.modules = Modules(summaries, load)
        self.classes = Classes(self.modules)
        self.answers: dict[Hashable, Kind] = {}
        """What inference has asked of one file on behalf of another."""
        self._programs = self._connect()
        self._dialects = {path: self._own_dialect(path) for path in self.modules.summaries}
        for path, summary in self.modules.summaries.items():
            program = self._programs[path]
            program.usage.update(summary.usage)
            if self._dialects[path] is Dialect.TORCH:
                program.uses_torch = True
                program.called_with_torch |= summary.called
            program.lists_may_hold_none |= "None" in summary.text and (
                "ModuleList" in summary.text or "CellList" in summary.text
            )
            if self.modules.star_modules(path):
                program.star_victims.update(n for n in summary.symbols if not self._is_framework(path, n))
        for ref in self.classes.summaries:
            self._note_class(ref)

    def _connect(self) -> dict[str, Program]:
        neighbours = {path: set(edges) for path, edges in self.modules.edges.items()}
        for path, edges in self.modules.edges.items():
            for other in edges:
                neighbours[other].add(path)
        programs: dict[str, Program] = {}
        for first in neighbours:
            program, pending = Program(), [first]
            while pending:
                if (path := pending.pop()) not in programs:
                    programs[path] = program
                    pending += neighbours[path]
        return programs

    def _note_class(self, ref: ClassRef) -> None:
        summary, program = self.classes.summaries[ref], self._programs[ref.path]
        family = self.classes.family(ref)
        program.methods |= summary.methods
        if family is Family.TORCH or (family is Family.MIXIN and program.uses_torch):
            # A `construct` without a `forward` is a port that was begun by hand, and no clash.
            ported = set() if "forward" in summary.methods else {"construct"}
            program.module_members |= (summary.methods | summary.attributes) - ported
        elif family is Family.OTHER:
            # Nobody calls an autograd Function's `forward` on an instance.
            is_function = "forward" in summary.methods and any(
                base.endswith("Function") for base in self.classes.outside_bases(ref)
            )
            program.other_methods |= set() if is_function else summary.methods
        elif {"forward", "construct"} <= summary.methods:
            program.other_methods.add("forward")

    def _is_framework(self, path: str, name: str) -> bool:
        target = self.modules.lookup(path, name)
        return isinstance(target, str) and (needs_torch(target) or target.startswith("mindspore"))

    def _own_dialect(self, path: str) -> Dialect | None:
        summary = self.modules.summaries[path]
        targets = [self.modules.imported(path, item) for item in summary.imports if item.name != "*"]
        libraries = [name for name in (*targets, *self.modules.outside_stars(path)) if isinstance(name, str)]
        if any(root_of(name) in FRAMEWORK for name in libraries):
            return Dialect.TORCH
        # An optional import of a library built on PyTorch outlives the conversion.
        if any(map(needs_torch, libraries)) and not summary.imports_mindspore:
            return Dialect.TORCH
        families = {self.classes.family(ClassRef(path, cls.line)) for cls in summary.classes}
        if summary.imports_mindspore or Family.CELL in families:
            return Dialect.MINDSPORE
        starred = self.modules.star_modules(path) and any(
            isinstance(target := self.modules.lookup(path, name), str) and needs_torch(target)
            for name in ("torch", "nn", "F")
        )
        return Dialect.TORCH if starred or Family.TORCH in families else None

    def dialect(self, path: str) -> Dialect:
        return self._dialects[path] or (
            Dialect.NEIGHBOUR if self.program(path).uses_torch else Dialect.UNRELATED
        )

    def program(self, path: str) -> Program:
        return self._programs[path]

    @property
    def paths(self) -> list[Path]:
        return [summary.path for summary in self.modules.summaries.values()]

    def summary(self, path: Path) -> FileSummary:
        return self.modules.summaries[os.fspath(path)]

    def imported_files(self, path: Path) -> frozenset[Path]:
        return frozenset(self.modules.summaries[other].path for other in self.modules.edges[os.fspath(path)])

    def import_root(self, path: Path) -> Path:
        """The first folder above the file that is not a package."""
        return Path(self.modules.import_root(os.fspath(path)) or os.sep)

    def concerns(self, path: Path) -> bool:
        """Whether any built-in codemod could change the file."""
        key = os.fspath(path)
        mixins = (self.classes.family(ClassRef(key, cls.line)) for cls in self.summary(path).classes)
        return self.dialect(key) is not Dialect.UNRELATED or Family.MIXIN in mixins
