"""`pt2ms weights`."""

import sys
from importlib.util import find_spec
from pathlib import Path

import click

from pt2ms.cli.terminal import EXIT_FAILED, batch_run, tell


@click.command()
@click.argument("checkpoint", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write. Its name ends in .safetensors or .ckpt.",
)
@click.option("--key", metavar="NAME", help="The entry that holds the weights, if there are several.")
@click.option("--strip-prefix", metavar="TEXT", default="", help="Take this off each name, as in 'module.'.")
def command(checkpoint: Path, output: Path, key: str | None, strip_prefix: str) -> None:
    """Convert a checkpoint's weights to .safetensors or .ckpt.

    Reads .pth, .safetensors and .ckpt files without PyTorch or MindSpore, and never runs code from them.
    Converted code needs no such step: it reads .pth files as they are.
    """
    if not find_spec("numpy"):
        tell('error: pt2ms weights needs NumPy. Install it with: pip install "numpy<2"')
        sys.exit(EXIT_FAILED)
    from pt2ms.weights import CheckpointError, convert_weights, listed

    try:
        with batch_run():
            weights = convert_weights(checkpoint, output, key=key, strip_prefix=strip_prefix)
    except (CheckpointError, OSError, UnicodeError) as error:
        tell(f"error: {error}")
        sys.exit(EXIT_FAILED)
    origin = "" if weights.key is None else f" from the entry {listed([weights.key])}"
    tell(f"Wrote {len(weights.tensors)} tensors ({weights.size / 1e6:.1f} MB){origin} to {output}.")
    if weights.left_out:
        tell(f"Left out: {listed(weights.left_out)}.")
