"""Writes a set of files: all of them or none.

What a file becomes depends on the rest of its project, so a half-written project might convert
differently the next time. New contents are therefore staged beside their files, and renamed into place only
once all are there. A journal lets the next run finish the renames if the process dies among them.
"""

import contextlib
import hashlib
import json
import os
import shutil
import signal
import stat
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pt2ms.output.diff import display_path

JOURNAL = ".pt2ms-journal"


@dataclass(frozen=True)
class Write:
    path: Path
    before: bytes | None
    """What the file must still hold, or None if it must not exist."""
    after: bytes | None = None
    """The new content, or None for a copy of `like`."""
    like: Path | None = None
    """The file whose mode it takes."""
    link: str | None = None
    """If given, the file is a link to this."""


class WriteError(Exception):
    """`problems` says what is wrong with which file. Only the files in `written` are new."""

    def __init__(self, problems: Mapping[Path, str], written: Sequence[Path] = ()) -> None:
        super().__init__(problems, written)
        self.problems = dict(problems)
        self.written = tuple(written)

    def __str__(self) -> str:
        lines = [f"{display_path(path)}: {problem}" for path, problem in self.problems.items()]
        if not self.written:
            return "\n".join([*lines, "Nothing was written: every file is as it was."])
        return "\n".join(
            [*lines, "Those files are as they were, and all others are written. Run again to finish."]
        )


def write_all(writes: Sequence[Write], journal_folder: Path) -> None:
    """Raises WriteError. Ctrl-C either leaves every file as it was, or comes too late and is ignored."""
    if not writes:
        return
    _refuse_obstacles(writes)
    journal = journal_folder / JOURNAL
    entries = {os.path.relpath(write.path, journal_folder): _digest(write.before) for write in writes}
    with contextlib.ExitStack() as undo:
        for write in [*writes, Write(journal, None, json.dumps(entries).encode())]:
            try:
                _stage(write, undo)
            except OSError as error:
                raise WriteError({write.path: f"cannot be written: {error.strerror}"}) from error
        _refuse_obstacles(writes)
        with _interrupts_ignored():
            os.replace(_staged(journal), journal)
            undo.pop_all()
            _rename_into_place([write.path for write in writes], journal)


def finish_interrupted_write(journal_folder: Path) -> list[Path]:
    """Complete the renames of a run that was killed among them; returns the files that this changed."""
    journal = journal_folder / JOURNAL
    if not journal.is_file():
        return []
    pending = []
    try:
        for name, digest in dict(json.loads(journal.read_bytes())).items():
            path = Path(os.path.normpath(journal_folder / name))
            if not os.path.lexists(_staged(path)):
                continue
            if digest == _digest(path.read_bytes() if path.exists() else None):
                pending.append(path)
            else:  # Edited since; the conversion that follows takes it as it is now.
                _staged(path).unlink()
    except (OSError, ValueError, TypeError) as error:
        raise WriteError({journal: f"cannot finish an earlier run ({error}); delete this file"}) from error
    with _interrupts_ignored():
        _rename_into_place(pending, journal)
    return pending


def _refuse_obstacles(writes: Sequence[Write]) -> None:
    if problems := {write.path: problem for write in writes if (problem := _obstacle(write))}:
        raise WriteError(problems)


def _obstacle(write: Write) -> str | None:
    path = write.path
    if os.path.realpath(path) != str(path):
        return "is reached through a link, which is not followed"
    if write.before is None:
        return "already exists with other content" if os.path.exists(path) else None
    try:
        if path.read_bytes() != write.before:
            return "has changed since it was read"
        if not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
            return "is read-only; make it writable, or leave it out with --exclude"
    except OSError as error:
        return f"cannot be read any more: {error.strerror}"
    return None


def _stage(write: Write, undo: contextlib.ExitStack) -> None:
    for folder in reversed([folder for folder in write.path.parents if not folder.exists()]):
        folder.mkdir()
        undo.callback(_remove, folder)
    staged = _staged(write.path)
    staged.unlink(missing_ok=True)  # Left by a run that was killed.
    undo.callback(_remove, staged)
    if write.link is not None:
        staged.symlink_to(write.link)
    elif write.after is None:
        assert write.like
        shutil.copy2(write.like, staged)
    else:
        with staged.open("xb") as file:
            if write.like:
                _copy_owner_and_mode(write.like, staged)
            file.write(write.after)
            if write.before is not None:  # A power cut must not leave an empty file in place of the old one.
                file.flush()
                os.fsync(file.fileno())


def _copy_owner_and_mode(source: Path, destination: Path) -> None:
    if hasattr(os, "chown"):
        status = source.stat()
        with contextlib.suppress(OSError):  # Only root may give a file away.
            os.chown(destination, status.st_uid, status.st_gid)
    shutil.copymode(source, destination)


def _rename_into_place(paths: Sequence[Path], journal: Path) -> None:
    problems = {}
    for path in paths:
        try:
            os.replace(_staged(path), path)
        except OSError as error:
            problems[path] = f"cannot be replaced: {error.strerror}"
    if problems:
        raise WriteError(problems, [path for path in paths if path not in problems])
    journal.unlink()


def _staged(path: Path) -> Path:
    """A name of fixed length, as the file's own may be as long as the file system allows."""
    return path.with_name(f".pt2ms-{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]}.tmp")


def _digest(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        os.rmdir(path) if path.is_dir() and not path.is_symlink() else os.unlink(path)


@contextlib.contextmanager
def _interrupts_ignored() -> Iterator[None]:
    with contextlib.ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                restore.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))
        yield
