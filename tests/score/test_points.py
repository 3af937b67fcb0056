"""Grading rules 1, 3 and 9, on real submissions."""

import pytest

from tests.cases.test_bank import CODE_ASSIGNMENTS
from tests.learners.corpus import SINGLES
from tests.submitting import RIGHT, graded, losses, task_of, with_body

BASE_TWO = "return sum(map(lambda p: math.log2(p) if p else -math.inf, [self.start_probability(sequence[0]), *(self.transitions[a].get(b, 0) for a, b in zip(sequence, sequence[1:]))]))"  # noqa: E501


def test_one_mistake_is_charged_once(examiner_of):
    student = graded(examiner_of("markov_chains"), with_body("log_probability", BASE_TWO))
    assert losses(student) == {"MarkovChain.log_probability": 25}
    odds = task_of(student, "log_odds")
    assert odds.mistakes == ("log-base",)
    assert "already charged in MarkovChain.log_probability" in odds.kept


def test_a_second_mistake_is_still_charged(examiner_of):
    swapped = "return other.log_probability(sequence) - self.log_probability(sequence)"
    files = with_body("log_odds", swapped, files=with_body("log_probability", BASE_TWO))
    student = graded(examiner_of("markov_chains"), files)
    assert losses(student) == {"MarkovChain.log_probability": 25, "MarkovChain.log_odds": 30}
    assert task_of(student, "log_odds").mistakes == ("log-base", "swapped-models")


def test_a_mistake_with_no_name_keeps_nothing(examiner_of):
    student = graded(examiner_of("markov_chains"), with_body("log_probability", "return -1.5"))
    assert losses(student) == {"MarkovChain.log_probability": 25, "MarkovChain.log_odds": 30}


@pytest.mark.parametrize("name", CODE_ASSIGNMENTS[1:])
@pytest.mark.parametrize("constant", ["0.0", "-math.inf", "True", "False", "['F']", "{}"])
def test_a_constant_scores_nothing(examiner_of, name, constant):
    examiner, files = examiner_of(name), {}
    for wanted in examiner.wanted:
        methods = "".join(
            f"    {m} = staticmethod(lambda *a, **k: {constant})\n" for m in wanted.methods
        )
        text = f"import math\nclass {wanted.name}:\n    def __init__(*a, **k): pass\n{methods}"
        files[wanted.file] = files.get(wanted.file, "") + text
    results = examiner.try_out(files, examiner.tasks)
    assert [(task.name, task.score) for task in results if task.score] == []


def test_code_twenty_times_slower_is_within_the_limits(examiner_of):
    slow = """
def slowly(method):
    def repeated(*arguments):
        for _ in range(20):
            answer = method(*arguments)
        return answer
    return repeated
for name in ("log_joint", "viterbi", "sample"):
    setattr(HMM, name, slowly(getattr(HMM, name)))
"""
    assert not losses(
        graded(examiner_of("markov_hmm"), {**RIGHT, "hmm.py": RIGHT["hmm.py"] + slow})
    )


@pytest.mark.parametrize("total", ["f[k][0] + b[k][0]", "f[k][-1] + b[k][-1]", "f[k][i] + b[k][i]"])
@pytest.mark.parametrize("task", ["HMM.forward", "HMM.backward"])
def test_a_right_posterior_keeps_its_points_over_a_mistaken_pass(examiner_of, task, total):
    posterior = f"""
    f, b = self.forward(sequence), self.backward(sequence)
    def total(i):
        logs = [{total} for k in f]
        return max(logs) + math.log(sum(math.exp(x - max(logs)) for x in logs))
    totals = [total(i) for i in range(len(sequence))]
    return {{k: [math.exp(x + y - t) for x, y, t in zip(f[k], b[k], totals)] for k in f}}
    """
    examiner = examiner_of("splice_site")
    tasks = [each for each in examiner.tasks if each.name in (task, "HMM.posterior")]
    wrongs = [wrong for wrong in SINGLES if wrong.style == "dicts" and wrong.task == task]
    for wrong in wrongs[:4]:
        files = with_body("posterior", posterior, "hmm.py", wrong.files)
        mistaken, right = examiner.try_out(files, tasks)
        assert mistaken.score < mistaken.max_score
        assert right.score == right.max_score, wrong.name


@pytest.mark.parametrize(("own", "lost"), [("pass", 0), ("return 'oops'", 6), ("undefined", 6)])
def test_a_separate_bug_on_the_same_cases_is_charged(examiner_of, own, lost):
    files = with_body("log_probability", "if len(sequence) == 1: return 0.0")
    files = with_body("log_odds", f"if len(sequence) == 1: {own}", files=files)
    assert (
        losses(graded(examiner_of("markov_chains"), files)).get("MarkovChain.log_odds", 0) == lost
    )
