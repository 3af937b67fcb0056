from random import Random

import numpy as np
import pytest
from pytest import approx

from reference import MarkovChain
from tests.reference.models import assert_tables_close, course, random_row, table


def test_seeded_chains_against_linear_algebra():
    refused = 0
    for seed in range(200):
        rng = Random(seed)
        states = "abcdef"[: rng.randint(1, 6)]
        chain = MarkovChain({state: random_row(rng, states, 0.8) for state in states})
        p = np.array([[chain.transitions[a].get(b, 0) for b in states] for a in states])
        if np.linalg.matrix_rank(p - np.eye(len(p)), tol=1e-9) < len(p) - 1:
            refused += 1
            with pytest.raises(ValueError, match="more than one stationary distribution"):
                chain.stationary()
        else:
            pi = np.array([*chain.stationary().values()])
            assert pi @ p == approx(pi, abs=1e-14)
            assert pi.sum() == approx(1)
            assert pi.min() >= 0
    assert 10 < refused < 100


def test_a_periodic_chain():
    cycle = MarkovChain({"S": {"a": 1}, "a": {"b": 1}, "b": {"c": 1}, "c": {"a": 1}})
    assert cycle.stationary() == approx(dict.fromkeys("abc", 1 / 3))
    assert not cycle.is_reversible()
    backwards = {"a": {"c": 1}, "b": {"a": 1}, "c": {"b": 1}}
    assert_tables_close(cycle.time_reversed().transitions, backwards)


def test_a_stiff_chain():
    chain = MarkovChain({"a": {"a": 1, "b": 1e-20}, "b": {"a": 3e-20, "b": 1}})
    assert chain.stationary() == approx({"a": 0.75, "b": 0.25}, rel=1e-14)


def test_a_faint_cycle_is_not_reversible():
    rows = [[1, 1e-12, 0], [0, 1, 1e-12], [1e-12, 0, 1]]
    assert not MarkovChain(table("abc", "abc", rows)).is_reversible()


@pytest.mark.parametrize("seed", range(10))
def test_a_walk_on_a_weighted_graph_is_its_own_reverse(seed):
    weights = np.random.default_rng(seed).random((5, 5)) ** 8
    weights += weights.T
    chain = MarkovChain(table("ACDES", "ACDES", weights / weights.sum(1)[:, None]), start=None)
    assert chain.is_reversible()
    assert_tables_close(chain.time_reversed().transitions, chain.transitions)


def test_a_rounded_table_reverses_twice_into_itself():
    plus = course("cpg_plus")
    assert_tables_close(plus.time_reversed().time_reversed().transitions, plus.transitions)


def test_a_state_that_is_left_for_good():
    chain = MarkovChain({"a": {"a": 0.5, "b": 0.5}, "b": {"b": 1}})
    assert chain.stationary() == {"a": 0, "b": 1}
    with pytest.raises(ValueError, match="'a' has stationary probability 0"):
        chain.time_reversed()


def test_a_chain_that_ends_has_no_equilibrium():
    with pytest.raises(ValueError, match="stops at 'E'"):
        MarkovChain({"a": {"a": 0.5, "E": 0.5}}, end="E").stationary()
