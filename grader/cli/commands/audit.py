from typing import Any

import click

from grader.cli import options


@click.command("audit")
@click.argument("assignment")
@options.jobs
@options.isolation
def command(assignment: str, **settings: Any) -> None:
    """Test an assignment before it goes out.

    Right solutions must get full points and the template none, and every known mistake must lose
    points and be named. Exits with 1 if not.
    """
    from grader.assignment.assignment import load_assignment
    from grader.audit.audit import audit

    with options.progress_bar("Auditing") as progress:
        outcome = audit(load_assignment(assignment), progress=progress, **settings)
    click.echo(outcome.text())
    raise SystemExit(1 if outcome.faults else 0)
