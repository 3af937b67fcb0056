import math


def ln(p):
    return math.log(p) if p else -math.inf


class ProfileHMM:
    def __init__(self, transitions, emissions):
        self.transitions = transitions
        self.emissions = emissions

    def viterbi(self, sequence):
        # By column, so that a silent state comes after all that lead to it.
        states = sorted(self.transitions, key=lambda state: int(state[1:]))
        best, back = {("M0", 0): 0.0}, {}
        for i in range(len(sequence) + 1):
            for state in [*states, "End"]:
                before, emitted = i, 0.0
                if state in self.emissions:
                    if i == 0:
                        continue
                    before, emitted = i - 1, ln(self.emissions[state].get(sequence[i - 1], 0))
                for origin in states:
                    step = ln(self.transitions[origin].get(state, 0))
                    score = best.get((origin, before), -math.inf) + step + emitted
                    if score > best.get((state, i), -math.inf):
                        best[state, i], back[state, i] = score, (origin, before)
        path, cell = [], back["End", len(sequence)]
        while cell in back:
            path.append(cell[0])
            cell = back[cell]
        return path[::-1]


def log_joint(transitions, emissions, sequence, path):
    """ln P of the sequence and the path. An error means that the path is no possible answer."""
    emitting = [state for state in path if state in emissions]
    if len(emitting) != len(sequence):
        raise ValueError("the path must emit the whole sequence")
    steps = [transitions[a][b] for a, b in zip(["M0", *path], [*path, "End"])]
    symbols = [emissions[state][symbol] for state, symbol in zip(emitting, sequence)]
    return sum(map(ln, steps + symbols))
