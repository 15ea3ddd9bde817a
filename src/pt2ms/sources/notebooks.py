"""A Jupyter notebook as one module: its code cells in order, so that names carry across them."""

import json
import re
from dataclasses import dataclass

from pt2ms.findings import Finding, SourceError
from pt2ms.sources.json_spans import in_same_layout, members, value_span
from pt2ms.sources.magics import MaskedCell, mask
from pt2ms.sources.source import Cells, Source

_MARKER = "# pt2ms: start of a cell\n"
_MARKERS = re.compile(r"^[ \t]*" + _MARKER, re.MULTILINE)


@dataclass(frozen=True)
class _Cell:
    number: int
    source: str
    masked: MaskedCell


@dataclass(frozen=True)
class Notebook(Source):
    file: Source
    """The JSON."""
    code_cells: tuple[_Cell, ...]

    def encode(self, code: str) -> bytes:
        if code == self.text:
            return self.raw
        text = self.file.text
        cell_spans = list(members(text, value_span(text, text.index("{"), "cells")[0]))
        ensure_ascii = text.isascii()
        parts, position = [], 0
        for cell, source in self._converted_sources(code):
            if source != cell.source:
                start, end = value_span(text, cell_spans[cell.number - 1][0], "source")
                parts += [text[position:start], in_same_layout(text[start:end], source, ensure_ascii)]
                position = end
        return self.file.encode("".join([*parts, text[position:]]))

    def cells(self, code: str) -> Cells:
        starts, line = [], 1
        for cell, chunk in zip(self.code_cells, _MARKERS.split(code), strict=False):
            line += chunk.count("\n") + 1
            starts.append((line - cell.masked.header.count("\n"), cell.number))
        return tuple(starts)

    def readable(self, code: str) -> str:
        first, *chunks = _MARKERS.split(code)
        return first + "".join(
            f"# cell {cell.number} {cell.masked.header.strip()}".rstrip() + "\n" + cell.masked.restore(chunk)
            for cell, chunk in zip(self.code_cells, chunks, strict=True)
        )

    def findings(self, code: str) -> list[Finding]:
        found = []
        for cell, (start, _), chunk in zip(
            self.code_cells, self.cells(code), _MARKERS.split(code)[1:], strict=True
        ):
            header = cell.masked.header
            if cell.masked.code is None and not header:
                message = "is not valid Python, so it was left as it is"
                found.append(Finding(start, 1, "notebook cell", message))
            hidden = cell.masked.hidden_lines(chunk) if cell.masked.code is not None else []
            if cell.masked.code is None and header:
                hidden = [(-1, cell.source)]
            for offset, text in hidden:
                if "torch" in text:
                    message = "names PyTorch; magics and shell lines are not converted"
                    found.append(Finding(start + header.count("\n") + offset, 1, "notebook magic", message))
        return found

    def _converted_sources(self, code: str) -> list[tuple[_Cell, str]]:
        carried, *chunks = _MARKERS.split(code)
        if len(chunks) != len(self.code_cells):
            raise SourceError("the conversion lost track of where the cells start")
        sources = []
        for cell, chunk in zip(self.code_cells, chunks, strict=True):
            carried += chunk  # Imports that land outside Python code go to the next cell that has some.
            if cell.masked.code is not None:
                source = carried if cell.masked.code.endswith("\n") else carried.removesuffix("\n")
                sources.append((cell, cell.masked.header + cell.masked.restore(source)))
                carried = ""
        return sources


def read_notebook(file: Source) -> Notebook:
    try:
        notebook = json.loads(file.text)
        if "worksheets" in notebook:
            raise SourceError("notebook format 3 or older; open it in Jupyter and save it again")
        sources = {
            number: "".join(cell["source"])
            for number, cell in enumerate(notebook["cells"], 1)
            if cell["cell_type"] == "code"
        }
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python").lower()
    except json.JSONDecodeError as error:
        raise SourceError(f"not a notebook: {error.msg}", error.lineno) from error
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise SourceError(
            "not a notebook: it needs a list of cells, each with cell_type and source"
        ) from error
    cells = tuple(
        _Cell(number, source, mask(source))
        for number, source in sources.items()
        if source.strip() and "python" in language
    )
    codes = [cell.masked.code for cell in cells]
    text = "".join(_MARKER if code is None else _MARKER + code.removesuffix("\n") + "\n" for code in codes)
    return Notebook(file.path, file.raw, text, file.encoding, file, cells)
