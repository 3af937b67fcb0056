"""The table that a student's code works out, read from its floats and set beside the right one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from grader.core.locate.trace import Place
from grader.core.report.marks import TableComparison


@dataclass(frozen=True)
class TableReading:
    comparison: TableComparison
    cause: str  # what is wrong at the first of the places, such as "it writes the first wrong cell"
    places: Sequence[Place]  # likeliest first
    is_certain: bool  # whether the places may be shown where no edit mends the code
