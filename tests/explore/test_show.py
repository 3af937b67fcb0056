from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

from grader.assignment.models import builtin_models, load_model


def texts(path):
    return [node.text for node in ElementTree.parse(path).iterfind(".//{*}text")]


@pytest.mark.parametrize("name", builtin_models())
def test_every_step_of_a_builtin_model_is_listed_within_80_columns(grader, name):
    listed = {(*cells[:2],): cells[2] for cells in grader(f"show {name}").rows[::-1] if cells[2:]}
    for origin, row in load_model(name).transitions.items():
        for target, probability in row.items():
            assert float(listed[origin, target]) == pytest.approx(probability, rel=1e-5)


def test_the_traffic_light_as_a_matrix_and_at_equilibrium(grader):
    result = grader("show traffic_light")
    assert ["green", "yellow", "red"] in result.rows
    assert ["yellow", "0.1", "0", "0.9"] in result.rows
    assert [cells[1] for cells in result.rows[-3:]] == ["0.312839", "0.361664", "0.325497"]
    assert "not reversible" in result.stdout


def test_a_wide_matrix_loses_no_column(grader):
    rows = grader("show membrane").rows
    blocks = rows[rows.index(["Emissions"]) : -3]
    shown = [float(cell) for cells in blocks if cells[:1] == ["outside"] for cell in cells[1:]]
    assert shown == list(load_model("membrane").emissions["outside"].values())


def test_models_without_one_equilibrium_say_why(grader):
    result = grader("show splice_site")
    assert "paths stop at the end state" in result.stdout
    assert ["exon", "-", "10"] in result.rows
    split = {"m.toml": "[transitions]\na.a = 1\nb.b = 1"}
    assert "never reach each other" in grader("show m.toml", split).stdout


def test_the_graph_names_each_state_step_and_emission(grader):
    grader("show casino --graph g.svg")
    assert Counter(texts("g.svg")) == Counter(
        [
            *("S", "F", "π 0.667", "L", "π 0.333"),
            *("0.5", "0.5", "0.95", "0.05", "0.9", "0.1"),
            *(f"{face}: 0.167" for face in "123456"),
            *(f"{face}: 0.1" for face in "12345"),
            "6: 0.5",
        ]
    )
    grader("show casino --graph again.svg")
    assert Path("again.svg").read_bytes() == Path("g.svg").read_bytes()


def test_names_stay_text(grader):
    model = 'description = "\\u001b[2J"\n[transitions]\n"<a>$_$&"."<a>$_$&" = 1'
    result = grader("show m.toml --graph g.svg", {"m.toml": model})
    assert "\\x1b[2J" in result.stdout
    assert "<a>$_$&" in texts("g.svg")


def test_a_graph_of_too_many_states_is_refused(grader):
    model = "[transitions]\n" + "".join(f"s{number}.s0 = 1\n" for number in range(41))
    assert "41 states" in grader("show m.toml --graph g.svg", {"m.toml": model}, status=2).stderr
