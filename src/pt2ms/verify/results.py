"""What a verification finds. The child interpreters import this too, so it keeps to Python 3.9."""

from __future__ import annotations

import json
import math
import re
from dataclasses import asdict, dataclass
from typing import Any, Literal

JSON_VERSION = 1


@dataclass(frozen=True)
class Line:
    file: str
    line: int
    code: str


@dataclass(frozen=True)
class Place:
    """A spot in one of the two trees."""

    module: str
    """The layer's path in the model; empty for the model itself."""
    type: str
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class Divergence:
    """Where the two models part."""

    kind: Literal["layer", "step"]
    """Inside a layer, or in the code between layers."""
    what: str
    original: Place
    converted: Place


@dataclass(frozen=True)
class Check:
    """One row of the table. The figures are those of the tensor that is worst for its limit."""

    name: str
    status: Literal["same", "differs", "skipped"]
    error: float | None = None
    limit: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Crash:
    during: str
    message: str
    lines: tuple[Line, ...]
    """The user's own lines, outermost first."""

    def __str__(self) -> str:
        return _as_text([*_listed(self.lines, "  "), f"  {self.message}".replace("\n", "\n  ")])


@dataclass(frozen=True)
class Verification:
    checks: tuple[Check, ...]
    divergence: Divergence | None = None
    crash: Crash | None = None
    """Of the converted model. If the original cannot run, there is no verification."""

    @property
    def same(self) -> bool:
        return self.crash is None and all(check.status != "differs" for check in self.checks)

    def __bool__(self) -> bool:
        return self.same

    def to_json(self) -> str:
        def finite(fields: list[tuple[str, Any]]) -> dict[str, Any]:
            return {name: None if value == math.inf else value for name, value in fields}

        content = {"version": JSON_VERSION, "same": self.same, **asdict(self, dict_factory=finite)}
        return json.dumps(content, indent=2, ensure_ascii=False)

    def __str__(self) -> str:
        row = "{:<20} {:<8} {:>8} {:>8}  {}".format
        text = [row("check", "result", "error", "limit", "")] if self.checks else []
        for check in self.checks:
            text.append(row(check.name, check.status, _figure(check.error), _figure(check.limit), check.note))
        if self.crash:
            text += ["", f"The converted code failed {self.crash.during}:", str(self.crash)]
        if found := self.divergence:
            where = f"{found.original.module or 'the model'} ({found.original.type})"
            prefix = "a step in " if found.kind == "step" else "layer " if found.original.module else ""
            text += ["", f"First divergence: {prefix}{where}: {found.what}."]
            for side, place in (("original", found.original), ("converted", found.converted)):
                renamed = f" (as {place.module})" if place.module != found.original.module else ""
                text += [f"  {side}{renamed}", *_listed(place.lines, "    ")]
        if self.same:
            skipped = any(check.status == "skipped" for check in self.checks)
            text += ["", "The models agree" + (" in what could be compared." if skipped else ".")]
        return _as_text(text)


def _as_text(lines: list[str]) -> str:
    """Source lines and messages are the user's, and must not steer a terminal."""
    text = "\n".join(line.rstrip() for line in lines).strip("\n")
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def _figure(value: float | None) -> str:
    return "-" if value is None or value == math.inf else f"{value:.1e}" if value else "0"


def _listed(lines: tuple[Line, ...], indent: str) -> list[str]:
    return [f"{indent}{line.file}:{line.line}: {line.code}" for line in lines]
