"""What the self-check says, as text for a terminal."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from grader.diagnose.matching import MUTATES
from grader.diagnose.symptoms import SYMPTOMS
from grader.feedback.snippet import one_line, runnable
from grader.handout.selfcheck.check import Check, Checked
from grader.handout.selfcheck.practice import Practice
from grader.judge.case import Accident, Verdict
from grader.judge.numbers import Tables
from grader.judge.paths import BestPath, first_difference
from grader.judge.show import brief
from grader.run.interpreter import PACKAGES

WIDTH = 78
LONGEST_EXAMPLE = 60  # lines of code
SHARED_STATES_SHOWN = 10


def failure(checked: Checked, check: Check, practice: Practice) -> str:
    task, explanation = checked.task, checked.explanation
    groups = [group.title for group, ok in zip(task.groups, checked.points.passed) if not ok]
    parts = [_fill(f"Fails on: {'; '.join(groups)}.")]
    for name in sorted(explanation.mistakes):
        summary, hint = practice.mistakes[name]
        parts.append(_fill(f"Mistake ({name}): {task.name} {summary}. {hint}"))
    if checked.points.charged_in:
        payers = " and ".join(checked.points.charged_in)
        parts.append(
            _fill(f"This is already charged in {payers}, and one mistake is charged once.")
        )
    verdict = min(checked.failed, key=lambda verdict: _rank(verdict, checked))
    return "\n\n".join([*parts, *_example(verdict, _module(verdict, check, practice))])


def _rank(verdict: Verdict, checked: Checked) -> tuple[int, ...]:
    """The smallest case that ran, and that shows a named mistake if any does."""
    case, outcome, explanation = verdict.case, verdict.outcome, checked.explanation
    symptoms = [SYMPTOMS[name] for name in explanation.mistakes if name in SYMPTOMS]
    shows = (
        (explanation.suspect and explanation.suspect.predict(case) not in (None, case.expected))
        or any(s.exposed(case) and s.looks_like(case, outcome, case.expected) for s in symptoms)
        or (MUTATES in explanation.mistakes and outcome.accident is Accident.CHANGED_MODEL)
    )
    size = len(case.call.inputs) + 20 * case.call.length
    # After the first call that is too slow, the others get only a share of their time.
    hurried = outcome.accident is Accident.TOO_SLOW and verdict is not checked.failed[0]
    return outcome.accident is Accident.NOT_RUN, not shows, hurried, size


def _module(verdict: Verdict, check: Check, practice: Practice) -> str:
    """The student's own file, if Python can import it by name, and else the template's."""
    name = verdict.case.call.class_name
    file = check.program.entries.get(name, "")
    if not re.fullmatch(r"[A-Za-z_]\w*\.py", file):
        file = next(each.file for each in practice.classes if each.name == name)
    return PurePosixPath(file).stem


def _example(verdict: Verdict, module: str) -> Iterator[str]:
    case, outcome = verdict.case, verdict.outcome
    if not outcome.attempted:
        yield _field("Problem", verdict.objection)
        return
    code = runnable(case.call, module, gives_model=isinstance(case.expected, Tables))
    if code.count("\n") < LONGEST_EXAMPLE:
        yield "To see it, run this in the handout's folder:\n\n" + textwrap.indent(code, "    ")
    else:
        yield _field("Call", f"{one_line(case.call)}, of length {case.call.length:,}")
    right, given = _answers(verdict)
    fields = [_field("Expected", right)]
    if outcome.accident in (None, Accident.CHANGED_MODEL):
        fields.append(_field("Yours", given))
    yield "\n".join([*fields, _field("Problem", _with_cure(verdict.objection))])
    if outcome.traceback:
        yield textwrap.indent(outcome.traceback, "    ")


def _answers(verdict: Verdict) -> tuple[str, str]:
    """The right answer and the student's. Long paths are shown from where they part."""
    expected, answer = verdict.case.expected, verdict.outcome.answer
    if isinstance(expected, BestPath) and (path := expected.read(answer)):
        index = first_difference(path, expected.value)
        if index >= SHARED_STATES_SHOWN:
            where = f"from position {index}: "
            return where + brief(expected.value[index - 1 :]), where + brief(path[index - 1 :])
    return expected.value if verdict.case.call.draws else brief(expected.value), brief(answer)


def _with_cure(problem: str) -> str:
    missing = re.search(r"No module named '(\w+)'", problem)
    if not missing:
        return problem
    if missing[1] in PACKAGES:
        package = missing[1].replace("Bio", "biopython")
        return f"{problem}. The grader has it. Here, run: python -m pip install {package}"
    return (
        f"{problem}. The grader lets you import only the standard library, "
        f"{', '.join(PACKAGES)} and your own files."
    )


def notes(check: Check) -> Iterator[str]:
    for note in check.notes:
        yield textwrap.fill(f"- {_with_cure(note)}", WIDTH, subsequent_indent="  ")


def score_table(tasks: Sequence[Checked]) -> Iterator[str]:
    rows = [(each.task.name, each.points.total, _most(each), _result(each)) for each in tasks]
    rows.append(("Total", sum(row[1] for row in rows), sum(row[2] for row in rows), ""))
    width = max(len(row[0]) for row in rows)
    for name, earned, most, result in rows:
        yield f"{name:{width}}  {round(earned, 2):5g} / {round(most, 2):<5g}  {result}".rstrip()
    unchecked = round(sum(each.task.points - _most(each) for each in tasks), 2)
    if unchecked:
        yield f"Another {unchecked:g} points come from hidden cases that have no practice."


def _most(checked: Checked) -> float:
    return sum(group.points for group in checked.task.groups)


def _result(checked: Checked) -> str:
    if not checked.task.groups:
        return "not checked"
    if not checked.failed:
        return "passed"
    if checked.to_do:
        return "to do"
    if checked.points.charged_in:
        return "failed, but charged once"
    return ", ".join(sorted(checked.explanation.mistakes)) or "failed"


def _fill(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_on_hyphens=False)


def _field(label: str, text: str) -> str:
    return textwrap.fill(
        text, WIDTH, initial_indent=f"{label}:".ljust(10), subsequent_indent=" " * 10
    )
