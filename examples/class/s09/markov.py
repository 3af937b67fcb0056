class MarkovChain:
    def __init__(self, transitions, start="S", end=None):
        self.transitions = transitions
        self.start = start
        self.states = [state for state in transitions if state != start]

    def start_probability(self, state):
        if self.start in self.transitions:
            return self.transitions[self.start].get(state, 0.0)
        return 1 / len(self.states)

    def probability(self, sequence):
        raise NotImplementedError

    def log_probability(self, sequence):
        raise NotImplementedError

    def log_odds(self, sequence, other):
        raise NotImplementedError

    def sample(self, length, rng):
        raise NotImplementedError
