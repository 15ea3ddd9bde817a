"""What it takes to make a converted copy of a file or a folder."""

import filecmp
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from pt2ms.output.writing import Write, WriteError, write_all
from pt2ms.sources.discovery import is_tool_folder


def write_copy(target: Path, output: Path, contents: Mapping[Path, bytes]) -> None:
    """Copy `target` into `output`, with new `contents` for some files. Raises WriteError.

    A file that is already there is never replaced: it is either right, or in the way.
    """
    top = target if target.is_dir() else target.parent
    try:
        originals = set(_entries(target, output)) if target.is_dir() else {target}
        folders = {path for path in originals if path.is_dir() and not path.is_symlink()}
        writes = [
            _copy_of(path, top, output, contents.get(path))
            for path in sorted((originals - folders) | contents.keys())
        ]
        write_all([write for write in writes if not _is_done(write)], output)
        for folder in {top, *folders}:  # Programs may expect the empty ones.
            (output / folder.relative_to(top)).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WriteError({Path(error.filename or output): f"cannot be copied: {error.strerror}"}) from error


def _entries(target: Path, output: Path) -> Iterator[Path]:
    folders = [target]
    while folders:
        for path in folders.pop().iterdir():
            if path.is_symlink() or (path.is_file() and path.name != ".git"):
                yield path
            elif path.is_dir() and path != output and not is_tool_folder(path):
                folders.append(path)
                yield path


def _copy_of(path: Path, top: Path, output: Path, content: bytes | None) -> Write:
    destination = output / path.relative_to(top)
    if content is not None or not path.is_symlink():
        return Write(destination, None, content, like=path if path.exists() else None)
    linked = Path(os.path.realpath(path))
    link = os.path.relpath(linked, path.parent) if linked.is_relative_to(top) else str(linked)
    return Write(destination, None, link=link)


def _is_done(write: Write) -> bool:
    if write.path.is_symlink():
        return os.readlink(write.path) == write.link
    if not write.path.is_file():
        return False
    if write.after is not None:
        return write.path.read_bytes() == write.after
    return write.like is not None and filecmp.cmp(write.like, write.path, shallow=False)
