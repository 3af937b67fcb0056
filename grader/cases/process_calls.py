"""The calls that test each method of AR1 and ContinuousChain."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import msgspec

from grader.cases.calls import MOST_DRAWS, MOST_SAMPLED_MODELS, Calls, draws_for
from grader.cases.material import Material
from grader.cases.unseen import unseen_rates
from grader.judge.case import UNSEEN, Call

LARGEST_RATE_TIMES_T = 10

_Models = Iterator[tuple[str, dict[str, Any]]]


def _ar1_models(material: Material) -> _Models:
    for settings in material.group.ar1:
        yield "ar1", msgspec.structs.asdict(settings)
    rng = material.rng
    for number in range(material.group.unseen_models):
        alpha = rng.uniform(0.5, 0.95) * (-1 if number % 3 == 1 else 1)
        sigma = rng.uniform(0.15, 0.35) if number % 2 else rng.uniform(2.5, 5)
        yield f"{UNSEEN}{number + 1}", {"alpha": round(alpha, 2), "sigma": round(sigma, 2)}


def of_ar1(task: str, material: Material) -> Calls:
    for name, model in _ar1_models(material):
        yield Call(task, model, {}, name)


def of_kernel(task: str, material: Material) -> Calls:
    for name, model in _ar1_models(material):
        for _ in range(2):
            x, y = (round(material.rng.uniform(-2, 2) * model["sigma"], 2) for _ in "xy")
            yield Call(task, model, {"x": x, "y": y}, name)


def of_means(task: str, material: Material) -> Calls:
    for name, model in _ar1_models(material):
        for n in material.group.lengths:
            # Summing all n * n covariances is sound too.
            yield Call(task, model, {"n": n}, name, work=n + n * n // 100)


def of_ar1_sampling(task: str, material: Material) -> Calls:
    models = list(_ar1_models(material))[-MOST_SAMPLED_MODELS:]
    for (name, model), length in zip(models, cycle(reversed(material.group.lengths))):
        draws = 2 * draws_for(length)
        yield Call(task, model, {"length": length}, name, draws, 2 * draws * length)


def _rate_models(material: Material) -> _Models:
    for rates in material.group.rates:
        yield "rates", {"rates": rates}
    for number in range(material.group.unseen_models):
        yield f"{UNSEEN}{number + 1}", {"rates": unseen_rates(number, material.rng)}


def _leaving_rates(model: dict[str, Any]) -> list[float]:
    return [-row.get(state, 0) for state, row in model["rates"].items()]


def of_rates(task: str, material: Material) -> Calls:
    for name, model in _rate_models(material):
        yield Call(task, model, {}, name, work=len(model["rates"]) ** 3)


def of_times(task: str, material: Material) -> Calls:
    for name, model in _rate_models(material):
        for t in material.group.times:
            if t * max(_leaving_rates(model)) <= LARGEST_RATE_TIMES_T:
                yield Call(task, model, {"t": t}, name, work=len(model["rates"]) ** 3)


def of_jumps(task: str, material: Material) -> Calls:
    for name, model in list(_rate_models(material))[-MOST_SAMPLED_MODELS:]:
        leaving = _leaving_rates(model)
        if min(leaving) > 0:
            duration = float(f"{5 / min(leaving):.2g}")
            jumps = duration * max(leaving)
            draws = max(min(MOST_DRAWS, round(20 * MOST_DRAWS / jumps)), 1)
            first_state = material.rng.choice(list(model["rates"]))
            arguments = {"first_state": first_state, "duration": duration}
            yield Call(task, model, arguments, name, draws, round(2 * draws * jumps))
