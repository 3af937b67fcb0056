"""Get an outcome for every call, going on in a fresh process after each accident."""

from __future__ import annotations

import json
import marshal
import signal
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from grader.errors import GraderError
from grader.judge.case import Accident, Call, Outcome
from grader.run.limits import LOADING_FACTOR, TICK_SECONDS, Allowance, Limits, Meter, Watch
from grader.run.process import Process
from grader.run.program import Program, UngradableError

MOST_RUNAWAY_STATEMENTS = 10
MOST_NOTES = 20
LONGEST_TEXT = 2_000
STARTING_SECONDS = 60
LIBRARY_MEMORY = 256 << 20
# Once a method has run away, its other groups are held to this share of their time.
SECOND_CHANCE = 0.25

_SIGKILL = 9
_decode = json.JSONDecoder().raw_decode
_Packed = tuple[str, str, list[bytes], bytes, int]
_packed: WeakKeyDictionary[Call, _Packed] = WeakKeyDictionary()

Launch = Callable[[bytes], Process]


class _StopError(Exception):
    def __init__(self, accident: Accident) -> None:
        self.outcome = Outcome(accident=accident)


class Session:
    """The runs of one program. It remembers which top-level statements to leave out."""

    def __init__(
        self, program: Program, limits: Limits, launch: Launch, meter: Callable[[int], Meter]
    ) -> None:
        self._program = program
        self._limits = limits
        self._launch = launch
        self._meter = meter
        self._skip: list[str] = []
        self._ran_away: set[str] = set()
        self._notes: dict[str, None] = {}

    @property
    def notes(self) -> tuple[str, ...]:
        """What went wrong at the top level of the files."""
        return tuple(self._notes)[:MOST_NOTES]

    def run(self, batches: Sequence[Sequence[Call]]) -> dict[Call, Outcome]:
        """Once a call has to be stopped, the rest of its batch is not run."""
        outcomes: dict[Call, Outcome] = {}
        batch_of = {call: batch for batch in batches for call in batch}
        while pending := deque(call for call in batch_of if call not in outcomes):
            place, stop = self._run_process(pending, outcomes)
            if stop is None:
                continue
            if place:
                self._leave_out(place, stop)
                continue
            if stop.accident in (Accident.TOO_SLOW, Accident.ASLEEP):
                self._ran_away.add(pending[0].task)
            outcomes[pending[0]] = stop
            for call in batch_of[pending[0]]:
                outcomes.setdefault(call, Outcome(accident=Accident.NOT_RUN))
        return outcomes

    def _leave_out(self, place: str, stop: Outcome) -> None:
        if ", line " not in place:
            raise UngradableError(f"{place} could not even be parsed within the limits.")
        if place in self._skip or len(self._skip) == MOST_RUNAWAY_STATEMENTS:
            raise UngradableError(f"Its top-level code keeps running away, last at {place}.")
        self._skip.append(place)
        self._notes[f"{place} was left out: {(stop.accident or Accident.CRASH).value}"] = None

    def _seconds(self, call: Call) -> float:
        return self._limits.seconds(call) * (SECOND_CHANCE if call.task in self._ran_away else 1)

    def _run_process(
        self, pending: deque[Call], outcomes: dict[Call, Outcome]
    ) -> tuple[str, Outcome | None]:
        """Answer pending calls until one has to be stopped. Gives the top-level statement that
        was running then, if any, and the accident."""
        memory = self._limits.memory(max(call.work for call in pending))
        job = {
            "sources": self._program.sources,
            "entries": self._program.entries,
            "skip": self._skip,
            "memory": memory,
            "calls": [_pack(call) for call in pending],
        }
        process = self._launch(marshal.dumps(job))
        reader = _Reader(process, Watch(self._meter(process.pid), memory + LIBRARY_MEMORY))
        phase, place, stop = "starting", "", None
        whole = statement = Allowance(STARTING_SECONDS)
        try:
            while pending:
                allowances = (statement, whole) if place else (whole,)
                kind, content = reader.receive(Limits.answer_bytes(pending[0].work), allowances)
                if kind == "started" and phase == "starting":
                    phase, whole = "loading", Allowance(self._limits.cpu_seconds * LOADING_FACTOR)
                elif kind == "at" and isinstance(content, str):
                    place, statement = _text(content), Allowance(self._limits.cpu_seconds)
                elif kind == "note" and isinstance(content, str):
                    if len(self._notes) < MOST_NOTES:
                        self._notes[_text(content)] = None
                elif kind == "spent" and isinstance(content, float):
                    if content > whole.seconds:
                        raise _StopError(Accident.TOO_SLOW)
                elif kind == "loaded" and phase == "loading":
                    phase, whole = "calling", Allowance(self._seconds(pending[0]))
                elif kind == "outcome" and phase == "calling":
                    outcome = _read_outcome(content)
                    outcomes[pending.popleft()] = outcome
                    place, whole = "", Allowance(self._seconds(pending[0]) if pending else 0)
                else:
                    raise _StopError(Accident.MEMORY if kind == "memory" else Accident.CRASH)
        except _StopError as error:
            stop = error.outcome
        finally:
            status = process.stop(ended=reader.ended)
        if stop and (phase == "starting" or status == -_SIGKILL):
            raise GraderError("The student's process did not start, or was killed from outside.")
        if reader.overdrawn is whole:
            place = ""
        if stop and phase == "loading" and not place:
            raise UngradableError("Its top-level code could not be loaded within the limits.")
        if stop and status is not None:
            stop = Outcome(accident=Accident.CRASH, message=_ending(status))
        return place, stop


class _Reader:
    """The messages of a process, which may be anything at all."""

    def __init__(self, process: Process, watch: Watch) -> None:
        self._process = process
        self._watch = watch
        self._lines: deque[bytes] = deque()
        self._partial = bytearray()
        self.ended = False
        self.overdrawn: Allowance | None = None

    def receive(self, most_bytes: int, allowances: Sequence[Allowance]) -> tuple[Any, Any]:
        while not self._lines:
            if len(self._partial) > most_bytes:
                raise _StopError(Accident.TOO_LARGE)
            self._fill(allowances)
        line = self._lines.popleft()
        if len(line) > most_bytes:
            raise _StopError(Accident.TOO_LARGE)
        try:
            kind, content = _decode(line.decode())[0]
        except RecursionError:
            raise _StopError(Accident.TOO_LARGE) from None
        except (ValueError, TypeError):
            raise _StopError(Accident.CRASH) from None
        return kind, content

    def _fill(self, allowances: Sequence[Allowance]) -> None:
        overdrawn = self._watch.check(*allowances)
        if overdrawn:
            self.overdrawn, accident = overdrawn
            raise _StopError(accident)
        chunk = self._process.read(TICK_SECONDS)
        if chunk == b"":
            self.ended = True
            raise _StopError(Accident.CRASH)
        if chunk:
            self._partial += chunk
            if b"\n" in chunk:
                *lines, self._partial = self._partial.split(b"\n")
                self._lines.extend(map(bytes, lines))


def _pack(call: Call) -> _Packed:
    packed = _packed.get(call)
    if packed is None:
        other = [call.arguments["other"]] if "other" in call.arguments else []
        models = [] if call.model is None else [call.model, *other]
        arguments = {**call.arguments, "other": None} if models[1:] else call.arguments
        frozen = [_freeze(json.dumps(model)) for model in models]
        packed = (
            call.class_name,
            call.method_name,
            frozen,
            _freeze(json.dumps(arguments)),
            call.draws,
        )
        _packed[call] = packed
    return packed


@lru_cache(maxsize=256)
def _freeze(text: str) -> bytes:
    """By way of JSON, so that no two rows are one object. A job holds equal models only once."""
    return marshal.dumps(json.loads(text))


def _read_outcome(content: Any) -> Outcome:
    try:
        if "accident" not in content:
            return Outcome(content["answer"])
        texts = (_text(content.get(name, "")) for name in ("error", "message", "traceback"))
        return Outcome(content.get("answer"), Accident[content["accident"]], *texts)
    except (KeyError, TypeError, AttributeError):
        raise _StopError(Accident.CRASH) from None


def _text(text: str) -> str:
    """Short, and free of lone surrogates, which no file can hold."""
    return text[:LONGEST_TEXT].encode(errors="replace").decode()


def _ending(status: int) -> str:
    with suppress(ValueError):
        return signal.Signals(-status).name
    return f"exit status {status}"
