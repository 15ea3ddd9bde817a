"""What the folders around a file say about its project."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

SUPPORT_FILE = "ms_compat.py"

_DECLARES_DISTRIBUTION = re.compile(rb"^\[(project|build-system|tool\.poetry|metadata)\]", re.MULTILINE)
_CONFIGURES_PT2MS = re.compile(rb"^[^#\n]*\bpt2ms\s*[].=]", re.MULTILINE)


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def common_folder(paths: Iterable[Path]) -> Path:
    return Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))


def project_root(folder: Path) -> Path:
    """The folder that bounds what is read and written for files in `folder`."""
    above = [folder, *folder.parents]
    for candidate in above:
        is_checkout = (candidate / ".git").exists() or (candidate / ".hg").exists()
        if is_checkout or _contains(candidate / "pyproject.toml", _CONFIGURES_PT2MS):
            return candidate
    for candidate in above:
        if is_distribution(candidate):
            return candidate
    importable_from = top_package(folder).parent if is_package(folder) else folder
    return Path.cwd() if importable_from.is_relative_to(Path.cwd()) else importable_from


def is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()


def top_package(package: Path) -> Path:
    while package.parent != package and is_package(package.parent):
        package = package.parent
    return package


def is_distribution(folder: Path) -> bool:
    """Whether pip can install this folder."""
    return (folder / "setup.py").is_file() or any(
        _contains(folder / name, _DECLARES_DISTRIBUTION) for name in ("pyproject.toml", "setup.cfg")
    )


def _contains(path: Path, pattern: re.Pattern[bytes]) -> bool:
    try:
        return bool(pattern.search(path.read_bytes()))
    except OSError:
        return False
