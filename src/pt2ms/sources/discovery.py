"""Which files the paths on a command line stand for."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pt2ms.findings import SourceError
from pt2ms.sources.config import UsageError
from pt2ms.sources.layout import SUPPORT_FILE, common_folder, project_root
from pt2ms.sources.patterns import Patterns, is_ignored, read_gitignore
from pt2ms.sources.requirements import is_manifest

StrPath = str | os.PathLike[str]

_SUFFIXES = (".py", ".ipynb")
_TOOL_FOLDERS = (
    *(".git", ".hg", ".svn"),
    *(".eggs", ".nox", ".tox", "__pypackages__", "node_modules", "site-packages"),
    *(".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".ruff_cache", "__pycache__"),
)


@dataclass
class Tree:
    """What was found. Every path is absolute and free of links."""

    targets: list[Path]
    """The files and folders asked for."""
    top: Path
    """The folder that holds them all."""
    root: Path
    """The project's root, at or above `top`."""
    files: list[Path] = field(default_factory=list)
    links: list[Path] = field(default_factory=list)
    """Links to code elsewhere, which were not followed."""
    manifests: list[Path] = field(default_factory=list)
    """Files that may list dependencies: those under the targets, and those at the root."""
    errors: dict[Path, SourceError] = field(default_factory=dict)


def locate(paths: Iterable[StrPath]) -> Tree:
    """Check the paths and find their project, without looking into folders yet."""
    targets = []
    for path in map(Path, paths):
        if not path.exists():
            raise UsageError(f"{path} does not exist")
        targets.append(path.resolve() if path.is_dir() else path.parent.resolve() / path.name)
    if not targets:
        raise UsageError("no path was given")
    top = common_folder(targets)
    return Tree(targets, top, project_root(top))


def discover(paths: Iterable[StrPath], exclude: Sequence[str] = (), skip: Path | None = None) -> Tree:
    """Find the code under `paths`, except in the folder `skip`.

    A pattern in `exclude` may be relative to the project's root, the working directory or the path given.
    """
    tree = locate(paths)
    for target in tree.targets:
        is_folder = target.is_dir()
        bases = {tree.root, Path.cwd(), target if is_folder else target.parent}
        excluded = [Patterns(base, [p.removeprefix("./") for p in exclude]) for base in bases if exclude]
        if is_folder:
            _walk(tree, target, excluded, skip)
        elif not any(patterns.verdict(target, False) for patterns in excluded):
            _add_named_file(tree, target)
    tree.files = sorted({path for path in tree.files if path.name != SUPPORT_FILE})
    if any(target.is_dir() for target in tree.targets):
        tree.manifests += [path for path in tree.root.glob("*") if is_manifest(str(path)) and path.is_file()]
    tree.manifests = sorted(set(tree.manifests))
    tree.links = sorted(set(tree.links))
    return tree


def is_tool_folder(folder: Path) -> bool:
    """Version control, caches and virtual environments, whatever the last are called."""
    markers = ("pyvenv.cfg", "conda-meta")
    return folder.name in _TOOL_FOLDERS or any(os.path.exists(folder / marker) for marker in markers)


def _add_named_file(tree: Tree, path: Path) -> None:
    if not path.is_file():
        tree.errors[path] = SourceError("not a regular file")
    elif path.resolve().is_relative_to(tree.root):
        tree.files.append(path.resolve())
    else:
        tree.links.append(path)


def _walk(tree: Tree, target: Path, excluded: list[Patterns], skip: Path | None) -> None:
    above = [folder for folder in reversed(target.parents) if folder.is_relative_to(tree.root)]
    # Asking for an ignored folder overrules the files that ignore it.
    inherited = [p for folder in above for p in read_gitignore(folder) if not p.verdict(target, True)]
    stack = [(target, inherited)]
    while stack:
        folder, gitignores = stack.pop()
        gitignores = gitignores + read_gitignore(folder)
        try:
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if _is_of_interest(entry)]
        except OSError as error:
            tree.errors[folder] = SourceError(f"cannot be read: {error.strerror}")
            continue
        for entry in entries:
            path, is_folder = Path(entry), os.path.isdir(entry)
            if is_ignored(gitignores, path, is_folder) or any(p.verdict(path, is_folder) for p in excluded):
                continue
            if is_folder and (path == skip or is_tool_folder(path)):
                continue
            if entry.is_symlink():
                if not Path(os.path.realpath(path)).is_relative_to(target):
                    tree.links.append(path)
            elif is_folder:
                stack.append((path, gitignores))
            elif entry.is_file():
                tree.files += [path] if path.name.lower().endswith(_SUFFIXES) else []
                tree.manifests += [path] if is_manifest(entry.path) else []


def _is_of_interest(entry: os.DirEntry[str]) -> bool:
    return entry.name.lower().endswith(_SUFFIXES) or is_manifest(entry.path) or os.path.isdir(entry)
