import math


def log(p):
    return math.log(p) if p > 0 else -math.inf


class MarkovChain:
    def __init__(self, transitions, start="S", end=None):
        self.transitions = transitions
        self.start = start
        self.states = [state for state in transitions if state != start]

    def start_probability(self, state):
        if self.start in self.transitions:
            return self.transitions[self.start].get(state, 0.0)
        return 1 / len(self.states)

    def factors(self, sequence):
        yield self.start_probability(sequence[0])
        for a, b in zip(sequence, sequence[1:]):
            yield self.transitions[a].get(b, 0.0)

    def probability(self, sequence):
        return math.prod(self.factors(sequence))

    def log_probability(self, sequence):
        return sum(log(p) for p in self.factors(sequence))

    def log_odds(self, sequence, other):
        return self.log_probability(sequence) - other.log_probability(sequence)

    def sample(self, length, rng):
        sequence = rng.choices(self.states, [self.start_probability(k) for k in self.states])
        while len(sequence) < length:
            row = self.transitions[sequence[-1]]
            sequence += rng.choices(list(row), row.values())
        return sequence
