"""The `[tool.pt2ms]` table of a project's `pyproject.toml`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal


class UsageError(ValueError):
    """A path, option or setting that makes no sense. Nothing was converted."""


@dataclass(frozen=True)
class Config:
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    mode: Literal["pynative", "graph"] = "pynative"
    jobs: int | None = None


def _is_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


_STRINGS = (_is_strings, "a list of strings")
_RULES = {
    "select": _STRINGS,
    "ignore": _STRINGS,
    "exclude": _STRINGS,
    "mode": (lambda value: value in ("pynative", "graph"), '"pynative" or "graph"'),
    "jobs": (lambda value: type(value) is int and value > 0, "a positive integer"),
}


def read_config(root: Path) -> Config:
    path = root / "pyproject.toml"
    try:
        if not path.is_file() or b"pt2ms" not in path.read_bytes():
            return Config()
        table = dict(read_toml(path).get("tool", {}).get("pt2ms", {}))
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise UsageError(f"{path}: {error}") from error
    for key, value in table.items():
        if key not in _RULES:
            raise UsageError(f"{path}: [tool.pt2ms] has no setting {key!r}; it has {', '.join(_RULES)}")
        is_valid, expected = _RULES[key]
        if not is_valid(value):
            raise UsageError(f"{path}: [tool.pt2ms] {key} must be {expected}, not {value!r}")
        table[key] = tuple(value) if isinstance(value, list) else value
    return Config(**table)


def read_toml(path: Path) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))
