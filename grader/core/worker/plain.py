"""An answer as JSON, in whichever harmless form the student's code gave it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from numbers import Integral, Real
from typing import Any

MOST_ITEMS = 10_000_000  # taken from an iterator that was returned in place of a list
TABLES = ("transitions", "emissions", "rates")
ENDS = ("start", "end")


class NotDataError(Exception):
    pass


def _plain(value: Any) -> Any:
    """Whatever JSON does not know by itself, as something that it does."""
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if hasattr(type(value), "tolist"):
        return value.tolist()
    if isinstance(getattr(value, "transitions", None), Mapping):
        ends = [name for name in ENDS if isinstance(getattr(value, name, 0), (str, type(None)))]
        return {name: getattr(value, name) for name in [*TABLES, *ends] if hasattr(value, name)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (Sequence, Iterator)) or type(value).__module__ == "Bio.Seq":
        return list(islice(value, MOST_ITEMS))
    if hasattr(value, "__float__"):
        return float(value)
    raise NotDataError(f"a {type(value).__name__}")


encode = json.JSONEncoder(default=_plain, separators=(",", ":"), check_circular=False).encode
