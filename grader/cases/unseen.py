"""Seeded models that a student has not seen."""

from dataclasses import dataclass, replace
from random import Random

from grader.assignment.models import Model, Table
from grader.judge.case import UNSEEN

START, END = "S", "end"

_LETTERS = "BDHJKMNPQRUVWXYZ"
_STATE_NAMES = ["helix", "sheet", "coil", "turn", "loop", "bulge", "linker", "hinge"]
_SYMBOL_NAMES = ["low", "mid", "high", "peak", "flat"]
_SYMBOL_LETTERS = ["ACGT", "xyz", "012", "pqrt"]


@dataclass(frozen=True)
class Shape:
    states: int
    named: bool = False
    written_zeros: bool = False
    missing_keys: bool = False
    start_row: bool = True


# Each difficulty comes alone once, so that the cases which fail tell mistakes apart.
SHAPES = [
    Shape(3),
    Shape(3, written_zeros=True),
    Shape(4, missing_keys=True),
    Shape(3, named=True),
    Shape(2, start_row=False),
    Shape(5, named=True, written_zeros=True, missing_keys=True),
]


def unseen_chain(number: int, rng: Random, *, end: bool = False) -> Model:
    shape = SHAPES[number % len(SHAPES)]
    states = rng.sample(_STATE_NAMES if shape.named else _LETTERS, shape.states)
    return _chain(f"{UNSEEN}{number + 1}", states, shape, rng, end)


def unseen_hmm(number: int, rng: Random, *, end: bool = False) -> Model:
    chain, shape = unseen_chain(number, rng, end=end), SHAPES[number % len(SHAPES)]
    symbols = rng.sample(_SYMBOL_NAMES, 3) if shape.named else list(rng.choice(_SYMBOL_LETTERS))
    states = [state for state in chain.transitions if state != START]
    emissions: Table = {START: {"": 1}} if shape.start_row else {}
    for index, state in enumerate(states):
        # Where rows have zeros, only the state that cannot come first emits the last symbol.
        # So some sequences are impossible.
        gap = symbols[-1] if state != states[-1] else rng.choice([None, symbols[0]])
        emissions[state] = _row(symbols, shape, rng, gap, favourite=symbols[index % len(symbols)])
    return replace(chain, emissions=emissions)


def rival_chain(model: Model, rng: Random, *, gaps: bool) -> Model:
    """Another chain on the same states, to take log-odds against."""
    states = [state for state in model.transitions if state != model.start]
    shape = Shape(len(states), written_zeros=gaps, start_row=START not in states)
    rival = _chain("rival", states, shape, rng, model.end is not None)
    return rival if shape.start_row else replace(rival, start=None)


def reversible_chain(model: Model, rng: Random) -> Model:
    """A chain on the same states whose steps are as common in each direction."""
    states = [state for state in model.transitions if state != model.start]
    flows = {frozenset([a, b]): rng.randint(1, 9) ** 2 for a in states for b in states}
    totals = {a: sum(flows[frozenset([a, b])] for b in states) for a in states}
    table = {a: {b: flows[frozenset([a, b])] / totals[a] for b in states} for a in states}
    return replace(model, transitions=model.transitions | table)


def one_way_hmm(length: int, rng: Random) -> tuple[Model, str]:
    """A sequence that would gain thousands in ln P from one forbidden step back."""
    early, late = rng.sample(_LETTERS, 2)
    transitions: Table = {
        START: {early: 0.9, late: 0.1},
        early: {early: 0.98, late: 0.02},
        late: {early: 0.0, late: 1.0},
    }
    emissions: Table = {
        START: {"": 1},
        early: {"x": 0.99, "y": 0.01},
        late: {"x": 0.01, "y": 0.99},
    }
    first, last = rng.randint(5, 15), length * 2 // 5
    sequence = "x" * first + "y" * (length - first - last) + "x" * last
    return Model(f"{UNSEEN}one_way", transitions, emissions), sequence


def unseen_rates(number: int, rng: Random) -> Table:
    shape = SHAPES[number % len(SHAPES)]
    chain = unseen_chain(number, rng).transitions
    rates: Table = {}
    for state in (state for state in chain if state != START):
        jumps = {target: share for target, share in chain[state].items() if target != state}
        scale = rng.uniform(0.5, 2.5) / sum(jumps.values())
        row = {target: round(share * scale, 2) for target, share in jumps.items()}
        rates[state] = {state: -round(sum(row.values()), 2), **row}
    return rates if shape.missing_keys else {a: {b: rates[a][b] for b in rates} for a in rates}


def _chain(name: str, states: list[str], shape: Shape, rng: Random, end: bool) -> Model:
    """A ring of steps and the first state's loop are never 0: it is irreducible and aperiodic."""
    transitions: Table = {}
    if shape.start_row:
        transitions[START] = _row(states, shape, rng, states[-1], steepness=3)
    for index, state in enumerate(states):
        gap = states[index - 1] if len(states) > 2 else None
        transitions[state] = _row([*states, END] if end else states, shape, rng, gap)
    return Model(name, transitions, end=END if end else None)


def _row(
    keys: list[str],
    shape: Shape,
    rng: Random,
    gap: str | None,
    steepness: float = 2,
    favourite: str | None = None,
) -> dict[str, float]:
    """Uneven hundredths that sum to 1. `gap` is 0 if the shape has zeros.

    A state's `favourite` symbol is its likeliest, so that best paths have a reason to switch.
    """
    if not (shape.written_zeros or shape.missing_keys):
        gap = None
    present = [key for key in keys if key != gap]
    weights = [rng.uniform(1, 1.5) * steepness**rank for rank in range(len(present))]
    rng.shuffle(present)
    present.sort(key=lambda key: key == favourite)
    hundredths = [max(round(100 * weight / sum(weights)), 2) for weight in weights]
    hundredths[hundredths.index(max(hundredths))] += 100 - sum(hundredths)
    row = {key: count / 100 for key, count in zip(present, hundredths, strict=True)}
    written = shape.written_zeros and not (shape.missing_keys and rng.random() < 0.5)
    return {key: row.get(key, 0.0) for key in keys if written or key in row}
