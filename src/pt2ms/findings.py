"""What pt2ms has to say about a place in the user's code."""

from dataclasses import dataclass

MARK = "TODO(pt2ms)"


@dataclass(frozen=True, order=True)
class Finding:
    """Something left for the user. `line` and `column` count from 1, in the converted code."""

    line: int
    column: int
    name: str
    """What was left, such as `torch.fx.symbolic_trace`."""
    message: str
    """What to do about it."""


class SourceError(Exception):
    """A file that cannot be read, decoded, parsed or converted. It is left untouched."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message, line)
        self.message = message
        self.line = line

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}" if self.line else self.message
