from collections import Counter
from random import Random

import pytest
from pytest import approx

from reference import MarkovChain
from tests.reference.models import course, exact_joint, random_hmm


@pytest.mark.parametrize("end", [None, "end"])
def test_samples_follow_the_joint_distribution(end):
    rng, draws = Random(3), 6000
    model = random_hmm(rng, 2, end=end)
    seen = Counter(tuple(map(tuple, model.sample(2, rng))) for _ in range(draws))
    assert {len(x) for x, _ in seen} == ({1, 2} if end else {2})
    for (x, path), count in seen.items():
        p = float(exact_joint(model, x, path, ended=len(x) < 2))
        assert count / draws == approx(p, abs=4.5 * (p / draws) ** 0.5)


def test_a_chain_stops_at_its_end_state_and_pays_for_it():
    chain = MarkovChain({"S": {"a": 1}, "a": {"b": 1}, "b": {"E": 1}}, end="E")
    assert [chain.sample(n, Random(1)) for n in (0, 1, 9)] == [[], ["a"], ["a", "b"]]
    assert [chain.probability(x) for x in ("a", "ab")] == [0, 1]


def test_the_generator_alone_decides_a_sample():
    casino = course("casino")
    assert casino.sample(50, Random(1)) == casino.sample(50, Random(1))
    assert casino.sample(50, Random(1)) != casino.sample(50, Random(2))


def test_a_p_value_agrees_with_enumeration_and_counts_ties():
    skewed, uniform = course("skewed"), course("uniform")
    observed = skewed.probability("GGT")
    exact = sum(p >= observed * (1 - 1e-9) for _, p in skewed.all_sequences(3)) / 4**3
    assert skewed.log_odds_p_value("GGT", uniform, 2000, Random(1)) == approx(exact, abs=0.03)
    assert skewed.log_odds_p_value("TA" * 50, uniform, 99, Random(1)) == 0.01


def test_log_odds_of_an_impossible_sequence():
    either = MarkovChain({"a": {"a": 0.5, "b": 0.5}, "b": {"b": 1}})
    stays = MarkovChain({"a": {"a": 1}, "b": {"b": 1}})
    assert either.log_odds("ab", stays) == -stays.log_odds("ab", either) == float("inf")
    with pytest.raises(ValueError, match="impossible under both"):
        either.log_odds("ba", stays)
