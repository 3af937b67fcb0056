"""Each wrong solution really is wrong, and each harmless one right."""

import ast
from operator import attrgetter

import pytest

import reference
from tests.learners import habits, trials
from tests.learners.corpus import HARMLESS, PAIRS, SINGLES, UNEXPLAINED, with_mistakes
from tests.learners.editing import solution
from tests.learners.trials import differences, load
from tests.sweeps import sample

name = attrgetter("name")
GRADED_WITH_AN_END = ("log_joint", "viterbi", "log_likelihood", "forward", "backward", "posterior")
NEEDS = {
    "underflow": lambda seed: trials.length_of(seed) == trials.LONG,
    "length-one": lambda seed: trials.length_of(seed) == 1,
    "log-zero": trials.has_zeros,
    "finite-floor": trials.has_zeros,
    "missing-key": trials.omits_zeros,
    "no-end": trials.has_end,
}


def differ(task, one, other, seeds=range(100)):
    """Whether two classes differ on a kind of call that assignments make."""
    graded = (s for s in seeds if task.endswith(GRADED_WITH_AN_END) or not trials.has_end(s))
    return next(differences(task, one, other, graded), None) is not None


def test_names_are_unique():
    everything = SINGLES + PAIRS + UNEXPLAINED + HARMLESS
    assert len(set(map(name, everything))) == len(everything)


@pytest.mark.parametrize("wrong", sample(SINGLES + PAIRS + UNEXPLAINED, 40), ids=name)
def test_differs_from_the_reference(wrong):
    owner = wrong.task.split(".")[0]
    assert differ(wrong.task, load(wrong.files, owner), getattr(reference, owner))


@pytest.mark.parametrize(
    "wrong", sample([w for w in SINGLES if w.mistakes <= NEEDS.keys()], 10), ids=name
)
def test_is_right_where_its_mistake_cannot_show(wrong):
    owner, [mistake] = wrong.task.split(".")[0], wrong.mistakes
    seeds = [seed for seed in range(19) if not NEEDS[mistake](seed)]
    assert not differ(wrong.task, load(wrong.files, owner), getattr(reference, owner), seeds)


@pytest.mark.parametrize("pair", sample(PAIRS, 10), ids=name)
def test_both_mistakes_of_a_pair_show(pair):
    owner = pair.task.split(".")[0]
    for mistake in pair.mistakes:
        single = with_mistakes(pair.style, pair.task, mistake)
        assert differ(pair.task, load(pair.files, owner), load(single.files, owner)), mistake


@pytest.mark.parametrize("habit", habits.VARIATIONS, ids="-".join)
def test_variations_keep_the_answers(habit):
    files = habits.VARIATIONS[habit]
    for owner, method in [("HMM", "viterbi"), ("MarkovChain", "log_probability")]:
        theirs, right = load(files, owner), getattr(reference, owner)
        assert not differ(f"{owner}.{method}", theirs, right, range(12))


@pytest.mark.parametrize("habit", habits.DEMONSTRATIONS, ids="-".join)
def test_demonstrations_only_add_statements(habit):
    right, shown = (
        set(map(ast.dump, ast.parse(files["hmm.py"]).body))
        for files in [solution(habit[0]), habits.DEMONSTRATIONS[habit]]
    )
    assert right < shown
