"""Finds the lines that declare a dependency on PyTorch. They are pointed out, never changed."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

MINDSPORE_REQUIREMENTS = ("mindspore>=2.10,<2.11", "numpy<2")

_MANIFEST = re.compile(
    r"(?:requirements[^/\\]*\.(?:txt|in)|requirements[/\\][^/\\]+\.(?:txt|in)|environment[^/\\]*\.ya?ml"
    r"|[/\\](?:pyproject\.toml|setup\.py|setup\.cfg|Pipfile))$",
    re.IGNORECASE,
)
_PACKAGE = r"(?:pytorch::)?(?P<name>(?:py)?torch(?:vision|audio|text|data)?)"
_AFTER_NAME = r"""\s*(?:[<>=!~;@(\[#]|$)"""
_BARE = re.compile(rf"^\s*(?:- +|install_requires *= *)?{_PACKAGE}{_AFTER_NAME}", re.IGNORECASE)
_QUOTED = re.compile(rf"""["']{_PACKAGE}(?:["']|{_AFTER_NAME})""", re.IGNORECASE)
_KEY = re.compile(r"""^\s*(?P<table>\[[^]"]+]+)\s*(?:#|$)|^\s*(?P<key>[\w.-]+)\s*=""")
_ABOUT_DEPENDENCIES = re.compile(r"depend|requir|packages]|extras|^deps?$", re.IGNORECASE)


@dataclass(frozen=True)
class Requirement:
    path: Path
    line: int
    name: str


def is_manifest(path: str) -> bool:
    return path.endswith(("txt", "in", "ml", "setup.py", "cfg", "Pipfile")) and bool(_MANIFEST.search(path))


def torch_requirements(manifests: Iterable[Path]) -> Iterator[Requirement]:
    for path in manifests:
        with contextlib.suppress(OSError):
            lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
            for number, line in _declarations(path, lines):
                found = [*_BARE.finditer(line), *_QUOTED.finditer(line.partition("#")[0])]
                for name in dict.fromkeys(match["name"].lower() for match in found):
                    yield Requirement(path, number, name)


def _declarations(path: Path, lines: list[str]) -> Iterator[tuple[int, str]]:
    """Leaves out settings such as `keywords = ["pytorch"]`. A parser would not tell the lines."""
    is_plain_list = path.suffix in (".txt", ".in", ".yml", ".yaml")
    table = key = ""
    for number, line in enumerate(lines, 1):
        if found := _KEY.match(line):
            table, key = found["table"] or table, found["key"] or ""
        if is_plain_list or any(map(_ABOUT_DEPENDENCIES.search, (table, key, line.partition("=")[0]))):
            yield number, line
