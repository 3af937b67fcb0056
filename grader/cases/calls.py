"""The calls that test each method of a chain or an HMM."""

import math
from collections.abc import Iterator
from itertools import cycle
from typing import Any

from grader.assignment.models import Model
from grader.cases.invent import Inventor
from grader.cases.material import Material, Sample, constructor_arguments
from grader.cases.unseen import one_way_hmm, reversible_chain, rival_chain
from grader.judge.case import Call, is_unseen

Calls = Iterator[Call]

LONG = 1000
SAMPLED_SYMBOLS = 1200  # in one case of a sampler
MOST_DRAWS = 200
MOST_SAMPLED_MODELS = 4  # in one group
TRAINING_SET = 3  # sequences


def _call(task: str, model: Model, work: int, draws: int = 0, **arguments: Any) -> Call:
    return Call(task, constructor_arguments(model), arguments, model.name, draws, work)


def _table_work(inventor: Inventor, sample: Sample) -> int:
    return len(sample.sequence) * len(inventor.states) ** 2


def of_sequences(task: str, material: Material) -> Calls:
    passes = 3 if task.endswith("posterior") else 1
    for inventor in material.inventors():
        impossible = material.impossible_samples(inventor, with_path=False)
        for sample in [*material.samples(inventor), *impossible]:
            work = _table_work(inventor, sample) if material.hidden_states else len(sample.sequence)
            yield _call(task, inventor.model, passes * work, sequence=sample.sequence)


def of_paths(task: str, material: Material) -> Calls:
    for inventor in material.inventors():
        impossible = material.impossible_samples(inventor, with_path=True)
        for sample in [*material.samples(inventor), *impossible]:
            work = 2 * len(sample.path)
            yield _call(task, inventor.model, work, sequence=sample.sequence, path=sample.path)


def of_decoding(task: str, material: Material) -> Calls:
    lengths = material.group.lengths
    for inventor in material.inventors():
        samples = list(material.samples(inventor, telling=True))
        # Which state wins at a short sequence's ends is down to chance, so ask more of those.
        more = (material.invent(inventor, length) for length in lengths * 2 if length <= 20)
        for sample in [*samples, *filter(None, more)]:
            yield _call(
                task, inventor.model, _table_work(inventor, sample), sequence=sample.sequence
            )
    if material.group.unseen_models and max(lengths, default=0) >= LONG:
        model, sequence = one_way_hmm(LONG, material.rng)
        yield _call(task, model, 4 * LONG, sequence=sequence)


def of_log_odds(task: str, material: Material) -> Calls:
    inventors = material.inventors()
    named = [each for each in inventors if not is_unseen(each.model.name)]
    for inventor in inventors:
        rivals = [
            each.model
            for each in named
            if each is not inventor and set(each.states) == set(inventor.states)
        ]
        gaps = material.group.impossible and not inventor.has_zeros()
        rival = rivals[0] if rivals else rival_chain(inventor.model, material.rng, gaps=gaps)
        impossible = material.impossible_samples(inventor, with_path=False)
        for sample in [*material.samples(inventor), *impossible]:
            work, other = 2 * len(sample.sequence), constructor_arguments(rival)
            yield _call(task, inventor.model, work, sequence=sample.sequence, other=other)


def of_sampling(task: str, material: Material) -> Calls:
    # Samplers treat the slack in a rounded row in different ways, all of them right.
    exact = [each for each in material.inventors() if _sums_to_one(each.model)]
    lengths = cycle(reversed(material.group.lengths))
    for inventor, length in zip(exact[-MOST_SAMPLED_MODELS:], lengths, strict=False):
        draws = draws_for(length)
        yield _call(task, inventor.model, 4 * length * draws, draws, length=length)


def draws_for(length: int) -> int:
    return min(max(SAMPLED_SYMBOLS // length, 1), MOST_DRAWS)


def _sums_to_one(model: Model) -> bool:
    rows = [*model.transitions.values(), *(model.emissions or {}).values()]
    return all(math.isclose(sum(row.values()), 1) for row in rows)


def of_equilibrium(task: str, material: Material) -> Calls:
    for number, inventor in enumerate(material.inventors()):
        model = inventor.model
        if model.end is None and _sums_to_one(model):
            yield _call(task, model, len(inventor.states) ** 3)
            if is_unseen(model.name) and number % 2 == 0:
                yield _call(task, reversible_chain(model, material.rng), len(inventor.states) ** 3)


def _training_sets(material: Material) -> Iterator[tuple[Inventor, list[Sample], float]]:
    pseudocounts = cycle([1.0, 0.0, 0.5])
    for inventor in material.inventors():
        real = list(material.real_samples(inventor))
        sets = [real[first : first + 2] for first in range(0, len(real), 2)]
        for length in [] if real else material.group.lengths:
            sizes = [length, *(max(length // 4, min(length, 2)) for _ in range(TRAINING_SET - 1))]
            invented = (material.invent(inventor, size, telling=length < 100) for size in sizes)
            sets.append(list(filter(None, invented)))
        for samples in filter(None, sets):
            yield inventor, samples, next(pseudocounts)


def of_counting(task: str, material: Material) -> Calls:
    for inventor, samples, pseudocount in _training_sets(material):
        arguments: dict[str, Any] = {"sequences": [sample.sequence for sample in samples]}
        if material.hidden_states:
            pairs = [[sample.sequence, sample.path] for sample in samples]
            arguments = {"pairs": pairs, "states": inventor.states}
        arguments |= {"alphabet": inventor.alphabet, "pseudocount": pseudocount}
        model = constructor_arguments(inventor.model)
        arguments |= {name: model[name] for name in ["start"] if name in model}
        if material.hidden_states and "end" in model:
            arguments["end"] = model["end"]
        work = 2 * sum(len(sample.path) for sample in samples)
        yield Call(task, None, arguments, inventor.model.name, work=work)


def of_training(task: str, material: Material) -> Calls:
    rounds = cycle([1, 2, 3, 2])
    for inventor, samples, pseudocount in _training_sets(material):
        work = 4 * sum(_table_work(inventor, sample) for sample in samples)
        iterations = min(next(rounds), 1 if work > 40_000 else 3)
        yield _call(
            task,
            inventor.model,
            work * iterations,
            sequences=[sample.sequence for sample in samples],
            iterations=iterations,
            pseudocount=pseudocount,
        )
