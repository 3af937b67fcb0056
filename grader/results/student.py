"""From what a marker found to a student's result. Nobody is dropped, and no fault is a zero."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from grader.assignment.assignment import Assignment
from grader.core.errors import GraderError, InputError, UngradableError
from grader.core.evaluate import Evaluation
from grader.core.report.marks import TaskResult
from grader.core.written import answer_parts
from grader.results.results import HandedIn, StudentResult
from grader.submissions.submission import Submission

ATTEMPTS = 3  # at a student whose process the machine lost


Marker = Callable[[Submission], Evaluation]


@cache
def grader_hash() -> str:
    """Of our own code, so that work which another version graded is graded again."""
    root = Path(__file__).parents[2]
    paths = sorted(path for name in ("grader", "reference") for path in (root / name).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def student_result(submission: Submission, assignment: Assignment, mark: Marker) -> StudentResult:
    ungraded = StudentResult(
        id=submission.id,
        name=submission.name,
        email=submission.email,
        status="missing" if submission.missing else "needs_review",
        score=None,
        earned=None,
        max_score=sum(assignment.points.values()),
        attention=(submission.problem,) if submission.problem else (),
        notes=submission.notes,
        submission_hash="" if submission.missing else submission.content_hash,
        handed_in=HandedIn(
            other_files=submission.other_files, notes=submission.notes, problem=submission.problem
        ),
        assignment_hash=assignment.content_hash,
        grader_hash=grader_hash(),
        attempt_number=submission.attempt_number,
        submitted_at=submission.submitted_at,
        marked_late=submission.marked_late,
        origin=submission.origin,
    )
    if submission.missing or (submission.problem and not submission.files):
        return ungraded
    try:
        marks = _with_retries(submission.without_answers_to(assignment.written), mark)
    except UngradableError as error:
        return replace(ungraded, attention=(str(error),))
    except InputError:
        raise
    except Exception as error:
        cause = error if isinstance(error, GraderError) else f"{type(error).__name__}: {error}"
        fault = f"A fault of the grader, not of this work: {cause} Run the command again."
        return replace(ungraded, attention=(fault,), grader_fault=True)
    earned = round(sum(task.earned for task in marks.tasks), 4)
    doubts = (*ungraded.attention, *marks.doubts)
    written = [_unmarked(name, submission, assignment) for name in assignment.written]
    lacking = [f"No answer to {each.name} was found." for each in written if not each.files_hash]
    marked = replace(
        ungraded,
        tasks=(*marks.tasks, *written),
        candidates=marks.candidates,
        attention=(*doubts, *marks.remarks),
        notes=(*submission.notes, *marks.notes, *lacking),
    )
    if doubts:
        return replace(marked, provisional=earned)
    return replace(marked, status="graded", score=earned, earned=earned)


def _unmarked(name: str, submission: Submission, assignment: Assignment) -> TaskResult:
    """A written task. With no answer it has no hash, so its mark belongs to the whole work."""
    parts = answer_parts(submission.files, name, assignment.written).values()
    # Without the files' names, which a platform changes at each upload.
    hashes = sorted({hashlib.sha256(ascii(part).encode()).hexdigest() for part in parts})
    digest = hashlib.sha256("".join(hashes).encode()).hexdigest()[:16] if hashes else ""
    return TaskResult(name, 0.0, 0.0, assignment.points[name], files_hash=digest, by_hand=True)


def _with_retries(submission: Submission, mark: Marker) -> Evaluation:
    for _ in range(ATTEMPTS - 1):
        with suppress(GraderError):
            return mark(submission)
    return mark(submission)
