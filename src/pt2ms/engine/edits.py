"""Replacements in a file's text. Whatever is not replaced is never regenerated."""

import ast
import re
from bisect import bisect_left
from itertools import accumulate
from typing import Any

Span = tuple[int, int]

_NEWLINE = re.compile(rb"\r\n|\r|\n")


class Edits:
    """Offsets count UTF-8 bytes of the original, as `ast` does."""

    def __init__(self, text: str) -> None:
        self.source = text.encode("utf-8", "surrogatepass")
        self._line_starts = [0, 0, *accumulate(map(len, self.source.splitlines(keepends=True)))]
        first = _NEWLINE.search(self.source)
        self.newline = first.group().decode() if first else "\n"
        self._edits: list[tuple[int, int, str]] = []

    @property
    def replacements(self) -> list[tuple[int, int, str]]:
        return self._edits

    def span(self, node: Any) -> Span:
        starts = self._line_starts
        return starts[node.lineno] + node.col_offset, starts[node.end_lineno] + node.end_col_offset

    def line_start(self, line: int) -> int:
        return self._line_starts[min(line, len(self._line_starts) - 1)]

    def line_end(self, line: int) -> int:
        """Before the line's newline."""
        begin = self.line_start(line)
        return begin + len(self.source[begin : self.line_start(line + 1)].rstrip(b"\r\n"))

    def original(self, begin: int, end: int) -> str:
        return self.source[begin:end].decode("utf-8", "surrogatepass")

    def indent(self, node: ast.stmt) -> str:
        line = self.original(self.line_start(node.lineno), self.line_end(node.lineno))
        return line[: len(line) - len(line.lstrip())].lstrip("\f")

    def _within(self, begin: int, end: int) -> slice:
        """Insertions at either end are outside the span."""
        return slice(bisect_left(self._edits, (begin, begin + 1)), bisect_left(self._edits, (end,)))

    def covers(self, offset: int) -> bool:
        """Whether `offset` lies strictly inside a replaced span."""
        index = bisect_left(self._edits, (offset,))
        return index > 0 and self._edits[index - 1][1] > offset

    def text(self, begin: int, end: int) -> str:
        """The span as rewritten so far."""
        return self._splice(begin, end, self._edits[self._within(begin, end)])

    def result(self) -> str:
        return self._splice(0, len(self.source), self._edits)

    def _splice(self, begin: int, end: int, edits: list[tuple[int, int, str]]) -> str:
        pieces: list[str] = []
        for first, last, text in edits:
            pieces += (self.original(begin, first), text)
            begin = last
        return "".join([*pieces, self.original(begin, end)])

    def replace(self, begin: int, end: int, text: str) -> None:
        """`text` supersedes the edits inside the span."""
        self._edits[self._within(begin, end)] = [(begin, end, text)]

    def insert(self, offset: int, text: str, *, first: bool = False) -> None:
        """After any earlier insertion at the same place, unless it is to come `first`."""
        index = bisect_left(self._edits, (offset, offset))
        if self._edits[index : index + 1] and self._edits[index][:2] == (offset, offset):
            earlier = self._edits.pop(index)[2]
            text = text + earlier if first else earlier + text
        self._edits.insert(index, (offset, offset, text))
