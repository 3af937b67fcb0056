"""Sequences and paths of an exact length that test a model well.

The reference's `sample` will not do: it stops at the end state, and its paths seldom switch.
"""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from random import Random

from grader.assignment.models import Model
from reference import MarkovChain

Names = str | list[str]

_LONGEST_STAY = 50  # on average
_SHARPNESS = 5
_TRIES = 60


def written(names: Sequence[str], alphabet: Sequence[str]) -> Names:
    """As a student would write it: a string where every symbol is one character."""
    return "".join(names) if all(len(name) == 1 for name in alphabet) else list(names)


class Inventor:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.reference = model.build()
        self.states = self.reference.states
        self.alphabet = self.reference.alphabet

    def path(self, length: int, rng: Random) -> list[str] | None:
        """A possible path of this length or, if the model has none, the next longer one."""
        model = self.model
        can_finish = self._can_finish(length + len(self.states))
        first = {state: self.reference.start_probability(state) for state in self.states}
        starts = {state for state, chance in first.items() if chance}
        fitting = (n for n in range(length, len(can_finish) + 1) if starts & can_finish[n - 1])
        length = next(fitting, 0)
        leaving = 0.0 if model.emissions is None else 1 / min(max(length / 2, 1.5), _LONGEST_STAY)

        @cache
        def choices(state: str | None, allowed: frozenset[str]) -> tuple[list[str], list[float]]:
            row = first if state is None else model.transitions[state]
            weights = {to: row[to] for to in self.states if to in allowed and row.get(to)}
            away = sum(chance for to, chance in weights.items() if to != state)
            # Sticky states all last about as long: enough to show, and not for ever.
            if state in weights and leaving and 0 < away < weights[state]:
                weights[state] = away * (1 - leaving) / leaving
            return list(weights), list(accumulate(weights.values()))

        path: list[str] = []
        for remaining in reversed(range(length)):
            states, weights = choices(path[-1] if path else None, can_finish[remaining])
            path += rng.choices(states, cum_weights=weights)
        return path or None

    def emit(self, path: list[str], rng: Random, *, telling: bool = False) -> Names:
        """Symbols for a path. Telling ones favour their state, so a best path follows it."""
        emissions = self.model.emissions
        if emissions is None:
            return written(path, self.alphabet)
        draws = {}
        for state in dict.fromkeys(path):
            row = {symbol: chance for symbol, chance in emissions[state].items() if chance}
            if telling:
                for symbol in row:
                    best = max(emissions[other].get(symbol, 0) for other in self.states)
                    row[symbol] *= (row[symbol] / best) ** _SHARPNESS
            draws[state] = iter(rng.choices(list(row), list(row.values()), k=path.count(state)))
        return written([next(draws[state]) for state in path], self.alphabet)

    def log_chance(self, sequence: Names, path: Names | None = None) -> float:
        if isinstance(self.reference, MarkovChain):
            return self.reference.log_probability(sequence)
        if path is None:
            return self.reference.log_likelihood(sequence)
        return self.reference.log_joint(sequence, path)

    def impossible(
        self, length: int, rng: Random, *, with_path: bool
    ) -> tuple[Names, list[str]] | None:
        """A sequence and path of probability 0, if a few random tries find one.

        Code may stop at the first zero, so the first tries spoil one thing in a possible path:
        its last step at an even length, and its last symbol at an odd one.
        """
        for attempt in range(_TRIES if self.has_zeros() else 0):
            path = self.path(length, rng) if attempt < _TRIES / 2 else None
            if path is None:
                path, symbols = (
                    rng.choices(self.states, k=length),
                    rng.choices(self.alphabet, k=length),
                )
            elif length % 2:
                symbols = [*self.emit(path, rng)[:-1], rng.choice(self.alphabet)]
            else:
                path[-1] = rng.choice(self.states)
                symbols = list(self.emit(path, rng))
            sequence = written(symbols, self.alphabet)
            if self.log_chance(sequence, path if with_path else None) == float("-inf"):
                return sequence, path
        return None

    def _can_finish(self, count: int) -> list[frozenset[str]]:
        """Item r holds the states after which a path can have exactly r more."""
        table, end = self.model.transitions, self.model.end

        @cache
        def before(targets: frozenset[str]) -> frozenset[str]:
            return frozenset(a for a in self.states if any(table[a].get(b) for b in targets))

        sets = [frozenset(self.states) if end is None else before(frozenset([end]))]
        while len(sets) < count:
            sets.append(before(sets[-1]))
        return sets

    def has_zeros(self) -> bool:
        model, states = self.model, self.states
        chances = [model.transitions[a].get(b, 0) for a in states for b in states]
        if model.emissions:
            chances += [model.emissions[a].get(x, 0) for a in states for x in self.alphabet]
        return not all(chances)
