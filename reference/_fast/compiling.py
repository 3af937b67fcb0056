"""Run a loop as plain Python until compiling it pays, and as machine code from then on."""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any, ClassVar, Generic, TypeVar

Result = TypeVar("Result")
Number = TypeVar("Number", int, float)

# A position costs a cell for each step, and four for each state and for itself. Plain Python gets
# through this many in about 0.6 s, which is what numba takes to load.
PLAIN_CELLS = 12_000_000


class Loop(Generic[Result]):
    """A function of (sequence, edges, ends, steps, *arrays), as in `recursions`."""

    cells_so_far: ClassVar[int] = 0

    def __init__(self, function: Callable[..., Result]) -> None:
        self.function = function
        self.compiled: dict[tuple[int, bool, int], Callable[..., Result]] = {}

    def __call__(self, x: Any, edges: Any, ends: Any, steps: Any, *arrays: Any) -> Result:
        size, count = ends.shape[1], len(steps[0])
        Loop.cells_so_far += len(x) * (count + 4 * size + 4)
        if Loop.cells_so_far > PLAIN_CELLS and (compiler := _compiler()):
            kind = size, count == size**2, x.itemsize
            if kind not in self.compiled:
                self.compiled[kind] = compiler.specialise(self.function, *kind)
            return self.compiled[kind](x, edges, ends, steps, *arrays)
        # Lists and memoryviews hand out Python's numbers, which are several times quicker.
        lists = steps[0].tolist(), steps[1].tolist(), steps[2].tolist(), steps[3].tolist()
        return self.function(x.data, edges.data, ends.data, lists, *[a.data for a in arrays])


def width(table: Any) -> int:
    """The number of states, from a table with a column for each. Compiled, it is a constant."""
    return int(table.shape[1])


def row(size: int, like: Number) -> list[Number]:
    """Working space for one number per state. Write each entry before reading it."""
    return [like] * size


@functools.cache
def _compiler() -> ModuleType | None:
    try:
        import numba  # noqa: F401
    except ImportError:
        return None
    from reference._fast import machine_code

    return machine_code
