from math import exp, inf, log


class MarkovChain:
    def __init__(self, transitions, start="S", end=None):
        self.rows = transitions
        self.first = transitions.get(start) or dict.fromkeys(transitions, 1 / len(transitions))

    def log_probability(self, sequence):
        total, row = 0, self.first
        for symbol in sequence:
            if not row.get(symbol):
                return -inf
            total, row = total + log(row[symbol]), self.rows[symbol]
        return total

    def probability(self, sequence):
        return exp(self.log_probability(sequence))

    def log_odds(self, sequence, other):
        mine, theirs = self.log_probability(sequence), other.log_probability(sequence)
        print("more likely:", "this chain" if mine > theirs else "the other chain")
        return mine - theirs

    def sample(self, length, rng):
        symbols = []
        for _ in range(length):
            row = self.rows[symbols[-1]] if symbols else self.first
            symbols.extend(rng.choices(list(row), weights=row.values()))
        return symbols


chain = MarkovChain({"A": {"A": 0.9, "T": 0.1}, "T": {"A": 0.5, "T": 0.5}})
print("P =", chain.probability(input("Type a sequence: ")))
