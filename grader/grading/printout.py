"""What `grader grade` prints, and how it ends."""

from pathlib import Path

from grader.errors import GraderError, InputError, suggest
from grader.files.text import printable
from grader.reports import prose
from grader.reports.table import is_for_terminal
from grader.reports.terminal import changes_table, class_tables, student_details
from grader.results.folder import Saved
from grader.results.model import Results


def printout(saved: Saved, student_id: str | None, style: str, out: Path | None) -> str:
    results = saved.results
    students = {student.id: student for student in results.students}
    if student_id is not None and student_id not in students:
        advice = suggest(student_id, list(students)) if len(students) < 30 else "Check the table."
        raise InputError(f"No student has the id '{student_id}'. {advice}")
    if student_id is not None:
        parts = [student_details(results, students[student_id], style)]
    else:
        parts = [class_tables(results, style)]
        if len(saved.latest) == 1 and saved.latest[0] in students:
            parts.append(student_details(results, students[saved.latest[0]], style))
    parts.append(changes_table(saved.changes, style))
    if is_for_terminal(style):
        where = f" Results and reports are in {printable(str(out))}." if out else ""
        parts.append(prose.paragraph(f"Layout of the submissions: {results.layout}.{where}"))
    return prose.blocks(parts)


def require_complete(results: Results) -> None:
    if undone := sum(student.grader_fault for student in results.students):
        raise GraderError(f"A fault of the grader left {undone} ungraded. Run the command again.")
