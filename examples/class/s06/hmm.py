import math

from markov import MarkovChain


def safe_log(p):
    return -math.inf if p == 0 else math.log(p)


class HMM:
    def __init__(self, transitions, emissions, start="S", end=None):
        self.chain, self.emissions = MarkovChain(transitions, start), emissions

    def terms(self, sequence, path):
        return self.chain.terms(path) + [
            self.emissions[k].get(x, 0) for x, k in zip(sequence, path)
        ]

    def joint_probability(self, sequence, path):
        return math.prod(self.terms(sequence, path))

    def log_joint(self, sequence, path):
        return sum(safe_log(p) for p in self.terms(sequence, path))

    def viterbi(self, sequence):
        chain = self.chain
        column, path = {chain.start: 0}, []
        for x in sequence:
            column = {
                k: max(v + safe_log(chain.row(j).get(k, 0)) for j, v in column.items())
                + safe_log(self.emissions[k].get(x, 0))
                for k in chain.transitions
                if k != chain.start
            }
            path.append(max(column, key=column.get))
        return path

    def sample(self, length, rng):
        path = self.chain.sample(length, rng)
        dice = (self.emissions[k] for k in path)
        return [rng.choices(list(die), die.values())[0] for die in dice], path
