"""Compiling a recursion with numba. Imported only when a process has enough work to repay it."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

from reference._fast import vectors

# The loops allocate nothing, so they need no reference counts.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def specialise(
    function: FunctionType, size: int, dense: bool, code_bytes: int
) -> Callable[..., Any]:
    """Compile `function` for one number of states, so that its inner loops can be unrolled."""
    if numba.config.DISABLE_JIT:
        return function
    helpers = {"width": _constant(size), "row": intrinsic(prefer_literal=True)(_row_on_stack)}
    copy = _with_globals(function, helpers | vectors.replacements(size, dense))
    # A cache file each: processes that add different variants to one file can mix them up.
    copy.__qualname__ = f"{function.__name__}_{size}_{'dense' if dense else 'sparse'}_{code_bytes}"
    compiled: Callable[..., Any]
    try:
        compiled = numba.njit(copy, cache=True, nogil=True, **OPTIONS)
    except RuntimeError:  # Neither the package's folder nor the user's cache is writable.
        compiled = numba.njit(copy, nogil=True, **OPTIONS)
    return compiled


def _with_globals(function: FunctionType, helpers: dict[str, Any]) -> FunctionType:
    """A copy that uses `helpers`, compiled forms of other functions, and arrays for lists."""
    names = function.__globals__ | helpers
    for name in function.__code__.co_names:
        if isinstance(names.get(name), FunctionType):
            names[name] = _helper(names[name])
        elif isinstance(names.get(name), list):
            names[name] = np.array(names[name])
    return FunctionType(function.__code__, names)


@functools.cache
def _helper(function: FunctionType) -> Any:
    return numba.njit(_with_globals(function, {}), no_cpython_wrapper=True, **OPTIONS)


def _constant(size: int) -> Any:
    """`width` in compiled code."""

    def give(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant(numba.intp, size)

    return intrinsic(lambda typing_context, table: (numba.types.literal(size)(table), give))


def _row_on_stack(typing_context: Any, size: Any, like: Any) -> Any:
    """`row` in compiled code. No array can overlap the stack, so a row can stay in registers."""
    number = numba.types.unliteral(like)

    def allocate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(number), size.literal_value)

    return numba.types.CPointer(number)(size, like), allocate
