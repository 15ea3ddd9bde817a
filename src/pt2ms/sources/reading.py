"""Source files as text, and the way back to bytes."""

import io
import tokenize
from dataclasses import dataclass
from pathlib import Path

from pt2ms.findings import SourceError

MAX_CODE_BYTES = 10_000_000
MAX_NOTEBOOK_BYTES = 200_000_000  # Mostly images, which are never parsed as code.


@dataclass(frozen=True)
class Source:
    """A file's Python code, without its BOM and with its line ends as they are."""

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


def read_source(path: Path) -> Source:
    limit = MAX_NOTEBOOK_BYTES if path.suffix == ".ipynb" else MAX_CODE_BYTES
    try:
        check_size(path.stat().st_size, limit)
        raw = path.read_bytes()
    except OSError as error:
        raise SourceError(f"cannot be read: {error.strerror}") from error
    return decode_source(path, raw)


def decode_source(path: Path, raw: bytes) -> Source:
    """Decode as Python does: UTF-8, unless a coding line says otherwise."""
    check_size(len(raw))
    advice = "save it as UTF-8, or name its encoding in a first line such as '# coding: gbk'"
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(raw).readline)
        return Source(path, raw, raw.decode(encoding), encoding)
    except (SyntaxError, LookupError) as error:
        raise SourceError(f"{error}; {advice}", 1) from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SourceError(f"not valid {error.encoding}; {advice}", line) from error


def check_size(size: int, limit: int = MAX_CODE_BYTES) -> None:
    if size > limit:
        raise SourceError(f"larger than the limit of {limit // 1_000_000} MB")
