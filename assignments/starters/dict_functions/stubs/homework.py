"""Replace each `raise NotImplementedError` with your own code."""

import math  # noqa: F401 (for your code)

# `obs` is a list of symbols, and `states` a list of names. `start_p[k]` is the probability of
# beginning in state k, `trans_p[k][l]` of a step from k to l, and `emit_p[k][x]` that k emits x.
# Every entry is there, even where it is 0.


def log_joint(obs, path, start_p, trans_p, emit_p):
    """Return ln P(obs, path), where `path` is a list of states as long as `obs`."""
    raise NotImplementedError


def viterbi(obs, states, start_p, trans_p, emit_p):
    """Return the most probable path, as a list of states."""
    raise NotImplementedError


def log_likelihood(obs, states, start_p, trans_p, emit_p):
    """Return ln P(obs), summed over all paths."""
    raise NotImplementedError
