"""The command line. Each command is the `command` of the module with its name."""

from importlib import import_module
from importlib.util import find_spec

import click

_COMMANDS = ("convert", "check", "verify", "weights", "explain")


class _LazyGroup(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in _COMMANDS if find_spec(f"pt2ms.cli.{name}")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"pt2ms.cli.{cmd_name}").command
        return command


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="pt2ms", message="%(prog)s %(version)s")
def main() -> None:
    """Migrate PyTorch source code to MindSpore."""
