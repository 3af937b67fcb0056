"""Joining a run's results to those that a folder already holds."""

from dataclasses import dataclass, replace

from grader.assignment.late import LatePolicy
from grader.results.model import Results, StudentResult

_KEPT_AFTER_FAULT = "A fault of the grader stopped the last regrade, so the earlier score stands."
_KEPT_LATER_ATTEMPT = (
    "The last regrade was given an older attempt. The later attempt's score stands."
)
_KEPT_MENDED = "Work that you graded by itself stands, in place of what the download holds."
_PLATFORMS = {"blackboard", "brightspace", "canvas", "gradescope", "moodle"}


@dataclass(frozen=True)
class Change:
    """A student whose total or status changed. `before` is None for a newcomer."""

    before: StudentResult | None
    after: StudentResult

    @property
    def difference(self) -> float | None:
        if self.before is None or self.before.score is None or self.after.score is None:
            return None
        return round(self.after.score - self.before.score, 2)


def merge(earlier: Results, new: Results, late: LatePolicy | None) -> Results:
    """The new results, with every earlier student whom they do not replace."""
    # Work graded from a plain folder says nothing of when and where it was handed in.
    by_hand = new.layout not in _PLATFORMS
    students = {student.id: student for student in earlier.students}
    singled_out = by_hand and bool(students.keys() - {each.id for each in new.students})
    for student in new.students:
        old = students.get(student.id)
        if old and not singled_out and student.submission_hash in old.mends:
            students[student.id] = _flagged(old, _KEPT_MENDED)
        elif old:
            mends = _mends(old, student) if singled_out else ()
            students[student.id] = _choose(old, replace(student, mends=mends), late, by_hand)
        else:
            students[student.id] = student
    # An absentee is listed under the roster's id, and their work may come under the platform's.
    present = {each.email for each in students.values() if each.email and not each.is_absent}
    listed_once = {each.id for each in earlier.students} ^ {each.id for each in new.students}
    kept = [
        each
        for each in students.values()
        if not (each.is_absent and each.email in present and each.id in listed_once)
    ]
    return replace(
        new,
        layout=earlier.layout if by_hand else new.layout,
        students=tuple(sorted(kept, key=lambda each: each.id)),
    )


def changes_between(earlier: Results, new: Results) -> tuple[Change, ...]:
    before = {student.id: student for student in earlier.students}
    return tuple(
        Change(old, student)
        for student in new.students
        if (old := before.get(student.id)) is None
        or (old.status, old.score) != (student.status, student.score)
    )


def _choose(
    old: StudentResult, new: StudentResult, late: LatePolicy | None, by_hand: bool
) -> StudentResult:
    if new.is_absent and not old.is_absent:
        return old
    # Without a roster, Canvas gives only the name run together.
    name = max(new.name, old.name, key=lambda name: len(name.split()))
    new = replace(new, name=name, email=new.email or old.email)
    if new.grader_fault and old.earned is not None:
        return _flagged(replace(old, grader_fault=True), _KEPT_AFTER_FAULT)
    if old.submission_hash != new.submission_hash and _is_older(new, old, late):
        return _flagged(old, _KEPT_LATER_ATTEMPT)
    if by_hand and new.submitted_at is None and not new.marked_late:
        origin = old.origin or new.origin
        return replace(
            new, submitted_at=old.submitted_at, marked_late=old.marked_late, origin=origin
        )
    return new


def _mends(old: StudentResult, new: StudentResult) -> tuple[str, ...]:
    return tuple(sorted({*old.mends, old.submission_hash} - {new.submission_hash, ""}))


def _is_older(new: StudentResult, old: StudentResult, late: LatePolicy | None) -> bool:
    if new.submitted_at is None or old.submitted_at is None:
        return False
    if late:
        return late.local(new.submitted_at) < late.local(old.submitted_at)
    return new.submitted_at.timestamp() < old.submitted_at.timestamp()


def _flagged(student: StudentResult, concern: str) -> StudentResult:
    return replace(student, attention=tuple(dict.fromkeys([*student.attention, concern])))
