import math

from tools import first_row, lg, pick


class MarkovChain:
    def __init__(self, transitions, start="S", end=None):
        self.a = transitions
        self.a0 = first_row(transitions, start)

    def probability(self, sequence):
        return math.e ** self.log_probability(sequence)

    def log_probability(self, sequence):
        rows = [self.a0] + [self.a[x] for x in sequence]
        return sum(map(lg, rows, sequence))

    def log_odds(self, sequence, other):
        return self.log_probability(sequence) - other.log_probability(sequence)

    def sample(self, length, rng):
        out = [pick(self.a0, rng)]
        while len(out) != length:
            out.append(pick(self.a[out[-1]], rng))
        return out
