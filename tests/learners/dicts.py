"""Mistakes as they look in plain loops over dicts: {task: {mistake: {old text: new text}}}."""

SKIPS_LAST = {"range(1, len(sequence))": "range(1, len(sequence) - 1)"}
FROM_TO = "[sequence[i - 1]].get(sequence[i], 0.0)"
TO_FROM = "[sequence[i]].get(sequence[i - 1], 0.0)"
STATE_BEFORE = {"[before].get(state, 0.0)": "[state].get(before, 0.0)"}
NO_PSEUDOCOUNT = {"empty_counts(pseudocount)": "empty_counts(0)"}
SHARED_TOTAL = {
    "for state in states:\ntotal = -math.inf": "total = -math.inf\nfor state in states:"
}

MISTAKES = {
    "MarkovChain.probability": {
        "no-start": {"self.start_probability(sequence[0])": "1.0"},
        "transposed": {FROM_TO: TO_FROM},
        "skips-last": SKIPS_LAST,
        "rounds-early": {"if self.end is": "    p = round(p, 6)\nif self.end is"},
    },
    "MarkovChain.log_probability": {
        "underflow": {
            "total = log(": "total = (",
            "total += log(": "total *= (",
            "return total": "return log(total)",
        },
        "log-zero": {"log(": "math.log("},
        "missing-key": {".get(sequence[i], 0.0)": "[sequence[i]]"},
        "log-base": {"return total": "return total / math.log(2)"},
        "no-start": {"log(self.start_probability(sequence[0]))": "0.0"},
    },
    "MarkovChain.log_odds": {
        "swapped-models": {"return self.": "return other.", "- other.": "- self."},
        "underflow": {
            "self.log_probability(sequence)": "log(self.probability(sequence))",
            "other.log_probability(sequence)": "log(other.probability(sequence))",
        },
        "log-base": {"return ": "return 1 / math.log(2) * ", " - ": " - 1 / math.log(2) * "},
    },
    "MarkovChain.sample": {
        "independent-draws": {"row = self.transitions[state]": ""},
        "no-start": {"self.start_probability(state)": "1.0"},
        "greedy": {"draw(row, rng)": "max(row, key=row.get)"},
    },
    "MarkovChain.from_sequences": {
        "no-pseudocount": {"(alphabet, pseudocount)": "(alphabet, 0)"},
        "joint-not-conditional": {
            "sum(counts[a].values())": "sum(counts[a].values()) if a == start else sum(\n"
            "    sum(counts[k].values()) for k in alphabet)"
        },
        "skips-last": SKIPS_LAST,
    },
    "MarkovChain.stationary": {
        "transposed": {"[a].get(b, 0.0)": "[b].get(a, 0.0)"},
        "rounds-early": {"new[b] = total": "new[b] = round(total, 3)", "100_000": "200"},
    },
    "MarkovChain.time_reversed": {"missing-key": {".get(a, 0.0)": "[a]"}},
    "HMM.joint_probability": {
        "no-first-emission": {"p *= self.emissions[path[0]].get(sequence[0], 0.0)": ""},
        "wrong-state-emission": {"emissions[path[i]]": "emissions[path[i - 1]]"},
        "hard-coded-model": {"self.start_probability(path[0])": '{"F": 0.5, "L": 0.5}[path[0]]'},
        "no-start": {"self.start_probability(path[0])": "1"},
    },
    "HMM.log_joint": {
        "length-one": {"end_probability(path[-1])": "end_probability(path[i])"},
        "no-end": {" + log(self.end_probability(path[-1]))": ""},
        "finite-floor": {
            "total = log(": "def log(p):\n    return math.log(p) if p > 0 else -1000\ntotal = log("
        },
        "transposed": {"[path[i - 1]].get(path[i], 0.0)": "[path[i]].get(path[i - 1], 0.0)"},
        "skips-last": SKIPS_LAST,
    },
    "HMM.viterbi": {
        "underflow": {
            "= log(self.start": "= (self.start",
            "+= log(": "*= (",
            "+ log(": "* (",
            "-math.inf": "0.0",
        },
        "no-traceback": {"pointers[i][path[-1]]": "max(states, key=v[i - 1].get)"},
        "wrong-final-state": {"path = [last]": "path = [states[0]]"},
        "no-start": {"self.start_probability(state)": "1"},
        "reversed-path": {"path.reverse()": ""},
        "traceback-short": {"range(len(v) - 1, 0, -1)": "range(len(v) - 1, 1, -1)"},
        "accumulator": {
            "for state in states:\nbest, source = -math.inf, states[0]": (
                "best, source = -math.inf, states[0]\nfor state in states:"
            )
        },
        "hard-coded-model": {"states = self.states": 'states = ["F", "L"]'},
        "one-letter-names": {"return path": 'return list("".join(path))'},
        "log-zero": {"log(": "math.log("},
        "transposed": STATE_BEFORE,
        "sum-for-max": {
            "v[i][state] = best": "best = -math.inf\nfor k in states:\n"
            "    best = log_add(best, v[i - 1][k] + log(self.transitions[k].get(state, 0.0)))\n"
            "v[i][state] = best"
        },
        "mutates-model": {"[before].get(state, 0.0)": "[before].setdefault(state, 0.0)"},
    },
    "HMM.sample": {
        "wrong-state-emission": {"emissions[state]": "emissions[path[max(len(path) - 2, 0)]]"},
        "no-start": {
            "pick({k: self.start_probability(k) for k in self.states}, rng)": "self.states[0]"
        },
    },
    "HMM.log_likelihood": {
        "not-log": {"return total": "return math.exp(total)"},
        "no-end": {" + log(self.end_probability(state))": ""},
        "underflow": {
            "total = -math.inf": "total = 0.0",
            "log_add(total, ": "total + math.exp(",
            "return total": "return log(total)",
        },
    },
    "HMM.forward": {
        "max-for-sum": {"log_add(": "max("},
        "accumulator": SHARED_TOTAL,
        "no-first-emission": {" + log(self.emissions[state].get(sequence[0], 0.0))": ""},
        "transposed": STATE_BEFORE,
    },
    "HMM.backward": {
        "wrong-state-emission": {"emissions[after]": "emissions[state]"},
        "no-end": {"log(self.end_probability(state))": "0.0"},
        "missing-key": {".get(after, 0.0)": "[after]"},
    },
    "HMM.posterior": {
        "underflow": {
            "math.exp(f[state][i] + b[state][i] - total)": (
                "math.exp(f[state][i]) * math.exp(b[state][i]) / math.exp(total)"
            )
        },
    },
    "HMM.from_labelled": {
        "transposed": {"steps[path[i - 1]][path[i]]": "steps[path[i]][path[i - 1]]"},
        "no-first-emission": {"range(len(path))": "range(1, len(path))"},
        "no-pseudocount": {", pseudocount)": ", 0)"},
    },
    "HMM.baum_welch": {
        "no-pseudocount": NO_PSEUDOCOUNT,
        "wrong-state-emission": {"model.emissions[after]": "model.emissions[k]"},
        "mutates-model": {
            "return model": "self.transitions.update(model.transitions)\n"
            "self.emissions.update(model.emissions)\nreturn self"
        },
    },
    "HMM.viterbi_training": {
        "no-pseudocount": NO_PSEUDOCOUNT,
        "skips-last": {"len(path))": "len(path) - 1)"},
    },
    "AR1.kernel_density": {"sd-for-variance": {"self.sigma**2": "self.sigma"}},
    "AR1.sample": {
        "independent-draws": {"self.alpha * z + ": ""},
        "sd-for-variance": {"self.sigma)": "self.sigma**2)"},
    },
    "ContinuousChain.transition_probabilities": {
        "elementwise-exp": {
            "return result": "return {a: {b: math.exp(self.rates[a].get(b, 0.0) * t)\n"
            "    for b in states} for a in states}"
        },
    },
    "ContinuousChain.sample": {"missing-key": {".get(k, 0.0)": "[k]"}},
}

PAIRS = [
    ("MarkovChain.probability", "no-start", "skips-last"),
    ("MarkovChain.probability", "no-start", "transposed"),
    ("MarkovChain.log_probability", "log-base", "no-start"),
    ("MarkovChain.log_probability", "missing-key", "underflow"),
    ("MarkovChain.log_probability", "no-start", "log-zero"),
    ("MarkovChain.log_odds", "underflow", "log-base"),
    ("MarkovChain.from_sequences", "no-pseudocount", "joint-not-conditional"),
    ("HMM.joint_probability", "no-start", "no-first-emission"),
    ("HMM.log_joint", "finite-floor", "no-end"),
    ("HMM.log_joint", "transposed", "skips-last"),
    ("HMM.viterbi", "underflow", "no-traceback"),
    ("HMM.viterbi", "underflow", "no-start"),
    ("HMM.viterbi", "wrong-final-state", "traceback-short"),
    ("HMM.viterbi", "log-zero", "no-traceback"),
    ("HMM.viterbi", "transposed", "reversed-path"),
    ("HMM.forward", "max-for-sum", "no-first-emission"),
    ("HMM.backward", "no-end", "wrong-state-emission"),
    ("HMM.from_labelled", "transposed", "no-pseudocount"),
]

OTHER_BUGS = {
    ("MarkovChain.probability", "every-other-step"): {"len(sequence))": "len(sequence), 2)"},
    ("MarkovChain.log_probability", "wraps-round"): {"range(1, ": "range("},
    ("MarkovChain.from_sequences", "joins-sequences"): {
        "for sequence in sequences:": "for sequence in [[x for s in sequences for x in s]]:"
    },
    ("MarkovChain.is_reversible", "asks-for-symmetry"): {"pi[a] * ": "", "pi[b] * ": ""},
    ("HMM.joint_probability", "adds-emissions"): {
        "p *= self.emissions[path[i]]": "p += self.emissions[path[i]]"
    },
    ("HMM.viterbi", "previous-symbol"): {"get(sequence[i], ": "get(sequence[i - 1], "},
    ("HMM.backward", "this-symbol"): {"sequence[i + 1]": "sequence[i]"},
    ("HMM.baum_welch", "last-sequence-only"): {"in sequences:": "in sequences[-1:]:"},
    ("ContinuousChain.sample", "mean-for-rate"): {"expovariate(-": "expovariate(-1 / "},
}
