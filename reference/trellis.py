"""One sequence under one HMM: the grid of positions by states, and what it answers."""

import math
from dataclasses import dataclass

import numpy as np

from reference import recursions
from reference.counts import count_labelled
from reference.names import Codes
from reference.tables import Emissions, Floats, Transitions, ln

IMPOSSIBLE = "the sequence is impossible under this model: every path has probability 0"


@dataclass(frozen=True)
class Sums:
    table: Floats
    scales: Floats
    last: Floats
    in_logs: bool

    def logs(self) -> Floats:
        return self.table if self.in_logs else ln(self.table)

    def unscaled(self) -> Floats:
        return self.logs() + np.cumsum(self.scales if self.in_logs else ln(self.scales))[:, None]


class Trellis:
    def __init__(self, transitions: Transitions, emissions: Emissions, x: Codes) -> None:
        self.transitions, self.emissions, self.x = transitions, emissions, x
        self.k = len(transitions.states)
        self.a = np.ascontiguousarray(transitions.between)
        self.e = np.ascontiguousarray(emissions.matrix.T)

    def log_likelihood(self) -> float:
        if not len(self.x):
            return float(ln(self.transitions.matrix[-1, -1]))
        g = self._sums(keep=False).last
        return float(np.logaddexp.reduce(g + ln(self.e[self.x[-1]]) + ln(self.transitions.last)))

    def forward(self) -> Floats:
        return self._sums().unscaled() + ln(self.e)[self.x]

    def backward(self) -> Floats:
        return self._sums(backwards=True).unscaled()[::-1]

    def posterior(self) -> Floats:
        return self._posterior(self._sums(), self._sums(backwards=True))[0]

    def expected_counts(self) -> tuple[Floats, Floats]:
        if not len(self.x):
            return self.best_path_counts()
        g, b = self._sums(), self._sums(backwards=True)
        p, scaled = self._posterior(g, b)
        steps = np.zeros_like(self.transitions.matrix)
        steps[-1, :-1], steps[:-1, -1] = p[0], p[-1]
        if scaled:
            out = np.zeros_like(self.a)
            recursions.expected_steps(
                self.k, self.x, self.e, g.table, g.scales, p, np.empty(self.k), out
            )
            steps[:-1, :-1] = out * self.a
        else:
            e = ln(self.e)[self.x]
            before, after = (g.logs() + e)[:-1], (b.logs()[::-1] + e)[1:]
            steps[:-1, :-1] = _shares(before[:, :, None] + ln(self.a) + after[:, None, :]).sum(
                axis=0
            )
        return steps, np.array([np.bincount(self.x, column, len(self.e)) for column in p.T])

    def best_path(self) -> Codes:
        path = np.empty(len(self.x), np.min_scalar_type(self.k))
        if not len(path):
            self._check_possible(self.log_likelihood())
            return path
        v, back = self._viterbi(np.empty((0, self.k)))
        v += ln(self.transitions.last)
        self._check_possible(v.max())
        recursions.trace_back(1, path, back, int(v.argmax()))
        return path

    def best_path_counts(self) -> tuple[Floats, Floats]:
        return count_labelled(self.x, self.best_path(), self.emissions)

    def viterbi_table(self) -> Floats:
        table = np.empty((len(self.x), self.k))
        self._viterbi(table)
        return table

    def _viterbi(self, table: Floats) -> tuple[Floats, Codes]:
        v, back = np.empty(self.k), np.empty((len(self.x), self.k), np.min_scalar_type(self.k))
        recursions.viterbi(
            self.k, self.x, ln(self.a), ln(self.e), ln(self.transitions.first), v, back, table
        )
        return v, back

    def _sums(self, *, backwards: bool = False, keep: bool = True) -> Sums:
        x, a, g = self.x, self.a, self.transitions.first
        if backwards:
            x, a, g = x[::-1].copy(), a.T.copy(), self.transitions.last
        rows = len(x) if keep else 0
        f, table, scales = np.empty(self.k), np.empty((rows, self.k)), np.empty(rows)
        last = g.copy()
        log_scale = recursions.scaled_sums(self.k, x, a, self.e, last, f, table, scales)
        if not math.isnan(log_scale):
            return Sums(table, scales, ln(last) + log_scale, False)
        last = ln(g)
        log_scale = recursions.log_sums(self.k, x, ln(a), ln(self.e), last, f, table, scales)
        return Sums(table, scales, last + log_scale, True)

    def _posterior(self, g: Sums, b: Sums) -> tuple[Floats, bool]:
        p = np.empty_like(g.table)
        if not (g.in_logs or b.in_logs) and recursions.posterior(
            self.k, self.x, self.e, g.table, b.table, p
        ):
            return p, True
        self._check_possible(self.log_likelihood())
        return _shares(g.logs() + ln(self.e)[self.x] + b.logs()[::-1]), False

    def _check_possible(self, log_probability: float) -> None:
        if log_probability == -math.inf:
            raise ValueError(IMPOSSIBLE)


def _shares(logs: Floats) -> Floats:
    axes = tuple(range(1, logs.ndim))
    weights = np.exp(logs - logs.max(axis=axes, keepdims=True))
    return weights / weights.sum(axis=axes, keepdims=True)
