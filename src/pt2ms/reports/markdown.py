"""Puts any text into GitHub's Markdown so that it stays text."""

import re
from collections.abc import Iterable, Sequence

_CODE_SPAN = re.compile(r"(`[^`]+`)")
_SPECIAL = re.compile(r"[\\`*_\[\]<>&~$#@!]|:(?=//)")


def code(text: str) -> str:
    text = " ".join(text.splitlines())
    ticks = _longer_than_any_run(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def prose(text: str) -> str:
    """Escapes everything but `code spans`."""
    parts = _CODE_SPAN.split(" ".join(text.split()))
    return "".join(part if index % 2 else _SPECIAL.sub(r"\\\g<0>", part) for index, part in enumerate(parts))


def fenced(text: str, language: str) -> str:
    fence = _longer_than_any_run(text, 3)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A heading that ends in a colon is right-aligned."""
    rule = ["--:" if title.endswith(":") else "---" for title in heading]
    lines = [[title.removesuffix(":") for title in heading], rule, *rows]
    return "\n".join(
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def _longer_than_any_run(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
