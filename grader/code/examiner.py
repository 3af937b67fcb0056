"""Grade one student's code: run, judge, diagnose, score."""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

from grader.assignment.assignment import Assignment
from grader.assignment.bank import CaseBank
from grader.code.catalogue import CaseCatalogue
from grader.code.lending import Lender
from grader.code.scoring_function import ScoringFunction
from grader.core.case import Call, Case, Task
from grader.core.errors import InputError
from grader.core.evaluate import Evaluation, evaluate
from grader.core.report.marks import TaskResult
from grader.core.run.limits import Limits
from grader.core.run.program import Program, WantedClass
from grader.core.run.sources import read_sources
from grader.core.score.code import Code
from grader.sandbox.runner import Runner
from grader.submissions.submission import Submission
from grader.topics.registry import METHODS

SOLUTION_SLACK = 30  # the instructor's solution gets this many times a student's CPU time


class Examiner:
    """Holds what a whole class shares. Many threads may use it at once."""

    def __init__(self, assignment: Assignment, runner: Runner) -> None:
        self.assignment = assignment
        self.runner = runner
        limits = assignment.settings.limits
        self.limits = Limits(limits.cpu_seconds, limits.memory_mb)
        ample = Limits(limits.cpu_seconds * SOLUTION_SLACK, limits.memory_mb)
        session = partial(runner.session, limits=ample)
        self._scoring = cache(lambda task: ScoringFunction(assignment, task, session))
        self.bank = CaseBank(assignment, self._solve_own, self._score_own)
        self.tasks = self.bank.graded()
        self.catalogue = CaseCatalogue(self.bank, self.tasks)
        self._lender = Lender(self.tasks, self._solve_own)

    @cached_property
    def wanted(self) -> list[WantedClass]:
        graded = self.assignment.settings.tasks

        def methods(kind: str, tasks: Any) -> tuple[str, ...]:
            return tuple(task.partition(".")[2] for task in tasks if task.startswith(f"{kind}."))

        def given(file: str) -> tuple[str, ...]:
            return tuple(re.findall(r"def (\w+)", self.assignment.stubs[file]))

        ungraded = [task for task in METHODS if task not in graded]
        return [
            WantedClass(name, file, methods(name, graded), methods(name, ungraded), given(file))
            for name, file in self.assignment.class_files.items()
        ]

    def without_hidden(self) -> "Examiner":
        """One that runs no hidden group, so that nothing it finds can tell of them."""
        public = copy(self)
        public.tasks = [
            replace(task, groups=groups)
            for task in self.tasks
            if (groups := tuple(group for group in task.groups if not group.hidden))
        ]
        public.catalogue = CaseCatalogue(self.bank, public.tasks, withheld=self.tasks)
        return public

    def mark(self, submission: Submission) -> Evaluation:
        work = self._work(submission.files, other_files=submission.other_files)
        return evaluate(work, self.tasks, self.catalogue)

    def try_out(self, files: Mapping[str, str], tasks: Sequence[Task]) -> tuple[TaskResult, ...]:
        """Grade the preferred files on some of the tasks, and look for no examples."""
        work = self._work({name: text.encode() for name, text in files.items()}, most_files=1)
        return evaluate(work, tasks, self.catalogue, with_examples=False).tasks

    def _work(self, files: Mapping[str, bytes], **options: Any) -> Code:
        session = partial(self.runner.session, limits=self.limits)
        return Code(files, self.wanted, self.limits, session, self._lender, **options)

    def solution_program(self, files: Mapping[str, str]) -> Program:
        sources, _ = read_sources({name: text.encode() for name, text in files.items()})
        entries = {
            each.name: file
            for each in self.wanted
            for file in sorted(files, key=each.file.__eq__)
            if f"class {each.name}" in files[file]
        }
        return Program(sources, entries)

    def _score_own(self, solved: Sequence[tuple[Call, Any]]) -> list[Case]:
        return self._scoring(solved[0][0].task).cases(solved)

    def _solve_own(self, calls: Sequence[Call]) -> list[Any]:
        limits = Limits(self.limits.cpu_seconds * SOLUTION_SLACK, self.limits.memory_mb)
        session = self.runner.session(self.solution_program(self.assignment.solution), limits)
        outcomes = session.run([calls])
        for call in calls:
            if (outcome := outcomes[call]).accident:
                details = [outcome.objection, outcome.doubt, outcome.traceback, *session.notes]
                raise InputError(
                    f"{self.assignment.folder / 'solution'}: your solution to {call.task} failed: "
                    + "\n".join(filter(None, details))
                )
        return [outcomes[call].answer for call in calls]
