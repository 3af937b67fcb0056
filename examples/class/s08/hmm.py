class HMM:
    def __init__(self, transitions, emissions, start="S", end=None):
        self.transitions = transitions
        self.emissions = emissions
        self.start = start
        self.states = [state for state in transitions if state != start]

    def start_probability(self, state):
        if self.start in self.transitions:
            return self.transitions[self.start].get(state, 0.0)
        return 1 / len(self.states)

    def joint_probability(self, sequence, path):
        raise NotImplementedError

    def log_joint(self, sequence, path):
        raise NotImplementedError

    def viterbi(self, sequence):
        raise NotImplementedError

    def sample(self, length, rng):
        raise NotImplementedError
