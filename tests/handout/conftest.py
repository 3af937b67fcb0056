import pytest

from grader.assignment.assignment import load_assignment
from grader.handout.handout import make_handout
from tests.handout.student import put


@pytest.fixture(scope="session")
def chains():
    return make_handout(load_assignment("markov_chains")).files


@pytest.fixture
def folder(chains, tmp_path):
    """The handout of markov_chains, as a student unzips it."""
    put(tmp_path / "my work", chains)
    return tmp_path / "my work"


@pytest.fixture(scope="session")
def examiner(examiner_of):
    return examiner_of("markov_chains")
