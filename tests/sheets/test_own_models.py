"""Sets for a code assignment that has models of its own."""

import shutil
from pathlib import Path

import pytest

from grader.assignment.models import ASSIGNMENTS
from grader.sheets.answer_keys import read_keys
from tests.sheets.classroom import run, write_roster


@pytest.fixture(autouse=True)
def in_a_course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ASSIGNMENTS / "markov_hmm", "a")
    copies = {"rich": "cpg_plus", "poor": "cpg_minus", "die": "casino", "coin": "casino"}
    for own, model in copies.items():
        shutil.copy(ASSIGNMENTS / "models" / f"{model}.toml", f"a/{own}.toml")


def add_group(*models, hidden="false"):
    with Path("a/assignment.toml").open("a") as file:
        file.write(f"\n[groups.mine]\nhidden = {hidden}\nmodels = {list(models)}\n")


def make(*options):
    return run("sequences", "a", "--out", "out", "--count", 2, "--length", 60, *options).output


def used():
    return [name for part in read_keys(Path("out")).parts for name in part.model_names]


@pytest.mark.parametrize(
    ("models", "hidden", "expected", "noted"),
    [
        (["rich.toml", "poor.toml", "die.toml"], "false", ["rich", "poor", "die"], False),
        (["rich.toml", "uniform"], "false", ["rich", "uniform", "casino"], True),
        (["rich.toml", "poor.toml", "die.toml"], "true", ["skewed", "uniform", "casino"], True),
    ],
)
def test_own_public_models_come_first(models, hidden, expected, noted):
    add_group(*models, hidden=hidden)
    assert ("Built-in models are used" in make()) == noted
    assert used() == expected


def test_a_choice_is_left_to_the_instructor():
    add_group("rich.toml", "poor.toml", "die.toml", "coin.toml")
    assert "--models die\n  --models coin" in make()
    assert "Did you mean 'coin'" in make("--models", "coim")
    assert "two chains" in make("--models", "rich")
    make("--models", "poor,rich,coin.toml")
    assert used() == ["poor", "rich", "coin"]


def test_earlier_sets_keep_their_models():
    make("--roster", write_roster(Path("r.csv"), 1))
    add_group("rich.toml", "poor.toml", "die.toml", "coin.toml")
    assert "Made 1 set and kept 1" in make("--roster", write_roster(Path("r.csv"), 2))
    assert used() == ["skewed", "uniform", "casino"]
