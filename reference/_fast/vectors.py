"""The work of one position in compiled code, mostly as vector instructions across the states.

Whether LLVM vectorises a loop by itself depends on the number of states, so this spells it out.
The sums are taken in the same order as in plain Python, and give the same floats.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from reference._fast.exponents import HIGH, LOW

FLOAT, INTEGER, LANE = ir.DoubleType(), ir.IntType(64), ir.IntType(32)


class Block:
    """Writes the instructions for `lanes` neighbouring states, from the state `first` on."""

    def __init__(self, builder: Any, size: int, first: int, lanes: int) -> None:
        self.builder, self.size, self.first, self.lanes = builder, size, first, lanes

    def load(self, array: Any, line: Any = None) -> Any:
        return self.builder.load(self._address(array, line), align=8)

    def store(self, vector: Any, array: Any, line: Any = None) -> None:
        self.builder.store(vector, self._address(array, line), align=8)

    def repeat(self, value: Any) -> Any:
        empty = ir.VectorType(value.type, self.lanes)(None)
        one = self.builder.insert_element(empty, value, LANE(0))
        return self.builder.shuffle_vector(one, empty, ir.VectorType(LANE, self.lanes)(None))

    def variable(self, value: Any) -> Any:
        return cgutils.alloca_once_value(self.builder, self.repeat(value))

    def sources(self, values: Any) -> Iterator[tuple[Any, Any]]:
        """The body of a loop over the states j, with values[j] in every lane."""
        with cgutils.for_range(self.builder, INTEGER(self.size)) as loop:
            yield loop.index, self.repeat(self.builder.load(self.builder.gep(values, [loop.index])))

    def _address(self, array: Any, line: Any) -> Any:
        place = INTEGER(self.first)
        if line is not None:
            place = self.builder.add(place, self.builder.mul(line, INTEGER(self.size)))
        vector = ir.VectorType(array.type.pointee, self.lanes)
        return self.builder.bitcast(self.builder.gep(array, [place]), vector.as_pointer())


def replacements(size: int, dense: bool) -> dict[str, Any]:
    """What compiled code calls in place of the functions with these names."""

    def call(write: Callable[..., Any], lanes: int, *types: Any) -> tuple[Any, Any]:
        """The signature and the code of a function that returns whether any block is flagged."""

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointers = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, numba.types.Array)
                else value
                for kind, value in zip(types, arguments, strict=True)
            ]
            flagged = cgutils.false_bit
            for first in range(0, size, lanes):
                block = Block(builder, size, first, min(lanes, size - first))
                if (flag := write(builder, block, *pointers)) is not None:
                    flagged = builder.or_(flagged, flag)
            return flagged

        return numba.boolean(*types), generate

    # As many lanes as keep a block in the sixteen registers of AVX2.
    found = {"out_of_range": intrinsic(lambda _, g: call(_out_of_range, 16, g))}
    if not dense:
        return found | {"best_steps": _best_sparse_steps}
    return found | {
        "sum_steps": intrinsic(lambda _, s, v, w, j, k, n: call(_sum_steps, 32, s, v, w, j, k, n)),
        "count_steps": intrinsic(
            lambda _, c, v, o, w, j, k: call(_count_steps, 32, c, v, o, w, j, k)
        ),
        "best_steps": intrinsic(
            lambda _, b, c, v, w, j, k, n: call(_best_steps, 16, b, c, v, w, j, k, n)
        ),
    }


def _best_sparse_steps(
    best: Any, chosen: Any, values: Any, w: Any, source: Any, target: Any, size: int
) -> None:
    """`best_steps` with no branch to guess wrong."""
    for k in range(size):
        best[k], chosen[k] = -math.inf, 0
    for t in range(len(w)):
        j, k = source[t], target[t]
        score, top = values[j] + w[t], best[k]
        best[k], chosen[k] = score if score > top else top, _pick(score > top, j, chosen[k])


def _typed_pick(typing_context: Any, condition: Any, one: Any, other: Any) -> Any:
    """`one if condition else other`, marked so that LLVM does not turn it into a branch."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        picked = builder.select(*arguments)
        picked.set_metadata("unpredictable", builder.module.add_metadata([]))
        return picked

    return numba.int64(numba.boolean, numba.int64, numba.int64), generate


_pick: Any = intrinsic(_typed_pick)


def _out_of_range(b: Any, block: Block, g: Any) -> Any:
    values = block.load(g)
    high, low, some = (
        b.fcmp_ordered(sign, values, block.repeat(FLOAT(limit)))
        for sign, limit in [(">", HIGH), ("<", LOW), (">", 0.0)]
    )
    bits = ir.IntType(block.lanes)
    return b.icmp_unsigned("!=", b.bitcast(b.or_(high, b.and_(low, some)), bits), bits(0))


def _sum_steps(b: Any, block: Block, sums: Any, values: Any, w: Any, *_: Any) -> None:
    total = block.variable(FLOAT(-0.0))  # Adding to -0 is no work, unlike adding to 0.
    for j, value in block.sources(values):
        b.store(b.fadd(b.load(total), b.fmul(value, block.load(w, j))), total)
    block.store(b.load(total), sums)


def _count_steps(
    b: Any, block: Block, counts: Any, values: Any, others: Any, w: Any, *_: Any
) -> None:
    other = block.load(others)
    for j, value in block.sources(values):
        more = b.fmul(b.fmul(value, block.load(w, j)), other)
        block.store(b.fadd(block.load(counts, j), more), counts, j)


def _best_steps(b: Any, block: Block, best: Any, chosen: Any, values: Any, w: Any, *_: Any) -> None:
    top, state = block.variable(FLOAT(-math.inf)), block.variable(INTEGER(0))
    for j, value in block.sources(values):
        score, so_far = b.fadd(value, block.load(w, j)), b.load(top)
        better = b.fcmp_ordered(">", score, so_far)
        b.store(b.select(better, score, so_far), top)
        b.store(b.select(better, block.repeat(j), b.load(state)), state)
    block.store(b.load(top), best)
    block.store(b.load(state), chosen)
