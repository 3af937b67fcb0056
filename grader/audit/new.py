"""A new assignment folder: a copy of another, with a fresh seed that passes the audit."""

import secrets
import shutil
import tempfile
from pathlib import Path

import tomlkit

from grader.assignment.assignment import FILE_NAME, SEED_BITS, builtin_assignments, load_assignment
from grader.assignment.models import ASSIGNMENTS
from grader.audit.audit import audit
from grader.core.errors import InputError
from grader.files.encoding import decode
from grader.sandbox.threads import Progress

SEEDS_TRIED = 4
STARTERS = ASSIGNMENTS / "starters"


def new_assignment(folder: Path, source: str, progress: Progress | None = None) -> list[str]:
    """Gives the audit's faults, which remain only where the source has them whatever the seed."""
    if folder.exists():
        raise InputError(f"{folder} exists already. Choose another name.")
    starter = STARTERS / source / FILE_NAME
    original = load_assignment(
        starter if starter.is_file() and not Path(source).exists() else source
    )
    if folder.resolve().is_relative_to(original.folder):
        raise InputError(f"{folder} is inside {original.folder}. Choose a place outside it.")
    settings = _written_out(original.folder)
    faults: list[str] = []
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as drafts:
        draft = Path(drafts, folder.name)
        # Contents only: the source may be a read-only install.
        for path in filter(Path.is_file, original.folder.rglob("[!.]*")):
            if "__pycache__" in path.parts:
                continue
            copy = draft / path.relative_to(original.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
        for _ in range(SEEDS_TRIED):
            settings["seed"] = secrets.randbits(SEED_BITS)
            (draft / FILE_NAME).write_text(tomlkit.dumps(settings), encoding="utf-8", newline="")
            # Only our own code and the instructor's runs here. A sheet has no code to audit.
            made = load_assignment(draft)
            if made.settings.sheet:
                break
            faults = audit(made, isolate=False, edits=0, progress=progress).faults
            if not faults:
                break
        draft.rename(folder)
    return faults


def _written_out(folder: Path) -> tomlkit.TOMLDocument:
    """The settings with their comments, and with all that `based_on` supplies there to edit."""
    own = tomlkit.parse(decode((folder / FILE_NAME).read_bytes()))
    if "based_on" not in own:
        return own
    settings = _written_out(builtin_assignments()[own.pop("based_on")])
    settings.update(own)
    return settings
