"""`check.py` run as a script: the results as text, and the page that the grader would write."""

from __future__ import annotations

import io
import sys
from collections.abc import Sequence
from pathlib import Path

from grader.core.atomic import write_file
from grader.core.errors import GraderError, InputError
from grader.core.report.page import document, header, overview
from grader.core.report.prose import task_heading, task_text
from grader.core.report.text import blocks, heading, printable
from grader.core.selfcheck import scores
from grader.core.selfcheck.check import check
from grader.core.selfcheck.practice import PRACTICE, Practice, load
from grader.core.selfcheck.work import read_work

REPORT = "report.html"


def main(folder: Path, words: Sequence[str]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # an editor's console may not take every letter
        sys.stdout.reconfigure(errors="replace")
    try:
        practice: Practice = load(folder / PRACTICE)
        names = practice.named(words)
        evaluation = check(folder, practice, names, read_work(folder, practice))
        tasks = [task for task in evaluation.tasks if task.name in names]
        checked = [task for task in tasks if task.groups]
        score, most = sum(t.score for t in checked), sum(map(scores.checked, checked))
        top = header(practice.title, "Practice", "", None if evaluation.doubts else score, most)
        body = overview(checked, evaluation.notes, with_edits=False)
        page = document(f"{practice.title}: practice", top, scores.held_html(evaluation), body)
        write_file(folder / REPORT, page.encode())
    except (GraderError, InputError, OSError) as error:
        sys.exit(printable(f"Nothing could be checked. {error}"))
    libraries = practice.limits.libraries
    failed = [task for task in tasks if task.findings and not scores.is_to_do(task)]
    details = [
        f"{task_heading(task)}\n{scores.with_cures(task_text(task), libraries)}" for task in failed
    ]
    ends = [
        f"{heading(title, '=')}\n{text}"
        for title, text in scores.sections(evaluation, tasks, libraries)
    ]
    print(blocks([*details, *ends, f"The same as a page: {folder / REPORT}"]))
    sys.exit(bool(evaluation.doubts or any(task.findings for task in tasks)))
