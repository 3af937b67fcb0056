"""The values of the lecture, Weisstein et al. and Wilkinson, on the models that ship."""

import itertools
import math
import re
from collections import Counter
from random import Random

import pytest
from pytest import approx

from reference import AR1, MarkovChain, stay_probability
from tests.reference.models import assert_tables_close, course


def test_the_two_dna_chains():
    skewed, uniform = course("skewed"), course("uniform")
    assert uniform.probability("ACGT") == 0.25**4
    assert skewed.probability("ACGT") == approx(0.25 * 0.2 * 0.25 * 0.3, rel=1e-14)
    assert skewed.log_odds("TATA", uniform) == approx(math.log(0.4 * 0.3 * 0.4 / 0.25**3))
    assert skewed.log_odds("CTCT", uniform) == approx(3 * math.log(0.15 / 0.25))


@pytest.mark.parametrize("name", ["uniform", "skewed", "traffic_light", "casino", "weather"])
def test_all_sequences_of_one_length_sum_to_one(name):
    model = course(name)
    sequences = dict(model.all_sequences(3))
    assert len(sequences) == len(model.alphabet) ** 3
    assert sum(sequences.values()) == approx(1)


def test_simulation_agrees_with_enumeration():
    skewed, rng = course("skewed"), Random(1)
    seen = Counter(tuple(skewed.sample(2, rng)) for _ in range(8000))
    assert {x: n / 8000 for x, n in seen.items()} == approx(
        dict(skewed.all_sequences(2)), abs=0.013
    )


@pytest.mark.parametrize(
    ("name", "pi", "reversible"),
    [
        ("traffic_light", {"green": 0.312839, "yellow": 0.361664, "red": 0.325497}, False),
        ("weather_two", {"sunny": 0.75, "rainy": 0.25}, True),
        ("weather_chain", {"sunny": 0.5, "rainy": 0.25, "cloudy": 0.25}, False),
        ("two_state", {"1": 2 / 3, "2": 1 / 3}, True),
    ],
)
def test_equilibrium(name, pi, reversible):
    chain = course(name)
    assert chain.stationary() == approx(pi, abs=5e-7)
    assert chain.is_reversible() is reversible
    time_spent = Counter(chain.sample(30_000, Random(1)))
    assert {state: n / 30_000 for state, n in time_spent.items()} == approx(pi, abs=0.02)


def test_the_weather_run_backwards():
    backwards = {
        "sunny": {"sunny": 0.8, "rainy": 0.1, "cloudy": 0.1},
        "rainy": {"sunny": 0.1, "rainy": 0.6, "cloudy": 0.3},
        "cloudy": {"sunny": 0.3, "rainy": 0.2, "cloudy": 0.5},
    }
    assert_tables_close(course("weather_chain").time_reversed().transitions, backwards)
    assert_tables_close(course("weather").transitions, course("weather_chain").transitions)


def test_what_is_worn():
    joint = course("weather").joint_probability(["T-shirt", "umbrella"], ["sunny", "rainy"])
    assert joint == approx(1 / 3 * 0.4 * 0.05 * 0.5)


def test_the_casino():
    casino, rolls = course("casino"), "12264321566651626"
    assert casino.log_joint(rolls, "FFFFFFFFLLLLLLLFF") == approx(-34.63191269, abs=5e-9)
    assert casino.viterbi(rolls) == list("FFFFFFFFFLLLLLLLL")
    assert casino.viterbi_segments(rolls) == [("F", 0, 9), ("L", 9, 17)]
    assert casino.log_joint(rolls, casino.viterbi(rolls)) == approx(-31.33607582, abs=5e-9)
    assert casino.log_likelihood(rolls) == approx(-29.30889602, abs=5e-9)


@pytest.mark.parametrize("sequence", ["_ACGCT", "ACGCT", ["", *"ACGCT"]])
@pytest.mark.parametrize("path", ["S---++", "---++", list("S---++")])
def test_plus_minus_with_and_without_the_start(sequence, path):
    assert course("plus_minus").joint_probability(sequence, path) == approx(1.042e-5, abs=5e-9)


def test_fmr1_accepts_its_language_and_nothing_else():
    fmr1 = course("fmr1")
    for length in range(1, 6):
        for triplets in itertools.product(["gcg", "cgg", "agg", "ctg"], repeat=length):
            x = "".join(triplets)
            in_language = bool(re.fullmatch("gcgcgg(cgg|agg)*ctg", x))
            assert (fmr1.log_likelihood(x) > -math.inf) == in_language, x


@pytest.mark.parametrize(
    ("site", "joint", "share"),
    [
        (4, 4.519e-13, 0.0227),
        (7, 1.7652e-12, 0.0888),
        (10, 6.8953e-12, 0.3467),
        (12, 1.07738e-11, 0.5418),
    ],
)
def test_the_splice_site(site, joint, share):
    model, x = course("splice_site"), "CTTGACGCAGAGTCA"
    path = ["exon"] * (site - 1) + ["5'SS"] + ["intron"] * (len(x) - site)
    assert model.joint_probability(x, path) == approx(joint, rel=1e-4, abs=0)
    assert model.posterior(x)["5'SS"][site - 1] == approx(share, abs=5e-5)
    assert (model.viterbi(x) == path) == (site == 12)


def test_serine_is_a_symbol_beside_the_start_state():
    model = course("membrane")
    expected = sum(model.start_probability(k) * model.emissions[k]["S"] for k in model.states)
    assert model.log_likelihood("S") == approx(math.log(expected))


def test_a_state_that_stays_with_chance_p_lasts_one_over_one_minus_p():
    assert course("splice_site").mean_length("exon") == approx(10)
    assert course("splice_site").mean_length("5'SS") == 1
    assert MarkovChain({"a": {"a": 1}}).mean_length("a") == math.inf
    assert stay_probability(10) == approx(0.9)


def test_dependence_costs_a_factor_of_39():
    process, n = AR1(0.95, 1), 10**9
    assert process.variance_of_mean(n) / (process.stationary_variance() / n) == approx(39)
