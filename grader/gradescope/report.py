"""A student's result in the shape of Gradescope's results.json.

`early` is the result of a run that saw no hidden case, and alone decides all that shows at once.
`final` is the result of the whole assignment, and gives the score.
"""

from collections.abc import Iterator
from typing import Any

from grader.gradescope.options import Visibility
from grader.reports import prose, words
from grader.reports.feedback import group_text, task_text
from grader.results.model import GroupResult, StudentResult, TaskResult

Json = dict[str, Any]

_FORMATS = {"output_format": "text", "test_output_format": "text", "test_name_format": "text"}
_WHEN = {
    "after_published": "when the grades are published",
    "after_due_date": "after the last due date",
}


def scored(early: StudentResult, final: StudentResult, show_hidden: Visibility) -> Json:
    shown = {task.name: task for task in early.tasks}
    tests = []
    for number, task in enumerate(final.tasks, 1):
        own = list(_tests_at_once(shown[task.name])) if task.name in shown else []
        if show_hidden != "visible":
            own += _tests_later(task, [test["score"] for test in own], show_hidden)
        tests += [{"number": f"{number}.{place}", **test} for place, test in enumerate(own, 1)]
    remarks = [*early.attention, *early.notes, *(change.reason for change in final.adjustments)]
    if show_hidden != "visible":
        remarks.insert(0, f"The hidden tests and your total will appear {_WHEN[show_hidden]}.")
    if final.adjustments:
        tests.append(_remark("Late penalty", prose.adjustments_text(final), show_hidden))
    return {**_page(remarks), "score": final.score, "tests": tests}


def unscored(early: StudentResult) -> Json:
    """No score at all: a 0 would pass for a grade."""
    return _page(
        [
            "NOT GRADED. This submission has no score. Any 0 shown for it is not your grade.",
            *early.attention,
            "Mend this and submit again, or ask the course staff to look at it.",
        ]
    )


def _page(remarks: list[str]) -> Json:
    output = prose.blocks(map(prose.paragraph, remarks))
    return {**_FORMATS, "output": output, "visibility": "visible", "stdout_visibility": "hidden"}


def _tests_at_once(task: TaskResult) -> Iterator[Json]:
    """A test for each group. The advice stands under the first that failed."""
    first_failed = next((group for group in task.groups if not group.passed), None)
    for group in task.groups:
        text = task_text(task) if group is first_failed else group_text(group)
        yield _test(task.name, group, text, "visible")


def _tests_later(task: TaskResult, shown: list[float], when: Visibility) -> Iterator[Json]:
    """The same tests whatever was found, so that not even their number tells anything."""
    for group in task.groups:
        if group.hidden:
            yield _test(task.name, group, group_text(group), when)
    parts = [f"Score: {words.out_of(task.score, task.max_score)}", task_text(task)]
    if shown != [group.score for group in task.groups if not group.hidden]:
        parts.append("These points are the final ones. They replace those shown at first.")
    yield _remark(f"{task.name}: final result", prose.blocks(parts), when)


def _test(task: str, group: GroupResult, text: str, visibility: Visibility) -> Json:
    return {
        **_remark(f"{task}: {group.title}", text, visibility),
        "score": group.score,
        "max_score": group.max_score,
        "status": "passed" if group.passed else "failed",
    }


def _remark(name: str, text: str, visibility: Visibility) -> Json:
    return {"name": name, "output": text, "visibility": visibility}
