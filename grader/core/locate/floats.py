"""Find a value among the floats of a trace, and the factors that made a wrong one."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, product

from grader.core.locate.cells import Cell, Factor, Term
from grader.core.locate.trace import Float

TOLERANCE = 1e-10  # in the logarithm
UNITS = (1.0, -1.0, math.log(2), math.log(10))  # of the logarithms that students keep
MOST_CHOICES = 1000  # for one factor, over all the terms of a sum


class Floats:
    """Each float is taken both as a plain number and as a logarithm."""

    def __init__(self, floats: Iterable[Float]) -> None:
        pairs = []
        for each in floats:
            pairs += [(each.value * unit, each) for unit in UNITS if abs(each.value) < 100]
            pairs += [(math.log(each.value), each)] if 0 < each.value < math.inf else []
        pairs.sort(key=lambda pair: pair[0])
        self._logs = [log for log, _ in pairs]
        self._floats = [each for _, each in pairs]

    def find(self, value: float) -> Float | None:
        """The earliest that stands for the value."""
        near = self._near(math.log(value)) if value > 0 else []
        return min(near, key=lambda each: each.first, default=None)

    def rescaled(self, values: Sequence[float]) -> list[Float]:
        """Some that stand for the values times one factor, if there are any."""
        gaps = [math.log(value / values[0]) for value in values]
        for log in self._logs:
            if all(self._near(log + gap) for gap in gaps[1:]):
                return [self._near(log + gap)[0] for gap in gaps]
        return []

    def _near(self, log: float) -> list[Float]:
        logs = self._logs
        return self._floats[bisect(logs, log - TOLERANCE) : bisect(logs, log + TOLERANCE)]


def is_same(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=TOLERANCE)


def total(terms: Iterable[Term]) -> float:
    return sum(math.prod([value for _, value in term]) for term in terms)


def kind(name: str) -> str:
    return name.partition("(")[0]


def near_misses(cell: Cell, rule: str, known: Mapping[str, float]) -> Iterator[Sequence[Term]]:
    """The cell's terms, or just one of them, with one factor changed, left out or added."""
    singles = [[term] for term in cell.terms]
    yield from [cell.terms, *singles]
    for terms in singles if rule == "max" else [cell.terms]:
        for at, (name, _) in enumerate(terms[0]):
            alike: list[Factor] = [each for each in known.items() if kind(each[0]) == kind(name)]
            yield [[*term[:at], *term[at + 1 :]] for term in terms]
            for chosen in islice(product(alike, repeat=len(terms)), MOST_CHOICES):
                yield [[*term[:at], new, *term[at + 1 :]] for term, new in zip(terms, chosen)]
        yield from ([[*term, extra] for term in terms] for extra in known.items())


def written(terms: Sequence[Term]) -> str:
    names = " + ".join(" ".join(name for name, _ in term) or "1" for term in terms)
    return f"{names} = {total(terms):.6g}"
