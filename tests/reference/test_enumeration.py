"""Seeded models against the exact sum, or maximum, over every path."""

import math
from fractions import Fraction
from random import Random

import pytest
from pytest import approx

from reference import HMM
from tests.reference.models import all_paths, assert_tables_close, ln, random_hmm, refit
from tests.sweeps import sample


def make_faint(model, rng):
    """Give each row with a choice one entry so small that a scaled pass is in danger."""
    for row in [*model.transitions.values(), *model.emissions.values()]:
        if len(used := [name for name in row if row[name]]) > 1:
            faint, other = rng.sample(used, 2)
            row[other] += row[faint]
            row[faint] = 10.0 ** -rng.choice([20, 60, 110, 160, 250, 300])


@pytest.fixture(params=["ordinary", "faint"])
def cases(request, engine):
    def generate(count):
        for seed in sample(range(count), count // 2):
            rng = Random(seed)
            end = rng.choice([None, "end"])
            model = random_hmm(rng, rng.randint(1, 3), end=end, start_row=rng.random() < 0.7)
            if request.param == "faint":
                make_faint(model, rng)
            x = "".join(rng.choices("xyz", k=rng.randint(1, 4)))
            yield model, x, all_paths(model, x)

    return generate


def test_joint_and_likelihood(cases):
    for model, x, paths in cases(120):
        assert model.log_likelihood(x) == approx(ln(sum(paths.values())), abs=1e-10)
        for path in list(paths)[::7]:
            assert model.log_joint(x, path) == approx(ln(paths[path]), abs=1e-10)
            assert model.joint_probability(x, path) == approx(float(paths[path]), 1e-12, 1e-300)


def test_decoding(cases):
    for model, x, paths in cases(200):
        if not (total := sum(paths.values())):
            for method in (model.viterbi, model.viterbi_segments, model.decode, model.posterior):
                with pytest.raises(ValueError, match="impossible"):
                    method(x)
            continue
        best = model.viterbi(x)
        assert ln(paths[tuple(best)]) == approx(ln(max(paths.values())), abs=1e-10)
        assert [k for k, i, j in model.viterbi_segments(x) for _ in range(i, j)] == best
        log_likelihood, log_joint, indices = model.decode(x)
        assert log_likelihood == approx(ln(total), abs=1e-10)
        assert log_joint == approx(ln(max(paths.values())), abs=1e-10)
        assert [model.states[index] for index in indices] == best
        for k, column in model.posterior(x).items():
            through = [sum(p for path, p in paths.items() if path[i] == k) for i in range(len(x))]
            assert column == approx([float(p / total) for p in through], abs=1e-12)


def test_forward_backward_and_viterbi_tables(cases):
    for model, x, _ in cases(60):
        f, b, v = model.forward(x), model.backward(x), model.viterbi_table(x)
        assert list(f) == list(b) == list(v) == model.states
        for i in range(len(x)):
            prefixes = all_paths(model, x[: i + 1], ended=False)
            for k in model.states:
                to_here = [p for path, p in prefixes.items() if path[-1] == k]
                assert f[k][i] == approx(ln(sum(to_here)), abs=1e-10)
                assert v[k][i] == approx(ln(max(to_here)), abs=1e-10)
                from_here = HMM(
                    model.transitions | {"S": model.transitions[k]}, model.emissions, end=model.end
                )
                assert b[k][i] == approx(
                    ln(sum(all_paths(from_here, x[i + 1 :]).values())), abs=1e-10
                )


@pytest.mark.parametrize("pseudocount", [0, 0.5])
def test_a_round_of_training(cases, pseudocount):
    for model, x, paths in cases(80):
        if not (total := sum(paths.values())):
            with pytest.raises(ValueError, match=r"sequence 1: .*impossible"):
                model.baum_welch([x], 1)
            continue
        weighted = [(x, path, p / total) for path, p in paths.items()]
        if not pseudocount and any(0 < weight < Fraction(1, 10**100) for *_, weight in weighted):
            continue  # A row may then have nothing but counts too small for a float.
        for train, counted in [
            (model.baum_welch, weighted),
            (model.viterbi_training, [(x, model.viterbi(x), 1)]),
        ]:
            trained = train([list(x), list(x)], 1, pseudocount)
            transitions, emissions = refit(model, counted * 2, pseudocount)
            assert_tables_close(trained.transitions, transitions)
            assert_tables_close(trained.emissions, emissions)
            assert trained.log_likelihood(x) > -math.inf


def test_a_tie_goes_to_the_state_listed_first(engine):
    twins = HMM({k: {"a": 0.5, "b": 0.5} for k in "ba"}, {k: {"x": 1} for k in "ab"})
    assert twins.viterbi("xxx") == list("bbb")
