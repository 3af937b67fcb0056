from functools import cache

import pytest

from grader.assignment.assignment import load_assignment
from grader.grading.examiner import Examiner
from grader.run.runner import open_runner


@pytest.fixture(scope="session")
def runner():
    with open_runner() as opened:
        yield opened


@pytest.fixture(scope="session")
def examiner_of(runner):
    """The examiner of a built-in assignment, made once."""
    return cache(lambda name: Examiner(load_assignment(name), runner))
