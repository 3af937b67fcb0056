"""The student's code in a handout's folder: what is checked is what is packed."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from grader.core.errors import InputError
from grader.core.run.sources import holds_code
from grader.core.selfcheck.practice import FOLDER, Practice

SCRIPTS = ("check.py", "pack.py")
NOTEBOOK = "notebook.ipynb"

_NOT_WORK = (FOLDER, "__MACOSX", "__pycache__", "site-packages", "node_modules")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


def read_work(folder: Path, practice: Practice) -> dict[str, bytes]:
    paths = {path.relative_to(folder).as_posix(): path for path in _code_files(folder)}
    files = {name: paths[name].read_bytes() for name in sorted(paths) if name not in SCRIPTS}
    # The grader drops a notebook's outputs before it counts.
    sizes = {name: len(each) for name, each in files.items() if not each.lstrip().startswith(b"{")}
    if sum(sizes.values()) > practice.most_code_bytes:
        raise InputError(
            f"This folder holds more than the {practice.most_code_bytes >> 20} MB of code that the "
            f"grader takes. The largest file is {max(sizes, key=sizes.__getitem__)}. "
            "Move what is not your answer out of the folder."
        )
    return files


def _code_files(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if _may_hold_work(Path(parent, name))]
        for path in (Path(parent, name) for name in files if not name.startswith(".")):
            if path.is_file() and holds_code(path.name, partial(_beginning, path)):
                yield path


def _beginning(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(2**16)


def _may_hold_work(folder: Path) -> bool:
    is_environment = any((folder / mark).exists() for mark in _ENVIRONMENT_MARKS)
    return not (is_environment or folder.name in _NOT_WORK or folder.name.startswith("."))
