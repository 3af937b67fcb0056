"""One position of a recursion: a value for each state, carried along the steps that exist.

`source[t]` and `target[t]` are the states of step t, and `w[t]` is its weight. Steps come in order
of their source. Compiled code takes some of these functions from `vectors` instead.
"""

import math

from reference._fast.matrices import Floats, Integers

Row = list[float]


def sum_steps(
    sums: Row, values: Row, w: Floats, source: Integers, target: Integers, size: int
) -> None:
    """sums[k] = Σ over j of values[j] w(j, k)."""
    for k in range(size):
        sums[k] = 0.0
    for t in range(len(w)):
        sums[target[t]] += values[source[t]] * w[t]


def count_steps(
    counts: Floats, values: Row, others: Row, w: Floats, source: Integers, target: Integers
) -> None:
    """Add values[j] w(j, k) others[k] to the count of each step from j to k."""
    for t in range(len(w)):
        counts[t] += values[source[t]] * w[t] * others[target[t]]


def best_steps(
    best: Row,
    chosen: list[int],
    values: Row,
    w: Floats,
    source: Integers,
    target: Integers,
    size: int,
) -> None:
    """best[k] = max over j of [values[j] + w(j, k)], and chosen[k] is the first such j."""
    for k in range(size):
        best[k], chosen[k] = -math.inf, 0
    for j, k, weight in zip(source, target, w):  # noqa: B905 - `strict` is slow
        score = values[j] + weight
        if score > best[k]:
            best[k], chosen[k] = score, j
