"""Grade one student's code: run, judge, diagnose, score."""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from grader.assignment.assignment import Assignment
from grader.cases.bank import CaseBank
from grader.diagnose.examples import Probes, Search, find_examples
from grader.diagnose.lineup import Lineup, in_building_order
from grader.diagnose.matching import Explanation, corroborated
from grader.errors import InputError
from grader.feedback.failure import example
from grader.feedback.task import task_result
from grader.files.text import decode
from grader.grading.doubts import doubts
from grader.grading.marks import Marks
from grader.judge.case import Call, Case, Task, Verdict, judge
from grader.results.model import Failure, TaskResult
from grader.run.limits import Limits
from grader.run.program import Program, UngradableError, WantedClass, find_program
from grader.run.runner import Runner
from grader.run.session import Session
from grader.score.points import award
from grader.submissions.submission import Submission

FILES_NAMED = 6
SOLUTION_SLACK = 30  # the instructor's solution gets this many times a student's CPU time


class Examiner:
    """Holds what a whole class shares. Many threads may use it at once."""

    def __init__(self, assignment: Assignment, runner: Runner) -> None:
        self.assignment = assignment
        self._runner = runner
        limits = assignment.settings.limits
        self.limits = Limits(limits.cpu_seconds, limits.memory_mb)
        self.bank = CaseBank(assignment, self._solve_own)
        self.tasks = self.bank.graded()
        self._lineups = {task.name: Lineup(task) for task in self.tasks}
        self._probes = {task.name: Probes(self.bank, task) for task in self.tasks}

    @property
    def wanted(self) -> list[WantedClass]:
        tasks = [task.partition(".") for task in self.assignment.settings.tasks]
        return [
            WantedClass(name, file, tuple(method for kind, _, method in tasks if kind == name))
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
        public._lineups = {task.name: Lineup(task) for task in public.tasks}
        return public

    def mark(self, submission: Submission) -> Marks:
        files = {path: decode(content) for path, content in submission.files.items()}
        program = find_program(files, self.wanted)
        if not program.entries:
            wanted = " or ".join(self.assignment.class_files)
            raise UngradableError(f"No class {wanted} was found. {_found(submission)}")
        session = self._runner.session(program, self.limits)
        tasks = self._examine(program, session, self.tasks, with_examples=True)
        absent = [each.name for each in self.wanted if each.name not in program.entries]
        attention = [f"No class {name} was found. {_found(submission)}" for name in absent]
        return Marks(tasks, (*attention, *doubts(program, session.notes, tasks)), session.notes)

    def try_out(self, files: Mapping[str, str], tasks: Sequence[Task]) -> tuple[TaskResult, ...]:
        """Grade files on some of the tasks, and look for no examples."""
        program = find_program(files, self.wanted)
        session = self._runner.session(program, self.limits)
        return self._examine(program, session, tasks, with_examples=False)

    def _examine(
        self, program: Program, session: Session, tasks: Sequence[Task], *, with_examples: bool
    ) -> tuple[TaskResult, ...]:
        outcomes = session.run([[c.call for c in g.cases] for task in tasks for g in task.groups])
        verdicts = {case: judge(case, outcomes[case.call]) for task in tasks for case in task.cases}
        failures = {
            task.name: failed
            for task in tasks
            if (failed := [case for case in task.cases if verdicts[case].objection])
        }
        explanations: dict[str, Explanation] = {}
        for task in in_building_order([task for task in tasks if task.name in failures]):
            own = [verdicts[case] for case in task.cases]
            explanations[task.name] = self._lineups[task.name].explain(own, explanations)
        explanations = corroborated(tasks, explanations)
        attempted = {
            name: failed
            for name, failed in failures.items()
            if with_examples and verdicts[failed[0]].outcome.attempted
        }
        examples = self._examples(session, attempted, explanations)
        points = award(tasks, verdicts, explanations)
        return tuple(
            task_result(
                task,
                verdicts,
                points[task.name],
                explanations,
                {
                    key[1]: self._shown(program, v)
                    for key, v in examples.items()
                    if key[0] == task.name
                },
            )
            for task in tasks
        )

    def _examples(
        self,
        session: Session,
        failures: Mapping[str, Sequence[Case]],
        explanations: Mapping[str, Explanation],
    ) -> dict[tuple[str, str | None], Verdict]:
        searches: dict[tuple[str, str | None], Search] = {}
        for task in failures:
            probes, explanation = self._probes[task], explanations[task]
            for mistake in sorted(explanation.mistakes):
                searches[task, mistake] = probes.for_mistake(mistake, explanation)
            if not explanation.complete:
                searches[task, None] = probes.for_anything()
        found = find_examples(searches, session.run)
        rest = {
            key: self._probes[key[0]].within(failures[key[0]])
            for key in searches
            if key not in found
        }
        return found | find_examples(rest, session.run)

    def _shown(self, program: Program, verdict: Verdict) -> Failure:
        """The example imports from the student's own file, if Python can import that name."""
        class_name = verdict.case.call.class_name
        file = PurePosixPath(program.entries[class_name]).name
        if not re.fullmatch(r"[A-Za-z_]\w*\.py", file):
            file = self.assignment.class_files[class_name]
        return example(verdict, file.removesuffix(".py"))

    def _solve_own(self, calls: Sequence[Call]) -> list[Any]:
        limits = Limits(self.limits.cpu_seconds * SOLUTION_SLACK, self.limits.memory_mb)
        folder = self.assignment.folder / "solution"
        try:
            session = self._runner.session(
                find_program(self.assignment.solution, self.wanted), limits
            )
            outcomes = session.run([calls])
        except UngradableError as error:
            raise InputError(f"{folder}: {error}") from error
        for call, outcome in outcomes.items():
            if outcome.accident:
                details = [outcome.objection, outcome.traceback, *session.notes]
                raise InputError(
                    f"{folder}: your solution to {call.task} failed: "
                    + "\n".join(filter(None, details))
                )
        return [outcomes[call].answer for call in calls]


def _found(submission: Submission) -> str:
    names = [*submission.files, *submission.other_files]
    more = f" and {len(names) - FILES_NAMED} more" if len(names) > FILES_NAMED else ""
    return f"It holds {', '.join(names[:FILES_NAMED])}{more}." if names else "It holds no files."
