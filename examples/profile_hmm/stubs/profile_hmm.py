class ProfileHMM:
    def __init__(self, transitions, emissions):
        """`transitions[r][s]` is a(r, s). Only states that emit have a row in `emissions`."""
        self.transitions = transitions
        self.emissions = emissions

    def viterbi(self, sequence):
        """Return a most probable path, such as ["M1", "D2", "M3", "I3"], without M0 and End."""
        raise NotImplementedError
