"""The instructor's solution. It is never handed out."""

import numpy as np


class Model:
    def __init__(self, start, A, B):
        self.start = start
        self.A = A
        self.B = B

    def viterbi(self, obs):
        A, B = np.log(self.A), np.log(self.B)
        v = np.log(self.start) + B[:, obs[0]]
        pointers = []
        for x in obs[1:]:
            ways = v[:, None] + A
            pointers.append(ways.argmax(axis=0))
            v = ways.max(axis=0) + B[:, x]
        path = [v.argmax()]
        for pointer in reversed(pointers):
            path.append(pointer[path[-1]])
        return path[::-1]

    def forward(self, obs):
        A, B = np.log(self.A), np.log(self.B)
        rows = [np.log(self.start) + B[:, obs[0]]]
        for x in obs[1:]:
            rows.append(np.logaddexp.reduce(rows[-1][:, None] + A, axis=0) + B[:, x])
        return np.array(rows)

    def log_likelihood(self, obs):
        return np.logaddexp.reduce(self.forward(obs)[-1])
