"""The student's code in a handout's folder: what is checked is what is packed."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.errors import InputError
from grader.handout.selfcheck.practice import FOLDER, Practice
from grader.run.program import CODE_ENDINGS, Program, UngradableError, find_program

PACK_SCRIPT = "pack.py"

_NOT_WORK = (FOLDER, "__MACOSX", "__pycache__", "site-packages", "node_modules")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


def read_work(folder: Path, practice: Practice) -> dict[str, bytes]:
    paths = {path.relative_to(folder).as_posix(): path for path in _code_files(folder)}
    paths.pop(PACK_SCRIPT, None)
    # The grader drops a notebook's outputs before it counts.
    sizes = {name: path.stat().st_size for name, path in paths.items() if path.suffix != ".ipynb"}
    if sum(sizes.values()) > practice.most_code_bytes:
        raise InputError(
            f"This folder holds more than the {practice.most_code_bytes >> 20} MB of code that the "
            f"grader takes. The largest file is {max(sizes, key=sizes.__getitem__)}. "
            "Move what is not your answer out of the folder."
        )
    return {name: paths[name].read_bytes() for name in sorted(paths)}


def _code_files(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if _may_hold_work(Path(parent, name))]
        paths = (Path(parent, name) for name in files if name.lower().endswith(CODE_ENDINGS))
        yield from (path for path in paths if path.is_file() and not path.name.startswith("."))


def _may_hold_work(folder: Path) -> bool:
    is_environment = any((folder / mark).exists() for mark in _ENVIRONMENT_MARKS)
    return not (is_environment or folder.name in _NOT_WORK or folder.name.startswith("."))


def program_of(files: Mapping[str, bytes], practice: Practice) -> Program:
    # This reads UTF-8 and UTF-16, with or without a byte order mark.
    texts = {
        name: each.decode(json.detect_encoding(each), "replace") for name, each in files.items()
    }
    program = find_program(texts, list(practice.classes))
    if not program.entries:
        wanted = " or ".join(f"{each.name} (from {each.file})" for each in practice.classes)
        raise UngradableError(f"No file in this folder has the class {wanted}.")
    return program
