"""An argument of the wrong shape is a ValueError that says what to pass."""

import inspect
import random

import numpy as np
import pytest

import reference
from reference import AR1, HMM, ContinuousChain, MarkovChain

STEPS = {"A": {"A": 0.5, "B": 0.5}, "B": {"A": 0.2, "B": 0.8}}
EMITTED = {"A": {"A": 0.9, "B": 0.1}, "B": {"A": 0.3, "B": 0.7}}
RATES = {"A": {"A": -1, "B": 1}, "B": {"A": 2, "B": -2}}
CHAIN, MODEL = MarkovChain(STEPS), HMM(STEPS, EMITTED)
WEATHER = MarkovChain({"sun": {"rain": 1}, "rain": {"sun": 1}})

NESTED = [[["A", "B"], ["B", "A"]], np.array([["A", "B"], ["B", "A"]])]
NO_LIST = [None, 3, np.array(3), CHAIN]
# For each parameter's name: a right value, then wrong ones.
VALUES = {
    "sequence path": ["AB", *NO_LIST, *NESTED, {"A", "B"}, {"A": 1, "B": 2}, ["AB"], [["A"], "B"]],
    "sequences": [["AB"], *NO_LIST, "AB", ["A", "B"], ("_", "A", "B"), {"AB": "BA"}, [NESTED[0]]],
    "pairs": [
        [("AB", "BA")],
        *NO_LIST,
        ("AB", "BA"),
        (["A", "B"], ["B", "A"]),
        [("A", "B"), ("B", "A")],
        [("AB", "BA", "AB")],
        [{"AB", "BA"}],
        {"AB": "BA"},
        [3],
    ],
    "states alphabet": ["AB", *NO_LIST, *NESTED],
    "state first_state": ["A", ["A"], {"A": 1}, np.array(["A", "B"])],
    "start": ["S", ["S"], EMITTED],
    "end": [None, ["E"], EMITTED],
    "transitions": [STEPS, *NO_LIST, STEPS["A"], [[1]], {"A": {"A": [1]}}],
    "emissions": [EMITTED, *NO_LIST, EMITTED["A"], {"A": STEPS, "B": STEPS}],
    "rates": [RATES, *NO_LIST, RATES["A"], {"A": {"A": [0]}}],
    "other": [CHAIN, None, STEPS, MODEL, MarkovChain],
    "rng": [random, None, 3, np.random.default_rng(1), random.Random],
    "values": [[1, 2, 4], *NO_LIST, "124", {1: 2, 3: 4}, [[1, 2], [3, 5]], [(0.0, "A"), (1, "B")]],
    "alpha": [0.5, None, "0.5", [0.5]],
    "length n simulations iterations burn_in": [1, None, "1", [1], 1.5],
    "x y t sigma duration pseudocount tolerance mean_length": [2, None, "2", [2], np.ones(2)],
    "fixed": [["start"], None, 3, "ste", ["emission"], [["start"]]],
    "method": ["viterbi_training", None, "em", ["baum_welch"]],
}
BY_NAME = {name: values for names, values in VALUES.items() for name in names.split()}
PUBLIC = [getattr(reference, name) for name in reference.__all__] + [
    method
    for model in [CHAIN, MODEL, AR1(0.5, 1), ContinuousChain(RATES)]
    for name, method in inspect.getmembers(model, inspect.ismethod)
    if not name.startswith("_")
]


@pytest.mark.parametrize("function", PUBLIC, ids=lambda function: function.__qualname__)
def test_every_argument_of_every_public_method(function):
    right = {name: BY_NAME[name][0] for name in inspect.signature(function).parameters}
    function(**right)
    for name in right:
        for wrong in BY_NAME[name][1:]:
            with pytest.raises(ValueError, match=r"must be|expected|pass "):
                function(**right | {name: wrong})


@pytest.mark.parametrize(
    ("call", "cure"),
    [
        (lambda: MODEL.baum_welch(iter("ABBA"), 1), r"single sequence in \[brackets\]"),
        (lambda: MODEL.baum_welch(np.array([*"AB"]), 1), r"single sequence in \[brackets\]"),
        (lambda: MarkovChain.from_sequences(["sun"], WEATHER.states), r"in \[brackets\]"),
        (lambda: MarkovChain.from_sequences([1, 2], [1, 2]), r"in \[brackets\]"),
        (lambda: WEATHER.probability("sun rain"), "pass a list of names"),
        (lambda: MODEL.viterbi(MODEL.sample(3, random)), "one sequence at a time"),
    ],
)
def test_the_message_names_the_cure(call, cure):
    with pytest.raises(ValueError, match=cure):
        call()


def test_sequences_of_one_symbol_stay_valid():
    for sequences in [["A"], ["A"], ["B"], ["A"]], ["A", "A", "BA", "A"]:
        assert MarkovChain.from_sequences(sequences, "AB").start_probability("A") == 0.75
    assert MarkovChain.from_sequences(["B"], "AB").start_probability("B") == 1
    model = HMM.from_labelled([(["A"], "B"), (["B"], "B")], "AB", "AB")
    assert model.emissions["B"] == {"A": 0.5, "B": 0.5}
