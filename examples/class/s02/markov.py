import numpy as np

np.seterr(divide="ignore")


class MarkovChain:
    def __init__(self, transitions, start="S", end=None):
        self.states = [k for k in transitions if k != start]
        self.a = np.array([[transitions[k].get(j, 0) for j in self.states] for k in self.states])
        first = transitions.get(start, dict.fromkeys(self.states, 1 / len(self.states)))
        self.first = np.array([first.get(k, 0) for k in self.states])

    def log_probability(self, sequence):
        x = np.array([self.states.index(symbol) for symbol in sequence])
        return np.log(self.first[x[0]]) + np.log(self.a[x[:-1], x[1:]]).sum()

    def probability(self, sequence):
        return np.exp(self.log_probability(sequence))

    def log_odds(self, sequence, other):
        return self.log_probability(sequence) - other.log_probability(sequence)

    def sample(self, length, rng):
        row, sequence = self.first, []
        for _ in range(length):
            k = row.cumsum().searchsorted(rng.random() * row.sum(), side="right")
            sequence.append(self.states[k])
            row = self.a[k]
        return sequence
