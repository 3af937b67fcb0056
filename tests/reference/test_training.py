import copy
import itertools
from random import Random

import pytest
from pytest import approx

from reference import HMM, MarkovChain
from tests.reference.models import assert_tables_close, course, random_hmm, table


@pytest.mark.parametrize(
    ("pseudocount", "rows"),
    [
        (0, [[1 / 2, 1 / 2, 0], [1 / 3, 2 / 3, 0], [1, 0, 0], [1 / 3, 1 / 3, 1 / 3]]),
        (1, [[2 / 5, 2 / 5, 1 / 5], [2 / 6, 3 / 6, 1 / 6], [2 / 4, 1 / 4, 1 / 4], [1 / 3] * 3]),
    ],
)
def test_counting_a_chain(pseudocount, rows):
    chain = MarkovChain.from_sequences(["AAC", "", "CAC"], "ACG", pseudocount)
    assert_tables_close(chain.transitions, table("SACG", "ACG", rows))


def test_counting_proteins_without_a_start_row():
    chain = MarkovChain.from_sequences(["SSA"], "AS", start=None)
    assert chain.transitions == {"A": {"A": 0.5, "S": 0.5}, "S": {"A": 0.5, "S": 0.5}}
    assert chain.probability("A") == 0.5


def test_counting_labels_with_an_end_state():
    model = HMM.from_labelled([("xxy", "AAB"), ("y", "A")], "AB", "xy", 1, start="go", end="stop")
    steps = table("AB", ["A", "B", "stop"], [[1 / 3, 1 / 3, 1 / 3], [1 / 4, 1 / 4, 2 / 4]])
    assert_tables_close(model.transitions, {"go": {"A": 3 / 4, "B": 1 / 4}} | steps)
    assert "stop" not in model.transitions["go"]
    emitted = table("AB", "xy", [[3 / 5, 2 / 5], [1 / 3, 2 / 3]])
    assert_tables_close(model.emissions, {"go": {"": 1}} | emitted)
    assert (model.start, model.end) == ("go", "stop")


def test_the_pseudocount_follows_the_model_given_and_not_the_last_round():
    model = HMM(
        {"A": {"A": 0.5, "B": 0.5}, "B": {"B": 1}}, {"A": {"x": 1}, "B": {"y": 0.9, "z": 0.1}}
    )
    trained = model.viterbi_training(["xx"], 3)
    assert trained.transitions["B"] == {"A": 0, "B": 1}
    assert trained.emissions["B"] == {"x": 0, "y": 0.5, "z": 0.5}


@pytest.mark.parametrize("method", ["baum_welch", "viterbi_training"])
def test_rounds_add_up_and_leave_the_model_alone(method):
    model = course("casino")
    before = copy.deepcopy((model.transitions, model.emissions))
    sequences = [model.sample(150, Random(seed))[0] for seed in range(3)]
    stepwise = getattr(model, method)(sequences, 0)
    assert_tables_close(stepwise.transitions, model.transitions)
    for _ in range(3):
        stepwise = getattr(stepwise, method)(sequences, 1, 0.5)
    at_once = getattr(model, method)(iter(sequences), 3, 0.5)
    assert_tables_close(at_once.transitions, stepwise.transitions)
    assert_tables_close(at_once.emissions, stepwise.emissions)
    assert (model.transitions, model.emissions) == before


@pytest.mark.parametrize("seed", range(5))
def test_baum_welch_never_lowers_the_likelihood(seed):
    rng = Random(seed)
    model = random_hmm(rng, 3, zeros=0, end="end")
    sequences = [rng.choices("xyz", [1, 2, 5], k=20) for _ in range(3)]
    scores = [sum(map(model.baum_welch(sequences, n).log_likelihood, sequences)) for n in range(6)]
    assert all(after > before for before, after in itertools.pairwise(scores))


def test_a_step_from_start_to_end_is_learnt_from_empty_sequences():
    model = HMM({"S": {"A": 0.5, "E": 0.5}, "A": {"E": 1}}, {"A": {"x": 1}}, end="E")
    assert model.baum_welch(["", "", "x"], 1).transitions["S"] == approx({"A": 1 / 3, "E": 2 / 3})
