"""The user's tree: importing from it, and telling its lines from those of libraries."""

from __future__ import annotations

import functools
import importlib
import inspect
import linecache
import os
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from types import FrameType, ModuleType
from typing import Any

from pt2ms.verify.job import Tree
from pt2ms.verify.results import Crash, Line

_MESSAGE_LINES = 8
_FRAMEWORK_STACK = re.compile(r"\n-{20,}\n|\nException raised from ")
_GRAPH_MODE_LINE = re.compile(r"In file '?(.+?\.py):(\d+)")


@functools.cache
def _relative(root: str, file: str) -> str | None:
    if not file.startswith(os.path.join(root, "")):
        return None
    relative = os.path.relpath(file, root)
    return None if "site-packages" in relative.split(os.sep) else relative


def is_user_file(tree: Tree, file: str) -> bool:
    """Whether the file is in the tree, and not the generated helpers."""
    relative = _relative(tree.root, file)
    return relative is not None and os.path.basename(relative) != "ms_compat.py"


def user_lines(tree: Tree, frames: Iterable[tuple[str, int]]) -> tuple[Line, ...]:
    return tuple(
        Line(
            os.path.normpath(os.path.join(tree.shown_as, os.path.relpath(file, tree.root))),
            line,
            linecache.getline(file, line).strip(),
        )
        for file, line in dict.fromkeys(frames)
        if is_user_file(tree, file)
    )


def calling_frames() -> Iterator[FrameType]:
    """Innermost first."""
    return (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))


class Project:
    """While entered, the tree is the working folder and first on the path; then it is forgotten."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.during = "as it started"

    def __enter__(self) -> Project:
        self._before = (list(sys.path), set(sys.modules))
        sys.path.insert(0, self.tree.root)
        sys.argv = [self.tree.module]
        os.chdir(self.tree.root)
        importlib.invalidate_caches()
        linecache.clearcache()
        return self

    def __exit__(self, *_: object) -> None:
        for name in self.modules():
            del sys.modules[name]
        sys.path[:] = self._before[0]
        os.chdir(os.sep)

    def modules(self) -> dict[str, ModuleType]:
        """Those that have been imported from the tree."""
        found = {}
        for name in sys.modules.keys() - self._before[1]:
            fields = getattr(sys.modules[name], "__dict__", {})
            places = [fields["__file__"]] if fields.get("__file__") else fields.get("__path__") or ()
            if any(_relative(self.tree.root, str(place)) for place in places):
                found[name] = sys.modules[name]
        return found

    def build(self, base: type) -> Any:
        self.during = f"while {self.tree.module} was imported"
        module = importlib.import_module(self.tree.module)
        if self.tree.module not in self.modules():
            raise ImportError(
                f"the name {self.tree.module} leads to {module!r}, outside {self.tree.shown_as}"
            )
        self.during = f"while {self.tree.expression} was built"
        model = eval(self.tree.expression, vars(module))
        if not isinstance(model, base):
            kind = f"the class {model.__name__}" if isinstance(model, type) else f"a {type(model).__name__}"
            raise TypeError(f"the expression gives {kind}, not an instance of {base.__name__}")
        return model

    def nearest_line(self, frames: Iterable[FrameType]) -> tuple[Line, ...]:
        """The line of the first frame that is the user's, if there is one."""
        for frame in frames:
            if is_user_file(self.tree, frame.f_code.co_filename):
                return user_lines(self.tree, [(frame.f_code.co_filename, frame.f_lineno)])
        return ()

    def definition(self, function: Any) -> tuple[Line, ...]:
        code = getattr(inspect.unwrap(function), "__code__", None)
        return user_lines(self.tree, [(code.co_filename, code.co_firstlineno)] if code else [])

    def crash(self, error: BaseException) -> Crash:
        frames = [(frame.filename, frame.lineno or 0) for frame in traceback.extract_tb(error.__traceback__)]
        frames += [(file, int(line)) for file, line in _GRAPH_MODE_LINE.findall(str(error))]
        if isinstance(error, SyntaxError) and error.filename:
            frames.append((error.filename, error.lineno or 0))
        message = _FRAMEWORK_STACK.split(f"{type(error).__name__}: {error}")[0].strip().splitlines()
        return Crash(self.during, "\n".join(message[:_MESSAGE_LINES]), user_lines(self.tree, frames))
