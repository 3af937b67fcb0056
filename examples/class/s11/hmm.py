import math


def log(p):
    return math.log(p) if p > 0 else -math.inf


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

    def factors(self, sequence, path):
        yield self.start_probability(path[0])
        for a, b in zip(path, path[1:]):
            yield self.transitions[a].get(b, 0.0)
        for state, symbol in zip(path, sequence):
            yield self.emissions[state].get(symbol, 0.0)

    def joint_probability(self, sequence, path):
        return math.prod(self.factors(sequence, path))

    def log_joint(self, sequence, path):
        return sum(log(p) for p in self.factors(sequence, path))

    def viterbi(self, sequence):
        a, e, states = self.transitions, self.emissions, self.states
        v = [{k: log(self.start_probability(k)) + log(e[k].get(sequence[0], 0)) for k in states}]
        pointers = []
        for i in range(1, len(sequence)):
            column, back = {}, {}
            for state in states:
                ways = {k: v[i - 1][k] + log(a[k].get(state, 0)) for k in states}
                back[state] = max(ways, key=ways.get)
                emission = e[state].get(sequence[i - 1], 0)
                column[state] = ways[back[state]] + log(emission)
            v.append(column)
            pointers.append(back)
        path = [max(v[-1], key=v[-1].get)]
        for back in reversed(pointers):
            path.append(back[path[-1]])
        return path[::-1]

    def sample(self, length, rng):
        symbols, path = [], []
        row = {k: self.start_probability(k) for k in self.states}
        for _ in range(length):
            path += rng.choices(list(row), row.values())
            emits = self.emissions[path[-1]]
            symbols += rng.choices(list(emits), emits.values())
            row = self.transitions[path[-1]]
        return symbols, path
