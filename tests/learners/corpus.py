"""Wrong and right submissions, for measuring the diagnosis.

They were written from the descriptions of the mistakes, without sight of grader/diagnose, and are
model-labelled. Each is one of the audit's right solutions with a small edit inside one method.
Methods that call the edited one may go wrong with it.
"""

from dataclasses import dataclass

from tests.learners import arrays, dicts, habits, recursive
from tests.learners.editing import edited, solution


@dataclass(frozen=True)
class Wrong:
    name: str
    style: str
    task: str
    mistakes: frozenset[str]
    files: dict[str, str]


STYLES = {"dicts": dicts, "arrays": arrays, "recursive": recursive}


def with_mistakes(style, task, *mistakes):
    files = solution(style)
    for mistake in mistakes:
        files = edited(files, task, STYLES[style].MISTAKES[task][mistake])
    return Wrong(f"{style}-{task}-{'+'.join(mistakes)}", style, task, frozenset(mistakes), files)


SINGLES = [
    with_mistakes(style, task, mistake)
    for style, edits in STYLES.items()
    for task, mistakes in edits.MISTAKES.items()
    for mistake in mistakes
]
PAIRS = [with_mistakes(style, *pair) for style, edits in STYLES.items() for pair in edits.PAIRS]
UNEXPLAINED = [
    Wrong(f"{style}-{task}-{bug}", style, task, frozenset(), edited(solution(style), task, edit))
    for style, edits in STYLES.items()
    for (task, bug), edit in edits.OTHER_BUGS.items()
]
HARMLESS = [
    Wrong(f"{style}-{habit}", style, "", frozenset(), files)
    for (style, habit), files in (habits.DEMONSTRATIONS | habits.VARIATIONS).items()
]
