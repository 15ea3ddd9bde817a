"""Where `ms_compat.py` goes and how each file imports it. `docs/ms_compat.md` shows the cases."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pt2ms.sources.layout import SUPPORT_FILE
from pt2ms.support.forwarder import forwarder_code, forwarding_target
from pt2ms.support.groups import Group, group_files
from pt2ms.support.programs import Programs, is_installable

PLAIN_IMPORT = "import ms_compat"

_EITHER_WAY = f"try:\n    {{}}\nexcept ImportError:  # Not loaded as part of its package.\n    {PLAIN_IMPORT}"
_HAS_PLAIN_IMPORT = re.compile(rf"^{PLAIN_IMPORT}\b", re.MULTILINE)


@dataclass(frozen=True)
class _Home:
    folder: Path
    copies: frozenset[Path]
    """Every real `ms_compat.py` that the group may load. Only separate earlier runs leave several."""


@dataclass(frozen=True)
class _Route:
    statement: str
    folders: frozenset[Path] = frozenset()
    """Where a plain import would look when the statement falls back to one."""


class Placement:
    def __init__(self, programs: Programs) -> None:
        self._programs = programs
        self._nearest = cache(self._find_nearest)
        self._homes: dict[Path, _Home] = {}
        for group in group_files(programs):
            self._homes.update(dict.fromkeys(group.files, self._choose_home(group)))

    def support_import(self, path: Path) -> str:
        return self._route(path).statement

    def support_files(self, path: Path) -> frozenset[Path]:
        """The files that must define the helpers which `path` uses."""
        return self._homes[path].copies

    def forwarders(self, users: Collection[Path]) -> dict[Path, tuple[Path, str]]:
        """The missing forwarding files, each with its target and code, given the files that use a helper."""
        programs = self._programs
        routes = {path: self._route(path) for path in users}
        needed = {folder: self._homes[path] for path, route in routes.items() for folder in route.folders}
        plain_users = [path for path, route in routes.items() if route.statement == PLAIN_IMPORT]
        for path in sorted(programs.with_importers(plain_users)):
            if programs.is_script(path):
                needed[path.parent] = self._homes[path]
            if programs.is_package(path.parent):
                needed[programs.import_root(path.parent)] = self._homes[path]
        forwarders = {}
        for folder, home in needed.items():
            path = folder / SUPPORT_FILE
            current = forwarding_target(path)
            if home.copies.isdisjoint({path, current}) and (current or not os.path.lexists(path)):
                target = home.folder / SUPPORT_FILE
                name = ".".join([*programs.dotted_name(home.folder), "ms_compat"])
                forwarders[path] = target, forwarder_code(folder, target, name)
        return forwarders

    def _choose_home(self, group: Group) -> _Home:
        programs = self._programs
        package = self._most_basic_package(group)
        files = group.files
        if package and is_installable(package):  # Once installed, it sees no file outside itself.
            files = [
                path
                for path in files
                if programs.owner(path.parent) or _HAS_PLAIN_IMPORT.search(programs.texts.get(path, ""))
            ]
        existing = {found for path in files if (found := self._existing_for(path))}
        usable = [
            path.parent
            for path in existing
            if not (package and is_installable(package)) or programs.owner(path.parent) in group.folders
        ]
        if usable:
            folder = min(usable, key=lambda folder: (len(folder.parts), folder))
        else:
            folder = package or Path(os.path.commonpath(group.folders))
        return _Home(folder, frozenset({folder / SUPPORT_FILE, *existing}))

    def _most_basic_package(self, group: Group) -> Path | None:
        """Of the packages that could hold the file, one that imports none of the others: no cycle arises."""
        programs = self._programs
        owners = {path: programs.owner(path.parent) for path in group.files}
        sizes = Counter(owner for path, owner in owners.items() if owner and programs.uses_torch(path))
        sizes = sizes or Counter(filter(None, owners.values()))
        imported: dict[Path | None, set[Path | None]] = defaultdict(set)
        for path, owner in owners.items():
            imported[owner].update(owners[other] for other in programs.imports.get(path, ()))
        return min(sizes, key=lambda p: (len(imported[p] & (sizes.keys() - {p})), -sizes[p], p), default=None)

    def _existing_for(self, path: Path) -> Path | None:
        found = self._nearest(path.parent)
        owner = self._programs.owner(path.parent)
        if found and owner and is_installable(owner) and not found.is_relative_to(owner):
            return found if _HAS_PLAIN_IMPORT.search(self._programs.texts.get(path, "")) else None
        return found

    def _find_nearest(self, folder: Path) -> Path | None:
        path = folder / SUPPORT_FILE
        if os.path.lexists(path):
            target = forwarding_target(path)
            if target is None:
                return path
            if target.is_relative_to(self._programs.boundary) and target.is_file():
                return target
        return None if folder == self._programs.boundary else self._nearest(folder.parent)

    def _route(self, path: Path) -> _Route:
        programs, home = self._programs, self._homes[path].folder
        names = programs.dotted_name(home)
        if not names:
            return _Route(PLAIN_IMPORT)
        package = home.parents[len(names) - 2] if len(names) > 1 else home
        absolute = f"from {'.'.join(names)} import ms_compat"
        imports_package = names[0] in programs.imported_names(path)
        is_script = programs.is_script(path)
        is_within = path.is_relative_to(package) and path.suffix == ".py"
        is_importable = imports_package and (
            not programs.edits_path(path) or programs.imports_at_once(path, names[0])
        )
        if is_importable and (is_script or not is_within):
            return _Route(absolute)
        if is_within:
            return self._route_within(package, home, path, imports_package)
        is_installed_too = programs.owner(path.parent) and not is_script
        return _Route(absolute if is_installed_too else PLAIN_IMPORT)

    def _route_within(self, package: Path, home: Path, path: Path, imports_package: bool) -> _Route:
        programs = self._programs
        steps = Path(os.path.relpath(home, path.parent)).parts
        levels = steps.count("..")
        relative = f"from .{'.' * levels}{'.'.join(steps[levels:])} import ms_compat"

        is_bound_to_folder = programs.has_relative_imports(path)
        parts = [part for part in path.parents if part != package and part.is_relative_to(package)]
        parts += [] if is_bound_to_folder else [path]
        folders = {part.parent for part in parts if programs.is_imported_bare(part)}
        # With no tie to its package, a module beside the file can be imported without the package.
        is_loose = not (
            is_bound_to_folder or imports_package or path.stem == "__init__" or is_installable(package)
        )
        if programs.is_script(path) or (is_loose and path.parent == home):
            folders.add(path.parent)
        return _Route(_EITHER_WAY.format(relative), frozenset(folders)) if folders else _Route(relative)
