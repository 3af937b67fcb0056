import math


class MarkovChain:
    def __init__(self, transitions, start="S", end=None):
        self.transitions, self.start = transitions, start

    def row(self, state):
        k = len(self.transitions)
        return self.transitions.get(state) or dict.fromkeys(self.transitions, 1 / k)

    def terms(self, sequence):
        return [self.row(a).get(b, 0) for a, b in zip([self.start, *sequence], sequence)]

    def probability(self, sequence):
        return math.prod(self.terms(sequence))

    def log_probability(self, sequence):
        terms = self.terms(sequence)
        return sum(math.log2(p) for p in terms) if all(terms) else -math.inf

    def log_odds(self, sequence, other):
        return self.log_probability(sequence) - other.log_probability(sequence)

    def sample(self, length, rng):
        state, result = self.start, []
        for _ in range(length):
            [state] = rng.choices(list(self.row(state)), self.row(state).values())
            result.append(state)
        return result
