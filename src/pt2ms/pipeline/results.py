"""What a conversion returns. Nothing here prints, and only `Conversion.write` writes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pt2ms.findings import Finding
from pt2ms.output.copying import write_copy
from pt2ms.output.diff import display_path, unified_diff
from pt2ms.output.writing import Write, write_all
from pt2ms.sources.requirements import Requirement
from pt2ms.sources.source import Cells, place_in


@dataclass(frozen=True)
class Change:
    """A file's bytes before and after. `before` is None for a new file."""

    path: Path
    before: bytes | None = field(repr=False)
    after: bytes = field(repr=False)
    original: str = field(repr=False)
    """The Python code in `before`; for a notebook, its code cells in order."""
    code: str = field(repr=False)
    """The Python code in `after`."""

    @property
    def changed(self) -> bool:
        return self.before != self.after

    @property
    def diff(self) -> bytes:
        """Bytes, because each file keeps its own encoding."""
        return unified_diff(display_path(self.path), self.before, self.after)

    def as_write(self) -> Write:
        return Write(self.path, self.before, self.after, like=None if self.before is None else self.path)


@dataclass(frozen=True)
class FileResult(Change):
    findings: tuple[Finding, ...] = ()
    """What is left to do by hand."""
    rewrites: Mapping[str, int] = field(default_factory=Counter)
    """How many rewrites each codemod made."""
    plain: int = 0
    """Rewrites to plain MindSpore."""
    helped: int = 0
    """Rewrites that use `ms_compat.py`."""
    helpers: frozenset[str] = frozenset()
    """Every name that the converted code takes from `ms_compat.py`."""
    namespaces: Mapping[str, Mapping[str, str]] = field(default_factory=dict, repr=False)
    cells: Cells = field(default=(), repr=False)

    def place(self, finding: Finding) -> tuple[int | None, int]:
        """The finding's cell, which is None outside notebooks, and its line there."""
        return place_in(self.cells, finding.line)


@dataclass(frozen=True)
class SupportFile(Change):
    """An `ms_compat.py`: one that holds helpers, or one that forwards to it."""

    added: tuple[str, ...] = ()
    """The helpers that this conversion asks for and the file did not have."""
    unknown: tuple[str, ...] = ()
    """Names that the code takes from it, but that neither it nor pt2ms defines."""
    forwards_to: Path | None = None


@dataclass(frozen=True)
class Failure:
    """A file that is left untouched, and why."""

    path: Path
    message: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{display_path(self.path)}{f':{self.line}' if self.line else ''}: {self.message}"


@dataclass(frozen=True)
class SourceResult(FileResult):
    """What `convert_source` returns."""

    support: str | None = field(default=None, repr=False)
    """The `ms_compat.py` that the code imports, if it needs one."""


@dataclass(frozen=True)
class Conversion:
    """What `convert_paths` returns. Every list is sorted by path."""

    top: Path
    """The folder that holds the targets."""
    targets: tuple[Path, ...] = ()
    """The files and folders that were asked for."""
    output: Path | None = None
    files: tuple[FileResult, ...] = ()
    support_files: tuple[SupportFile, ...] = ()
    failures: tuple[Failure, ...] = ()
    links: tuple[Path, ...] = ()
    """Links that lead out of the tree, and were not followed."""
    requirements: tuple[Requirement, ...] = ()
    """The project's declared dependencies on PyTorch, which are not changed."""

    @property
    def changes(self) -> tuple[Change, ...]:
        """The files that differ, support files included."""
        return tuple(file for file in (*self.files, *self.support_files) if file.changed)

    @property
    def diff(self) -> bytes:
        return b"".join(change.diff for change in self.changes)

    @property
    def findings(self) -> tuple[tuple[Path, Finding], ...]:
        return tuple((file.path, finding) for file in self.files for finding in file.findings)

    def destination(self, change: Change) -> Path:
        """Where `write` puts the file."""
        return self.output / change.path.relative_to(self.top) if self.output else change.path

    def write(self) -> None:
        """Write every change, in place or as a copy in `output`; or write none and raise WriteError."""
        if self.output:
            contents = {file.path: file.after for file in (*self.changes, *self.support_files)}
            write_copy(self.targets[0], self.output, contents)
        else:
            helpers_first = reversed(self.changes)
            write_all([change.as_write() for change in helpers_first], self.top)
