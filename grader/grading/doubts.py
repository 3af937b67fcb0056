"""Signs that code which lost points here may have worked at home."""

import sys
from collections.abc import Iterator, Sequence

from grader.results.model import TaskResult
from grader.run.program import Program

_UNDEFINED = ("(NameError: ", "(ModuleNotFoundError: ", "(ImportError: ")


def doubts(program: Program, notes: Sequence[str], tasks: Sequence[TaskResult]) -> Iterator[str]:
    for name in program.misplaced:
        yield f"{name} is not written, but methods like its own are. Is the class misnamed?"
    if notes and (failed := _failing_with(tasks, _UNDEFINED)):
        yield f"{failed} lacked a name or module, and the top level had a fault: {notes[0]}"
    if sys.version_info[:2] == (3, 12) and (failed := _failing_with(tasks, ["(RecursionError: "])):
        if any("setrecursionlimit" in text for text in program.texts):
            yield f"{failed} recursed too deeply for Python 3.12. Other versions may allow it."


def _failing_with(tasks: Sequence[TaskResult], errors: Sequence[str]) -> str:
    return ", ".join(
        task.name
        for task in tasks
        if any(g.failure and error in g.failure.reason for g in task.groups for error in errors)
    )
