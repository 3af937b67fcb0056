"""Run, judge, diagnose and score a student's work on the practice cases, as the grader would."""

from __future__ import annotations

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from grader.diagnose.matching import Explanation, corroborated, explain
from grader.handout.selfcheck.practice import Practice, read_lineup
from grader.handout.selfcheck.work import program_of, read_work
from grader.judge.case import Accident, Task, Verdict, judge
from grader.run import interpreter
from grader.run.limits import Meter, Usage
from grader.run.process import SpawnedProcess
from grader.run.program import Program
from grader.run.session import Session
from grader.score.points import Points, award

CLOCK_SLACK = 2  # seconds on the clock that count as one of CPU time


@dataclass(frozen=True)
class Checked:
    task: Task
    failed: Sequence[Verdict]
    explanation: Explanation
    points: Points

    @property
    def to_do(self) -> bool:
        return len(self.failed) == len(self.task.cases) and all(
            verdict.outcome.accident is Accident.NOT_WRITTEN for verdict in self.failed
        )


@dataclass(frozen=True)
class Check:
    tasks: Mapping[str, Checked]
    program: Program
    notes: Sequence[str]  # about top-level statements


def check(folder: Path, practice: Practice, names: Collection[str]) -> Check:
    """Check the named tasks, and those that they build on."""
    tasks = _with_bases(practice.tasks, set(names))
    program = program_of(read_work(folder, practice), practice)
    packages = interpreter.packages_named_in(program.texts)
    launch = partial(SpawnedProcess, interpreter.command(f"{__package__}.guard", packages))
    session = Session(program, practice.limits, launch, _clock)
    outcomes = session.run([[c.call for c in g.cases] for task in tasks for g in task.groups])
    verdicts = {case: judge(case, outcomes[case.call]) for task in tasks for case in task.cases}
    failed = {
        task.name: [verdicts[case] for case in task.cases if verdicts[case].objection]
        for task in tasks
    }
    explanations = {
        task.name: _explain(folder, practice, task, [verdicts[case] for case in task.cases])
        for task in tasks
        if failed[task.name]
    }
    explanations = corroborated([task for task in tasks if task.groups], explanations)
    points = award(tasks, verdicts, explanations)
    checked = {
        task.name: Checked(
            task, failed[task.name], explanations.get(task.name, Explanation()), points[task.name]
        )
        for task in tasks
    }
    return Check(checked, program, session.notes)


def _explain(
    folder: Path, practice: Practice, task: Task, verdicts: Sequence[Verdict]
) -> Explanation:
    symptoms = practice.symptoms[task.name]
    whole = explain(verdicts, symptoms, read_lineup(folder, task, "singles")[0], ())
    if whole.suspect or whole.complete or not verdicts[0].outcome.attempted:
        return whole
    # A handout holds predictions for the smaller cases only, which may be too few to count
    # among all the verdicts.
    for lineup in ("singles", "pairs"):
        suspects, covered = read_lineup(folder, task, lineup)
        some = [verdict for verdict in verdicts if verdict.case in covered]
        singles, pairs = (suspects, []) if lineup == "singles" else ([], suspects)
        part = explain(some, symptoms, singles, pairs)
        if part.suspect and part.suspect.mistakes:
            return replace(part, mistakes=part.mistakes | whole.mistakes)
    return whole


def _with_bases(tasks: Sequence[Task], names: set[str]) -> list[Task]:
    chosen = [task for task in tasks if task.name in names]
    more = names.union(*(task.builds_on for task in chosen))
    return chosen if more == names else _with_bases(tasks, more)


def _clock(pid: int) -> Meter:
    """The standard library cannot read another process's CPU time."""
    began = time.monotonic()
    return lambda: Usage((time.monotonic() - began) / CLOCK_SLACK)
