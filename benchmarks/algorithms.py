"""Time `reference` against hmmlearn, and measure Viterbi's memory on a chromosome.

    python -m benchmarks.algorithms [speed] [memory]

Exits with status 1 if a target is missed. Needs the `test` extra; `memory` needs Linux or macOS.
"""

import logging
import math
import multiprocessing
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from random import Random

import numpy as np
from tabulate import tabulate

from reference import HMM

# (states, symbols). The long ones go first, so that the process is warm for the short ones.
SIZES = [(2, 1_000_000), (8, 1_000_000), (32, 100_000), (2, 300), (8, 300), (32, 300)]
ROUNDS = 7
SHORTEST_TIMING = 0.02  # Seconds. A quicker call is repeated, and the time divided.
TARGET_RATIO = 2
CHROMOSOME = 100_000_000
TARGET_BYTES = 2e9

Call = Callable[[], object]


def random_model(states: int, rng: Random) -> HMM:
    """A model of DNA with no zeros, whose states last about ten bases."""

    def row(names: list[str] | str, total: float = 1) -> dict[str, float]:
        weights = [rng.uniform(0.1, 1) for _ in names]
        return {name: total * w / sum(weights) for name, w in zip(names, weights, strict=True)}

    names = [f"state{number}" for number in range(states)]
    transitions = {name: row(names, 0.1) for name in names}
    for name in names:
        transitions[name][name] += 0.9
    return HMM({"S": row(names)} | transitions, {name: row("ACGT") for name in names})


def our_calls(model: HMM, sequence: str) -> dict[str, Call]:
    return {
        "viterbi": lambda: model.viterbi(sequence),
        "log_likelihood": lambda: model.log_likelihood(sequence),
        "posterior": lambda: model.posterior(sequence),
        "baum_welch": lambda: model.baum_welch([sequence], 1),
    }


def hmmlearn_calls(model: HMM, sequence: str, implementation: str) -> dict[str, Call]:
    from hmmlearn.hmm import CategoricalHMM

    states = model.states
    first = np.array([model.start_probability(state) for state in states])
    a = np.array([[model.transitions[j][k] for k in states] for j in states])
    e = np.array([[model.emissions[k][symbol] for symbol in "ACGT"] for k in states])
    x = np.array([["ACGT".index(symbol)] for symbol in sequence])
    peer = CategoricalHMM(len(states), n_iter=1, init_params="", implementation=implementation)

    def call(method: Callable[[object], object]) -> object:
        peer.startprob_, peer.transmat_, peer.emissionprob_ = first, a, e  # `fit` replaces them.
        return method(x)

    assert math.isclose(call(peer.score), model.log_likelihood(sequence), rel_tol=1e-9)
    return {
        "viterbi": partial(call, peer.decode),
        "log_likelihood": partial(call, peer.score),
        "posterior": partial(call, peer.predict_proba),
        "baum_welch": partial(call, peer.fit),
    }


def cpu_seconds(call: Call) -> float:
    began, repeats = time.process_time(), 0
    while (spent := time.process_time() - began) < SHORTEST_TIMING:
        call()
        repeats += 1
    return spent / repeats


def best_times(calls: list[Call]) -> list[float]:
    """The calls take turns, so that a busy spell slows them all."""
    rounds = [[cpu_seconds(call) for call in calls] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def speed() -> bool:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)  # It warns of 300 symbols for 32 states.
    rows = []
    for states, length in SIZES:
        rng = Random(states)
        model = random_model(states, rng)
        sequence = "".join(model.sample(length, rng)[0])
        peers = [hmmlearn_calls(model, sequence, kind) for kind in ("log", "scaling")]
        for method, call in our_calls(model, sequence).items():
            ours, *theirs = best_times([call, *(peer[method] for peer in peers)])
            rows.append((method, states, length, ours * 1e3, min(theirs) * 1e3, min(theirs) / ours))
    headers = ["method", "states", "symbols", "ours (ms)", "hmmlearn (ms)", "ratio"]
    formats = ["", "", "", ".3f", ".3f", ".1f"]
    print(tabulate(sorted(rows), headers, "github", floatfmt=formats, intfmt=","), end="\n\n")
    return all(ratio >= TARGET_RATIO for *_, ratio in rows)


def decode_chromosome(method: str) -> tuple[str, float, int]:
    import resource

    rng = Random(2)
    model = random_model(2, rng)
    model.transitions["state0"] = {"state0": 0.999, "state1": 0.001}
    model.transitions["state1"] = {"state0": 0.001, "state1": 0.999}
    sequence = "".join(model.sample(CHROMOSOME // 100, rng)[0]) * 100
    began = time.process_time()
    getattr(model, method)(sequence)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return method, time.process_time() - began, peak * (1 if sys.platform == "darwin" else 1024)


def memory() -> bool:
    """Each method runs in a new process, whose peak includes the sequence and the result."""
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        runs = list(pool.map(decode_chromosome, ["viterbi", "viterbi_segments", "log_likelihood"]))
    rows = [(method, seconds, peak / 1e9) for method, seconds, peak in runs]
    headers = [f"{CHROMOSOME:,} bases, 2 states", "CPU (s)", "peak memory (GB)"]
    print(tabulate(rows, headers, "github", floatfmt=".2f"), end="\n\n")
    return all(peak < TARGET_BYTES for *_, peak in runs)


if __name__ == "__main__":
    parts = {"memory": memory, "speed": speed}  # On Linux a child inherits its parent's peak.
    chosen = sys.argv[1:] or parts
    if not set(chosen) <= set(parts):
        sys.exit(__doc__)
    met = [part() for name, part in parts.items() if name in chosen]
    sys.exit(0 if all(met) else "A target was missed.")
