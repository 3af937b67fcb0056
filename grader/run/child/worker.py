"""Make the calls of one job and send back plain data, one JSON line for each message."""

from __future__ import annotations

import json
import marshal
import os
import random
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from functools import cache
from itertools import islice, starmap
from typing import Any, BinaryIO, NoReturn

from grader.run.child import setup
from grader.run.child.loader import Loader

MOST_ITEMS = 10_000_000  # taken from an iterator that was returned in place of a list
NOTABLE_SECONDS = 0.02
TABLES = ("transitions", "emissions", "rates")


class _NotDataError(Exception):
    pass


class _Worker:
    def __init__(self, job: dict[str, Any], output: BinaryIO) -> None:
        self._job = job
        self._output = output
        self._loader = Loader(job["sources"], job["skip"], self.send)
        self._encode = json.JSONEncoder(
            default=_plain, separators=(",", ":"), check_circular=False
        ).encode

    def send(self, kind: str, content: Any) -> None:
        self._write(self._encode([kind, content]))

    def _write(self, line: str) -> None:
        self._output.write(f"{line}\n".encode())
        self._output.flush()

    def run(self) -> None:
        self.send("started", None)
        sys.meta_path.insert(0, self._loader)
        setup.seed()
        entries = self._job["entries"]
        classes = {name: self._loader.load_class(path, name) for name, path in entries.items()}
        self.send("loaded", None)
        clock = time.process_time()
        for packed in self._job["calls"]:
            line = self._attempt(classes, packed)
            # The grader's watch is coarse. It is there for calls that never get this far.
            began, clock = clock, time.process_time()
            if clock - began > NOTABLE_SECONDS:
                self.send("spent", clock - began)
            self._write(line)

    def _attempt(self, classes: dict[str, type | None], packed: Sequence[Any]) -> str:
        class_name, method_name, models, arguments, draws = packed
        kind = classes.get(class_name)
        if kind is None or not hasattr(kind, method_name):
            what = f"class {class_name}" if kind is None else f"{class_name}.{method_name}"
            return self._encode(["outcome", {"accident": "ABSENT", "message": f"no {what}"}])
        try:
            outcome = _call(kind, method_name, models, marshal.loads(arguments), draws)
        except MemoryError:
            raise
        except NotImplementedError:
            outcome = {"accident": "NOT_WRITTEN"}
        except BaseException as error:
            outcome = {"accident": "ERROR", **self._loader.describe(error)}
        try:
            return self._encode(["outcome", outcome])
        except MemoryError:
            raise
        except BaseException as error:
            message = str(error) if isinstance(error, _NotDataError) else ""
            return self._encode(["outcome", {"accident": "NOT_DATA", "message": message}])


_pristine = cache(marshal.loads)


class _Model:
    """A student's model on fresh tables, which can tell whether those have been changed."""

    def __init__(self, kind: Any, packed: bytes) -> None:
        self._pristine, self._given = _pristine(packed), marshal.loads(packed)
        self.built = _apply(kind, self._given)
        # The constructor may write out what the tables imply, or keep tables of its own.
        self._as_built = self._pristine if self._given == self._pristine else deepcopy(self._given)
        self._own = [
            (kept, self._pristine[name])
            for name in TABLES
            if name in self._given
            and (kept := getattr(self.built, name, None)) is not self._given[name]
            and type(kept) is dict
            and not _changed(kept, self._pristine[name])
        ]

    def was_changed(self) -> bool:
        if any(starmap(_changed, self._own)):
            return True
        if self._given == self._as_built == self._pristine:
            return False
        return any(map(self._is_spoiled, self._given.keys() & TABLES))

    def _is_spoiled(self, name: str) -> bool:
        table = self._given[name]
        is_plain = set(map(type, table.values())) == {dict}  # reading a defaultdict adds to it
        return (is_plain and table != self._as_built[name]) or _changed(table, self._pristine[name])


def _call(
    kind: Any,
    method_name: str,
    packed_models: Sequence[bytes],
    arguments: dict[str, Any],
    draws: int,
) -> dict[str, Any]:
    models = [_Model(kind, packed) for packed in packed_models]
    method = getattr(models[0].built if models else kind, method_name)
    if len(models) > 1:
        arguments["other"] = models[1].built
    if draws:
        setup.seed()
        given = (*arguments.values(), random.Random(setup.SEED))
        answer = [method(*given) for _ in range(draws)]
    else:
        answer = _apply(method, arguments)
    if any(map(_Model.was_changed, models)):
        return {"answer": answer, "accident": "CHANGED_MODEL"}
    return {"answer": answer}


def _apply(function: Any, arguments: dict[str, Any]) -> Any:
    """Call by position where we can, since students rename parameters."""
    if "start" not in arguments and "end" not in arguments:
        return function(*arguments.values())
    named = {name: arguments[name] for name in ("start", "end") if name in arguments}
    return function(*(value for name, value in arguments.items() if name not in named), **named)


def _changed(table: dict[str, Any], pristine: dict[str, Any]) -> bool:
    """Writing out a zero, or a start row that was implied, leaves the model as it was."""
    try:
        return table != pristine and any(
            table[state].get(key, 0) != row.get(key, 0)
            for state, row in pristine.items()
            for key in {**row, **table[state]}
        )
    except (KeyError, TypeError, AttributeError, ValueError):
        return True


def _plain(value: Any) -> Any:
    """Whatever JSON does not know by itself, as something that it does."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "transitions"):
        return {name: getattr(value, name) for name in TABLES if hasattr(value, name)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (Sequence, Iterator)) or type(value).__module__ == "Bio.Seq":
        return list(islice(value, MOST_ITEMS))
    if hasattr(value, "__float__"):
        return float(value)
    raise _NotDataError(f"a {type(value).__name__}")


def work(job: dict[str, Any], output: BinaryIO) -> NoReturn:
    try:
        setup.silence()
        _Worker(job, output).run()
    except MemoryError:
        os.write(output.fileno(), b'["memory",null]\n')
    finally:
        os._exit(0)
