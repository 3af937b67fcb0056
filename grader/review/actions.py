"""What the page's forms do. Each answers with the address to go to, or with an error."""

import re

from flask import Blueprint, abort, request, url_for
from flask.typing import ResponseReturnValue

from grader.core.errors import GraderError, InputError
from grader.files.table import parse_number
from grader.files.table_edits import Cells
from grader.results.results import StudentResult
from grader.review.screens import entry_at, file_choices, next_screen, screen_of, store, student_at
from grader.review.snapshot import ALIKE, EXTENSION, REVIEW, Subject
from grader.review.store import ConflictError
from grader.review.verdicts import group_name

MOST_CHARACTERS = 10_000  # of one cell

actions = Blueprint("actions", __name__)


@actions.errorhandler(InputError)
@actions.errorhandler(GraderError)
@actions.errorhandler(OSError)
def refuse(error: Exception) -> ResponseReturnValue:
    if isinstance(error, ConflictError):
        return {"error": str(error), "seen": error.seen}, 409
    return {"error": str(error)}, 400


@actions.post("/student/<who>")
def decide(who: str) -> ResponseReturnValue:
    now = store().now()
    student, about = student_at(now, who), request.form["about"]
    rows: list[Cells]
    match request.form.get("do"):
        case "remove":
            rows = _without_extension(now.rows(student.id, about)) if about == EXTENSION else []
        case "keep":
            rows = now.rows(student.id, about)
        case _:
            rows = [{"student": student.id, **each} for each in _rows(student, about)]
    return _save(Subject(student.id, about), rows)


@actions.post("/alike/<who>")
def judge(who: str) -> ResponseReturnValue:
    group = group_name(entry_at(store().now(), who).ids)
    row = {"students": group, "decision": _typed("do"), "note": _typed("note")}
    return _save(Subject(group, ALIKE), [row] * (row["decision"] != "remove"))


@actions.post("/undo/<int:number>")
def undo(number: int) -> ResponseReturnValue:
    subject = store().undo(number)
    return {"next": screen_of(store().now(), subject)}


@actions.post("/recover")
def recover() -> ResponseReturnValue:
    store().recover(request.form.getlist("change"), put_back=request.form["do"] == "restore")
    return {"next": url_for("screens.queue")}


def _save(subject: Subject, rows: list[Cells]) -> ResponseReturnValue:
    store().decide(subject, rows, request.form["seen"], request.form["work"])
    return {"next": next_screen(store().now(), subject) if "advance" in request.form else ""}


def _without_extension(rows: list[Cells]) -> list[Cells]:
    """When the work came is a fact, and stays. It goes when it is all that is left."""
    extended = (row for row in rows if row.get("submitted") and (row.get("due") or row.get("days")))
    return [{**row, "due": "", "days": ""} for row in extended]


def _rows(student: StudentResult, about: str) -> list[Cells]:
    if about == EXTENSION:
        return [{name: _typed(name) for name in ("due", "days", "submitted")}]
    if about != REVIEW:
        if not _typed("score"):
            raise InputError("Give a score.")
        scores = [f"{parse_number(_typed('score')):.10g}"]
    elif request.form.get("do") == "choose":
        scores = []
        for at, candidates in enumerate(file_choices(student)):
            files = {str(number): each.file for number, each in enumerate(candidates)}
            scores.append(files.get(request.form[f"file{at}"]) or abort(400))
    else:
        scores = ["accept"]
    task = "total" if about == REVIEW else about
    return [
        {"task": task, "score": each, "reason": _typed("reason")} for each in dict.fromkeys(scores)
    ]


def _typed(name: str) -> str:
    text = request.form.get(name, "")
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The {name} is longer than {MOST_CHARACTERS:,} characters. Shorten it.")
    # A workbook cannot hold control characters.
    return re.sub(r"[\x00-\x09\x0b-\x1f]", " ", text.replace("\r\n", "\n")).strip()
