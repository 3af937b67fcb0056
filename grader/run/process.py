"""A process that runs one job, and the kind that starts from a fresh interpreter."""

from __future__ import annotations

import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Protocol, cast

from grader.run import interpreter

CHUNK = 1 << 18


class Process(Protocol):
    pid: int

    def read(self, timeout: float) -> bytes | None:
        """What it has sent: None for nothing yet, b"" once it has ended."""

    def stop(self, *, ended: bool) -> int | None:
        """Leave nothing of it running. Gives its exit status if it ended by itself."""


class SpawnedProcess:
    def __init__(self, command: Sequence[str], job: bytes) -> None:
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            cwd=os.path.abspath(os.sep),
            env=interpreter.environment(),
            start_new_session=True,
        )
        self.pid = self._process.pid
        self._chunks: queue.Queue[bytes] = queue.Queue(maxsize=64)
        # Windows cannot wait on a pipe with a timeout, so a thread does the waiting.
        self._pump = threading.Thread(target=self._exchange, args=[job], daemon=True)
        self._stopped = False
        self._pump.start()

    def _exchange(self, job: bytes) -> None:
        requests = cast(IO[bytes], self._process.stdin)
        answers = cast(IO[bytes], self._process.stdout)
        with requests, answers:
            with suppress(OSError):
                unsent = memoryview(job)
                while unsent:
                    unsent = unsent[requests.write(unsent) :]
            while not self._stopped and (chunk := answers.read(CHUNK)):
                self._chunks.put(chunk)
        self._chunks.put(b"")

    def read(self, timeout: float) -> bytes | None:
        try:
            return self._chunks.get(timeout=timeout)
        except queue.Empty:
            return None

    def stop(self, *, ended: bool) -> int | None:
        status = None
        if ended:
            with suppress(subprocess.TimeoutExpired):
                status = self._process.wait(2)
        self._stopped = True
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        while not self._chunks.empty():
            self._chunks.get()
        return status
