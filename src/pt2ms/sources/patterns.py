"""Patterns in `.gitignore` syntax, each set relative to a folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from pt2ms.sources.config import UsageError


class Patterns:
    def __init__(self, folder: Path, lines: Sequence[str]) -> None:
        from pathspec import GitIgnoreSpec  # Converting one file seldom needs it.

        self._prefix = os.path.join(folder, "")
        try:
            self._spec = GitIgnoreSpec.from_lines(lines)
        except ValueError as error:
            raise UsageError(f"bad pattern: {error}") from error

    def verdict(self, path: Path, is_folder: bool) -> bool | None:
        """True if the path is to be skipped, False if a `!` pattern keeps it, None if none matches."""
        if not str(path).startswith(self._prefix):
            return None
        return self._spec.check_file(str(path)[len(self._prefix) :] + ("/" if is_folder else "")).include


def read_gitignore(folder: Path) -> list[Patterns]:
    try:
        lines = (folder / ".gitignore").read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines()
    except OSError:
        return []
    try:
        return [Patterns(folder, lines)]
    except UsageError:  # Git passes over a malformed line.
        return [Patterns(folder, [line for line in lines if _is_valid(line)])]


def is_ignored(gitignores: Sequence[Patterns], path: Path, is_folder: bool) -> bool:
    """The innermost `.gitignore` that mentions the path decides."""
    verdicts = (patterns.verdict(path, is_folder) for patterns in reversed(gitignores))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _is_valid(line: str) -> bool:
    try:
        Patterns(Path(), [line])
    except UsageError:
        return False
    return True
