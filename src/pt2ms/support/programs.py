"""How a project's files are run and imported, as far as their source shows."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from pt2ms.analysis.index import ProjectIndex
from pt2ms.sources.discovery import Tree
from pt2ms.sources.layout import is_distribution, is_package

_IMPORTED_NAME = re.compile(r"\n[ \t]*(?:from|import)[ \t]+(\w+)")
_EDITS_PATH = re.compile(r"\n[^#\n]*\bsys\.path\b")
_TOP_LEVEL_WORK = re.compile(r"\n(?:\w+\(|for |while |with |\w+ = \w+\.parse_args\()")


class Programs:
    """Covers the files in `texts` and those they import, which must be within `boundary`.

    A copy leaves the rest of the project behind, so its boundary is the folder copied.
    """

    def __init__(self, texts: Mapping[Path, str], index: ProjectIndex, tree: Tree, is_copy: bool) -> None:
        self.texts, self.top = texts, tree.top
        self.boundary = boundary = tree.top if is_copy else tree.root
        self._is_lone_file = is_copy and tree.targets != [tree.top]
        self._index = index
        self.imports = {
            path: {other for other in index.imported_files(path) if other.is_relative_to(boundary)} - {path}
            for path in texts
        }
        self._importers: dict[Path, set[Path]] = defaultdict(set)
        self._files_in: dict[Path, list[Path]] = defaultdict(list)
        for path, imported in self.imports.items():
            self._files_in[path.parent].append(path)
            for other in imported:
                self._importers[other].add(path)
        self.files = sorted({*texts, *self._importers})
        self._path_editors = {
            path for path, text in texts.items() if "sys.path" in text and _EDITS_PATH.search("\n" + text)
        }

        self.imported_names = cache(self._imported_names)
        self.is_package = cache(self._is_package)
        self.owner = cache(self._owner)
        self._bare_names = cache(self._find_bare_names)

    def _imported_names(self, path: Path) -> frozenset[str]:
        """The first parts of the file's absolute imports."""
        return frozenset(_IMPORTED_NAME.findall("\n" + self.texts.get(path, "")))

    def _is_package(self, folder: Path) -> bool:
        """Whether its files are imported through it; `__init__.py` is neither needed nor enough."""
        files = [path for path in self._files_in.get(folder, ()) if path.stem != "__init__"]
        if any(self.has_relative_imports(path) for path in files):
            return True
        if self._is_lone_file:
            return False
        if folder / f"{folder.name}.py" not in files:
            for path in files:
                imports_from_here = any(other.parent == folder for other in self.imports[path])
                if imports_from_here and folder.name in self.imported_names(path):
                    return True
        if not is_package(folder):
            return False
        if is_package(folder.parent) or is_installable(folder):
            return True
        names = {name for path in files for name in self.imported_names(path)}
        return not any((folder / f"{name}.py").is_file() or is_package(folder / name) for name in names)

    def _owner(self, folder: Path) -> Path | None:
        """The package around `folder` that has to carry its own helpers.

        It is installed by itself, or it is all that is being converted.
        """
        for outer in reversed([folder, *folder.parents]):
            is_candidate = outer.is_relative_to(self.boundary) and self.is_package(outer)
            if is_candidate and (is_installable(outer) or self.top.is_relative_to(outer)):
                return outer
        return None

    def import_root(self, folder: Path) -> Path:
        while folder != self.boundary and self.is_package(folder):
            folder = folder.parent
        return folder

    def dotted_name(self, folder: Path) -> list[str]:
        """The names of the packages down to `folder`."""
        names: list[str] = []
        while folder.name and self.is_package(folder):
            names.insert(0, folder.name)
            folder = folder.parent
        return names

    def has_relative_imports(self, path: Path) -> bool:
        return self._index.summary(path).has_relative_imports

    def uses_torch(self, path: Path) -> bool:
        return self._index.summary(path).imports_torch

    def imports_at_once(self, path: Path, package: str) -> bool:
        """Whether the file imports the package at its top level, so that it can from there on."""
        return bool(re.search(rf"^(?:from|import) +{re.escape(package)}\b", self.texts[path], re.MULTILINE))

    def edits_path(self, path: Path) -> bool:
        return path in self._path_editors

    def does_work(self, path: Path) -> bool:
        """Whether running the file does more than define things."""
        if path.suffix != ".py" or self._index.summary(path).has_main_guard:
            return True
        owner = self.owner(path.parent)
        return not (owner and is_installable(owner)) and bool(
            _TOP_LEVEL_WORK.search(self.texts.get(path, ""))
        )

    def is_script(self, path: Path) -> bool:
        """Whether it may be run by its path, which puts its own folder first on `sys.path`."""
        if path not in self.texts or path.stem == "__init__" or self.has_relative_imports(path):
            return False
        is_library = self._importers.get(path) or self.owner(path.parent)
        return not is_library or self.does_work(path)

    def is_imported_bare(self, path: Path) -> bool:
        """Whether a module or folder is imported by its own name, as if its folder were on `sys.path`."""
        return path.name.removesuffix(".py") in self._bare_names(path.parent)

    def _find_bare_names(self, folder: Path) -> set[str]:
        beside = [path for path in self._files_in.get(folder, ()) if not self.has_relative_imports(path)]
        importers = [*(beside if any(map(self.is_script, beside)) else ()), *self._path_editors]
        return {name for path in importers for name in self.imported_names(path)}

    def with_importers(self, paths: Iterable[Path]) -> set[Path]:
        """The files, and all that import them directly or not."""
        found = set(paths)
        queue = list(found)
        while queue:
            new = self._importers.get(queue.pop(), set()) - found
            found |= new
            queue += new
        return found


def is_installable(package: Path) -> bool:
    parent = package.parent
    return is_package(package) and any(map(is_distribution, {parent, *_above_source_folder(parent)}))


def _above_source_folder(folder: Path) -> list[Path]:
    """The project folder of `src/package` or `src/namespace/package`."""
    return [path.parent for path in (folder, folder.parent) if path.name in ("src", "lib", "python")]
