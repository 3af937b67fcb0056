"""The audit's right solutions really are right."""

import inspect
import math
import random
import sys

import pytest

import reference
from tests.learners.corpus import STYLES
from tests.learners.editing import solution
from tests.learners.trials import differences, load
from tests.student_template.test_template import GRADED
from tests.sweeps import sample


@pytest.mark.parametrize("task", GRADED)
@pytest.mark.parametrize("style", STYLES)
def test_agrees_with_the_reference(style, task):
    owner = task.split(".")[0]
    seeds = sample(range(4), 2) if task.endswith(".sample") else range(18)
    assert not list(
        differences(task, load(solution(style), owner), getattr(reference, owner), seeds)
    )


def test_recursion_stays_shallow_on_a_long_sequence():
    tables = (
        {"F": {"F": 0.9, "B": 0.1}, "B": {"F": 0.2, "B": 0.8}},
        {"F": {"H": 0.5, "T": 0.5}, "B": {"H": 0.9, "T": 0.1}},
    )
    right, model = reference.HMM(*tables), load(solution("recursive"), "HMM")(*tables)
    tosses, _ = right.sample(3_000, random.Random(1))
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 300)
    try:
        path, posterior = model.viterbi(tosses), model.posterior(tosses)
    finally:
        sys.setrecursionlimit(limit)
    best = right.log_joint(tosses, right.viterbi(tosses))
    assert math.isclose(right.log_joint(tosses, path), best)
    assert posterior["B"] == pytest.approx(list(right.posterior(tosses)["B"]))
