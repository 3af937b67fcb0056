import math
from collections import Counter


class MarkovChain:
    def __init__(self, transitions, start="S", end=None):
        self.transitions = transitions
        uniform = {state: 1 / len(transitions) for state in transitions}
        self.initial = transitions.get(start, uniform)

    def used(self, sequence):
        pairs = Counter(zip(sequence, sequence[1:]))
        steps = [(self.transitions[a].get(b, 0), n) for (a, b), n in pairs.items()]
        return [(self.initial.get(sequence[0], 0), 1), *steps]

    def probability(self, sequence):
        return math.prod(p**n for p, n in self.used(sequence))

    def log_probability(self, sequence):
        return sum(n * math.log(p) if p else -math.inf for p, n in self.used(sequence))

    def log_odds(self, sequence, other):
        return self.log_probability(sequence) - other.log_probability(sequence)

    def sample(self, length, rng):
        weights, drawn = self.initial, []
        while len(drawn) < length:
            drawn += rng.choices([*weights], [*weights.values()])
            weights = self.transitions[drawn[-1]]
        return drawn
