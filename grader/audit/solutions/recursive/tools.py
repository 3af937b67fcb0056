"""Small pure functions, and the part of a model that is a chain."""

import math
import random
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

Row = dict[str, float]
Table = dict[str, Row]


def ln(p: float) -> float:
    return math.log(p) if p else -math.inf


def log_sum(terms: Iterable[float]) -> float:
    *rest, top = sorted(terms)
    return top if top == -math.inf else top + math.log1p(sum(math.exp(x - top) for x in rest))


def race(weights: Mapping[str, float], rng: random.Random) -> str:
    """Draw a name: the first to finish, when each runs at the speed of its weight."""
    return min((rng.expovariate(weight), name) for name, weight in weights.items() if weight > 0)[1]


def warm(cell: Callable[[str, int], Any], states: list[str], positions: range) -> None:
    """Fill a memoised function from its base case, so that no later call recurses deeply."""
    for i in positions[::40]:
        for state in states:
            cell(state, i)


def proportions(weights: Row) -> Row:
    total = math.fsum(weights.values())
    return {key: weight / total if total else 1 / len(weights) for key, weight in weights.items()}


def squared(p: Table, times: int) -> Table:
    """The matrix p to the power 2 ** times, with rounding errors kept out of its row sums."""
    if times == 0:
        return p
    square = {a: proportions({b: sum(p[a][k] * p[k][b] for k in p) for b in p}) for a in p}
    return squared(square, times - 1)


@dataclass
class Walk:
    transitions: Table
    start: str | None = "S"
    end: str | None = None

    @property
    def states(self) -> list[str]:
        return sorted(self.transitions.keys() - {self.start})

    def opening(self) -> Row:
        if self.start in self.transitions:
            return self.transitions[self.start]
        return proportions(dict.fromkeys(self.states, 1.0))

    def begin(self, state: str) -> float:
        return self.opening().get(state, 0)

    def step(self, before: str, after: str) -> float:
        return self.transitions[before].get(after, 0)

    def finish(self, state: str) -> float:
        return 1 if self.end is None else self.step(state, self.end)
