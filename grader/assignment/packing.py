"""An assignment as files that stand alone: all that it names, and nothing else of its folder."""

from pathlib import Path, PureWindowsPath
from typing import Any

import tomlkit

from grader.assignment.assignment import ADAPTER, FILE_NAME, Assignment, read_with_base

_OWN_FILES = ("*.md", ADAPTER, "stubs/*.py", "solution/*.py")


def assignment_files(assignment: Assignment) -> dict[str, bytes]:
    """By path in the new folder. Rosters and results that lie beside them stay at home."""
    folder = assignment.folder
    files = {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for pattern in _OWN_FILES
        for path in folder.glob(pattern)
    }
    moved = {}
    named = [*assignment.models, *assignment.fasta, *assignment.own_cases.files]
    for number, name in enumerate(named, 1):
        # Any other name is of a model or sequence that comes with the product.
        if (folder / name).is_file():
            if not _is_portable(name):
                moved[name] = f"elsewhere/{number}/{Path(name).name}"
            files[Path(moved.get(name, name)).as_posix()] = (folder / name).read_bytes()
    settings = {**read_with_base(folder), "seed": assignment.settings.seed}
    files[FILE_NAME] = tomlkit.dumps(_renamed(settings, moved)).encode()
    return files


def _is_portable(name: str) -> bool:
    path = PureWindowsPath(name)
    return not (path.anchor or ".." in path.parts or "\\" in name)


def _renamed(settings: dict[str, Any], moved: dict[str, str]) -> dict[str, Any]:
    for group in settings.get("groups", {}).values():
        for key in {"models", "fasta", "excerpts"} & group.keys():
            group[key] = [moved.get(name, name) for name in group[key]]
        for example in group.get("examples", []):
            example["model"] = moved.get(example["model"], example["model"])
    return settings
