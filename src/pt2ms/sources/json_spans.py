"""Replaces one value in a JSON text, and leaves every other character alone."""

import json
import re
from collections.abc import Iterator

_DECODER = json.JSONDecoder()
_PUNCTUATION = re.compile(r"[\s,:]*")


def members(text: str, start: int) -> Iterator[tuple[int, int]]:
    """The spans of the items of the valid array at `start`, or of an object's keys and values in turn."""
    position = start + 1
    while text[position := _skip(text, position)] not in "]}":
        _, end = _DECODER.raw_decode(text, position)
        yield position, end
        position = end


def value_span(text: str, start: int, key: str) -> tuple[int, int]:
    spans = list(members(text, start))
    return {
        json.loads(text[slice(*name)]): value for name, value in zip(spans[::2], spans[1::2], strict=True)
    }[key]


def in_same_layout(old: str, content: str, ensure_ascii: bool) -> str:
    """`content` as a string, or as a list of lines, whichever `old` is."""
    if not old.startswith("["):
        return json.dumps(content, ensure_ascii=ensure_ascii)
    spans = list(members(old, 0))
    spelling = {json.loads(old[start:end]): old[start:end] for start, end in spans}
    opening, closing = old[: spans[0][0]], old[spans[-1][1] :]
    separator = old[spans[0][1] : spans[1][0]] if len(spans) > 1 else "," + opening[1:]
    lines = re.findall(r".*\n|.+", content)
    items = [spelling.get(line) or json.dumps(line, ensure_ascii=ensure_ascii) for line in lines]
    return opening + separator.join(items) + closing if items else "[]"


def _skip(text: str, position: int) -> int:
    found = _PUNCTUATION.match(text, position)
    return found.end() if found else position
