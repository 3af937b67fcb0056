import numpy as np
from markov import MarkovChain


class HMM:
    def __init__(self, transitions, emissions, start="S", end=None):
        self.chain = MarkovChain(transitions, start)
        self.emissions = emissions

    def log_joint(self, sequence, path):
        emits = [self.emissions[k].get(x, 0) for k, x in zip(path, sequence)]
        return self.chain.log_probability(path) + np.log(emits).sum()

    def joint_probability(self, sequence, path):
        return np.exp(self.log_joint(sequence, path))

    def viterbi(self, sequence):
        states, a = np.array(self.chain.states), np.log(self.chain.a)
        e = np.log([[self.emissions[k].get(x, 0) for k in self.chain.states] for x in sequence])
        v, pointers = np.log(self.chain.first) + e[0], []
        for row in e[1:]:
            scores = v[:, None] + a
            pointers.append(scores.argmax(axis=0))
            v = scores.max(axis=0) + row
        path = [v.argmax()]
        for back in pointers[::-1]:
            path.append(back[path[-1]])
        return states[path[::-1]]

    def sample(self, length, rng):
        path = self.chain.sample(length, rng)
        rows = [self.emissions[k] for k in path]
        return [rng.choices(list(row), row.values())[0] for row in rows], path
