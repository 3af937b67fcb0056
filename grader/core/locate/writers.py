"""The lines that made a table's first wrong cell."""

from __future__ import annotations

from itertools import combinations

from grader.core.locate.cells import Cell, SmallCase
from grader.core.locate.comparing import Compared
from grader.core.locate.floats import Floats, total
from grader.core.locate.trace import Place, Trace


def wrong_cell_places(
    small: SmallCase, found: Compared, trace: Trace, floats: Floats
) -> tuple[list[Place], bool]:
    """The line that wrote it and those behind that, and whether the fault is surely near."""
    cell = found.wrong
    if found.table.rule == "count":
        return [each.place for each in trace.statements if each.kind == "AugAssign"], False
    own = cell and floats.find(found.values[cell.name])
    writer = trace.statement_at(own.stored or own.place) if own else None
    if not (cell and writer):
        return [], False
    right = [set(dict(term)) for term in cell.terms]
    parts = (part for t in found.terms for n in range(1, len(t)) for part in combinations(t, n))
    wrong = [part for part in parts if not any(each.issuperset(dict(part)) for each in right)]
    seen = [(len(part), each) for part in wrong if (each := floats.find(total([part])))]
    seen.sort(key=lambda pair: pair[1].first)
    # Where a wrong product was first worked out, and where a wrong entry was kept beforehand.
    steps = [s for size, each in seen if size > 1 and (s := trace.statement_at(each.place))]
    kept = [each.stored for size, each in seen if size == 1 and each.stored]
    feeding = [s for line in writer.feeding if (s := trace.statement_at((writer.place[0], line)))]
    outermost = sorted((s for s in feeding if s.kind == "For"), key=lambda s: s.hits)[:1]
    near = [each.place for each in steps if each.function == writer.function][:1]
    places = [writer.place, *near, *kept[:1], *(s.place for s in [*outermost, *steps, *feeding])]
    # A first column is often made by a function that only does as it is told.
    is_told = cell.column == found.table.cells[0].column and not outermost
    # A running product may be built in any order, so its first wrong cell proves little.
    is_near = not is_told and found.table.rule != "product" and _has_wrong_entry(small, found, cell)
    return list(dict.fromkeys(places)), is_near


def _has_wrong_entry(small: SmallCase, found: Compared, cell: Cell) -> bool:
    """Whether the cell reads the wrong entry of the model, which is done at or near its line.

    A missing factor, a wrong cell or another cell's term is often the doing of a line far away.
    """
    if len(found.terms) != (1 if found.table.rule == "max" else len(cell.terms)):
        return False
    names = [set(dict(term)) for term in found.terms]
    right = [set(dict(term)) for term in cell.terms]
    allowed = set(small.entries).union(*right)
    ways = (set(dict(t[:-1])) for c in found.table.cells if c is not cell for t in c.terms)
    others = [way for way in ways if len(way) > 1 and not any(way <= each for each in right)]
    return any(each not in right for each in names) and all(
        len(each) >= len(right[0]) and each <= allowed and not any(way <= each for way in others)
        for each in names
    )
