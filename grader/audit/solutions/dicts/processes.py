"""AR(1) by its formulas; continuous time by power iteration and the exponential series."""

import math
import random

Table = dict[str, dict[str, float]]


def multiply(left: Table, right: Table) -> Table:
    product: Table = {}
    for a in left:
        product[a] = {}
        for b in left:
            product[a][b] = sum(left[a][k] * right[k][b] for k in left)
    return product


class AR1:
    def __init__(self, alpha: float, sigma: float) -> None:
        self.alpha = alpha
        self.sigma = sigma

    def kernel_density(self, x: float, y: float) -> float:
        variance = self.sigma**2
        gap = y - self.alpha * x
        return math.exp(-(gap**2) / (2 * variance)) / math.sqrt(2 * math.pi * variance)

    def stationary_variance(self) -> float:
        return self.sigma**2 / (1 - self.alpha**2)

    def variance_of_mean(self, n: int) -> float:
        a = self.alpha
        factor = (1 + a) / (1 - a) - 2 * a * (1 - a**n) / (n * (1 - a) ** 2)
        return self.stationary_variance() / n * factor

    def sample(self, length: int, rng: random.Random) -> list[float]:
        path = []
        z = 0.0
        for _ in range(length):
            z = self.alpha * z + rng.gauss(0, self.sigma)
            path.append(z)
        return path


class ContinuousChain:
    def __init__(self, rates: Table) -> None:
        self.rates = rates

    def stationary(self) -> dict[str, float]:
        states = list(self.rates)
        dt = 0.5 / max(-self.rates[state][state] for state in states)
        pi = dict.fromkeys(states, 1 / len(states))
        for _ in range(100_000):
            flow = {}
            for b in states:
                flow[b] = dt * sum(pi[a] * self.rates[a].get(b, 0.0) for a in states)
            for b in states:
                pi[b] += flow[b]
            if max(flow.values()) < 1e-14:
                break
        return pi

    def transition_probabilities(self, t: float) -> Table:
        states = list(self.rates)
        term = {a: {b: float(a == b) for b in states} for a in states}
        result = {a: dict(term[a]) for a in states}
        # The series is summed for t / 64, where its terms do not cancel, and squared six times.
        for n in range(1, 30):
            qt = {a: {b: self.rates[a].get(b, 0.0) * t / 64 / n for b in states} for a in states}
            term = multiply(term, qt)
            for a in states:
                for b in states:
                    result[a][b] += term[a][b]
        for _ in range(6):
            result = multiply(result, result)
        return result

    def sample(
        self, first_state: str, duration: float, rng: random.Random
    ) -> list[tuple[float, str]]:
        time, state = 0.0, first_state
        history = [(time, state)]
        while self.rates[state].get(state, 0.0) < 0:
            time += rng.expovariate(-self.rates[state][state])
            if time >= duration:
                break
            others = [k for k in self.rates if k != state]
            weights = [self.rates[state].get(k, 0.0) for k in others]
            state = rng.choices(others, weights)[0]
            history.append((time, state))
        return history
