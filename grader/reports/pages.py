"""The HTML reports. Each page stands alone: no script, and no request to anywhere."""

from functools import cache
from pathlib import Path
from statistics import fmean, median
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from grader.core.report.advice import pointer
from grader.core.report.markup import Html, element, stylesheet
from grader.core.report.task_html import failure_html, task_section
from grader.core.report.text import out_of, points, printable
from grader.files.safe_names import file_name
from grader.reports import summary, words
from grader.results.results import Results, StudentResult

_TEMPLATES = Path(__file__).with_name("templates")


def report_path(student: StudentResult) -> str:
    """Where a student's page lies in a results folder."""
    return f"students/{file_name(student.id)}.html"


def student_page(results: Results, student: StudentResult) -> str:
    student = summary.as_shown(results, student)
    tasks = student.tasks if student.earned is not None else ()
    numbered = list(enumerate(tasks, 1))
    page = _environment().get_template("student.html")
    return page.render(
        results=results,
        subject=student.label,
        student=student,
        tasks=tasks,
        flawed=[(number, task) for number, task in numbered if not summary.is_flawless(task)],
        flawless=[(number, task) for number, task in numbered if summary.is_flawless(task)],
    )


def class_page(results: Results) -> str:
    page = _environment().get_template("class.html")
    adjusted = any(student.adjustments for student in results.students)
    return page.render(results=results, subject="class report", adjusted=adjusted)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_spell_out_controls,
        undefined=StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        style=stylesheet(),
        words=words,
        points=points,
        out_of=out_of,
        task_section=task_section,
        failure_html=failure_html,
        pointer=pointer,
        bar=_bar,
        summary=summary,
        fmean=fmean,
        median=median,
        zip=zip,
        percent=_percent,
        report_url=lambda student: quote(report_path(student)),
    )
    return environment


def _percent(part: float, whole: float) -> int:
    return round(100 * part / whole) if whole else 0


def _bar(part: float, whole: float) -> Html:
    filled = element("span", style=f"width: {_percent(part, whole)}%")
    return element("span", filled, class_="bar")


def _spell_out_controls(value: object) -> object:
    is_plain = type(value) is not str or value.replace("\n", "").isprintable()
    return value if is_plain else printable(str(value))
