"""Sparse and left-to-right models, faint states and batches, against the lecture's version."""

import math
from random import Random

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from reference import HMM, lecture
from reference._fast import indices
from tests.reference.models import all_paths, assert_tables_close, ln, random_hmm

SPARSE = 20  # States enough for two steps out of each to count as sparse.


def faint_row(rng, names):
    """Chances of any size that a float can hold."""
    weights = [rng.random() * 10.0 ** -rng.choice([0, 0, 0, 3, 45, 170, 310]) for _ in names]
    weights[rng.randrange(len(names))] = 1
    return {name: w / sum(weights) for name, w in zip(names, weights, strict=True)}


def faint_hmm(rng, size):
    states, in_a_line = [f"k{n}" for n in range(size)], rng.random() < 0.5
    transitions = {"S": faint_row(rng, states)}
    for n, state in enumerate(states):
        transitions[state] = faint_row(
            rng, states[n : n + 2] if in_a_line else rng.sample(states, 2)
        )
    end = rng.choice([None, "end"])
    for state in states[-1:] + rng.sample(states, 1) if end else []:
        transitions[state] = faint_row(rng, list(transitions[state] | {end: 0}))
    zeros = dict.fromkeys("xyz", 0)
    emissions = {
        k: zeros | faint_row(rng, rng.sample("xyz", rng.choice([2, 3, 3]))) for k in states
    }
    return HMM(transitions, emissions, end=end)


@pytest.mark.parametrize(("size", "seeds"), [(3, 16), (SPARSE, 3)])
def test_faint_states_agree_with_the_lecture(engine, size, seeds):
    compared = 0
    for seed in range(seeds):
        rng = Random(seed)
        model = faint_hmm(rng, size)
        plain = lecture.HMM(model.transitions, model.emissions, end=model.end)
        drawn = ["".join(rng.choices("xyz", k=length)) for length in (25, 1, 4)]
        expected = list(map(plain.log_likelihood, drawn))
        assert model.log_likelihoods(drawn) == approx(expected, rel=1e-12, abs=1e-12)
        possible = [list(x) for x, p in zip(drawn, expected, strict=True) if p > -math.inf]
        for x, posterior in zip(possible, model.posteriors(possible), strict=True):
            compared += 1
            assert plain.log_joint(x, model.viterbi(x)) == approx(
                plain.log_joint(x, plain.viterbi(x)), 1e-12
            )
            for method in "forward", "backward":
                ours, theirs = ([*getattr(m, method)(x).values()] for m in (model, plain))
                assert_allclose(ours, theirs, rtol=1e-12, atol=1e-12)
            assert_allclose(posterior.T, [*plain.posterior(x).values()], rtol=1e-9, atol=1e-250)
        if possible:
            ours, theirs = (m.baum_welch(possible, 1, 1e-200) for m in (model, plain))
            assert_tables_close(ours.transitions, theirs.transitions)
            assert_tables_close(ours.emissions, theirs.emissions)
    assert compared > seeds


def test_faint_states_agree_with_exact_fractions(engine):
    for seed in range(10):
        rng = Random(seed)
        model, x = faint_hmm(rng, 2), rng.choices("xyz", k=4)
        exact = ln(sum(all_paths(model, x).values()))
        assert model.log_likelihood(x) == approx(exact, rel=1e-12, abs=1e-12)


def test_a_tie_in_a_sparse_model_goes_to_the_state_listed_first(engine):
    steps = {k: {k: 0.5, SPARSE - 1: 0.5} for k in range(SPARSE - 1)} | {SPARSE - 1: {0: 1}}
    emissions = {k: {"y" if k == SPARSE - 1 else "x" if k > 4 else "z": 1} for k in steps}
    model = HMM(steps, emissions)
    assert (model.viterbi("xxy"), model.viterbi("xx")) == ([5, 5, SPARSE - 1], [5, 5])


@pytest.mark.parametrize("kind", [list, "".join, lambda x: "_" + "".join(x)])
def test_many_sequences_give_what_each_does_alone(engine, monkeypatch, kind):
    rng = Random(1)
    model = random_hmm(rng, 3, zeros=0)
    sequences = [kind(rng.choices("xyz", k=n)) for n in (0, 5, 1, 0, 0, 30, 9, 9, 9, 0)]
    monkeypatch.setattr(indices, "BLOCK", 20)
    assert model.log_likelihoods(sequences) == list(map(model.log_likelihood, sequences))
    together = zip(model.decode_each(sequences), model.posteriors(sequences), strict=True)
    for x, (decoded, posterior) in zip(sequences, together, strict=True):
        assert np.hstack(decoded) == approx(np.hstack(model.decode(x)))
        assert_allclose(posterior.T, [*model.posterior(x).values()])
    labelled = HMM.from_labelled([(x, model.viterbi(x)) for x in sequences], model.states, "xyz")
    assert_tables_close(model.viterbi_training(sequences, 1).transitions, labelled.transitions)
    with pytest.raises(ValueError, match="sequence 11: unknown symbol 'q'"):
        model.log_likelihoods([*sequences, kind("xq")])


def test_an_impossible_sequence_among_many(monkeypatch):
    model = HMM({"S": {"a": 1}, "a": {"b": 1}, "b": {"b": 1}}, {"a": {"x": 1}, "b": {"y": 1}})
    sequences = ["xyy", "xy", "yx"]
    monkeypatch.setattr(indices, "BLOCK", 4)
    decoded = [(p, joint, list(path)) for p, joint, path in model.decode_each(sequences)]
    assert decoded == [(0, 0, [0, 1, 1]), (0, 0, [0, 1]), (-math.inf, -math.inf, [])]
    with pytest.raises(ValueError, match=r"sequence 3: .*impossible"):
        model.posteriors(sequences)
