"""The message and the frames of an exception that a student's code raised."""

from __future__ import annotations

from types import TracebackType

LONGEST_MESSAGE = 300


def message_of(error: BaseException) -> str:
    try:
        return str(error)[:LONGEST_MESSAGE]
    except Exception:
        return ""


def frames_of(traceback: TracebackType | None) -> list[tuple[str, int, str]]:
    frames = []
    while traceback:
        code = traceback.tb_frame.f_code
        frames.append((code.co_filename, traceback.tb_lineno or 1, code.co_name))
        traceback = traceback.tb_next
    return frames
