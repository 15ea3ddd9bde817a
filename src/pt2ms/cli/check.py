"""`pt2ms check`."""

import sys
from typing import Literal

import click

import pt2ms
from pt2ms.cli import terminal
from pt2ms.cli.terminal import EXIT_DIFFERS, EXIT_FAILED, EXIT_INTERRUPTED, tell
from pt2ms.pipeline.workers import available_cores
from pt2ms.sources.config import read_config
from pt2ms.sources.discovery import locate


@click.command("check", short_help="Find MindSpore's errors before MindSpore does.")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, readable=False))
@click.option("--mode", type=click.Choice(["pynative", "graph"]), help="graph adds graph mode's findings.")
@click.option(
    "--format", "style", type=click.Choice(["text", "json", "sarif"]), default="text", show_default=True
)
@click.option("--select", metavar="NAME", multiple=True, help="Look only for these (see: pt2ms explain).")
@click.option("--ignore", metavar="NAME", multiple=True, help="Leave these findings out.")
@click.option("--exclude", metavar="GLOB", multiple=True, help="Skip what matches, as in .gitignore.")
@click.option("-j", "--jobs", metavar="N", type=click.IntRange(min=1), help="Processes. [default: all cores]")
def command(
    paths: tuple[str, ...],
    mode: Literal["pynative", "graph"] | None,
    style: str,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    exclude: tuple[str, ...],
    jobs: int | None,
) -> None:
    """Check the PyTorch, half-migrated or MindSpore code under PATHS, without running it.

    A comment `# pt2ms: ignore[NAME]` suppresses a finding on its line. The mode, excludes and jobs default to
    those of [tool.pt2ms] in pyproject.toml.

    Exits with 0 if nothing is found, 1 if something is, 2 on a usage error, and 3 if some file could not be
    processed.
    """
    from pt2ms.checks.formats import FORMATS

    try:
        with terminal.batch_run(), terminal.progress_bar("Checking") as progress:
            config = read_config(locate(paths).root)
            result = pt2ms.check_paths(
                paths,
                mode=mode or config.mode,
                select=terminal.listed_names(select),
                ignore=terminal.listed_names(ignore),
                exclude=[*config.exclude, *exclude],
                jobs=jobs or config.jobs or available_cores(),
                progress=progress,
            )
    except KeyboardInterrupt:
        tell("Interrupted.")
        sys.exit(EXIT_INTERRUPTED)
    terminal.print_bytes(FORMATS[style](result).encode())
    for failure in result.failures:
        tell(f"{click.style('error:', fg='red', bold=True)} {failure}")
    tell(_summary(result))
    sys.exit(EXIT_FAILED if result.failures else EXIT_DIFFERS if result.problems else 0)


def _summary(result: "pt2ms.CheckResult") -> str:
    files, found = len(result.files), len(result.problems)
    text = f"Checked {files:,} file{'s' * (files != 1)}: {found or 'no'} finding{'s' * (found != 1)}"
    fixable = sum(problem.fixed_by is not None for problem in result.problems)
    return f"{text}, of which `pt2ms convert` fixes {fixable}." if fixable else f"{text}."
