"""Unified diffs that `git apply` and `patch -p1` turn into exactly the converted bytes."""

import io
import os
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import pairwise
from pathlib import Path

Opcode = tuple[str, int, int, int, int]

_WINDOW = 100  # The most lines that difflib, which is quadratic, sees at once.


def display_path(path: Path) -> str:
    """The path from the working directory, with forward slashes."""
    try:
        return Path(os.path.relpath(path)).as_posix()
    except ValueError:  # On another drive.
        return path.as_posix()


def unified_diff(name: str, before: bytes | None, after: bytes) -> bytes:
    """The diff of one file, which is new if `before` is None."""
    if before == after:
        return b""
    old, new = split_lines(before or b""), split_lines(after)
    parts = [
        b"--- %s\n" % (b"/dev/null" if before is None else _file_name("a/" + name)),
        b"+++ %s\n" % _file_name("b/" + name),
    ]
    for hunk in hunks(old, new):
        parts.append(b"@@ -%s +%s @@\n" % (_span(hunk[0][1], hunk[-1][2]), _span(hunk[0][3], hunk[-1][4])))
        for tag, old_start, old_end, new_start, new_end in hunk:
            parts += _prefixed(b" " if tag == "equal" else b"-", old[old_start:old_end])
            if tag != "equal":
                parts += _prefixed(b"+", new[new_start:new_end])
    return b"".join(parts)


def split_lines(data: bytes) -> list[bytes]:
    """Split on LF alone, as git and patch do."""
    return io.BytesIO(data).readlines()


def hunks(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[list[Opcode]]:
    """Groups of difflib's opcodes, with three lines of context."""
    for group in _AnchoredMatcher(old, new).get_grouped_opcodes():
        yield list(group)


class _AnchoredMatcher(SequenceMatcher[bytes]):
    """Pairs the lines that occur once on each side, and leaves difflib only the gaps between them."""

    def __init__(self, old: Sequence[bytes], new: Sequence[bytes]) -> None:
        super().__init__(None, (), ())
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old, new = self._old, self._new
        blocks = [[0, 0, 0]]

        def add(i: int, j: int, size: int) -> None:
            last = blocks[-1]
            if last[0] + last[2] == i and last[1] + last[2] == j:
                last[2] += size
            elif size:
                blocks.append([i, j, size])

        i = j = 0
        for next_i, next_j in [*_anchors(old, new), (len(old), len(new))]:
            if i < next_i and j < next_j:
                for found in _match_gap(old[i:next_i], new[j:next_j]):
                    add(i + found.a, j + found.b, found.size)
            add(next_i, next_j, int(next_i < len(old)))
            i, j = next_i + 1, next_j + 1
        return [*(Match(*block) for block in blocks if block[2]), Match(len(old), len(new), 0)]


def _anchors(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """The longest run of unique lines that are in the same order on both sides."""
    old_counts, new_counts = Counter(old), Counter(new)
    places = {line: j for j, line in enumerate(new) if new_counts[line] == 1 == old_counts.get(line)}
    pairs = [(i, places[line]) for i, line in enumerate(old) if line in places]
    ends: list[int] = []
    lengths = []
    for _, j in pairs:
        length = bisect_left(ends, j)
        ends[length : length + 1] = [j]
        lengths.append(length)
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(run) - 1:
            run.append(pair)
    return run[::-1]


def _match_gap(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[Match]:
    if old == new:
        yield Match(0, 0, len(old))
    elif not set(old).isdisjoint(new):
        count = max(len(old), len(new)) // _WINDOW + 1
        cuts = [(len(old) * k // count, len(new) * k // count) for k in range(count + 1)]
        for (i, j), (end_i, end_j) in pairwise(cuts):
            for found in SequenceMatcher(None, old[i:end_i], new[j:end_j]).get_matching_blocks():
                yield Match(i + found.a, j + found.b, found.size)


def _prefixed(sign: bytes, lines: Sequence[bytes]) -> list[bytes]:
    parts = [sign + line for line in lines]
    if lines and not lines[-1].endswith(b"\n"):
        parts.append(b"\n\\ No newline at end of file\n")
    return parts


def _span(start: int, end: int) -> bytes:
    return b"%d" % end if end - start == 1 else b"%d,%d" % (start + (end > start), end - start)


def _file_name(name: str) -> bytes:
    raw = os.fsencode(name)
    quoted = re.sub(rb'[\x00-\x1f"\\]', lambda match: b"\\%03o" % match[0][0], raw)
    if quoted != raw or raw.endswith(b" "):
        return b'"%s"' % quoted
    return raw + b"\t" if b" " in raw else raw  # Without the tab, patch ends the name at its first space.
