"""Writing a file so that it is wholly old or wholly new."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterator
from typing import IO, Any


@contextlib.contextmanager
def _replacing_file(path: Any) -> Iterator[IO[bytes]]:
    """A stream whose content takes the place of `path` if the block ends without an error."""
    target = os.path.realpath(os.fsdecode(path))
    if os.path.exists(target) and not os.path.isfile(target):  # /dev/null or a pipe must not be replaced.
        with open(target, "wb") as stream:
            yield stream
        return
    folder = os.path.dirname(target)
    if not os.path.isdir(folder):
        raise FileNotFoundError(f"Cannot write {os.fsdecode(path)}: its folder does not exist.")
    draft = os.path.join(folder, f".{os.urandom(8).hex()}.partial")
    try:
        with open(draft, "xb") as stream:
            if os.path.exists(target):
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(draft)
