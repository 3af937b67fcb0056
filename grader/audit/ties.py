"""Faults in how an instructor's own task treats several best answers."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import Any

from grader.audit.trials import Fault
from grader.code.examiner import Examiner
from grader.code.scoring_function import Best
from grader.core.brief import brief
from grader.core.case import Outcome, Task, judge_all
from grader.core.judge.nested import leaves
from grader.core.report.snippet import one_line

NUDGE = 1e-10  # of each float: enough to break a tie, and far too little to change a winner
NUDGES = 8
MOST_CASES = 40


def faults(examiner: Examiner) -> Iterator[Fault]:
    for task in examiner.tasks:
        kind = examiner.assignment.settings.tasks[task.name].answer
        if kind == "best":
            yield from _lax_scoring(task)
        elif kind in ("path", "exact"):
            yield from _ties(examiner, task)


def _ties(examiner: Examiner, task: Task) -> Iterator[Fault]:
    """A choice that changes when the inputs are nudged hangs on a tie."""
    rng = Random(0)
    choices = [c for c in task.cases if {str, int} & set(map(type, leaves(c.expected.value)))]
    nudged = {
        replace(
            c.call, model=_nudged(c.call.model, rng), arguments=_nudged(c.call.arguments, rng)
        ): c
        for c in sorted(choices, key=lambda case: case.call.work)[:MOST_CASES] * NUDGES
    }
    program = examiner.solution_program(examiner.assignment.solution)
    outcomes = examiner.runner.session(program, examiner.limits).run([list(nudged)])
    for call, case in nudged.items():
        if not outcomes[call].accident and case.objection(outcomes[call]):
            yield Fault(
                f"{one_line(case.call)} hangs on a tie, so {brief(outcomes[call].answer)} would "
                f"score 0 beside {brief(case.expected.value)}",
                f'Give {task.name} `answer = "best"` and `score`, the name of a function in '
                "solution/ that scores an answer",
            )
            return


def _nudged(value: Any, rng: Random) -> Any:
    if isinstance(value, dict):
        return {key: _nudged(each, rng) for key, each in value.items()}
    if isinstance(value, list):
        return [_nudged(each, rng) for each in value]
    return value * (1 - NUDGE * rng.random()) if isinstance(value, float) else value


def _lax_scoring(task: Task) -> Iterator[Fault]:
    """A function that only adds up what it is given prefers an answer that is cut short."""
    spoiled = [
        (case, Outcome(answer))
        for case in task.cases[:MOST_CASES]
        for answer in _spoiled(case.expected.value)
    ]
    for verdict in judge_all(spoiled):
        best = verdict.case.expected
        if verdict.outcome.doubt and isinstance(best, Best):
            yield Fault(
                f"it scores {brief(verdict.outcome.answer)} above your solution's "
                f"{brief(best.value)}",
                f"Make {best.scorer.name} raise an error for what is no possible answer, and "
                "give a better answer a higher score",
            )
            return


def _spoiled(right: Any) -> list[Any]:
    if type(right) not in (list, str):
        return []
    return [right[:0], right[:1], right[1:], right[:-1], right + right[-1:], right[::-1]]
