import click


@click.command("list")
def command() -> None:
    """List the built-in assignments and models."""
    from grader.explore.catalogue import catalogue

    click.echo(catalogue())
