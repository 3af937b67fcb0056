"""Mistakes as they look with numpy: {task: {mistake: {old text: new text}}}."""

NO_PSEUDOCOUNT = {"alphabet, pseudocount)": "alphabet, 0)"}
EVERY_KEY = "np.array([[self.transitions[k][j] for j in self.states] for k in self.states])"
RAW = {"map(ln, self.steps())": "self.steps()", "ln(self.emitted(": "(self.emitted("}

MISTAKES = {
    "MarkovChain.probability": {
        "transposed": {"a[x[:-1], x[1:]]": "a[x[1:], x[:-1]]"},
        "missing-key": {"x = encode(": f"a = {EVERY_KEY}\nx = encode("},
        "hard-coded-model": {"encode(sequence, self.states)": 'encode(sequence, "ACGT")'},
    },
    "MarkovChain.log_probability": {
        "underflow": {"(factors).sum()": "(factors.prod())"},
        "log-base": {"return ln(": "return np.log10("},
        "finite-floor": {"(factors)": "(np.maximum(factors, 1e-300))"},
        "skips-last": {"a[x[:-1], x[1:]]": "a[x[:-2], x[1:-1]]"},
        "no-start": {"first[x[0]], ": ""},
    },
    "MarkovChain.log_odds": {
        "swapped-models": {"scores[0] - scores[1]": "np.diff(scores)[0]"},
        "not-log": {"scores[0] - scores[1]": "np.exp(scores[0] - scores[1])"},
        "rounds-early": {"(self, other)])": "(self, other)]).round(2)"},
    },
    "MarkovChain.sample": {
        "skips-last": {"range(length - 1)": "range(1, length - 1)"},
        "no-start": {"choose(first, rng)": "rng.randrange(len(a))"},
        "transposed": {"with_exits(a, last)": "with_exits(a.T, last)"},
    },
    "MarkovChain.from_sequences": {
        "transposed": {"(x[:-1], x[1:])": "(x[1:], x[:-1])"},
        "joint-not-conditional": {"normalised(counts)": "counts / counts.sum()"},
        "no-pseudocount": {" + pseudocount": ""},
    },
    "MarkovChain.stationary": {"missing-key": {"_, a, _ = self.steps()": f"a = {EVERY_KEY}"}},
    "MarkovChain.time_reversed": {"transposed": {"a.T * pi": "a * pi"}},
    "MarkovChain.is_reversible": {"transposed": {" @ a": " @ a.T"}},
    "HMM.joint_probability": {
        "mutates-model": {"z = encode(": "self.emissions.pop(self.start, None)\nz = encode("},
        "no-start": {"first[z[0]] * ": ""},
        "no-first-emission": {"emits.prod()": "emits[1:].prod()"},
        "transposed": {"a[z[:-1], z[1:]]": "a[z[1:], z[:-1]]"},
    },
    "HMM.log_joint": {
        "underflow": {"]]]).sum()": "]]].prod())"},
        "not-log": {"return ln(": "return (", ".sum()": ".prod()"},
        "wrong-state-emission": {"len(z)), z]": "len(z)), np.r_[z[0], z[:-1]]]"},
        "log-base": {"return ln(": "return np.log2("},
        "log-zero": {"return ln(": "import math\nreturn np.vectorize(math.log)("},
        "one-letter-names": {"encode(path, ": 'encode("".join(path), '},
    },
    "HMM.viterbi": {
        "underflow": RAW | {" + ": " * "},
        "no-traceback": {"pointers[i, z[i]]": "v[i - 1].argmax()"},
        "traceback-short": {"range(n - 1, 0, -1)": "range(n - 1, 1, -1)"},
        "wrong-final-state": {"z[-1] = np.argmax(": "z[-1] = np.argmin("},
        "no-first-emission": {" + e[0]": ""},
        "transposed": {"n = len(sequence)": "n, a = len(sequence), a.T"},
        "sum-for-max": {"scores.max(axis=0)": "logsumexp(scores, axis=0)"},
        "no-end": {"v[-1] + last": "v[-1]"},
        "length-one": {"argmax(v[-1]": "argmax(v[i]"},
        "reversed-path": {
            "z[i - 1] = pointers[i, z[i]]": "z[n - i] = pointers[i, z[n - i - 1]]",
            "z[-1] = ": "z[0] = ",
        },
        "skips-last": {"range(1, n)": "range(1, n - 1)"},
        "greedy": {
            "return list(": "z[0] = v[0].argmax()\nfor i in range(1, n):\n"
            "    z[i] = np.argmax(a[z[i - 1]] + e[i])\nreturn list("
        },
    },
    "HMM.sample": {
        "independent-draws": {"choose(rows[z[-1]], rng)": "choose(first, rng)"},
        "one-letter-names": {"list(np.array(self.states)[z])": '"".join(np.array(self.states)[z])'},
    },
    "HMM.log_likelihood": {
        "max-for-sum": {"logsumexp(": "np.max("},
        "no-start": {"first + e[0]": "e[0]"},
        "skips-last": {"e[1:]": "e[1:-1]"},
        "not-log": {"return logsumexp(f + last)": "return np.exp(logsumexp(f + last))"},
        "transposed": {"[:, None] + a,": "[:, None] + a.T,"},
    },
    "HMM.forward": {
        "underflow": RAW | {" + ": " * ", "logsumexp(": "np.sum(", "f.T": "ln(f).T"},
        "wrong-state-emission": {" + a, axis=0) + e[i]": " + a + e[i][:, None], axis=0)"},
        "no-start": {"first + e[0]": "e[0]"},
    },
    "HMM.backward": {
        "transposed": {"(a + e[i + 1]": "(a.T + e[i + 1]"},
        "max-for-sum": {"logsumexp(": "np.max("},
        "no-end": {"b[-1] = last": ""},
    },
    "HMM.posterior": {
        "underflow": {
            "both = f + b": "both = np.exp(f) * np.exp(b)",
            "np.exp(both - logsumexp(both, axis=1, keepdims=True))": "both / both[0].sum()",
        },
        "rounds-early": {"both = f + b": "both = f.round(3) + b.round(3)"},
    },
    "HMM.from_labelled": {
        "no-pseudocount": NO_PSEUDOCOUNT,
        "no-start": {"counts.first[z[0]] += 1": ""},
        "wrong-state-emission": {"(z, x)": "(np.r_[z[0], z[:-1]], x)"},
    },
    "HMM.baum_welch": {
        "no-pseudocount": NO_PSEUDOCOUNT,
        "transposed": {"xi.sum(axis=0)": "xi.sum(axis=0).T"},
        "underflow": {
            "np.exp(f + b - total)": "np.exp(f + b) / np.exp(total)",
            ":] - total)": ":]) / np.exp(total)",
        },
    },
    "HMM.viterbi_training": {
        "transposed": {"visits[:-1].T @ visits[1:]": "visits[1:].T @ visits[:-1]"},
    },
    "AR1.kernel_density": {"sd-for-variance": {"= self.sigma": "= np.sqrt(self.sigma)"}},
    "AR1.stationary_variance": {"sd-for-variance": {"np.square(self.sigma)": "self.sigma"}},
    "AR1.variance_of_mean": {"independent-draws": {" * correlations / n**2": " / n"}},
    "AR1.sample": {"sd-for-variance": {"self.sigma": "np.sqrt(self.sigma)"}},
    "ContinuousChain.stationary": {"transposed": {"q.T": "q"}},
    "ContinuousChain.transition_probabilities": {
        "elementwise-exp": {"expm(": "np.exp("},
        "transposed": {"(q * t)": "(q.T * t)"},
    },
}

PAIRS = [
    ("MarkovChain.probability", "transposed", "missing-key"),
    ("MarkovChain.log_probability", "underflow", "log-base"),
    ("MarkovChain.log_probability", "finite-floor", "no-start"),
    ("MarkovChain.log_odds", "swapped-models", "rounds-early"),
    ("MarkovChain.sample", "no-start", "skips-last"),
    ("MarkovChain.from_sequences", "transposed", "no-pseudocount"),
    ("HMM.joint_probability", "transposed", "no-first-emission"),
    ("HMM.log_joint", "wrong-state-emission", "log-base"),
    ("HMM.viterbi", "traceback-short", "underflow"),
    ("HMM.viterbi", "no-first-emission", "no-traceback"),
    ("HMM.viterbi", "transposed", "underflow"),
    ("HMM.viterbi", "no-end", "length-one"),
    ("HMM.log_likelihood", "no-start", "max-for-sum"),
    ("HMM.forward", "no-start", "underflow"),
    ("HMM.backward", "transposed", "no-end"),
    ("HMM.baum_welch", "no-pseudocount", "underflow"),
    ("ContinuousChain.transition_probabilities", "elementwise-exp", "transposed"),
]

OTHER_BUGS = {
    ("MarkovChain.log_odds", "ratio-of-logs"): {"scores[0] - scores[1]": "scores[0] / scores[1]"},
    ("MarkovChain.from_sequences", "fancy-index-counts-once"): {
        "np.add.at(counts, (x[:-1], x[1:]), 1)": "counts[x[:-1], x[1:]] += 1"
    },
    ("MarkovChain.time_reversed", "ratio-upside-down"): {"pi / pi[:, None]": "pi[:, None] / pi"},
    ("HMM.log_joint", "mean-for-sum"): {".sum()": ".mean()"},
    ("HMM.viterbi", "pointers-one-late"): {"pointers[i, z[i]]": "pointers[i - 1, z[i]]"},
    ("HMM.posterior", "forward-only"): {"f + b": "f"},
    ("HMM.viterbi_training", "never-updates"): {"model.viterbi(": "self.viterbi("},
    ("AR1.variance_of_mean", "covariances-once"): {"n + 2 * ": "n + "},
    ("ContinuousChain.transition_probabilities", "first-order"): {
        "expm(q * t)": "np.eye(len(q)) + q * t"
    },
}
