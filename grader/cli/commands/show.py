from pathlib import Path

import click


@click.command(short_help="Show a model as tables and as a graph.")
@click.argument("name", metavar="MODEL")
@click.option(
    "--graph",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Draw the model (.svg, .png or .pdf).",
)
@click.option("--format", "style", default="simple", help="A table format: github, latex, tsv...")
def command(name: str, graph: Path | None, style: str) -> None:
    """Print MODEL as pairs and as a matrix, with its stationary distribution.

    MODEL is a model file, or a built-in name from `grader list`.
    """
    from grader.assignment.models import load_model
    from grader.explore.describe import describe

    model = load_model(name)
    text = "\n\n".join(describe(model, style))
    if graph:
        from grader.explore.graph import draw_graph

        draw_graph(model, graph)
    click.echo(text)
