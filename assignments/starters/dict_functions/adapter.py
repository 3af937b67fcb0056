"""The grader's HMM, made of the functions that students write."""

import homework

# The student's function behind each task.
FUNCTIONS = {
    "HMM.log_joint": "homework.log_joint",
    "HMM.viterbi": "homework.viterbi",
    "HMM.log_likelihood": "homework.log_likelihood",
}


class HMM:
    def __init__(self, transitions, emissions, start="S", end=None):
        if end is not None:
            raise NotImplementedError  # this interface has no end state, so such cases are left out
        self.states = states = [k for k in transitions if k != start]
        symbols = sorted({x for k in states for x in emissions[k]})
        first = transitions.get(start) or dict.fromkeys(states, 1 / len(states))
        self.tables = (
            {k: first.get(k, 0.0) for k in states},
            {k: {l: transitions[k].get(l, 0.0) for l in states} for k in states},
            {k: {x: emissions[k].get(x, 0.0) for x in symbols} for k in states},
        )

    def log_joint(self, sequence, path):
        return homework.log_joint(list(sequence), list(path), *self.tables)

    def viterbi(self, sequence):
        return homework.viterbi(list(sequence), self.states, *self.tables)

    def log_likelihood(self, sequence):
        return homework.log_likelihood(list(sequence), self.states, *self.tables)
