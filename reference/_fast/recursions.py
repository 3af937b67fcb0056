"""Viterbi, forward and forward-backward, as plain loops that run with or without numba.

Each takes several sequences end to end, for n positions in all and `size` states:

    x[i]        the symbol at position i                      (n)
    edges[s]    where sequence s begins; the last entry is n  (sequences + 1)
    ends[0, k]  the chance of starting in state k             (2, size)
    ends[1, k]  the chance of stopping there
    e[s, k]     the chance that state k emits symbol s        (symbols, size)
    table[i, k] a result for each position and state          (n, size)

A loop fills the arrays that it is given, and skips one that has no rows, and an empty sequence.

`forward` is the backward algorithm too. Let g(k, i) be the chance of emitting
x1 ... xi-1 and then stepping to k, so that f(k, i) = g(k, i) e(k, xi). Run it from the end, with
the sequence and the steps reversed, and g(k, i) is b(k, i).
"""

import math

from reference._fast.compiling import Loop, row, width
from reference._fast.exponents import (
    FRESH,
    GUARDED_POWERS,
    LEAST_EMISSION,
    POWERS,
    add_up,
    exact_step,
    multiply,
    out_of_range,
    weigh,
)
from reference._fast.indices import Codes
from reference._fast.matrices import Floats, Integers, Steps
from reference._fast.steps import best_steps, count_steps, sum_steps

CERTAIN = 2.0**300  # What stands for a posterior of 1, so that the least keep their digits.
NEGLIGIBLE = 1e-250  # Of those units. Going on would reach the subnormal floats, which are slow.


@Loop
def viterbi(
    x: Codes,
    edges: Integers,
    ends: Floats,
    steps: Steps,
    a: Floats,
    e: Floats,
    back: Codes,
    table: Floats,
    path: Codes,
    scores: Floats,
) -> None:
    """v(k, i) = e(k, xi) + max over j of [v(j, i-1) + a(j, k)], with everything in logarithms.

    `back[i, k]` is the best state at i for a path that goes on to k.
    """
    size = width(e)
    states, source, target = range(size), steps[0], steps[1]
    v, best, chosen = row(size, 0.0), row(size, 0.0), row(size, 0)
    for s in range(len(scores)):
        begin, stop = edges[s], edges[s + 1]
        if begin == stop:
            continue
        for k in states:
            best[k] = ends[0, k]
        for i in range(begin, stop):
            symbol = x[i]
            for k in states:
                v[k] = e[symbol, k] + best[k]
            best_steps(best, chosen, v, a, source, target, size)
            for k in states:
                back[i, k] = chosen[k]
            if len(table):
                for k in states:
                    table[i, k] = v[k]
        top, state = -math.inf, 0
        for k in states:
            if v[k] + ends[1, k] > top:
                top, state = v[k] + ends[1, k], k
        scores[s], path[stop - 1] = top, state
        for i in range(stop - 2, begin - 1, -1):
            path[i] = state = back[i, state]


@Loop
def forward(
    x: Codes,
    edges: Integers,
    ends: Floats,
    steps: Steps,
    w: Floats,
    e: Floats,
    guarded_e: Floats,
    table: Floats,
    exponents: Integers,
    scores: Floats,
) -> int:
    """g(k, i+1) = Σ over j of g(j, i) e(j, xi) a(j, k), with an exponent for each state.

    `scores` gets each ln P(x); `w` and `guarded_e` are working space. A row of `exponents` holds
    those of a stretch of `table`, and then where that begins. Returns the number of stretches.
    """
    size = width(e)
    states, source, target, count = range(size), steps[0], steps[1], e.shape[1]
    g, f, sums = row(size, 0.0), row(size, 0.0), row(size, 0.0)
    # The rare steps have rows of their own, so that those above can stay in registers.
    new_g, exact_f, p, q = row(size, 0.0), row(size, 0.0), row(size, 0), row(size, 0)
    stretches, keep = 0, len(table) > 0
    for line in range(len(e)):
        for k in range(count):
            guarded_e[line, k] = LEAST_EMISSION if 0 < e[line, k] < LEAST_EMISSION else e[line, k]
    for s in range(len(scores)):
        i, stop = edges[s], edges[s + 1]
        for k in states:
            fraction, n = math.frexp(ends[0, k])
            new_g[k], p[k] = fraction * 2.0**FRESH, n - FRESH
        while i < stop:
            weigh(w, steps, p, p, GUARDED_POWERS)
            for k in states:
                g[k] = new_g[k]
            if keep:
                for k in range(count):
                    exponents[stretches, k] = p[k]
                exponents[stretches, size] = i
                stretches += 1
            while True:
                if keep:
                    for k in states:
                        table[i, k] = g[k]
                symbol = x[i]
                i += 1
                if i == stop:
                    break
                for k in states:
                    f[k] = g[k] * guarded_e[symbol, k]
                sum_steps(sums, f, w, source, target, size)
                if out_of_range(sums):
                    break
                for k in states:
                    g[k] = sums[k]
            for k in states:
                exact_f[k], q[k] = g[k], p[k]
            multiply(exact_f, q, e, symbol, count)
            if i < stop:
                exact_step(new_g, p, exact_f, q, steps, w, count)
            else:
                multiply(exact_f, q, ends, 1, count)
                scores[s] = add_up(exact_f, q, count)
    return stretches


@Loop
def forward_backward(
    x: Codes,
    edges: Integers,
    ends: Floats,
    steps: Steps,
    w: Floats,
    e: Floats,
    table: Floats,
    exponents: Integers,
    stepped: Floats,
    emitted: Floats,
    ended: Floats,
) -> None:
    """Turn `table` from g into P(k at i | x) = g(k, i) r(k, i), for sequences that are possible.

    r(k, i) = e(k, xi) b(k, i) / P(x) takes the opposite of g's exponents. Their product is at most
    1, so r cannot overflow, and it underflows only where the posterior does.

    `steps` come in order of their target. Adds the expected counts to `emitted`, to `ended`, which
    is like `ends`, and to `stepped`, for each step and in units of 1 / CERTAIN.
    """
    size = width(e)
    states, source, target, count = range(size), steps[0], steps[1], e.shape[1]
    f, r, b, factor = row(size, 0.0), row(size, 0.0), row(size, 0.0), row(size, 0.0)
    exact_f, p, q, later_p = row(size, 0.0), row(size, 0), row(size, 0), row(size, 0)
    stretch, stretch_begin, weighed, counting = len(exponents), len(x), False, len(emitted) > 0
    for k in range(count):  # Unlike `size`, this is no constant, so rare loops are not unrolled.
        p[k] = 0
    for s in range(len(edges) - 2, -1, -1):
        begin, last = edges[s], edges[s + 1] - 1
        for i in range(last, begin - 1, -1):
            symbol = x[i]
            if i >= stretch_begin:
                if not weighed:
                    weigh(w, steps, p, p, POWERS)
                    weighed = True
                for k in states:
                    factor[k] = e[symbol, k]
            else:
                stretch -= 1
                stretch_begin, weighed = exponents[stretch, size], False
                for k in range(count):
                    later_p[k], p[k] = p[k], exponents[stretch, k]
                    exact_f[k], q[k] = table[i, k], p[k]
                multiply(exact_f, q, e, symbol, count)
                if i == last:
                    multiply(exact_f, q, ends, 1, count)
                    add_up(exact_f, q, count)
                else:
                    weigh(w, steps, q, later_p, POWERS)
                for k in states:  # The rest of the emission is in `w`, or in the last shares.
                    factor[k] = exact_f[k] / table[i, k] if exact_f[k] else 0.0
                    b[k] = CERTAIN
            for k in states:
                f[k] = table[i, k] * factor[k]
            if i < last:
                sum_steps(b, r, w, target, source, size)
                if counting:
                    count_steps(stepped, r, f, w, target, source)
            total = 0.0
            for k in states:
                r[k] = factor[k] * b[k]
                f[k] *= b[k]
                r[k] = r[k] if f[k] > NEGLIGIBLE else 0.0
            for k in states:
                total += f[k]
            for k in states:
                table[i, k] = f[k] / total
            if counting:
                for k in states:
                    emitted[symbol, k] += table[i, k]
        if counting and begin <= last:
            for k in range(count):
                ended[0, k] += table[begin, k]
                ended[1, k] += table[last, k]
