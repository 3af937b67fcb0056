"""The HMM algorithms on encoded sequences, which set up the recursions and read their tables."""

import math
from itertools import pairwise

import numpy as np

from reference._fast import recursions
from reference._fast.counts import count_labelled, count_paths, log_product, product
from reference._fast.indices import Batch, Codes
from reference._fast.matrices import Emissions, Floats, Integers, Transitions, ln

NOT_WANTED: Floats = np.empty((0, 1))
NO_COUNTS: Floats = np.empty(0)


class Trellis:
    """A batch of sequences under one HMM. Its tables are (positions, states)."""

    def __init__(self, transitions: Transitions, emissions: Emissions, batch: Batch) -> None:
        self.transitions = transitions
        self.emissions = emissions
        self.x, self.edges, self.number = batch
        self.size = len(transitions.states)

    # For a batch of one

    def joint_probability(self, path: Codes) -> float:
        steps, emitted = count_labelled(self.x, path, self.emissions)
        return product(self.transitions, steps) * product(self.emissions, emitted)

    def log_joint(self, path: Codes) -> float:
        steps, emitted = count_labelled(self.x, path, self.emissions)
        return log_product(self.transitions, steps) + log_product(self.emissions, emitted)

    def forward(self) -> Floats:
        return self._log_table(self.x, self.transitions) + self.emissions.logs.by_symbol[self.x]

    def backward(self) -> Floats:
        return self._log_table(self.x[::-1].copy(), self.transitions.backwards)[::-1]

    # For any batch

    def log_likelihoods(self) -> Floats:
        return self._pass(self.x, self.transitions, rows=0)[0]

    def posterior(self) -> Floats:
        return self._posterior(NO_COUNTS, NOT_WANTED, NOT_WANTED)[1]

    def expected_counts(self) -> tuple[Floats, Floats, float]:
        """The steps and emissions along all paths, each weighed by P(path | x), and Σ ln P(x)."""
        source, target, _, _ = self.transitions.steps_by_target
        stepped, ended = np.zeros(len(source)), np.zeros((2, self.size))
        emitted = np.zeros(self.emissions.by_symbol.shape)
        scores, _ = self._posterior(stepped, emitted, ended)
        steps = np.zeros((self.size + 1, self.size + 1))
        steps[source, target] = stepped / recursions.CERTAIN
        steps[-1, :-1], steps[:-1, -1] = ended[0], ended[1]
        steps[-1, -1] = len(scores) - round(sum(ended[0].tolist()))  # The empty sequences.
        return steps, emitted.T, sum(scores.tolist())

    def best_path(self) -> Codes:
        scores, path = self._viterbi(NOT_WANTED)
        self._check_possible(scores)
        return path

    def best_path_counts(self) -> tuple[Floats, Floats, float]:
        """The steps and emissions along the best paths, and Σ ln P(x, path)."""
        scores, path = self._viterbi(NOT_WANTED)
        self._check_possible(scores)
        return *count_paths(self.x, path, self.edges, self.emissions), sum(scores.tolist())

    def decode(self) -> list[tuple[float, float, Codes]]:
        """Each ln P(x), ln P(x, path) and best path, which is empty where there is none."""
        scores, path = self._viterbi(NOT_WANTED)
        if len(scores) == 1 and scores[0] > -math.inf:
            scores[0] = self.log_joint(path)  # It may be long, and a running sum loses digits.
        rows = self.log_likelihoods().tolist(), scores.tolist(), pairwise(self.edges.tolist())
        return [
            (likelihood, joint, path[begin : stop if joint > -math.inf else begin])
            for likelihood, joint, (begin, stop) in zip(*rows, strict=True)
        ]

    def viterbi_table(self) -> Floats:
        table = np.empty((len(self.x), self.size))
        self._viterbi(table)
        return table

    def _viterbi(self, table: Floats) -> tuple[Floats, Codes]:
        a, e, scores = self.transitions, self.emissions.logs.by_symbol, self._empty_scores()
        back: Codes = np.empty((len(self.x), self.size), np.min_scalar_type(self.size))
        path = np.empty(len(self.x), back.dtype)
        ends, between = a.step_logs
        given = self.x, self.edges, ends, a.steps, between, e
        recursions.viterbi(*given, back, table, path, scores)
        return scores, path

    def _pass(self, x: Codes, a: Transitions, rows: int) -> tuple[Floats, Floats, Integers]:
        """Each ln P(x), the table g, and its exponents."""
        e, scores, w = self.emissions.by_symbol, self._empty_scores(), np.empty(len(a.steps[0]))
        # Few rows of exponents are ever written, and the rest take no memory.
        table, exponents = np.empty((rows, self.size)), np.empty((rows, self.size + 1), np.int64)
        given = x, self.edges, a.ends, a.steps, w, e, np.empty(e.shape)
        stretches = recursions.forward(*given, table, exponents, scores)
        return scores, table, exponents[:stretches]

    def _log_table(self, x: Codes, a: Transitions) -> Floats:
        _, table, exponents = self._pass(x, a, rows=len(x))
        fractions, powers = np.frexp(table)
        if len(exponents) > 1:
            exponents = exponents.repeat(np.diff(exponents[:, -1], append=len(x)), axis=0)
        # A fraction of 1 to 2, so that the logarithm of 1 is exactly 0.
        logs: Floats = ln(fractions + fractions) + (exponents[:, :-1] - 1 + powers) * math.log(2)
        return logs

    def _posterior(self, stepped: Floats, emitted: Floats, ended: Floats) -> tuple[Floats, Floats]:
        """Each ln P(x), and the posterior. Adds to the expected counts that are wanted."""
        a, e = self.transitions, self.emissions.by_symbol
        scores, table, exponents = self._pass(self.x, a, rows=len(self.x))
        self._check_possible(scores)
        given = self.x, self.edges, a.ends, a.steps_by_target, np.empty(len(a.steps[0])), e
        recursions.forward_backward(*given, table, exponents, stepped, emitted, ended)
        return scores, table

    def _empty_scores(self) -> Floats:
        """For each sequence, the score that it keeps if it is empty."""
        stop_at_once = self.transitions.matrix[-1, -1]
        scores = np.empty(len(self.edges) - 1)
        scores.fill(math.log(stop_at_once) if stop_at_once else -math.inf)
        return scores

    def _check_possible(self, scores: Floats) -> None:
        if scores[worst := int(scores.argmin())] == -math.inf:
            place = "" if self.number is None else f"sequence {self.number + worst}: "
            raise ValueError(
                f"{place}the sequence is impossible under this model: no path can emit it"
            )
