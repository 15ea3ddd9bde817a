"""The library's entry points for checking."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pt2ms.analysis.compiled import is_jitted, uses_jit
from pt2ms.analysis.facts import Facts
from pt2ms.analysis.index import Dialect, ProjectIndex
from pt2ms.analysis.rules import Hit, Level, Rule, hits_of
from pt2ms.checks.catalogue import RULES
from pt2ms.engine.options import Mode
from pt2ms.findings import MARK, SourceError
from pt2ms.mappings.table import BUILT_IN
from pt2ms.pipeline.project import Progress, load_module, load_project
from pt2ms.pipeline.results import Failure
from pt2ms.pipeline.settings import checked_mode, checked_names
from pt2ms.pipeline.workers import run_each
from pt2ms.sources.discovery import StrPath
from pt2ms.sources.source import Source, place_in


@dataclass(frozen=True)
class Problem:
    """One finding of `pt2ms check`. Lines and columns count from 1; in a notebook, within the cell."""

    path: Path
    cell: int | None
    line: int
    column: int
    name: str
    level: Level
    message: str
    source: str
    """The line."""
    error: str
    remedy: str
    fixed_by: str | None
    """The codemod that mends it, if any does."""

    @property
    def fix_command(self) -> str | None:
        needs_graph = self.fixed_by and self.fixed_by.startswith("graph-")
        return self.fixed_by and f"pt2ms convert{' --mode graph' if needs_graph else ''}"


@dataclass(frozen=True)
class CheckResult:
    problems: tuple[Problem, ...]
    """By path, then by place."""
    files: tuple[Path, ...]
    """Those that were checked."""
    failures: tuple[Failure, ...]


def check_source(
    source: str | bytes,
    *,
    filename: StrPath | None = None,
    mode: Mode = "pynative",
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> tuple[Problem, ...]:
    """Check one module. Raises SourceError if it cannot be decoded or parsed.

    With a `filename`, the modules that it imports are read from that file's project.
    """
    rules, mode = _chosen(select, ignore), checked_mode(mode)
    decoded, index = load_module(source, filename)
    return _Checker({decoded.path: decoded}, index, rules, mode)(decoded.path)


def check_paths(
    paths: StrPath | Iterable[StrPath],
    *,
    mode: Mode = "pynative",
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    exclude: Sequence[str] = (),
    jobs: int = 1,
    progress: Progress | None = None,
) -> CheckResult:
    """Check files and folders as one project. `select` and `ignore` name findings.

    Raises UsageError for bad arguments; a file that cannot be read is among the result's `failures`.
    """
    rules, mode = _chosen(select, ignore), checked_mode(mode)
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    report = progress or (lambda done, total: None)
    project = load_project(paths, exclude, jobs, progress=lambda done, total: report(done, 2 * total))
    sizes = {path: len(source.text) for path, source in project.sources.items()}
    found: dict[Path, tuple[Problem, ...]] = {}
    errors = dict(project.errors)
    checker = _Checker(project.sources, project.index, rules, mode)
    for done, (path, result) in enumerate(run_each(checker, sizes, jobs), 1):
        if isinstance(result, SourceError):
            errors[path] = result
        else:
            found[path] = result
        report(len(sizes) + done, 2 * len(sizes))
    return CheckResult(
        problems=tuple(problem for path in sorted(found) for problem in found[path]),
        files=tuple(sorted(found)),
        failures=tuple(Failure(path, errors[path].message, errors[path].line) for path in sorted(errors)),
    )


def _chosen(select: Sequence[str], ignore: Sequence[str]) -> tuple[str, ...]:
    names = [rule.name for rule in RULES]
    selected = checked_names(select, names, "finding") or set(names)
    return tuple(selected - checked_names(ignore, names, "finding"))


@dataclass(frozen=True)
class _Checker:
    sources: dict[Path, Source]
    index: ProjectIndex
    names: tuple[str, ...]
    mode: Mode

    def __call__(self, path: Path) -> tuple[Problem, ...]:
        source = self.sources[path]
        is_idle = self.mode != "graph" and self.index.dialect(os.fspath(path)) is Dialect.UNRELATED
        if (
            is_idle
            and not self.index.concerns(path)
            and MARK not in source.text
            and "torch" not in source.text
        ):
            return ()
        try:
            hits = self._hits(Facts(os.fspath(path), self.index, BUILT_IN))
        except RecursionError:
            raise SourceError("nested too deeply to check; split the longest expression") from None
        return _problems(source, hits)

    def _hits(self, facts: Facts) -> list[tuple[Rule, Hit]]:
        rules = [rule for rule in RULES if rule.name in self.names]
        if self.mode == "graph":
            return list(hits_of(facts, rules))
        hits = list(hits_of(facts, [rule for rule in rules if rule.scope != "graph"]))
        if uses_jit(facts):  # What is under `jit` is compiled in PyNative mode too.
            more = hits_of(facts, [rule for rule in rules if rule.scope == "graph"])
            hits += [(rule, hit) for rule, hit in more if is_jitted(facts, hit.node)]
        return hits


def _problems(source: Source, hits: list[tuple[Rule, Hit]]) -> tuple[Problem, ...]:
    if not hits:
        return ()
    cells = source.cells(source.text)
    lines = source.readable(source.text).encode("utf-8", "surrogatepass").splitlines()
    problems = []
    for rule, hit in hits:
        number, offset = hit.node.lineno, hit.node.col_offset  # type: ignore[attr-defined]
        text, before = (
            part.decode(errors="replace") for part in (lines[number - 1], lines[number - 1][:offset])
        )
        cell, line = place_in(cells, number)
        texts = (hit.message, text, hit.error or rule.error, hit.remedy or rule.remedy)
        problems.append(
            Problem(source.path, cell, line, len(before) + 1, rule.name, rule.level, *texts, hit.fixed_by)
        )
    # A mark that only repeats a finding on its line is left out.
    repeated = {(p.cell, p.line, f"`{p.name}` was left") for p in problems}
    kept = (p for p in problems if (p.cell, p.line, p.message) not in repeated)
    return tuple(sorted(kept, key=lambda p: (p.cell or 0, p.line, p.column, p.name, p.message)))
