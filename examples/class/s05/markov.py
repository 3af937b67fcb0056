import math


class MarkovChain:
    def __init__(self, transitions, start="S", end=None):
        self.t = dict(transitions)
        self.s = start
        if start not in self.t:
            self.t[start] = {k: 1 / len(transitions) for k in transitions}

    def probability(self, sequence):
        answer = 1
        previous = self.s
        for letter in sequence:
            answer = answer * self.t[previous].get(letter, 0)
            previous = letter
        return answer

    def log_probability(self, sequence):
        p = self.probability(sequence)
        return math.log(p) if p > 0 else -math.inf

    def log_odds(self, sequence, other):
        return self.log_probability(sequence) - other.log_probability(sequence)

    def sample(self, length, rng):
        letters = [self.s]
        while len(letters) <= length:
            choices = self.t[letters[-1]]
            letters.append(rng.choices(list(choices), list(choices.values()))[0])
        return letters[1:]
