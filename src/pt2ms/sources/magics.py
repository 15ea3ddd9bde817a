"""Hides IPython's own syntax in a notebook cell behind names, so that the rest parses as Python."""

import ast
import re
import warnings
from dataclasses import dataclass

_CELL_MAGIC = re.compile(r"\s*%%(\w+).*\n?")
_RUN_AS_PYTHON = frozenset({"capture", "debug", "memit", "prun", "time", "timeit"})

_TIMED = re.compile(
    r"(?P<kept>\s*(?:[\w, ]+= *)?)(?P<magic>%time(?:it)? +(?:-[nrp] *\d+ +|-[oqtc] +)*)(?P<rest>.+)", re.S
)
_ESCAPED = re.compile(
    r"""(?P<kept>\s*(?:[\w.,\[\]() ]+=\ *(?=[%!]))?)
    (?P<magic>(?:[%!?] | [\w.*]+\?\??(?=\s*$) | (?:cat|cd|conda|cp|env|ll|ls|mkdir|mv|pip|rm|run)\ ).*?)
    (?P<rest>\r?\n?)\Z""",
    re.VERBOSE | re.DOTALL,
)
_PLACEHOLDER = re.compile(r"_pt2ms_magic_(\d+)_(; | if 0 else )?")


@dataclass(frozen=True)
class MaskedCell:
    header: str
    """A first line such as `%%time`, which is not part of `code`."""
    code: str | None
    """None if the cell is not Python."""
    magics: tuple[str, ...] = ()

    def restore(self, code: str) -> str:
        return _PLACEHOLDER.sub(lambda found: self.magics[int(found[1])], code)

    def hidden_lines(self, code: str) -> list[tuple[int, str]]:
        """Each hidden piece, with its line in `code`, counted from 0."""
        found = _PLACEHOLDER.finditer(code)
        return [(code.count("\n", 0, item.start()), self.magics[int(item[1])]) for item in found]


def mask(source: str) -> MaskedCell:
    """Only lines where Python's parser stops are hidden, so a `%` that continues an expression is safe."""
    header = ""
    if found := _CELL_MAGIC.match(source):
        header, source = found[0], source[found.end() :]
        if found[1] not in _RUN_AS_PYTHON:
            return MaskedCell(header, None)
    lines = re.findall(r".*\n|.+", source)
    magics: list[str] = []
    while (index := _first_error("".join(lines))) is not None:
        end = index + 1
        while end < len(lines) and lines[end - 1].rstrip("\r\n").endswith("\\"):
            end += 1
        line = "".join(lines[index:end])
        placeholder = f"_pt2ms_magic_{len(magics)}_"
        if (found := _TIMED.match(line)) and _first_error(found["rest"]) is None:
            placeholder += " if 0 else " if "=" in found["kept"] else "; "  # The timed code is converted too.
        elif not (found := _ESCAPED.match(line)):
            return MaskedCell(header, None)
        magics.append(found["magic"])
        lines[index:end] = re.findall(r".*\n|.+", found["kept"] + placeholder + found["rest"])
    return MaskedCell(header, "".join(lines), tuple(magics))


def _first_error(code: str) -> int | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(code)
    except SyntaxError as error:
        return (error.lineno or 1) - 1
    except (ValueError, RecursionError, MemoryError):
        return None  # Not a magic's doing: the converter reports it.
    return None
