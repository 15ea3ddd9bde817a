"""One module from standard input, as a conversion like any other."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from pt2ms.findings import SourceError
from pt2ms.output.writing import write_all
from pt2ms.pipeline.convert import convert_source
from pt2ms.pipeline.results import Conversion, Failure
from pt2ms.pipeline.settings import Settings, make_options
from pt2ms.pipeline.support_files import extend_support_file
from pt2ms.pipeline.workers import attempt
from pt2ms.sources.layout import SUPPORT_FILE


@dataclass(frozen=True)
class _StreamConversion(Conversion):
    def write(self) -> None:
        """The code goes back to the stream, so only its helpers are written."""
        write_all([file.as_write() for file in self.support_files if file.changed], self.top)


def convert_stream(stream: BinaryIO, folder: Path | None, settings: Settings) -> Conversion:
    """`folder` is where its `ms_compat.py` goes."""
    make_options(settings)  # A bad name is a usage error, whatever the stream holds.
    path, top = Path.cwd() / "<stdin>", (folder or Path()).resolve()
    conversion = _StreamConversion(top=top)
    result = attempt(lambda _: convert_source(stream.read(), **settings), path)
    if isinstance(result, SourceError):
        return replace(conversion, failures=(Failure(path, result.message, result.line),))
    conversion = replace(conversion, files=(replace(result, path=path),))
    if not result.helpers:
        return conversion
    support = attempt(lambda path: extend_support_file(path, [result]), top / SUPPORT_FILE)
    if isinstance(support, SourceError):
        return replace(conversion, failures=(Failure(top / SUPPORT_FILE, support.message, support.line),))
    return replace(conversion, support_files=(support,))
