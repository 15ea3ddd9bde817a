"""The first phase: read a project's files and index them."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pt2ms.analysis.index import ProjectIndex
from pt2ms.analysis.summary import FileSummary, summarize
from pt2ms.findings import SourceError
from pt2ms.pipeline.workers import attempt, run_each
from pt2ms.sources.discovery import StrPath, Tree, discover
from pt2ms.sources.layout import SUPPORT_FILE, project_root
from pt2ms.sources.reading import decode_source, read_source, wrap_text
from pt2ms.sources.source import Source

Progress = Callable[[int, int], None]
"""Called with the steps done and the steps in all."""


@dataclass(frozen=True)
class Project:
    tree: Tree
    sources: dict[Path, Source]
    """The files that could be read and parsed, sorted by path."""
    index: ProjectIndex
    errors: dict[Path, SourceError]
    """The other files."""


def load_project(
    paths: Iterable[StrPath],
    exclude: Sequence[str] = (),
    jobs: int = 1,
    skip: Path | None = None,
    progress: Progress | None = None,
) -> Project:
    """Raises UsageError for a path or a pattern that makes no sense."""
    tree = discover(paths, exclude, skip)
    sources: dict[Path, Source] = {}
    errors = dict(tree.errors)
    for path in tree.files:
        if isinstance(source := attempt(read_source, path), SourceError):
            errors[path] = source
        else:
            sources[path] = source

    summaries: dict[Path, FileSummary] = {}
    sizes = {path: len(source.text) for path, source in sources.items()}
    for done, (path, summary) in enumerate(run_each(_Summarizer(sources), sizes, jobs), 1):
        if isinstance(summary, SourceError):
            errors[path] = sources.pop(path).locate_error(summary)
        else:
            summaries[path] = replace(summary, text=sources[path].text)
        if progress:
            progress(done, len(sizes))
    index = ProjectIndex([summaries[path] for path in sources], NeighbourLoader(tree.root, frozenset(errors)))
    return Project(tree, sources, index, errors)


def load_module(source: str | bytes, filename: StrPath | None) -> tuple[Source, ProjectIndex]:
    """One module, and with a `filename` those that it imports. Raises SourceError."""
    path = Path(filename or "source.py").resolve()
    decoded = decode_source(path, source) if isinstance(source, bytes) else wrap_text(path, source)
    loader = NeighbourLoader(project_root(path.parent)) if filename else None
    try:
        return decoded, ProjectIndex([summarize(path, decoded.text)], loader)
    except SourceError as error:
        raise decoded.locate_error(error) from None


@dataclass(frozen=True)
class NeighbourLoader:
    """Summarises a module that is imported but not being converted, if it is part of the project."""

    root: Path
    broken: frozenset[Path] = frozenset()

    def __call__(self, path: Path) -> FileSummary | None:
        if not os.path.isfile(path) or path.name == SUPPORT_FILE or path in self.broken:
            return None
        if not path.resolve().is_relative_to(self.root):
            return None
        summary = attempt(lambda path: summarize(path, read_source(path).text), path)
        return None if isinstance(summary, SourceError) else summary


@dataclass(frozen=True)
class _Summarizer:
    sources: dict[Path, Source]

    def __call__(self, path: Path) -> FileSummary:
        return replace(summarize(path, self.sources[path].text), text="")  # The parent has the text.
