"""Follows imports between a project's files, without running any."""

import os
import sys
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pt2ms.analysis.libraries import SUPPORT, root_of
from pt2ms.analysis.summary import Alias, FileSummary, Import

INIT = os.sep + "__init__.py"
Loader = Callable[[Path], FileSummary | None]


class Symbol(NamedTuple):
    """A top-level name of a project file, or with no name the module itself."""

    path: str
    name: str = ""


Target = Symbol | str
"""What a name refers to: something in the project, or a dotted name outside it."""


def _shared_depth(first: str, second: str) -> int:
    return len(set(Path(first, "_").parents) & set(Path(second, "_").parents))


class Modules:
    def __init__(self, summaries: Iterable[FileSummary], load: Loader | None) -> None:
        self.summaries = {os.fspath(summary.path): summary for summary in summaries}
        self._folders: set[str] = set()
        self._top_level: dict[str, list[str]] = {}
        self._absent: set[str] = set()
        self._found: dict[tuple[str, int, str], Target] = {}
        self._looked_up: dict[tuple[str, str], Target | None] = {}
        self._load = load
        for path in self.summaries:
            self._note_folders(path)
        for path in sorted(self.summaries):
            root = self.import_root(path)
            roots = self._top_level.setdefault(path[len(root) :].split(os.sep)[1].removesuffix(".py"), [])
            if root not in roots[-1:]:
                roots.append(root)
        self.edges: dict[str, frozenset[str]] = {}
        while pending := [path for path in self.summaries if path not in self.edges]:
            for path in pending:
                self.edges[path] = self._imported_files(path)
        self._load = None

    def _note_folders(self, path: str) -> None:
        while (path := os.path.dirname(path)) not in self._folders:
            self._folders.add(path)

    def _has(self, path: str) -> bool:
        if path not in self.summaries and self._load and path not in self._absent:
            if summary := self._load(Path(path)):
                self.summaries[path] = summary
                self._note_folders(path)
            else:
                self._absent.add(path)
        return path in self.summaries

    def import_root(self, path: str) -> str:
        folder = os.path.dirname(path)
        while self._has(folder + INIT) and folder != os.path.dirname(folder):
            folder = os.path.dirname(folder)
        return folder.rstrip(os.sep)

    def _file_at(self, stem: str) -> Symbol | None:
        return next((Symbol(path) for path in (stem + INIT, stem + ".py") if self._has(path)), None)

    def _module_at(self, stem: str) -> Symbol | None:
        """A folder without `__init__.py` is a package too."""
        return self._file_at(stem) or (Symbol(stem + INIT) if stem in self._folders else None)

    def _imported_files(self, path: str) -> frozenset[str]:
        targets = []
        for item in self.summaries[path].imports:
            targets.append(module := self.module(path, item.level, item.module))
            if item.name and isinstance(module, Symbol) and module.path.endswith(INIT):
                targets.append(self._file_at(module.path.removesuffix(INIT) + os.sep + item.name) or "")
        return frozenset(t.path for t in targets if isinstance(t, Symbol) and t.path in self.summaries) - {
            path
        }

    def module(self, importer: str, level: int, name: str) -> Target:
        if name.rpartition(".")[2] == SUPPORT:
            return SUPPORT
        key = (os.path.dirname(importer), level, name)
        if key not in self._found:
            self._found[key] = self._find(importer, level, name) or "." * level + name
        return self._found[key]

    def _find(self, importer: str, level: int, name: str) -> Symbol | None:
        folder = os.path.dirname(importer)
        tail = os.sep + name.replace(".", os.sep) if name else ""
        if level:
            for _ in range(level - 1):
                folder = os.path.dirname(folder)
            return self._module_at(folder + tail)
        top = root_of(name)
        if top in ("torch", "mindspore", "numpy"):
            return None
        root = self.import_root(importer)
        # Scripts put their own folder on the path, and often a folder above or beside it.
        nearest = sorted(self._top_level.get(top, ()), key=lambda other: -_shared_depth(other, root))
        roots = [root, *(os.fspath(above) for above in Path(root).parents), *nearest]
        if top not in sys.stdlib_module_names and (nearest or self.summaries[importer].has_main_guard):
            roots.insert(1, folder)  # Even inside a package.
        for find in (self._file_at, self._module_at):
            for candidate in roots:
                if (found := find(candidate + tail)) and (found.path != importer or candidate == root):
                    return found
        return None

    def imported(self, importer: str, item: Import) -> Target:
        if item.name == SUPPORT:
            return SUPPORT
        module = self.module(importer, item.level, item.module)
        # The dot keeps what a project file lacks from being taken for a library's.
        return self.member(module, item.name) or f".{item.name}" if item.name else module

    def member(self, target: Target, name: str) -> Target | None:
        if isinstance(target, str):
            return f"{target}.{name}"
        if target.name:
            return None
        found = self.lookup(target.path, name)
        if found is None and target.path.endswith(INIT):
            return self._module_at(target.path.removesuffix(INIT) + os.sep + name)
        return found

    def lookup(self, path: str, name: str) -> Target | None:
        """What `name` means at the top level of a file, through any re-exports."""
        # A search, not recursion: chains of re-exports may be long, or circular.
        first = (path, name)
        pending, reached_from = [first], {first: first}
        while pending:
            place = pending.pop()
            found = self._looked_up[place] if place in self._looked_up else self._step(*place)
            if isinstance(found, list):
                pending += [further for further in found if further not in reached_from]
                reached_from |= {further: place for further in found if further not in reached_from}
            elif found is not None:
                while place not in self._looked_up or place != first:
                    self._looked_up[place] = found
                    place = reached_from[place]
                return found
        self._looked_up.update(dict.fromkeys(reached_from))
        return None

    def _step(self, path: str, name: str) -> Target | list[tuple[str, str]] | None:
        """The answer, or the places to look next."""
        summary = self.summaries.get(path)
        if summary is None:
            return None
        if name not in summary.symbols:
            return [(star, name) for star in self._stars(path) if self._exports(star, name)]
        item = summary.symbols[name]
        if not isinstance(item, Import):
            return Symbol(path, name)
        module = self.module(path, item.level, item.module)
        if isinstance(module, str) or item.name in ("", SUPPORT):
            return self.imported(path, item)
        if module.path.endswith(INIT) and self._means_submodule(module.path, path, item.name):
            return self._module_at(module.path.removesuffix(INIT) + os.sep + item.name)
        return [(module.path, item.name)]

    def _means_submodule(self, package: str, importer: str, name: str) -> bool:
        summary = self.summaries.get(package)
        if package != importer and summary and name in summary.symbols:
            return False
        return self._module_at(package.removesuffix(INIT) + os.sep + name) is not None

    def star_modules(self, path: str) -> list[Target]:
        return [self.module(path, i.level, i.module) for i in self.summaries[path].imports if i.name == "*"]

    def _stars(self, path: str) -> list[str]:
        return [m.path for m in self.star_modules(path) if isinstance(m, Symbol) and m.path in self.summaries]

    def _exports(self, path: str, name: str) -> bool:
        exported = self.summaries[path].exported
        return not name.startswith("_") if exported is None else name in exported

    def outside_stars(self, path: str) -> list[str]:
        """The libraries whose names reach a file through star imports, its own or its imports'."""
        return self._outside_stars[path]

    @cached_property
    def _outside_stars(self) -> dict[str, list[str]]:
        found = {path: [m for m in self.star_modules(path) if isinstance(m, str)] for path in self.summaries}
        importers: dict[str, list[str]] = {}
        for path in self.summaries:
            for star in self._stars(path):
                if self.summaries[star].exported is None:
                    importers.setdefault(star, []).append(path)
        pending = sorted(path for path in importers if found[path])
        while pending:
            source = pending.pop()
            for path in sorted(importers.get(source, ())):
                if new := [library for library in found[source] if library not in found[path]]:
                    found[path] += new
                    pending.append(path)
        return found

    def resolve(self, path: str, parts: tuple[str, ...]) -> Target | None:
        """A dotted name at the top level of a file, through `Base = nn.Module` too."""
        for _ in range(16):  # Aliases can be circular.
            target = self.lookup(path, parts[0]) if parts else None
            rest = parts[1:]
            while rest and target and not (isinstance(target, Symbol) and target.name):
                target, rest = self.member(target, rest[0]), rest[1:]
            if not (isinstance(target, Symbol) and target.name):
                return target
            alias = self.summaries[target.path].symbols.get(target.name)
            if not isinstance(alias, Alias):
                return Symbol(target.path, rest[-1]) if rest else target
            path, parts = target.path, alias.parts + rest
        return None
