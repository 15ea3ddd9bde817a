"""A file's code as text, and the way back to bytes."""

from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path

from pt2ms.findings import Finding, SourceError

Cells = tuple[tuple[int, int], ...]
"""For each code cell of a notebook, the line where it starts and its number among all cells."""


@dataclass(frozen=True)
class Source:
    """`text` has no BOM, and its line ends are the file's."""

    path: Path
    raw: bytes
    text: str
    encoding: str

    def encode(self, code: str) -> bytes:
        """The file's bytes with `code` in the place of `text`."""
        if code == self.text:
            return self.raw
        try:
            if self.text.encode(self.encoding) == self.raw:
                return code.encode(self.encoding)
        except UnicodeError:
            pass
        raise SourceError(f"writing it as {self.encoding} would change other characters; save it as UTF-8")

    def cells(self, code: str) -> Cells:
        return ()

    def readable(self, code: str) -> str:
        """`code` as the user would recognise it, line for line."""
        return code

    def findings(self, code: str) -> list[Finding]:
        """What is left in the parts of the file that are not in `text`."""
        return []

    def locate_error(self, error: SourceError) -> SourceError:
        """Restate an error in `text` so that it can be found in the file."""
        cells = self.cells(self.text)
        if not cells or not error.line:
            return error
        cell, line = place_in(cells, error.line)
        return SourceError(f"cell {cell}, line {line}: {error.message}")


def place_in(cells: Cells, line: int) -> tuple[int | None, int]:
    """The cell, if there are cells, and the line within it."""
    if not cells:
        return None, line
    start, number = cells[max(bisect_right(cells, line, key=lambda cell: cell[0]) - 1, 0)]
    return number, max(line - start + 1, 1)
