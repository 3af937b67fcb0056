import itertools
import math
import statistics
from collections import Counter
from random import Random

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad
from scipy.stats import norm

from reference import AR1, ContinuousChain, corrected_variance_of_mean
from tests.reference.models import assert_tables_close, table

Q = np.array([[-1.5, 1, 0.5], [0.25, -0.25, 0], [2, 1, -3]])
THREE = ContinuousChain(table("abS", "abS", Q))


def switch(on, off):
    return ContinuousChain({"off": {"off": -on, "on": on}, "on": {"off": off, "on": -off}})


def p_matrix(t):
    return np.array([[*row.values()] for row in THREE.transition_probabilities(t).values()])


def test_the_ar1_kernel_keeps_its_stationary_distribution_and_is_reversible():
    process = AR1(0.6, 2)
    kernel, pi = process.kernel_density, norm(0, math.sqrt(process.stationary_variance())).pdf
    assert kernel(1, 3) == approx(norm(0.6, 2).pdf(3))
    assert process.stationary_variance() == approx(6.25)
    assert quad(lambda x: pi(x) * kernel(x, 1.5), -30, 30)[0] == approx(pi(1.5))
    assert pi(1) * kernel(1, -2) == approx(pi(-2) * kernel(-2, 1))


@pytest.mark.parametrize("alpha", [0, 0.5, -0.9, 0.95, 1 - 1e-12])
@pytest.mark.parametrize("n", [1, 2, 30])
def test_the_variance_of_a_mean_is_the_mean_covariance(alpha, n):
    process = AR1(alpha, 3)
    correlation = statistics.fmean(alpha ** abs(i - j) for i in range(n) for j in range(n))
    assert process.variance_of_mean(n) == approx(process.stationary_variance() * correlation, 1e-12)


def test_ar1_samples():
    process, rng = AR1(0.8, 2), Random(1)
    assert statistics.stdev(process.sample(1, rng)[0] for _ in range(4000)) == approx(2, rel=0.05)
    z = process.sample(60_000, rng)
    assert statistics.correlation(z[:-1], z[1:]) == approx(0.8, abs=0.01)
    corrected = corrected_variance_of_mean([1e6, *z], burn_in=1)
    assert corrected == approx(process.variance_of_mean(len(z)), rel=0.1)


def test_corrected_variance_by_hand():
    assert corrected_variance_of_mean([1, 2, 3, 4]) == approx(5 / 3 / 4 * 1.25 / 0.75)
    assert corrected_variance_of_mean([0.1] * 3) == 0


@pytest.mark.parametrize(("on", "off"), [(1, 2), (1e9, 1e-3), (1e-8, 1e-9), (5, 0)])
@pytest.mark.parametrize("t", [0, 1e-9, 0.3, 1e4, 1e15])
def test_two_states_against_the_closed_form(on, off, t):
    chain, moved = switch(on, off), -math.expm1(-(on + off) * t) / (on + off)
    p = chain.transition_probabilities(t)
    assert [p["off"]["on"], p["on"]["off"]] == approx([on * moved, off * moved], rel=1e-9, abs=0)
    assert chain.stationary() == approx({"off": off / (on + off), "on": on / (on + off)})


def test_a_slow_leak_from_a_fast_pair():
    rates = [[-1e8, 1e8, 0], [1e8, -1e8, 2e-6], [0, 0, 0]]
    p = ContinuousChain(table("abc", "abc", rates)).transition_probabilities(1e6)
    assert p["a"]["c"] == approx(1 - math.exp(-1), rel=1e-8)


def test_kolmogorov():
    assert p_matrix(0.4) @ p_matrix(1.1) == approx(p_matrix(1.5))
    slope = (p_matrix(0.7 + 1e-5) - p_matrix(0.7 - 1e-5)) / 2e-5
    assert slope == approx(Q @ p_matrix(0.7), abs=1e-8)
    assert slope == approx(p_matrix(0.7) @ Q, abs=1e-8)
    assert np.array([*THREE.stationary().values()]) @ Q == approx(0)


def test_a_rounded_diagonal_leaks_nothing():
    chain = ContinuousChain({"a": {"a": -0.333, "b": 1 / 3}, "b": {"a": 1, "b": -1}})
    assert_tables_close(chain.transition_probabilities(1e3), table("ab", "ab", [[0.75, 0.25]] * 2))


def test_sampled_jumps_follow_the_transition_probabilities():
    rng = Random(1)
    paths = [THREE.sample("a", 0.8, rng) for _ in range(4000)]
    assert {path[0] for path in paths} == {(0.0, "a")}
    jumps = [jump for path in paths for jump in itertools.pairwise(path)]
    assert all(s < t < 0.8 and a != b for (s, a), (t, b) in jumps)
    shares = {k: n / len(paths) for k, n in Counter(path[-1][1] for path in paths).items()}
    assert shares == approx(THREE.transition_probabilities(0.8)["a"], abs=0.03)
    assert [state for _, state in switch(5, 0).sample("off", 1e9, rng)] == ["off", "on"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: AR1(0.5, 0), "sigma must be above 0"),
        (lambda: AR1(math.nan, 1), "alpha must be a finite number"),
        (lambda: AR1(-1, 1).variance_of_mean(5), "-1 < alpha < 1"),
        (lambda: AR1(0.5, 1).variance_of_mean(0), "n must be a whole number, at least 1"),
        (lambda: corrected_variance_of_mean([1, 2], burn_in=1), "two or more"),
        (lambda: ContinuousChain({}), "at least one state"),
        (lambda: ContinuousChain({"a": {"b": 1}, "b": {}}), r"rates\['a'\].*must be -1"),
        (lambda: ContinuousChain({"a": {"a": -1, "b": 1}}), "'b', which has no row"),
        (lambda: switch(-1, 1), r"rates\['off'\]\['on'\] must be at least 0"),
        (lambda: switch(0, 0).stationary(), "more than one"),
        (lambda: THREE.transition_probabilities(-1), "t must be at least 0"),
        (lambda: THREE.sample("z", 1, Random()), "unknown state 'z'"),
        (lambda: THREE.sample("a", math.inf, Random()), "duration must be a finite number"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
