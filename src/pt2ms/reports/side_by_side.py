"""A file's diff as the rows of an HTML table."""

import re
from collections.abc import Iterator
from html import escape
from itertools import takewhile, zip_longest
from operator import eq

from pt2ms.findings import MARK
from pt2ms.output.diff import hunks, split_lines
from pt2ms.pipeline.results import Change

_TOKEN = re.compile(r"\w+|\W")
_GAP = '<tr class="gap"><td colspan="4"></td></tr>'


def diff_rows(change: Change) -> Iterator[str]:
    old, new = split_lines(change.original.encode()), split_lines(change.code.encode())
    for number, hunk in enumerate(hunks(old, new)):
        if number:
            yield _GAP
        for tag, old_start, old_end, new_start, new_end in hunk:
            for i, j in zip_longest(range(old_start, old_end), range(new_start, new_end)):
                left = "" if i is None else old[i].decode().rstrip("\r\n")
                right = "" if j is None else new[j].decode().rstrip("\r\n")
                if tag == "equal":
                    yield f"<tr>{_side(i, escape(left))}{_side(j, escape(right))}</tr>"
                else:
                    kind = "todo" if MARK in right else "new"
                    left, right = _with_difference_marked(left, right)
                    yield f"<tr>{_side(i, left, 'old')}{_side(j, right, kind)}</tr>"


def _side(index: int | None, content: str, kind: str = "") -> str:
    if index is None:
        return '<th></th><td class="none"></td>'
    return f"<th>{index + 1}</th><td{f' class={kind}' if kind else ''}>{content}</td>"


def _with_difference_marked(left: str, right: str) -> tuple[str, str]:
    if not (left and right):
        return escape(left), escape(right)
    first, second = _TOKEN.findall(left), _TOKEN.findall(right)
    start = _shared(first, second)
    end = _shared(first[start:][::-1], second[start:][::-1])

    def marked(tokens: list[str]) -> str:
        pieces = (tokens[:start], tokens[start : len(tokens) - end], tokens[len(tokens) - end :])
        return "{}<mark>{}</mark>{}".format(*(escape("".join(piece)) for piece in pieces))

    return marked(first), marked(second)


def _shared(first: list[str], second: list[str]) -> int:
    return sum(takewhile(bool, map(eq, first, second)))
