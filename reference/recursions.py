"""The recursions, as plain loops that run with or without numba.

Throughout, for n positions and k states:

    x[i]       the symbol at position i                              (n)
    a[j, k]    the chance of a step from state j to state k          (k, k)
    e[s, k]    the chance that state k emits symbol s                (symbols, k)

The innermost loop always runs along a row, which lets the compiler take several states at once.
A loop fills the arrays that it is given; a table with no rows is one that nobody asked for.
"""

import math

from reference.compiling import Loop
from reference.names import Codes
from reference.tables import Floats

RESCALE_BELOW, RESCALE_ABOVE = 1e-50, 1e10
FAINT = 1e-200  # A sum above this has lost nothing that matters to underflow.


@Loop
def viterbi(
    states: int, x: Codes, a: Floats, e: Floats, best: Floats, v: Floats, back: Codes, table: Floats
) -> None:
    """v(k, i) = e(k, xi) + max over j of [v(j, i-1) + a(j, k)], all in logarithms."""
    for i in range(len(x)):
        symbol = x[i]
        for k in range(states):
            v[k] = e[symbol, k] + best[k]
        if len(table):
            for k in range(states):
                table[i, k] = v[k]
        for k in range(states):
            top, source = v[0] + a[0, k], 0
            for j in range(1, states):
                score = v[j] + a[j, k]
                if score > top:
                    top, source = score, j
            best[k] = top
            back[i, k] = source


@Loop
def trace_back(states: int, path: Codes, back: Codes, state: int) -> None:
    """Follow the pointers from the last state to the first."""
    path[len(path) - 1] = state
    for i in range(len(path) - 2, -1, -1):
        state = back[i, state]
        path[i] = state


@Loop
def scaled_sums(
    states: int, x: Codes, a: Floats, e: Floats, g: Floats, f: Floats, table: Floats, scales: Floats
) -> float:
    """g(k, i+1) = Σ over j of g(j, i) e(j, xi) a(j, k)."""
    log_scale, scale = 0.0, 1.0
    for i in range(len(x)):
        if len(table):
            scales[i] = scale
            for k in range(states):
                table[i, k] = g[k]
        if i == len(x) - 1:
            break
        symbol = x[i]
        for k in range(states):
            f[k] = g[k] * e[symbol, k]
            if f[k] == 0 and g[k] > 0 and e[symbol, k] > 0:
                return math.nan
            g[k] = 0.0
        for j in range(states):
            share = f[j]
            for k in range(states):
                g[k] += share * a[j, k]
        total = 0.0
        for k in range(states):
            total += g[k]
            if g[k] < FAINT:
                for j in range(states):
                    if f[j] > 0 and a[j, k] > 0:
                        return math.nan
        scale = 1.0
        if total > 0 and not RESCALE_BELOW < total < RESCALE_ABOVE:
            scale = total
            log_scale += math.log(scale)
            for k in range(states):
                g[k] /= scale
    return log_scale


@Loop
def log_sums(
    states: int, x: Codes, a: Floats, e: Floats, g: Floats, f: Floats, table: Floats, shifts: Floats
) -> float:
    """The same sums in logarithms: slower, but no state's share can underflow."""
    log_scale, shift = 0.0, 0.0
    for i in range(len(x)):
        if len(table):
            shifts[i] = shift
            for k in range(states):
                table[i, k] = g[k]
        if i == len(x) - 1:
            break
        highest = -math.inf
        for k in range(states):
            f[k] = g[k] + e[x[i], k]
            highest = max(highest, f[k])
        shift = float(round(highest)) if highest > -math.inf else 0.0
        log_scale += shift
        for k in range(states):
            top = -math.inf
            for j in range(states):
                top = max(top, f[j] + a[j, k])
            total = 0.0
            for j in range(states):
                if f[j] + a[j, k] > top - 40:
                    total += math.exp(f[j] + a[j, k] - top)
            g[k] = top - shift + math.log(total) if total else -math.inf
    return log_scale


@Loop
def posterior(states: int, x: Codes, e: Floats, g: Floats, b: Floats, out: Floats) -> bool:
    for i in range(len(x)):
        symbol, mirrored = x[i], len(x) - 1 - i
        total = 0.0
        for k in range(states):
            out[i, k] = g[i, k] * e[symbol, k] * b[mirrored, k]
            total += out[i, k]
        if total < FAINT:
            return False
        for k in range(states):
            out[i, k] /= total
    return True


@Loop
def expected_steps(
    states: int, x: Codes, e: Floats, g: Floats, scales: Floats, p: Floats, w: Floats, out: Floats
) -> None:
    for i in range(1, len(x)):
        for k in range(states):
            w[k] = p[i, k] / (g[i, k] * scales[i]) if g[i, k] else 0.0
        for j in range(states):
            f = g[i - 1, j] * e[x[i - 1], j]
            for k in range(states):
                out[j, k] += f * w[k]
