"""Reads and decodes files, within limits on their size."""

import io
import tokenize
from pathlib import Path

from pt2ms.findings import SourceError
from pt2ms.sources.layout import is_notebook
from pt2ms.sources.notebooks import read_notebook
from pt2ms.sources.source import Source

MAX_CODE_BYTES = 10_000_000
MAX_NOTEBOOK_BYTES = 200_000_000  # Mostly images, which are never parsed as code.


def read_source(path: Path) -> Source:
    try:
        _check_size(path.stat().st_size, MAX_NOTEBOOK_BYTES if is_notebook(path) else MAX_CODE_BYTES)
        raw = path.read_bytes()
    except OSError as error:
        raise SourceError(f"cannot be read: {error.strerror}") from error
    return decode_source(path, raw)


def decode_source(path: Path, raw: bytes) -> Source:
    """Decode as Python does: UTF-8, unless a coding line says otherwise."""
    advice = "save it as UTF-8, or name its encoding in a first line such as '# coding: gbk'"
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(raw).readline)
        text = raw.decode(encoding)
    except (SyntaxError, LookupError) as error:
        raise SourceError(f"{error}; {advice}", 1) from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SourceError(f"not valid {error.encoding}; {advice}", line) from error
    return _as_code(Source(path, raw, text, encoding))


def wrap_text(path: Path, text: str) -> Source:
    """Text that is decoded already, whatever its coding line says."""
    encoding = "utf-8-sig" if text.startswith("\ufeff") else "utf-8"
    try:
        return _as_code(Source(path, text.encode(), text.removeprefix("\ufeff"), encoding))
    except UnicodeEncodeError as error:
        raise SourceError(error.reason, text.count("\n", 0, error.start) + 1) from error


def _as_code(file: Source) -> Source:
    source = read_notebook(file) if is_notebook(file.path) else file
    _check_size(len(source.text), MAX_CODE_BYTES)
    return source


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise SourceError(f"larger than the limit of {limit // 1_000_000} MB")
