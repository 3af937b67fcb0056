"""Points for a task: whole groups, and each mistake charged once. Handouts ship this."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from grader.diagnose.matching import Explanation
from grader.judge.case import Case, Task, Verdict
from grader.judge.numbers import Number, Table, Tables

_FROM_WRONG_NUMBERS = {"a wrong value", "OverflowError", "ValueError", "ZeroDivisionError"}
_SHAPES: dict[type, tuple[type, ...]] = {Number: (int, float), Table: (dict,), Tables: (dict,)}


@dataclass(frozen=True)
class Points:
    passed: tuple[bool, ...]  # for each group
    groups: tuple[float, ...]
    # The tasks where this one's mistakes are already charged, if it keeps its points for that.
    charged_in: tuple[str, ...] = ()

    @property
    def total(self) -> float:
        return round(sum(self.groups), 6)


def _fails_alike(task: Task, bases: Sequence[Task], verdicts: Mapping[Case, Verdict]) -> bool:
    """A pattern such as underflow allows many failures. Only one that a base has too, or that
    its wrong numbers lead to, can have come from there."""

    def ways(task: Task) -> Iterator[str]:
        for case in task.cases:
            outcome = verdicts[case].outcome
            is_misshapen = not isinstance(
                outcome.answer, _SHAPES.get(type(case.expected), (object,))
            )
            if verdicts[case].objection and (outcome.error or outcome.accident is None):
                yield outcome.error or ("misshapen" if is_misshapen else "a wrong value")

    return set(ways(task)) <= _FROM_WRONG_NUMBERS.union(*map(ways, bases))


def award(
    tasks: Sequence[Task], verdicts: Mapping[Case, Verdict], explanations: Mapping[str, Explanation]
) -> dict[str, Points]:
    """`explanations` has an entry for each task that failed a case."""
    by_name = {task.name: task for task in tasks}

    @cache
    def charged_in(name: str) -> tuple[str, ...]:
        explanation = explanations.get(name)
        if not (explanation and explanation.complete):
            return ()
        bases = {
            base: explanations[base].mistakes & explanation.mistakes
            for base in by_name[name].builds_on
            if base in explanations
        }
        if frozenset().union(*bases.values()) != explanation.mistakes:
            return ()
        if not _fails_alike(by_name[name], [by_name[base] for base in bases], verdicts):
            return ()
        payers = (payer for base in bases if bases[base] for payer in charged_in(base) or [base])
        return tuple(dict.fromkeys(payers))

    points = {}
    for task in tasks:
        passed = [
            not any(verdicts[case].objection for case in group.cases) for group in task.groups
        ]
        payers = charged_in(task.name)
        earned = [
            group.points if right or payers else 0.0 for group, right in zip(task.groups, passed)
        ]
        points[task.name] = Points(tuple(passed), tuple(earned), payers)
    return points
