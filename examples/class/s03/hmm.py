import sys
from math import exp, inf, log
from pathlib import Path


class HMM:
    def __init__(self, transitions, emissions, start="S", end=None):
        even = dict.fromkeys(transitions, 1 / len(transitions))
        self.a = {**transitions, None: transitions.get(start, even)}
        self.e = emissions
        self.names = [name for name in transitions if name != start]

    def move(self, old, new, symbol):
        p = self.a[old].get(new, 0) * self.e[new].get(symbol, 0)
        return log(p) if p else -inf

    def log_joint(self, sequence, path):
        return sum(map(self.move, [None, *path], path, sequence))

    def joint_probability(self, sequence, path):
        return exp(self.log_joint(sequence, path))

    def viterbi(self, sequence):
        table = [{None: (0, None)}]
        for x in sequence:
            old = table[-1]
            table.append(
                {k: max((old[j][0] + self.move(j, k, x), j) for j in old) for k in self.names}
            )
        state, path = max(table[-1], key=table[-1].get), []
        print("best score:", table[-1][state][0])
        for column in table[:0:-1]:
            path.insert(0, state)
            state = column[state][1]
        return path

    def sample(self, length, rng):
        path = [None]
        for _ in range(length):
            path += rng.choices(*zip(*self.a[path[-1]].items()))
        return [rng.choices(*zip(*self.e[k].items()))[0] for k in path[1:]], path[1:]


coins = HMM(
    {"F": {"F": 0.7, "B": 0.3}, "B": {"F": 0.4, "B": 0.6}},
    {"F": {"H": 0.5, "T": 0.5}, "B": {"H": 0.9, "T": 0.1}},
)
print(coins.viterbi(Path("my_tosses.txt").read_text()))
sys.exit()
