"""Where a fault is, once the table is known to be right."""

from __future__ import annotations

from typing import Any

from grader.core.judge.paths import BestPath
from grader.core.locate.cells import RightTable, SmallCase
from grader.core.locate.floats import total
from grader.core.locate.trace import Float, Statement, Trace

LAST_STATE = "the choice of the last state"
TRACEBACK = "the traceback"
POINTERS = "the pointers or the traceback"


def faulty_part(small: SmallCase, answer: Any) -> str:
    """As narrowly as the answer shows it."""
    best, table = small.case.expected, small.tables[-1]
    if not isinstance(best, BestPath) or not (path := best.read(answer)):
        return small.rest
    if path == best.value[::-1] or len(path) != len(best.value):
        return TRACEBACK
    if path[-1] == best.value[-1]:
        return POINTERS
    return LAST_STATE if path == _traced_back(table, path[-1]) else small.rest


def _traced_back(table: RightTable, state: str) -> list[str]:
    cells = {cell.name: cell for cell in table.cells}
    ends = table.cells[-len(table.rows) :]
    cell, path = next((each for each in ends if table.rows[each.row] == state), None), []
    while cell:
        path.append(table.rows[cell.row])
        cell = cells.get(max(cell.terms, key=lambda term: total([term]))[0][0])
    return path[::-1]


def statements_after(trace: Trace, last: Float, method: str) -> list[Statement]:
    """Those that ran once the loops which wrote the last cell had ended, earliest first."""
    writer = trace.statement_at(last.stored or last.place)
    if writer is None:
        return []
    by_time = sorted(trace.statements, key=lambda each: each.last)
    loops = (s for s in by_time if s.function == writer.function and s.place <= writer.place)
    done = max(last.first - 1, *(each.last for each in loops))
    # A function that served the table too, such as a logarithm, has been seen to work.
    early = (trace.statement_at(each.place) for each in trace.floats if each.first < last.first)
    serving = {each.function for each in early if each} - {writer.function, method}
    later = [each for each in by_time if each.last > done and each.function not in serving]
    # The method's last statement may be the one that asked for the table.
    return later + [s for s in by_time if s.function == method][-1:] * (writer.function != method)


def pointer_statements(trace: Trace) -> list[Statement]:
    """Those that keep something other than a float, again and again."""
    with_floats = {trace.statement_at(each.stored) for each in trace.floats if each.stored}
    repeated = (s for s in trace.statements if s.hits > 1 and s.kind in ("Assign", "Expr"))
    return [each for each in repeated if each not in with_floats]
