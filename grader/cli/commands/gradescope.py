from pathlib import Path
from typing import Any

import click

from grader.cli import options


@click.command("gradescope")
@click.argument("assignment")
@click.option("--out", type=options.PATH, metavar="ZIP", required=True, help="The zip to write.")
@click.option(
    "--show-hidden",
    type=click.Choice(["after_published", "after_due_date", "visible"]),
    help="When students see the hidden groups and their total. [default: after_published]",
)
@click.option(
    "--memory-mb",
    type=click.IntRange(768, 65_536),
    metavar="N",
    help="The container's memory, as set on Gradescope. [default: 768]",
)
@click.option(
    "--minutes",
    type=click.IntRange(1, 1440),
    metavar="N",
    help="The autograder's timeout, as set on Gradescope. [default: 10]",
)
def command(assignment: str, out: Path, **choices: Any) -> None:
    """Build an autograder to upload to Gradescope.

    ASSIGNMENT is a built-in name or a folder.
    """
    from grader.gradescope.bundle import build_autograder, next_steps
    from grader.gradescope.options import Options

    chosen = Options(**{name: value for name, value in choices.items() if value is not None})
    click.echo(next_steps(build_autograder(assignment, out, chosen), out, chosen))
