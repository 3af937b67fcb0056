"""The grader's HMM, made of the class that students write."""

import homework
import numpy as np

# The student's method behind each task.
FUNCTIONS = {
    "HMM.viterbi": "homework.Model.viterbi",
    "HMM.forward": "homework.Model.forward",
    "HMM.log_likelihood": "homework.Model.log_likelihood",
}


class HMM:
    def __init__(self, transitions, emissions, start="S", end=None):
        if end is not None:
            raise NotImplementedError  # this interface has no end state, so such cases are left out
        self.states = states = [k for k in transitions if k != start]
        self.symbols = symbols = sorted({x for k in states for x in emissions[k]})
        first = transitions.get(start) or dict.fromkeys(states, 1 / len(states))
        self.model = homework.Model(
            np.array([first.get(k, 0) for k in states], float),
            np.array([[transitions[k].get(l, 0) for l in states] for k in states], float),
            np.array([[emissions[k].get(x, 0) for x in symbols] for k in states], float),
        )

    def indices(self, sequence):
        return np.array([self.symbols.index(x) for x in sequence])

    def viterbi(self, sequence):
        # A dict, unlike a list, takes 1.0 for 1 and refuses -1.
        names = dict(enumerate(self.states))
        return [names[k] for k in self.model.viterbi(self.indices(sequence))]

    def forward(self, sequence):
        table = np.asarray(self.model.forward(self.indices(sequence)), float)
        return {state: table[:, k] for k, state in enumerate(self.states)}

    def log_likelihood(self, sequence):
        return self.model.log_likelihood(self.indices(sequence))
