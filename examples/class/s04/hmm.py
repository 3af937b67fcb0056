# Both classes are in this file.
import math


def ln(x):
    if x == 0:
        return float("-inf")
    return math.log(x)


def roll(die, rng):
    return rng.choices(list(die.keys()), list(die.values()))[0]


class MarkovChain:
    def __init__(self, transitions, start="S", end=None):
        self.table = transitions
        self.states = [s for s in transitions if s != start]
        self.begin = transitions.get(start, {s: 1 / len(self.states) for s in self.states})

    def steps(self, x):
        later = [self.table[x[i]].get(x[i + 1], 0) for i in range(len(x) - 1)]
        return [self.begin.get(x[0], 0), *later]

    def probability(self, sequence):
        return math.prod(self.steps(sequence))

    def log_probability(self, sequence):
        return sum(map(ln, self.steps(sequence)))

    def log_odds(self, sequence, other):
        return self.log_probability(sequence) - other.log_probability(sequence)

    def sample(self, length, rng):
        walk = [roll(self.begin, rng)]
        for i in range(length - 1):
            walk.append(roll(self.table[walk[i]], rng))
        return walk


class HMM:
    def __init__(self, transitions, emissions, start="S", end=None):
        self.hidden = MarkovChain(transitions, start)
        self.dice = emissions

    def shown(self, sequence, path):
        return [self.dice[path[i]].get(sequence[i], 0) for i in range(len(path))]

    def joint_probability(self, sequence, path):
        return self.hidden.probability(path) * math.prod(self.shown(sequence, path))

    def log_joint(self, sequence, path):
        return self.hidden.log_probability(path) + sum(map(ln, self.shown(sequence, path)))

    def viterbi(self, sequence):
        states, table = self.hidden.states, self.hidden.table
        score = {(0, s): ln(self.dice[s].get(sequence[0], 0)) for s in states}
        came_from = {}
        for i in range(1, len(sequence)):
            for s in states:
                options = {r: score[i - 1, r] + ln(table[r].get(s, 0)) for r in states}
                came_from[i, s] = max(options, key=options.get)
                score[i, s] = max(options.values()) + ln(self.dice[s].get(sequence[i], 0))
        path = [max(states, key=lambda s: score[len(sequence) - 1, s])] * len(sequence)
        for i in range(len(sequence) - 1, 0, -1):
            path[i - 1] = came_from[i, path[i]]
        return path

    def sample(self, length, rng):
        path = self.hidden.sample(length, rng)
        return [roll(self.dice[s], rng) for s in path], path
