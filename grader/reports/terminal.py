"""What the instructor sees in the terminal."""

import textwrap
from collections.abc import Sequence
from statistics import fmean, median

from grader.core.report import prose
from grader.core.report.marks import TaskResult
from grader.core.report.prose import group_text
from grader.core.report.text import blocks, heading, lines, out_of, paragraph, points, printable
from grader.reports import summary, words
from grader.reports.student_text import adjustments_text
from grader.reports.terminal_table import fitted_table, is_for_terminal, spare_width, table
from grader.results.merge import Change
from grader.results.results import Results, StudentResult

TOP_MISTAKES = 5
# Rather than squeeze the students' column below this, the tasks are split over several tables.
_NARROWEST_STUDENT = 10


def class_tables(results: Results, style: str = "simple") -> str:
    """Students by task, each task's mean and pass rate, the top mistakes, and what to look at."""
    attention = [
        (student.label, " ".join(concerns))
        for student, concerns in summary.needing_attention(results)
    ]
    mistakes = [
        (mistake.id, str(len(mistake.students)), ", ".join(mistake.tasks))
        for mistake in summary.common_mistakes(results)[:TOP_MISTAKES]
    ]
    notes = [(note,) for note in summary.run_notes(results)]
    optional: list[tuple[Sequence[Sequence[str]], Sequence[str]]] = [
        (mistakes, ("Top mistakes", "Students", "Tasks")),
        (attention, ("Look at", "Why")),
        ([(words.listed(s.ids), s.reasons[0]) for s in results.similar], ("Alike", "In what")),
        (notes, ("Notes",)),
    ]
    return blocks(
        [
            _headline(results) if is_for_terminal(style) else "",
            *_score_tables(results, style),
            _task_table(results, style),
            *(fitted_table(rows, headers, style) for rows, headers in optional if rows),
        ]
    )


def student_details(results: Results, student: StudentResult, style: str = "simple") -> str:
    """Everything about one student, graded hidden cases included."""
    outcome = words.STATUS[student.status]
    if student.score is not None:
        outcome = out_of(student.score, student.max_score)
    rows = [
        (
            task.name,
            "-" if task.name in student.unmarked else points(task.score),
            points(task.max_score),
            " ".join(task.mistakes),
        )
        for task in student.tasks
    ]
    if student.unmarked:
        outcome += f", {points(student.provisional)} before marking"
    remarks = [
        *(paragraph(concern, "Look at: ") for concern in summary.concerns(results, student)),
        *(paragraph(note, "Note: ") for note in student.notes),
        *(paragraph(t.comment, f"{t.name}: ") for t in student.tasks if t.comment),
    ]
    return blocks(
        [
            heading(f"{student.label}: {outcome}", "="),
            fitted_table(rows, ("Task", "Score", "Out of", "Mistakes"), style) if rows else "",
            adjustments_text(student),
            lines(remarks),
            *map(_task_details, student.tasks),
        ]
    )


def changes_table(changes: Sequence[Change], style: str = "simple") -> str:
    """Whose score a regrade changed, and by how much. Empty when nobody's did."""
    rows = [
        (
            change.after.label,
            words.total(change.before) if change.before else "new",
            words.total(change.after),
            "" if change.difference is None else f"{change.difference:+g}",
        )
        for change in changes
    ]
    return fitted_table(rows, ("Changed", "Before", "After", "By"), style) if rows else ""


def _headline(results: Results) -> str:
    headline = f"{results.title}: {summary.head_count(results)}."
    if len(totals := summary.totals(results)) > 1:
        headline += f" Mean {points(fmean(totals))}, median {points(median(totals))}."
    return paragraph(headline)


def _score_tables(results: Results, style: str) -> list[str]:
    students = results.students
    if not students:
        return []
    scores = [list(map(points, summary.task_scores(results, each))) for each in students]
    ends = {"Total": [words.total(student) for student in students]}
    if any(student.adjustments for student in students):
        ends = {"Earned": [points(student.earned) for student in students], **ends}
    rows = [[*tasks, *end] for tasks, *end in zip(scores, *ends.values(), strict=True)]
    if not is_for_terminal(style):
        labelled = [[each.label, *row] for each, row in zip(students, rows, strict=True)]
        return [table(labelled, ["Student", *results.points, *ends], style)]

    headers = [*(str(number + 1) for number in range(len(results.points))), *ends]
    widest = [max(column, key=len) for column in zip(*rows, strict=True)]
    tables = []
    start = 0
    while start < len(headers):
        for stop in range(len(headers), start, -1):
            shown = ["Student", *headers[start:stop]]
            spare = spare_width([["x" * _NARROWEST_STUDENT, *widest[start:stop]]], shown, style)
            if spare >= 0:
                break
        labels = [_label(student, _NARROWEST_STUDENT + spare) for student in students]
        labelled = [[label, *row[start:stop]] for label, row in zip(labels, rows, strict=True)]
        tables.append(table(labelled, shown, style))
        start = stop
    return tables


def _label(student: StudentResult, width: int) -> str:
    """The whole id, over several lines if need be, and as much of the name as fits."""
    id, label = printable(student.id), printable(student.label)
    if len(label) <= width:
        return label
    if len(id) > width:
        return textwrap.fill(id, width, subsequent_indent=" ", break_on_hyphens=False)
    return f"{label[: width - 3]}..)" if width - len(id) > len(" (A..)") else id


def _task_table(results: Results, style: str) -> str:
    rows = [
        (
            str(number),
            task.name,
            points(task.max_score),
            points(task.mean),
            words.share(task.pass_rate),
        )
        for number, task in enumerate(summary.task_summaries(results), 1)
    ]
    return fitted_table(rows, ("#", "Task", "Points", "Mean", "Pass rate"), style)


def _task_details(task: TaskResult) -> str:
    if task.is_flawless or task.by_hand:
        return ""
    parts = [prose.task_heading(task), paragraph(task.kept, "Points kept: ")]
    parts.append(prose.advice_text(task, "their", with_edits=True))
    for group in task.groups:
        if not group.passed:
            parts.append(group_text(group))
            parts.append(prose.failure_text(group.failure, "their") if group.failure else "")
    return blocks([*parts, prose.credit_text(task)])
