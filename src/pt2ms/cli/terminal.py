"""What the commands share: exit codes, standard output, colour, progress and interrupts."""

import contextlib
import gc
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator

import click

from pt2ms.sources.config import UsageError

EXIT_DIFFERS = 1
EXIT_FAILED = 3
EXIT_INTERRUPTED = 130

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f]")
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def listed_names(values: tuple[str, ...]) -> list[str]:
    """An option may be repeated, or list several names with commas."""
    return [name.strip() for value in values for name in value.split(",")]


def tell(text: str) -> None:
    """Say something to the person. Standard output is kept for results."""
    click.echo(text, err=True, color=_allows_colour())


def print_bytes(data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # As after `| head`: the reader has what it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        tell(f"error: standard output cannot be written: {error.strerror}")
        sys.exit(EXIT_FAILED)


def print_diff(diff: bytes) -> None:
    """Exact bytes for a pipe or a file, and colour for a terminal."""
    if not sys.stdout.isatty():
        return print_bytes(diff)
    text = _CONTROL_CHARACTERS.sub("\ufffd", diff.decode(errors="replace"))
    lines = [
        click.style(line, fg=_DIFF_COLOURS.get(line[:1]), bold=line.startswith(("+++ ", "--- ")) or None)
        for line in text.removesuffix("\n").split("\n")
    ]
    click.echo("\n".join(lines), color=_allows_colour())


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of the steps done and the steps in all. It draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    with click.progressbar(length=100, label=label, file=sys.stderr, show_eta=False) as bar:
        yield lambda done, total: bar.update(max(100 * done // total - bar.pos, 0))
        bar.update(100 - bar.pos)


@contextlib.contextmanager
def batch_run() -> Iterator[None]:
    """For a command that reads a project: bad arguments exit with 2, and SIGTERM acts like Ctrl-C."""
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000, 2, 2)  # Syntax trees are many small objects that live long.
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except UsageError as error:
        raise click.UsageError(str(error)) from error
    finally:
        signal.signal(signal.SIGTERM, handler)
        gc.set_threshold(*thresholds)


def _allows_colour() -> bool | None:
    """None leaves it to click, which colours only a terminal."""
    return False if os.environ.get("NO_COLOR") else None
