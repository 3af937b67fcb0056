from pathlib import Path

import click

from grader.cli import options


@click.command("new")
@click.argument("name", type=options.PATH)
@click.option("--from", "source", default="markov_hmm", metavar="ASSIGNMENT", show_default=True)
def command(name: Path, source: str) -> None:
    """Make an assignment folder with a fresh seed."""
    from grader.audit.new import new_assignment

    with options.progress_bar("Auditing") as progress:
        faults = new_assignment(name, source, progress)
    click.echo(f"Made {name}. Edit its assignment.toml and statement.md, then audit it.")
    if faults:
        click.echo(f"It took over {len(faults)} faults from {source}. `grader audit` lists them.")
