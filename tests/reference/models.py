"""Models to test with, and slow but obvious answers that share no code with `reference`."""

import itertools
import math
import tomllib
from collections import Counter
from fractions import Fraction
from importlib.resources import files

from pytest import approx

from reference import HMM, MarkovChain


def course(name):
    data = tomllib.loads((files("assignments") / "models" / f"{name}.toml").read_text("utf-8"))
    given = {key: data[key] for key in ("transitions", "emissions", "start", "end") if key in data}
    for row in [*given["transitions"].values(), *given.get("emissions", {}).values()]:
        row.update({name: float(Fraction(value)) for name, value in row.items()})  # As in "1/6".
    return HMM(**given) if "emissions" in given else MarkovChain(**given)


def table(rows, columns, matrix):
    return {
        name: dict(zip(columns, values, strict=True))
        for name, values in zip(rows, matrix, strict=True)
    }


def assert_tables_close(actual, expected, tolerance=1e-9):
    """A missing key is 0."""
    assert set(actual) == set(expected)
    for name, row in expected.items():
        zeros = dict.fromkeys([*row, *actual[name]], 0)
        assert zeros | actual[name] == approx(zeros | row, abs=tolerance), name


def random_row(rng, names, zeros):
    weights = {name: 0 if rng.random() < zeros else rng.uniform(0.05, 1) for name in names}
    weights[rng.choice(names)] += 0.1
    total = sum(weights.values())
    return {name: w / total for name, w in weights.items() if w or rng.random() < 0.5}


def random_hmm(rng, size, *, zeros=0.3, end=None, start_row=True):
    states = [f"k{number}" for number in range(size)]
    targets = [*states, end] if end else states
    transitions = {state: random_row(rng, targets, zeros) for state in states}
    if end:
        transitions[states[-1]] = random_row(rng, targets, 0)
    if start_row:
        transitions["S"] = random_row(rng, states, zeros)
    emissions = {s: dict.fromkeys("xyz", 0) | random_row(rng, "xyz", zeros) for s in states}
    return HMM(transitions, emissions, end=end)


def steps_of(model, path):
    return list(itertools.pairwise(["S", *path, *([model.end] if model.end else [])]))


def exact_joint(model, sequence, path, *, ended=True):
    rows = {"S": dict.fromkeys(model.states, Fraction(1, len(model.states)))} | model.transitions
    steps = steps_of(model, path)[: None if ended else len(path)]
    factors = [rows[a].get(b, 0) for a, b in steps]
    factors += [model.emissions[k].get(x, 0) for k, x in zip(path, sequence, strict=True)]
    return math.prod(map(Fraction, factors))


def all_paths(model, sequence, *, ended=True):
    paths = itertools.product(model.states, repeat=len(sequence))
    return {path: exact_joint(model, sequence, path, ended=ended) for path in paths}


def ln(fraction):
    return math.log(fraction.numerator) - math.log(fraction.denominator) if fraction else -math.inf


def refit(model, weighted_paths, pseudocount):
    """The tables after one round of training on (sequence, path, weight)s."""
    steps, emitted = Counter(), Counter()
    for sequence, path, weight in weighted_paths:
        for step in steps_of(model, path):
            steps[step] += weight
        for pair in zip(path, sequence, strict=True):
            emitted[pair] += weight

    def rows(given, counts):
        for name, row in given.items():
            weights = {to: counts[name, to] + Fraction(pseudocount) for to in row if row[to]}
            total = sum(weights.values())
            yield (
                name,
                {to: float(w / total) if total else 1 / len(weights) for to, w in weights.items()},
            )

    transitions = {"S": dict.fromkeys(model.states, 1)} | model.transitions
    return dict(rows(transitions, steps)), {"S": {"": 1}} | dict(rows(model.emissions, emitted))
