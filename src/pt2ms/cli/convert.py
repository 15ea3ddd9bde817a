"""`pt2ms convert`."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

import pt2ms
from pt2ms.cli import terminal
from pt2ms.cli.terminal import EXIT_DIFFERS, EXIT_FAILED, EXIT_INTERRUPTED, tell
from pt2ms.output.diff import display_path
from pt2ms.output.writing import WriteError, finish_interrupted_write
from pt2ms.pipeline.workers import available_cores
from pt2ms.reports import REPORT_SUFFIXES
from pt2ms.sources.config import read_config
from pt2ms.sources.discovery import locate

if TYPE_CHECKING:
    from pt2ms.pipeline.results import Conversion
    from pt2ms.pipeline.settings import Settings


@dataclass(frozen=True)
class _Arguments:
    paths: tuple[str, ...]
    write: bool
    output: Path | None
    check: bool
    select: tuple[str, ...]
    ignore: tuple[str, ...]
    exclude: tuple[str, ...]
    mode: Literal["pynative", "graph"] | None
    jobs: int | None
    report: tuple[Path, ...]

    @property
    def is_stdin(self) -> bool:
        return "-" in self.paths

    @property
    def is_writing(self) -> bool:
        return self.write or self.output is not None


@click.command("convert", short_help="Show or write the MindSpore version of PyTorch code.")
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(exists=True, readable=False, allow_dash=True)
)
@click.option("-w", "--write", is_flag=True, help="Change the files in place.")
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Make a converted copy: DIR takes the place of the path, and other files come along.",
)
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if a file would change.")
@click.option("--select", metavar="NAME", multiple=True, help="Run only these codemods (see: pt2ms explain).")
@click.option("--ignore", metavar="NAME", multiple=True, help="Leave these codemods out.")
@click.option("--exclude", metavar="GLOB", multiple=True, help="Skip what matches, as in .gitignore.")
@click.option(
    "--mode", type=click.Choice(["pynative", "graph"]), help="MindSpore's mode. [default: pynative]"
)
@click.option("-j", "--jobs", metavar="N", type=click.IntRange(min=1), help="Processes. [default: all cores]")
@click.option(
    "--report",
    metavar="FILE",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write a report, as .json, .md or .html.",
)
def command(**options: Any) -> None:
    """Convert the Python files and notebooks under PATHS to MindSpore.

    Prints a diff and changes nothing, unless --write or --output is given. With - as the path, reads one
    module from standard input and prints it converted. Defaults come from [tool.pt2ms] in pyproject.toml.

    Exits with 0 when done, 1 if --check would change something, 2 on a usage error, and 3 if some file could
    not be processed.
    """
    arguments = _Arguments(**options)
    _refuse_contradictions(arguments)
    is_written = False
    try:
        with terminal.batch_run():
            conversion = _convert(arguments)
            if arguments.is_writing:
                conversion.write()
                is_written = True
            _print_result(conversion, arguments)
            unwritten = [path for path in arguments.report if not _write_report(conversion, path)]
    except WriteError as error:
        tell(f"{click.style('error:', fg='red', bold=True)} {error}")
        sys.exit(EXIT_FAILED)
    except KeyboardInterrupt:
        tell(f"Interrupted. {'Every file was already written' if is_written else 'Nothing was written'}.")
        sys.exit(EXIT_INTERRUPTED)
    if conversion.failures or unwritten:
        sys.exit(EXIT_FAILED)
    sys.exit(EXIT_DIFFERS if arguments.check and conversion.changes else 0)


def _refuse_contradictions(arguments: _Arguments) -> None:
    if arguments.write + arguments.check + (arguments.output is not None) > 1:
        raise click.UsageError("give only one of --write, --output and --check")
    if arguments.is_stdin and len(arguments.paths) > 1:
        raise click.UsageError("- cannot be combined with other paths")
    if arguments.is_stdin and arguments.write:
        raise click.UsageError(
            "standard input cannot be changed in place; --output DIR writes its ms_compat.py"
        )
    for path in arguments.report:
        if path.suffix.lower() not in REPORT_SUFFIXES:
            raise click.UsageError(
                f"the report's name must end in one of {', '.join(REPORT_SUFFIXES)}: {path}"
            )


def _convert(arguments: _Arguments) -> Conversion:
    tree = locate(["."] if arguments.is_stdin else arguments.paths)
    config = read_config(tree.root)
    select = terminal.listed_names(arguments.select)
    settings: Settings = {
        "select": select or config.select,
        "ignore": [
            *terminal.listed_names(arguments.ignore),
            *(name for name in config.ignore if name not in select),
        ],
        "mode": arguments.mode or config.mode,
    }
    if arguments.is_writing and (
        finished := finish_interrupted_write((arguments.output or tree.top).resolve())
    ):
        tell(f"Finished writing {len(finished)} files for an earlier run that was cut short.")
    if arguments.is_stdin:
        from pt2ms.pipeline.stream import convert_stream

        return convert_stream(sys.stdin.buffer, arguments.output, settings)
    with terminal.progress_bar("Converting") as progress:
        return pt2ms.convert_paths(
            arguments.paths,
            output=arguments.output,
            exclude=[*config.exclude, *arguments.exclude],
            jobs=arguments.jobs or config.jobs or available_cores(),
            progress=progress,
            **settings,
        )


def _print_result(conversion: Conversion, arguments: _Arguments) -> None:
    from pt2ms.reports.summary import summary

    if arguments.check:
        for change in conversion.changes:
            tell(f"would {'add' if change.before is None else 'change'} {display_path(change.path)}")
    elif arguments.is_stdin:
        terminal.print_bytes(b"".join(file.after for file in conversion.files))
    elif not arguments.is_writing:
        for change in conversion.changes:
            terminal.print_diff(change.diff)
    tell(summary(conversion, arguments.is_writing or (arguments.is_stdin and not arguments.check)))
    if arguments.output and not arguments.is_stdin:
        tell(f"The converted copy is in {arguments.output}.")
    elif arguments.is_writing or arguments.check:
        return
    elif not arguments.is_stdin and conversion.changes:
        tell("Nothing was written: add --write, or --output DIR for a copy.")
    elif any(file.changed for file in conversion.support_files):
        tell("The helpers were not written: add --output DIR to put ms_compat.py there.")


def _write_report(conversion: Conversion, path: Path) -> bool:
    from pt2ms.reports.files import write_report

    try:
        write_report(conversion, path)
    except OSError as error:
        tell(f"error: {path}: the report cannot be written: {error.strerror}")
        return False
    tell(f"The report is in {path}.")
    return True
