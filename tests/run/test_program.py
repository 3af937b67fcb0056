"""Finding the student's classes among their files."""

import json

import pytest

from grader.assignment.assignment import TEMPLATE, python_files
from tests.submitting import RIGHT, graded, losses, task_of, with_body

CHAIN = RIGHT["markov.py"]
WRONG = with_body("probability", "return 0.5")["markov.py"]
STUB = python_files(TEMPLATE)["markov.py"]
SUBCLASS = "\nclass MarkovChain(Base):\n    pass\n"
USES_HELPER = with_body("probability", "assert ONE == 1")["markov.py"]


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "class MarkovChain"}, *code]})


@pytest.mark.parametrize(
    "files",
    [
        {"homework 1.py": CHAIN},
        {"markov-1.py": CHAIN},
        {"markov (2).py": CHAIN, "markov.py": CHAIN},
        {"Markov.py.txt": CHAIN},
        {"hw/src/markov.py": CHAIN},
        {"markov.py": CHAIN, "markov_old.py": WRONG},
        {"markov.py": CHAIN, "backup/markov.py": WRONG},
        {"markov.py": STUB, "hmm.py": CHAIN},
        {
            "markov.py": STUB.replace("raise NotImplementedError", "# later\n        pass"),
            "b.py": CHAIN,
        },
        {"markov.py": "class MarkovChainError(Exception): pass\n" + STUB, "final.py": CHAIN},
        {"markov.py": STUB, "mine.py": CHAIN.replace("class MarkovChain", "class Base") + SUBCLASS},
        {"markov.py": "from hw3.tools import ONE\n" + USES_HELPER, "tools.py": "ONE = 1"},
        {
            "markov.py": "from hw3 import tools\nONE = tools.ONE\n" + USES_HELPER,
            "tools.py": "ONE = 1",
        },
        {"w.ipynb": notebook("%run tools.ipynb", USES_HELPER), "tools.ipynb": notebook("ONE = 1")},
        {
            "markov.py": STUB,
            "markov (1).py": "ONE = 1\n"
            + with_body("probability", "from markov import ONE")["markov.py"],
        },
        {"markov.py": CHAIN + "\nraise SystemExit\nclass MarkovChain: pass\n"},
        {"markov.py": STUB, "work.ipynb": notebook(CHAIN)},
        {"markov.py": CHAIN, "broken.ipynb": "{"},
        {
            "markov.py": "from mine import Chain as MarkovChain",
            "mine.py": CHAIN.replace("MarkovChain", "Chain"),
        },
        {"markov.py": "from tools import ONE\n" + USES_HELPER, "tools-1.py": "input()\nONE = 1"},
        {"markov.py": "from .tools import ONE\n" + USES_HELPER, "tools.py": "ONE = 1"},
        {"a/markov.py": "from lib.tools import ONE\n" + USES_HELPER, "a/lib/tools.py": "ONE = 1"},
        {
            "markov.py": "from lib import ONE\n" + USES_HELPER,
            "lib/__init__.py": "from .x import *",
            "lib/x.py": "ONE = 1",
        },
        {"markov.py": "import tools\n" + CHAIN, "tools.py": "import markov"},
        {
            "markov.py": "import statistics\nONE = statistics.mean([1])\n" + USES_HELPER,
            "statistics/notes.py": "",
        },
        {
            "work.ipynb": notebook(
                "%matplotlib inline\n!ls\nONE = 1", "oops(", "%%bash\nls", USES_HELPER
            )
        },
        {"work.ipynb": notebook(WRONG, "%%time\n" + CHAIN)},
    ],
    ids=lambda files: "+".join(files),
)
def test_the_right_code_is_found(examiner_of, files):
    assert not losses(graded(examiner_of("markov_chains"), files))


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"markov.py": CHAIN, "markov (2).py": WRONG}, "nothing tells which"),
        (
            {
                "markov.py": STUB.replace("    raise NotImplementedError", "    return 1", 1),
                "b.py": CHAIN,
            },
            "nothing tells which",
        ),
        ({"v1/markov.py": CHAIN, "v2/markov.py": WRONG}, "nothing tells which"),
        ({"work.ipynb": notebook(CHAIN)[:-20], "markov.py": STUB}, "damaged"),
        ({"essay.py": "print('hello')"}, "It holds essay.py."),
        ({}, "It holds no files."),
    ],
)
def test_what_cannot_be_told_needs_review(examiner_of, files, reason):
    student = graded(examiner_of("markov_chains"), files)
    assert (student.status, student.score) == ("needs_review", None)
    assert reason in student.attention[0]


def test_an_absent_class_is_pointed_out(examiner_of):
    student = graded(examiner_of("markov_hmm"), {"markov.py": CHAIN})
    assert student.score == 40
    assert student.attention == ("No class HMM was found. It holds markov.py.",)


def test_a_notebooks_errors_are_given_by_cell_and_line(examiner_of):
    cells = [
        "x = 1\nundefined",
        CHAIN,
        "def broken(self, s):\n    1 / 0\nMarkovChain.probability = broken",
    ]
    student = graded(examiner_of("markov_chains"), {"w.ipynb": notebook(*cells)})
    assert student.notes[0].startswith("w.ipynb, cell 2, line 2: NameError")
    failure = task_of(student, ".probability").groups[0].failure
    assert failure.traceback.startswith("w.ipynb, cell 4, line 2, in broken")


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        (STUB + CHAIN.replace("class MarkovChain", "class Mine"), "Is the class misnamed?"),
        ("from pandas import ONE\n" + USES_HELPER, "line 1: ModuleNotFoundError"),
    ],
    ids=["misnamed", "missing import"],
)
def test_code_that_may_have_worked_at_home_is_pointed_out(examiner_of, text, doubt):
    (attention,) = graded(examiner_of("markov_chains"), {"markov.py": text}).attention
    assert doubt in attention


def test_a_student_who_stopped_early_is_not_pointed_out(examiner_of):
    files = {"markov.py": CHAIN, "hmm.py": python_files(TEMPLATE)["hmm.py"]}
    assert graded(examiner_of("markov_hmm"), files).attention == ()
