"""The `ms_compat.py` files that converted code needs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from pt2ms.findings import SourceError
from pt2ms.output.diff import display_path
from pt2ms.pipeline.results import FileResult, SupportFile
from pt2ms.pipeline.workers import attempt
from pt2ms.sources.reading import read_source
from pt2ms.sources.source import Source
from pt2ms.support.bundler import Bundle, bundle
from pt2ms.support.forwarder import forwarding_target
from pt2ms.support.placement import Placement


def make_support_files(
    files: Iterable[FileResult], placement: Placement
) -> tuple[list[SupportFile], dict[Path, SourceError]]:
    """Also returns errors: for a support file that cannot be extended, and for the files that need it."""
    users: dict[Path, list[FileResult]] = defaultdict(list)
    for file in files:
        for path in placement.support_files(file.path) if file.helpers else ():
            users[path].append(file)

    support_files = []
    errors: dict[Path, SourceError] = {}
    for path, group in users.items():
        made = attempt(partial(extend_support_file, users=group), path)
        if isinstance(made, SourceError):
            consequence = SourceError(f"needs helpers in {display_path(path)}, which cannot be extended")
            errors |= {path: made} | {file.path: consequence for file in group if file.changed}
        else:
            support_files.append(made)

    served = {file.path for group in users.values() for file in group} - errors.keys()
    for path, (target, code) in placement.forwarders(sorted(served)).items():
        before = path.read_bytes() if path.exists() else None
        support_files.append(SupportFile(path, before, code.encode(), "", code, forwards_to=target))
    return sorted(support_files, key=lambda file: file.path), errors


def bundle_for(users: Sequence[FileResult], existing: str = "") -> Bundle:
    namespaces: dict[str, dict[str, str]] = defaultdict(dict)
    for file in users:
        for name, entries in file.namespaces.items():
            namespaces[name].update(entries)
    return bundle({name for file in users for name in file.helpers}, namespaces, existing)


def extend_support_file(path: Path, users: Sequence[FileResult]) -> SupportFile:
    if path.is_symlink():
        raise SourceError("is a link, which is not followed")
    existing = read_source(path) if path.exists() else None
    # A forwarder in the real file's place leads nowhere that can be used.
    source = existing if existing and not forwarding_target(path) else Source(path, b"", "", "utf-8")
    made = bundle_for(users, source.text)
    before = existing.raw if existing else None
    return SupportFile(
        path, before, source.encode(made.code), source.text, made.code, made.added, made.unknown
    )
