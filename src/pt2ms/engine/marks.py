"""The comments that say what was left."""

import ast
import re
from collections.abc import Iterator

from pt2ms.analysis.tree import Tree
from pt2ms.engine.edits import Edits
from pt2ms.findings import MARK, Finding

_COMMENT = re.compile(
    rf"# {re.escape(MARK)}: (?P<name>[^\s:]+):? *(?P<message>.*?)(?=  # {re.escape(MARK)}|$)"
)


def comment(name: str, message: str) -> str:
    return f"# {MARK}: {name}: {' '.join(message.split())}"


def append_comments(tree: Tree, edits: Edits, comments: dict[int, list[str]]) -> None:
    """Put each line's comments at its end, or at the end of the first later line that can hold any."""
    if not comments:
        return
    strings = (*tree.all(ast.Constant), *tree.all(ast.JoinedStr))
    in_string = {line for node in strings for line in range(node.lineno, node.end_lineno or 0)}
    placed = set()
    for line, texts in sorted(comments.items()):
        while (
            line in in_string
            or edits.covers(end := edits.line_end(line))
            or edits.source[end - 1 : end] == b"\\"
        ):
            if edits.line_start(line + 1) >= len(edits.source):
                break
            line += 1
        existing = edits.original(edits.line_start(line), edits.line_end(line))
        for text in texts:
            is_users = "pt2ms" not in text  # Ours stand once; the user's as often as they did.
            if is_users or (text not in existing and (line, text) not in placed):
                placed.add((line, text))
                edits.insert(edits.line_end(line), f"  {text}")


def findings_in(code: str) -> Iterator[Finding]:
    """The marks in converted code, those of earlier runs too."""
    if MARK not in code:
        return
    for number, line in enumerate(re.split(r"\r\n|\r|\n", code), 1):
        for mark in _COMMENT.finditer(line):
            spelled = line.find(mark["name"].rpartition(".")[2], 0, mark.start())
            column = spelled if spelled >= 0 else len(line) - len(line.lstrip())
            yield Finding(number, column + 1, mark["name"], mark["message"])
