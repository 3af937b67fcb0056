class HMM:
    def __init__(self, transitions, emissions, start="S", end=None):
        self.transitions, self.emissions = transitions, emissions

    def joint_probability(self, sequence, path):
        pass  # ran out of time

    def log_joint(self, sequence, path):
        raise NotImplementedError
