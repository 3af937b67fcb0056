"""Run a loop as plain Python until compiling it pays, and compiled by numba from then on."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

Result = TypeVar("Result")

# Plain Python gets through this many cells in about the time that numba needs to get going.
PLAIN_CELLS = 12_000_000


class Loop(Generic[Result]):
    """A function of (states, sequence, *arrays) that loops over positions and pairs of states."""

    cells_so_far: ClassVar[int] = 0

    def __init__(self, function: Callable[..., Result]) -> None:
        self.function = function

    def __call__(self, states: int, sequence: Any, *arguments: Any) -> Result:
        Loop.cells_so_far += len(sequence) * (states + 2) ** 2
        if Loop.cells_so_far > PLAIN_CELLS and self.compiled:
            return self.compiled(states, sequence, *arguments)
        # A memoryview hands out Python floats, which are several times quicker than numpy's.
        views = (a.data if isinstance(a, np.ndarray) else a for a in (sequence, *arguments))
        return self.function(states, *views)

    @functools.cached_property
    def compiled(self) -> Callable[..., Result] | None:
        try:
            import numba
        except ImportError:
            return None
        compile_: Callable[..., Callable[..., Result]] = functools.partial(
            numba.njit, self.function, error_model="numpy", nogil=True
        )
        try:
            return compile_(cache=True)
        except RuntimeError:  # Neither the package's folder nor the user's cache is writable.
            return compile_()
