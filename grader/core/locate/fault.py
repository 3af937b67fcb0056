"""Where a failed task's fault is, and what a slip earns.

A process that held a hidden case or was lent answers gives only numbers of lines and edits.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from grader.core.case import Accident, Call, Outcome, Task, Verdict
from grader.core.diagnose.examples import Run
from grader.core.locate.edits import KINDS
from grader.core.locate.excerpts import excerpts, line_of
from grader.core.locate.search import MOST_LINES, Mend, Search, by_effort
from grader.core.locate.tables import TableReading
from grader.core.locate.trace import Place, Trace, edited, read_trace
from grader.core.report.marks import Line, Location
from grader.core.run.program import Program, Survey
from grader.core.run.reader import clean
from grader.core.score.points import Scored

MOST_WORK_TRACED = 30_000
POINTED_AT, FEEDING = 8.0, 3.0  # how much likelier such lines are to hold the fault
GIVEN = 0.1  # and those of the functions that came with the template

_FRAME = re.compile(r"(?m)^(.+), line (\d+), in .*\n    (.*)")


@dataclass(frozen=True)
class Editable:
    """Code that can be run again with edits."""

    program: Program
    survey: Survey
    # With right answers for all that a task builds on, if one is given.
    runner: Callable[[Task | None], Run]

    def is_begun(self, scored: Scored) -> bool:
        """Whether the method is written, if only outside its class."""
        name = scored.task.name.partition(".")[2]
        return scored.is_written or any(d[1:] == ("self", name) for d in self.survey.definitions)


@dataclass(frozen=True)
class Fault:
    lines: tuple[Line, ...] = ()
    location: Location | None = None
    mends: Sequence[Mend] = ()  # the best first


@dataclass(frozen=True)
class _Clue:
    cause: str
    places: Sequence[Place]
    is_certain: bool = True  # enough to be shown without a mend


def find_fault(
    scored: Scored, code: Editable, examples: Collection[Verdict], table: TableReading | None
) -> Fault:
    failed = _failed_case(scored, examples)
    if failed is None:
        return Fault()
    run = code.runner(scored.task if scored.failing_bases else None)
    traced = edited(failed.case.call, (), "edits")
    outcome = run([[traced]])[traced]
    trace = read_trace(outcome)
    clues = list(_clues(failed.outcome, trace, table))
    graded = {name for each in code.program.wanted for name in each.methods}
    others = graded - {failed.case.call.method_name}
    given = {name for each in code.program.wanted for name in each.given} - graded
    search = Search(scored, run, partial(_suspicion, clues, given), lambda name: name not in others)
    mends = search.mends(failed, trace)
    best = [mend for mend in mends if mend.points == mends[0].points]
    places = [edit.place for mend in best for edit in mend.edits]
    clue = next((each for each in clues if each.is_certain), None)
    if best:
        is_same = clue and clue.places[0] == places[0] and (not table or clue.cause != table.cause)
        cause = clue.cause if clue and is_same else KINDS[best[0].edits[0].kind]
    elif clue:
        cause, places = clue.cause, list(clue.places)
    else:
        cause = ""
    shown = excerpts(code.program, list(dict.fromkeys(places))[:MOST_LINES])
    marked = [(each.place, line) for each in shown for line in each.marked]
    lines = tuple(line_of(code.program, at) for at in dict.fromkeys(places) if at in marked)
    if not (lines or table):
        return Fault(mends=mends)
    texts = _texts(best[0], failed.case.call.task, code.runner(None)) if best else ()
    location = Location(cause * bool(lines), shown, table.comparison if table else None, texts)
    return Fault(lines, location, mends)


def _failed_case(scored: Scored, examples: Collection[Verdict]) -> Verdict | None:
    """A cheap one of the first group that was lost, or else an example."""
    wrong = {each.case: each for each in scored.own_verdicts if each.objection}
    pools = [[wrong[case] for case in group.cases if case in wrong] for group in scored.lost]
    for pool in [*pools, examples]:
        ran = (each for each in pool if each.outcome.accident is not Accident.NOT_RUN)
        if cheap := [each for each in ran if each.case.call.work <= MOST_WORK_TRACED]:
            return min(cheap, key=by_effort)
    return None


def _clues(outcome: Outcome, trace: Trace, table: TableReading | None) -> Iterator[_Clue]:
    by_time = sorted(trace.statements, key=lambda each: -each.last)
    loops = [each for each in by_time if each.kind == "While"]
    frames = _FRAME.findall(outcome.traceback)
    if outcome.accident in (Accident.TOO_SLOW, Accident.MEMORY) and loops:
        busiest = max(loops, key=lambda each: each.hits)
        is_endless = busiest.hits > 500 and busiest.last >= by_time[0].last - 200
        yield _Clue("this loop never ends", [busiest.place], is_endless)
    elif outcome.accident is Accident.NOT_WRITTEN and by_time:
        yield _Clue("the template's `raise NotImplementedError` is reached", [by_time[0].place])
    elif frames:
        places = [(label, int(line)) for label, line, _ in reversed(frames)]
        if outcome.error == "SyntaxError" and (at := re.match(r"line (\d+)", outcome.message)):
            yield _Clue(KINDS["syntax"], [(places[0][0], int(at[1]))])
        elif frames[-1][2].startswith("raise"):
            yield _Clue("your own `raise` is reached on an input that is allowed", places)
        else:
            yield _Clue("an exception is raised here", places)
    elif outcome.accident is None and outcome.answer is None and by_time:
        yield _Clue("the method ends here without returning a value", [by_time[0].place])
    if table and table.places:
        yield _Clue(table.cause, table.places, table.is_certain)


def _suspicion(clues: Sequence[_Clue], given: set[str], trace: Trace) -> Mapping[Place, float]:
    weights = {
        (each.place[0], line): GIVEN
        for each in trace.statements
        if each.function in given
        for line in each.lines
    }
    pointed = [each for clue in clues for each in map(trace.statement_at, clue.places) if each]
    feeding = (trace.statement_at((s.place[0], line)) for s in pointed for line in s.feeding)
    for weight, statements in (FEEDING, list(filter(None, feeding))), (POINTED_AT, pointed):
        own = (each for each in statements if each.function not in given)
        weights |= {(each.place[0], line): weight for each in own for line in each.lines}
    return weights


def _texts(mend: Mend, task: str, run: Run) -> tuple[str, ...]:
    """From a process that is given no case at all."""
    call = edited(Call(task, None, {}), mend.edits, "text")
    with suppress(TypeError):
        return tuple(clean(str(text)) for text in run([[call]])[call].answer)
    return ()
