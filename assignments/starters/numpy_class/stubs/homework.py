"""Replace each `raise NotImplementedError` with your own code."""

import numpy as np  # noqa: F401 (for your code)


class Model:
    """States and symbols are numbered from 0, and `obs` is an array of symbols.

    `start[k]` is the probability of beginning in state k, `A[k, l]` of a step from k to l, and
    `B[k, x]` that k emits x.
    """

    def __init__(self, start, A, B):
        self.start = start
        self.A = A
        self.B = B

    def viterbi(self, obs):
        """Return the most probable path, as an array or a list of states."""
        raise NotImplementedError

    def forward(self, obs):
        """Return an array F with F[t, k] = ln P(obs[0], ..., obs[t], and the state at t is k)."""
        raise NotImplementedError

    def log_likelihood(self, obs):
        """Return ln P(obs), summed over all paths."""
        raise NotImplementedError
