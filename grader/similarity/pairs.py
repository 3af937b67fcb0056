"""The pairs of submissions that stand clearly apart from their class."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

from grader.similarity.methods import Methods

# A small class cannot show what is common, so it counts as if these were in it too.
UNSEEN_STUDENTS = 5
MOST_HOLDERS = 25  # of a fragment that makes a pair worth weighing
FEWEST_RARE = 8  # such fragments that the pair shares
# A pair is listed for all its methods together, or for one alone. Each needs a share of the
# smaller one's weight, and a weight, counted in fragments that only the two have.
WHOLE, ALONE = (0.72, 70), (0.84, 58)
SAME_FAULT = 0.9  # of each of these is enough beside the same unusual fault


@dataclass(frozen=True)
class Pair:
    ids: tuple[str, str]
    likeness: float
    methods: Mapping[str, float]  # the likeness of those that are alike, the weightiest first
    is_whole: bool


class Pairs:
    def __init__(self, works: Mapping[str, Methods]) -> None:
        self._works = works
        self._holders: dict[int, list[str]] = defaultdict(list)
        for id, methods in works.items():
            for fragment in frozenset().union(*(each.fragments for each in methods.values())):
                self._holders[fragment].append(id)
        size = len(works) + UNSEEN_STUDENTS
        by_count = [math.log(size / max(n, 2)) / math.log(size / 2) for n in range(len(works) + 1)]
        self._weights = {each: by_count[len(ids)] for each, ids in self._holders.items()}
        self._sizes = {
            (id, path): self._weight(each.fragments)
            for id, methods in works.items()
            for path, each in methods.items()
        }

    def candidates(self) -> Iterator[tuple[str, str]]:
        """Only rare fragments pair people up, so the work grows as the class does."""
        rings = Counter(
            tuple(ids) for ids in self._holders.values() if 1 < len(ids) <= MOST_HOLDERS
        )
        shared: Counter[tuple[str, str]] = Counter()
        for ids, count in rings.items():
            for pair in combinations(ids, 2):
                shared[pair] += count
        return (pair for pair, count in shared.items() if count >= FEWEST_RARE)

    def judged(self, one: str, other: str, *, same_fault: bool = False) -> Pair | None:
        ours, theirs, factor = self._works[one], self._works[other], SAME_FAULT if same_fault else 1
        shared = {
            path: self._weight(ours[path].fragments & theirs[path].fragments)
            for path in ours
            if path in theirs
        }
        smaller = {p: min(self._sizes[one, p], self._sizes[other, p]) or 1 for p in shared}
        shares = {p: shared[p] / smaller[p] for p in sorted(shared, key=lambda p: -shared[p])}

        def passes(share: float, weight: float, least: tuple[float, int]) -> bool:
            return share >= least[0] * factor and weight >= least[1] * factor

        whole = sum(shared.values()) / (sum(smaller.values()) or 1)
        if passes(whole, sum(shared.values()), WHOLE):
            alike = {path: share for path, share in shares.items() if share >= whole * SAME_FAULT}
            return Pair((one, other), whole, alike, True)
        alike = {path: each for path, each in shares.items() if passes(each, shared[path], ALONE)}
        return Pair((one, other), max(alike.values()), alike, False) if alike else None

    def _weight(self, fragments: Collection[int]) -> float:
        return math.fsum(map(self._weights.__getitem__, fragments))
