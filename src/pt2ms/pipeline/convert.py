"""The library's two entry points."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from pt2ms.analysis.index import ProjectIndex
from pt2ms.engine.options import Options
from pt2ms.engine.rewrite import Rewritten, rewrite
from pt2ms.findings import SourceError
from pt2ms.pipeline.project import Progress, load_module, load_project
from pt2ms.pipeline.results import Conversion, Failure, FileResult, SourceResult
from pt2ms.pipeline.settings import Settings, make_options
from pt2ms.pipeline.support_files import bundle_for, make_support_files
from pt2ms.pipeline.workers import run_each
from pt2ms.sources.config import UsageError
from pt2ms.sources.discovery import StrPath, locate
from pt2ms.sources.requirements import torch_requirements
from pt2ms.sources.source import Source
from pt2ms.support.placement import PLAIN_IMPORT, Placement
from pt2ms.support.programs import Programs

if TYPE_CHECKING:
    from typing_extensions import Unpack


def convert_source(
    source: str | bytes, *, filename: StrPath | None = None, **settings: Unpack[Settings]
) -> SourceResult:
    """Convert one module. Raises SourceError if it cannot be decoded or parsed.

    With a `filename`, the modules that it imports are read from that file's project, so that base classes
    there are known. Without one, no file is read.
    """
    options = make_options(settings)
    decoded, index = load_module(source, filename)
    path = decoded.path
    result = _result(decoded, _Rewriter({path: decoded}, index, options, {path: PLAIN_IMPORT})(path))
    support = bundle_for([result]).code if result.helpers else None
    return SourceResult(**vars(result), support=support)


def convert_paths(
    paths: StrPath | Iterable[StrPath],
    *,
    output: StrPath | None = None,
    exclude: Sequence[str] = (),
    jobs: int = 1,
    progress: Progress | None = None,
    **settings: Unpack[Settings],
) -> Conversion:
    """Convert files and folders as one project. Nothing is written until the result's `write` is called.

    With `output`, that makes a converted copy of the one path given. Raises UsageError for bad arguments; a
    file that cannot be converted is among the result's `failures`.
    """
    options = make_options(settings)
    paths = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    destination = _checked_output(paths, output) if output is not None else None
    report = progress or (lambda done, total: None)
    project = load_project(paths, exclude, jobs, destination, lambda done, total: report(done, 3 * total))
    tree = project.tree

    texts = {path: source.text for path, source in project.sources.items()}
    placement = Placement(Programs(texts, project.index, tree, is_copy=destination is not None))
    is_extended = bool(options.transformers or settings.get("codemods") or options.rows)
    support_imports = {
        path: placement.support_import(path)
        for path, text in texts.items()
        if is_extended or "ms_compat" in text or project.index.concerns(path)
    }
    rewriter = _Rewriter(project.sources, project.index, options, support_imports)
    # Rewriting takes about twice as long as indexing.
    results, errors = _rewrite_all(rewriter, jobs, lambda done, total: report(total + 2 * done, 3 * total))

    support_files, support_errors = make_support_files(results.values(), placement)
    errors |= project.errors | support_errors
    return Conversion(
        files=tuple(result for path, result in results.items() if path not in errors),
        support_files=tuple(support_files),
        failures=tuple(Failure(path, errors[path].message, errors[path].line) for path in sorted(errors)),
        links=tuple(tree.links),
        requirements=tuple(torch_requirements(tree.manifests)),
        targets=tuple(tree.targets),
        top=tree.top,
        output=destination,
    )


def _checked_output(paths: list[StrPath], output: StrPath) -> Path:
    destination, tree = Path(output).resolve(), locate(paths)
    if len(tree.targets) != 1:
        raise UsageError("a converted copy is made of one path at a time")
    if destination.exists() and not destination.is_dir():
        raise UsageError(f"{output} is not a folder")
    if destination == tree.top:
        raise UsageError(f"{output} is where the originals are; use --write to convert them in place")
    return destination


@dataclass(frozen=True)
class _Rewriter:
    sources: dict[Path, Source]
    index: ProjectIndex
    options: Options
    support_imports: dict[Path, str]

    def __call__(self, path: Path) -> Rewritten:
        source = self.sources[path]
        try:
            return rewrite(path, source.text, self.index, self.options, self.support_imports[path])
        except SourceError as error:
            raise source.locate_error(error) from None


def _rewrite_all(
    rewriter: _Rewriter, jobs: int, progress: Progress
) -> tuple[dict[Path, FileResult], dict[Path, SourceError]]:
    sizes = {path: len(rewriter.sources[path].text) for path in rewriter.support_imports}
    outcomes = {}
    for path, outcome in run_each(rewriter, sizes, jobs):
        outcomes[path] = outcome
        progress(len(outcomes), len(sizes))
    results, errors = {}, {}
    for path, source in rewriter.sources.items():
        try:
            if isinstance(rewritten := outcomes.get(path), SourceError):
                raise rewritten
            results[path] = _result(source, rewritten)
        except SourceError as error:
            errors[path] = error
    return results, errors


def _result(source: Source, rewritten: Rewritten | None) -> FileResult:
    code, findings = (rewritten.code, rewritten.findings) if rewritten else (source.text, ())
    result = FileResult(
        path=source.path,
        before=source.raw,
        after=source.encode(code),
        original=source.readable(source.text),
        code=source.readable(code),
        findings=tuple(sorted([*findings, *source.findings(code)])),
        cells=source.cells(code),
    )
    if rewritten is None:
        return result
    return replace(
        result,
        rewrites=rewritten.rewrites,
        plain=rewritten.plain,
        helped=rewritten.helped,
        helpers=rewritten.helpers,
        namespaces=rewritten.namespaces,
    )
