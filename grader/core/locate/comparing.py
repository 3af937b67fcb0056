"""One right table beside what a student's code worked out, as far as the first wrong cell."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby, product
from typing import Any

from grader.core.locate.cells import Cell, RightTable, SmallCase, Term
from grader.core.locate.floats import Floats, is_same, kind, near_misses, total
from grader.core.locate.trace import Float

MOST_COUNTED = 40  # in a row


@dataclass
class Compared:
    table: RightTable
    values: dict[str, float] = field(default_factory=dict)  # the student's, by the cell's name
    floats: list[Float] = field(default_factory=list)  # of the right cells
    is_rescaled: bool = False
    wrong: Cell | None = None
    terms: Sequence[Term] = ()  # that make the student's value of the wrong cell, if known

    @property
    def is_right(self) -> bool:
        return self.wrong is None and len(self.values) == len(self.table.cells)


class Comparer:
    def __init__(self, small: SmallCase, floats: Floats, answer: Any) -> None:
        self._small, self._floats, self._answer = small, floats, answer
        self._is_log = getattr(small.case.expected, "tolerance", "") == "logarithm"
        self._cells = {cell.name: cell.value for table in small.tables for cell in table.cells}
        self._known = {**small.entries, **self._cells}

    def compare(self, table: RightTable) -> Compared:
        """It is neither right nor wrong where the code cannot be read."""
        if table.rule == "count":
            return self._answered(table, self._counts(table))
        given = {c.name: v for c in table.cells if c.keys and (v := self._given(c)) is not None}
        return self._answered(table, given) if given else self._traced(table)

    def _traced(self, table: RightTable) -> Compared:
        found = Compared(table)
        for _, group in groupby(table.cells, lambda cell: cell.column):
            cells = list(group)
            seen = {c.name: each for c in cells if (each := self._floats.find(c.value))}
            missing = [c for c in cells if c.name not in seen and not self._is_given(c)]
            found.values.update({c.name: c.value for c in cells if c not in missing})
            found.floats += seen.values()
            if not missing:
                continue
            if terms := self._miswritten(table, missing[0]):
                found.wrong, found.terms = missing[0], terms
                found.values[missing[0].name] = total(terms)
                break
            rescaled = table.may_be_rescaled and self._floats.rescaled([c.value for c in cells])
            if not rescaled:
                break
            found.is_rescaled = True
            found.values.update({c.name: c.value for c in cells})
            found.floats += rescaled
        return found

    def _is_given(self, cell: Cell) -> bool:
        """Whether the cell is 1 or an entry of the model, which no line need work out."""
        return any(is_same(cell.value, each) for each in [1, *self._small.entries.values()])

    def _miswritten(self, table: RightTable, cell: Cell) -> Sequence[Term]:
        """The terms of the one float that took the cell's place, and is no step on the way."""
        seen: dict[Float, Sequence[Term]] = {}
        for terms in filter(all, near_misses(cell, table.rule, self._known)):
            value = total(terms)
            each = self._floats.find(value)
            if each and not any(is_same(value, right) for right in self._cells.values()):
                seen.setdefault(each, terms)
        if table.rule == "product":
            fitting = [terms for terms in seen.values() if self._is_astray(table, cell, terms)]
        elif self._defers_last_factor(table):
            fitting = []
        else:
            size = sum(map(len, cell.terms[:1] if table.rule == "max" else cell.terms))
            whole = [t for each, t in seen.items() if each.stored and sum(map(len, t)) >= size]
            fitting = [terms for terms in seen.values() if self._is_used(table, cell, terms)]
            fitting = [terms for terms in fitting if terms in whole] or fitting or whole
        return fitting[0] if len(fitting) == 1 else ()

    def _is_astray(self, table: RightTable, cell: Cell, terms: Sequence[Term]) -> bool:
        """Right code may multiply in another order, so a factor may be yet to come."""
        wanted = {name for each in table.cells for name, _ in each.terms[0]}
        if any(name not in wanted and name in self._small.entries for name, _ in terms[0]):
            return len(terms[0]) == len(cell.terms[0])
        answer = self._plain(self._answer)
        return bool(answer and is_same(answer / table.cells[-1].value, total(terms) / cell.value))

    def _defers_last_factor(self, table: RightTable) -> bool:
        """Whether the code is right, and only keeps its cells without their emissions."""
        last = table.cells[-len(table.rows) :]
        return all(self._floats.find(cell.value / cell.terms[0][-1][1]) for cell in last)

    def _is_used(self, table: RightTable, cell: Cell, terms: Sequence[Term]) -> bool:
        """Whether the code goes on from this value as it should from the cell's."""
        later = (dict(term) for each in table.cells for term in each.terms)
        following = next((term for term in later if cell.name in term), {})
        kinds = [kind(name) for name in following if name != cell.name]
        entries, value = self._small.entries, total(terms)
        first, second = (
            [entries[n] for n in entries if kind(n) in kinds[at:][:1]] for at in (0, 1)
        )
        return any(self._floats.find(value * a * b) for a, b in product(first, [1.0, *second]))

    def _answered(self, table: RightTable, values: dict[str, float]) -> Compared:
        """Where the answer itself shows the student's cells."""
        found = Compared(table, values)
        for cell in table.cells:
            if cell.name not in values:
                break
            if not is_same(value := values[cell.name], cell.value):
                misses = near_misses(cell, table.rule, self._known) if cell.terms else ()
                found.terms = next((terms for terms in misses if is_same(total(terms), value)), ())
                found.wrong = cell
                break
        return found

    def _given(self, cell: Cell) -> float | None:
        with suppress(LookupError, TypeError):
            part = self._answer
            for key in cell.keys:
                part = part[key]
            return self._plain(part)
        return None

    def _plain(self, number: Any) -> float | None:
        with suppress(TypeError, OverflowError):
            return math.exp(number) if self._is_log else number + 0.0
        return None

    def _counts(self, table: RightTable) -> dict[str, float]:
        """For each row of the answer, the only whole numbers that it can be estimated from."""
        values: dict[str, float] = {}
        for _, group in groupby(table.cells, lambda cell: cell.row):
            shares = {cell.name: self._given(cell) or 0.0 for cell in group}
            sums = (size + table.pseudocount * len(shares) for size in range(MOST_COUNTED))
            rows = (
                [share * each - table.pseudocount for share in shares.values()] for each in sums
            )
            whole = [row for row in rows if all(abs((n + 0.5) % 1 - 0.5) < 1e-9 for n in row)]
            if len(whole) == 1 and is_same(sum(shares.values()), 1):
                values.update(zip(shares, map(round, whole[0])))
        return values
