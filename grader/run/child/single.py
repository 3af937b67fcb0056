"""A fresh interpreter for one job, where forking from a server is not possible."""

from __future__ import annotations

import marshal
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

from grader.run.child import setup
from grader.run.child.worker import work


def main(settings: dict[str, Any], guard: Callable[[], None] | None = None) -> None:
    job = marshal.load(sys.stdin.buffer)
    lifeline, output = os.dup(0), os.fdopen(os.dup(1), "wb")
    setup.detach_standard_streams(os.open(os.devnull, os.O_RDWR))
    setup.offer_libraries(settings)
    # On Windows a pending read on a pipe can block the loading of extension modules.
    if sys.platform != "win32":
        threading.Thread(target=_exit_with_grader, args=[lifeline], daemon=True).start()
    setup.limit_memory(setup.address_space() + job["memory"])
    if guard:
        guard()
    work(job, output)


def _exit_with_grader(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(1)
