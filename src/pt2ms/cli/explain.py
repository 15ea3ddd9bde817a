"""`pt2ms explain`."""

import click

from pt2ms.cli.terminal import print_bytes


@click.command("explain", short_help="Describe a codemod, a finding, or what a PyTorch name becomes.")
@click.argument("topic", required=False)
@click.option("--coverage", is_flag=True, help="Print the table of every PyTorch name, as Markdown.")
def command(topic: str | None, coverage: bool) -> None:
    """Describe TOPIC, or without one list the topics.

    A topic is a codemod, a finding, a PyTorch name such as torch.nn.Conv2d or Tensor.view, or a helper such
    as ms_compat.load.
    """
    from pt2ms.reports import explanations
    from pt2ms.reports.coverage import coverage_page

    if coverage:
        print_bytes(coverage_page().encode())
    elif topic is None:
        click.echo(explanations.index())
    elif text := explanations.explain(topic):
        click.echo(text)
    else:
        message = f"pt2ms does not know {topic!r}."
        if "." in topic:
            message += " If PyTorch has that name, its uses are left as they are and marked."
        if guesses := explanations.suggestions(topic):
            message += f"\nDid you mean {' or '.join(guesses)}?"
        raise click.UsageError(message)
