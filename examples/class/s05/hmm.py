import math

from markov import MarkovChain


class HMM:
    def __init__(self, transitions, emissions, start="S", end=None):
        self.mc = MarkovChain(transitions, start)
        self.e = emissions

    def joint_probability(self, sequence, path):
        answer = self.mc.probability(path)
        for letter, state in zip(sequence, path):
            answer = answer * self.e[state].get(letter, 0)
        return answer

    def log_joint(self, sequence, path):
        p = self.joint_probability(sequence, path)
        return math.log(p) if p > 0 else -math.inf

    def viterbi(self, sequence):
        t, start = self.mc.t, self.mc.s
        best = {start: (1, [])}
        for letter in sequence:
            new = {}
            for state in t:
                if state != start:
                    p, k = max((best[k][0] * t[k].get(state, 0), k) for k in best)
                    new[state] = (p * self.e[state].get(letter, 0), best[k][1] + [state])
            best = new
        return max(best.values())[1]

    def sample(self, length, rng):
        path = self.mc.sample(length, rng)
        letters = []
        for state in path:
            letters += rng.choices(list(self.e[state]), list(self.e[state].values()))
        return letters, path
