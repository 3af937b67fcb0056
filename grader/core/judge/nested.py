"""Vectors, matrices and other plain data, whose floats are compared with a tolerance."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from grader.core.brief import brief
from grader.core.judge.numbers import is_number


def leaves(value: Any) -> Iterator[Any]:
    """All that lists and dicts hold, at any depth."""
    if isinstance(value, (list, dict)):
        for part in value.values() if isinstance(value, dict) else value:
            yield from leaves(part)
    else:
        yield value


@dataclass(frozen=True)
class Nested:
    """Of the same shape as `value`, with each number within either tolerance."""

    value: Any
    relative: float
    absolute: float

    def objection(self, answer: Any) -> str:
        return self._compare(answer, self.value, "answer")

    def _compare(self, actual: Any, right: Any, place: str) -> str:
        if isinstance(right, list):
            if not isinstance(actual, list) or len(actual) != len(right):
                return f"{place} should have {len(right)} entries, and is {brief(actual)}"
            keys: Any = range(len(right))
        elif isinstance(right, dict):
            if not isinstance(actual, dict) or actual.keys() != right.keys():
                return f"{place} should be a dict with the keys {brief(list(right))}"
            keys = right
        elif actual == right or self._is_close(actual, right):
            return ""
        else:
            return f"{place} is {brief(actual)} and should be {brief(right)}"
        objections = (self._compare(actual[key], right[key], f"{place}[{key!r}]") for key in keys)
        return next(filter(None, objections), "")

    def _is_close(self, actual: Any, right: Any) -> bool:
        if not (is_number(actual) and is_number(right)) or type(actual) is type(right) is int:
            return False
        return math.isclose(actual, right, rel_tol=self.relative, abs_tol=self.absolute)
