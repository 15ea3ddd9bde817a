"""`pt2ms verify`."""

import sys
from pathlib import Path
from typing import Any

import click

from pt2ms.cli.terminal import EXIT_DIFFERS, EXIT_FAILED, batch_run, print_bytes, tell
from pt2ms.verify import VerifyError, verify
from pt2ms.verify.verifier import ATOL, GRAD_RTOL, RTOL, TIMEOUT_SECONDS


@click.command(context_settings={"show_default": True})
@click.argument("original", type=click.Path(exists=True, path_type=Path))
@click.argument("converted", type=click.Path(exists=True, path_type=Path))
@click.option("--model", required=True, metavar="MODULE:EXPRESSION", help="As in 'models.resnet:ResNet18()'.")
@click.option(
    "--input",
    "inputs",
    required=True,
    multiple=True,
    metavar="INPUT",
    help="One for each argument: 2,3,32,32 or 2,16:int:0..100 or mask=2,16:bool or batch.npz.",
)
@click.option("--converted-model", metavar="MODULE:EXPRESSION", help="If the port builds it differently.")
@click.option(
    "--weights",
    type=click.Path(exists=True, dir_okay=False),
    help="A checkpoint to use instead of random weights.",
)
@click.option("--key", "weights_key", metavar="NAME", help="The checkpoint's entry, if it has several.")
@click.option(
    "--mode", type=click.Choice(["pynative", "graph"]), default="pynative", help="MindSpore's mode."
)
@click.option("--train/--no-train", default=True, help="Also compare a training step.")
@click.option("--rtol", default=RTOL, help="Relative tolerance for outputs and running statistics.")
@click.option("--atol", default=ATOL, help="Absolute tolerance for the same.")
@click.option("--grad-rtol", default=GRAD_RTOL, help="Relative tolerance for gradients.")
@click.option("--seed", default=0, help="For the weights and the inputs.")
@click.option("--timeout", default=TIMEOUT_SECONDS, metavar="SECONDS", help="The time limit for everything.")
@click.option("--original-python", metavar="PATH", help="The interpreter that has PyTorch.")
@click.option("--converted-python", metavar="PATH", help="The interpreter that has MindSpore.")
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text", help="Of the result.")
def command(original: Path, converted: Path, style: str, **options: Any) -> None:
    """Run a model on both frameworks and find where they differ.

    This is the one command that RUNS YOUR CODE: it imports and runs both trees, with your rights. It
    copies the weights across and compares outputs, gradients and running statistics.

    Exit codes: 0 the models agree; 1 they differ, or the converted one fails; 3 nothing could be compared.
    """
    tell(f"Running the code in {original} on PyTorch and the code in {converted} on MindSpore.")
    try:
        with batch_run():
            result = verify(original, converted, **options)
    except VerifyError as error:
        tell(f"error: {error}")
        sys.exit(EXIT_FAILED)
    print_bytes(f"{result.to_json() if style == 'json' else result}\n".encode(errors="replace"))
    sys.exit(0 if result.same else EXIT_DIFFERS)
