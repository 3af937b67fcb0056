import math

from tools import first_row, lg, pick


class HMM:
    def __init__(self, transitions, emissions, start="S", end=None):
        self.a, self.e = transitions, emissions
        self.a0 = first_row(transitions, start)
        self.hidden = sorted(set(transitions) - {start})

    def joint_probability(self, sequence, path):
        return math.e ** self.log_joint(sequence, path)

    def log_joint(self, sequence, path):
        steps = map(lg, [self.a0] + [self.a[k] for k in path], path)
        return sum(steps) + sum(map(lg, [self.e[k] for k in path], sequence))

    def viterbi(self, sequence):
        v = [{k: lg(self.a0, k) + lg(self.e[k], sequence[0]) for k in self.hidden}]
        i = 1
        while i < len(sequence):
            ways = {k: [v[i - 1][j] + lg(self.a[j], k) for j in self.hidden] for k in self.hidden}
            v.append({k: max(ways[k]) + lg(self.e[k], sequence[i]) for k in self.hidden})
            i += 1
        path = [max(v[-1], key=v[-1].get)] * len(v)
        while i > 0:
            ways = {j: v[i - 2][j] + lg(self.a[j], path[i - 1]) for j in self.hidden}
            path[i - 2] = max(ways, key=ways.get)
        return path

    def sample(self, length, rng):
        states = [pick(self.a0, rng)]
        for i in range(length - 1):
            states.append(pick(self.a[states[i]], rng))
        return [pick(self.e[k], rng) for k in states], states
