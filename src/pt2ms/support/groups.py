"""Sorts files into groups that may meet in one program, and so must share one `ms_compat.py`."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from pt2ms.support.programs import Programs


@dataclass(frozen=True)
class Group:
    files: list[Path]
    folders: list[Path]
    """The packages that carry their own helpers, and the folders that other files are imported from."""


def group_files(programs: Programs) -> list[Group]:
    folder_of = {
        path: programs.owner(path.parent) or programs.import_root(path.parent) for path in programs.files
    }
    members: dict[Path, list[Path]] = defaultdict(list)
    for path, folder in folder_of.items():
        members[folder].append(path)

    links = {
        (folder_of[path], folder_of[other]) for path in programs.texts for other in programs.imports[path]
    }
    plain = {
        folder: files
        for folder, files in members.items()
        if programs.owner(folder) is None and any(path.name != "setup.py" for path in files)
    }
    links.update(
        (folder, folder.parent)
        for folder, files in plain.items()
        if folder.parent.is_relative_to(programs.top) and _looks_outward(programs, folder, files)
    )
    # A script can import anything beneath it, also by a name that it computes.
    roots = {*plain, *(folder for link in links for folder in link if programs.owner(folder) is None)}
    links.update((folder, outer) for folder in roots for outer in folder.parents if outer in roots)
    return [
        Group([path for folder in folders for path in members.get(folder, ())], folders)
        for folders in _connected([*members], links)
    ]


def _looks_outward(programs: Programs, folder: Path, files: list[Path]) -> bool:
    """Whether the folder reaches for its neighbours' code, or is a library that only they can run."""
    if any(map(programs.edits_path, files)):
        return True
    is_flat = all(path.parent == folder for path in files)
    return is_flat and not any(map(programs.does_work, files)) and any(map(programs.uses_torch, files))


def _connected(folders: list[Path], links: set[tuple[Path, Path]]) -> list[list[Path]]:
    neighbours: dict[Path, set[Path]] = defaultdict(set)
    for first, second in links:
        neighbours[first].add(second)
        neighbours[second].add(first)
    seen: set[Path] = set()
    components = []
    for start in folders:
        if start not in seen:
            component = [start]
            seen.add(start)
            for folder in component:
                component += neighbours[folder] - seen
                seen |= neighbours[folder]
            components.append(sorted(component))
    return components
