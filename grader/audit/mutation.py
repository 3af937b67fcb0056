"""Mutation testing: a small edit of a right solution must lose points or change no answer."""

import ast
import math
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from enum import Enum
from functools import cache
from itertools import chain, islice, product, zip_longest
from random import Random

from grader.assignment.assignment import python_files
from grader.audit.trials import SOLUTIONS, Fault
from grader.code.examiner import Examiner
from grader.core.case import Call, Case, Outcome, Task, is_unseen
from grader.core.locate.edits import Edit, Edits
from grader.core.run.program import Program
from grader.core.run.sources import read_sources
from grader.topics.registry import METHODS
from grader.topics.unseen import SHAPES

FIRST_CASES = 8  # most mutants fail one of the few that cost least
POOL_LENGTHS = (1, 2, 3, 5, 8, 20)
POOL_FACTOR = 10  # a task's pool has this many times its graded cases,
POOL_WORK = 600_000  # unless it reaches this many steps first
TURNS_PER_CALL, TURNS_PER_STEP = 5000, 5

# Counting a mutant's turns stops an endless one sooner than a clock, and on any machine alike.
_COUNTER = """
class OutOfTurns(BaseException):
    pass

def count_turn(left=[{turns}]):
    left[0] -= 1
    if left[0] < 0:
        raise OutOfTurns
"""


class Fate(Enum):
    KILLED = "lose points"
    STOPPED = "loop too long to judge"
    EQUIVALENT = "change no answer"
    SURVIVED = "are wrong and lose nothing"


@dataclass(frozen=True)
class Mutant:
    files: Mapping[str, str]
    file: str
    edit: Edit
    tasks: Sequence[Task]  # those that run the edited function

    def source(self, turns: int) -> dict[str, str]:
        """The files with the edit made, and with so many turns for the edited function's loops."""
        function = deepcopy(self.edit.function)
        for loop in ast.walk(function):
            if isinstance(loop, ast.For | ast.While):
                loop.body.insert(0, ast.parse("count_turn()").body[0])
        lines = self.files[self.file].split("\n")
        first = min([function.lineno, *(each.lineno for each in function.decorator_list)])
        indent = lines[first - 1][: function.col_offset]
        lines[first - 1 : function.end_lineno] = [textwrap.indent(ast.unparse(function), indent)]
        return {**self.files, self.file: "\n".join([*lines, _COUNTER.format(turns=turns)])}

    def fault(self, case: Case) -> Fault:
        """Its cure gives the groups cases like this one, on which it is wrong."""
        call, edit = case.call, self.edit
        wanted = [
            f"`unseen_models = {len(SHAPES)}`"
            if is_unseen(call.model_name)
            else f"the model {call.model_name}",
            *[f"{call.length} among `lengths`"] * bool(call.length),
            *["`impossible = true`"] * (case.expected.value in (0, math.inf, -math.inf)),
        ]
        return Fault(
            f"an edit of {self.file}, line {edit.line}, gives wrong answers and loses no points "
            f"({edit.text.rstrip('.')})",
            f"Give a group of {call.task} {', '.join(wanted)}",
        )


class MutationTest:
    """Edits our solution in plain loops, and the instructor's for methods of their own."""

    def __init__(self, examiner: Examiner) -> None:
        self._examiner = examiner
        self._pool = cache(self._draw_pool)

    def mutants(self, most: int) -> list[Mutant]:
        """Always the same ones, spread evenly over the functions and the kinds of edit."""
        assignment, tasks = self._examiner.assignment, self._examiner.tasks
        ours = [task for task in tasks if task.name in METHODS]
        # Without `like` there are no other cases to tell a wrong edit from a harmless one.
        own = [task for task in tasks if assignment.settings.tasks[task.name].like]
        sorts: dict[object, list[Mutant]] = defaultdict(list)
        for files, users in (python_files(SOLUTIONS["dicts"]), ours), (assignment.solution, own):
            for file, function, running in _functions(files, users) if most else ():
                for edit in Edits(function):
                    sorts[function, edit.kind].append(Mutant(files, file, edit, running))
        rng = Random(0)
        shuffled = [rng.sample(each, len(each)) for each in sorts.values()]
        rng.shuffle(shuffled)
        return list(islice(filter(None, chain.from_iterable(zip_longest(*shuffled))), most))

    def fate(self, mutant: Mutant) -> tuple[Fate, Fault | None]:
        graded = sorted((c for task in mutant.tasks for c in task.cases), key=_cost)
        for cases in graded[:FIRST_CASES], graded[FIRST_CASES:]:
            wrong, stopped = self._first_wrong(mutant, cases)
            if wrong or stopped:
                return Fate.KILLED if wrong else Fate.STOPPED, None
        # A helper's edit shows soonest in the task that costs least.
        task = min(mutant.tasks, key=lambda task: sum(case.call.work for case in task.cases))
        wrong, stopped = self._first_wrong(mutant, self._pool(task))
        if wrong:
            return Fate.SURVIVED, mutant.fault(wrong)
        return Fate.STOPPED if stopped else Fate.EQUIVALENT, None

    def _first_wrong(self, mutant: Mutant, cases: Sequence[Case]) -> tuple[Case | None, bool]:
        """The first case that it fails, if any, and whether it ran out of turns before that."""
        outcomes = self._run(mutant, [case.call for case in cases])
        for case in cases:
            if outcomes[case.call].error == "OutOfTurns":
                return None, True
            if case.objection(outcomes[case.call]):
                return case, False
        return None, False

    def _run(self, mutant: Mutant, calls: Sequence[Call]) -> Mapping[Call, Outcome]:
        turns = sum(TURNS_PER_CALL + TURNS_PER_STEP * call.work for call in calls)
        sources, _ = read_sources({k: text.encode() for k, text in mutant.source(turns).items()})
        program = Program(sources, {call.class_name: mutant.file for call in calls})
        return self._examiner.runner.session(program, self._examiner.limits).run([calls])

    def _draw_pool(self, task: Task) -> list[Case]:
        """Cases of every kind that a statement allows, whatever the task's own groups hold."""
        pool: list[Case] = []
        for draw, length in product(range(1, 2 * POOL_FACTOR), POOL_LENGTHS):
            pool += self._examiner.bank.probes(task.name, length, draw)
            is_large = len(pool) >= POOL_FACTOR * len(task.cases)
            is_large |= sum(case.call.work for case in pool) >= POOL_WORK
            if is_large and length == POOL_LENGTHS[-1]:
                break
        return pool


def _cost(case: Case) -> tuple[bool, int]:
    """Too short a sequence runs too little of the code to come first."""
    return case.call.length in (1, 2), case.call.work


def _functions(
    files: Mapping[str, str], tasks: Sequence[Task]
) -> Iterator[tuple[str, ast.FunctionDef, list[Task]]]:
    """Each function that the tasks name or call, with its file and the tasks that answer for it."""
    for file, text in files.items():
        module = ast.parse(text)
        classes = [node for node in module.body if isinstance(node, ast.ClassDef)]
        defined = {
            (getattr(owner, "name", ""), node.name): node
            for owner in [module, *classes]
            for node in owner.body  # type: ignore[attr-defined]
            if isinstance(node, ast.FunctionDef)
        }
        graded = {
            (task.cases[0].call.class_name, task.cases[0].call.method_name): task for task in tasks
        }
        running: dict[tuple[str, str], list[Task]] = defaultdict(list)
        for key, task in graded.items():
            reached = [key] if key in defined else []
            for caller in reached:
                running[caller].append(task)
                used = {getattr(n, "id", getattr(n, "attr", "")) for n in ast.walk(defined[caller])}
                reached += [
                    (owner, name)
                    for owner, name in defined
                    if owner in ("", key[0])
                    and name in used
                    and (owner, name) not in [*reached, *graded]
                ]
        yield from ((file, defined[key], users) for key, users in running.items())
