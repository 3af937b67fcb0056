"""Put a handout or a solution in its folder and zip, replacing only an unchanged earlier one."""

import re
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from grader.core.atomic import write_file, zipped
from grader.core.errors import InputError
from grader.files.manifest import Manifest
from grader.files.tree import UNREADABLE

HANDOUT, SOLUTION = "handout", "solution"
MANIFEST = "selfcheck/data/manifest.json"

_MANIFESTS = {HANDOUT: MANIFEST, SOLUTION: ".model-solution.json"}
_IGNORED = re.compile(r"(^|/)(__pycache__/.*|\.DS_Store|Thumbs\.db|\.[0-9a-f]{16}\.part)$")

Readers = Mapping[str, Callable[[], bytes]]  # by the name of a file


class Destination:
    def __init__(self, folder: Path, kind: str = HANDOUT) -> None:
        self._kind, self._manifest = kind, _MANIFESTS[kind]
        self.folder = folder.resolve() if folder.name in ("", "..") else folder
        if not self.folder.name or self.folder.is_file() or self.folder.suffix.lower() == ".zip":
            raise InputError(f"--out takes a new folder, not {folder}. The zip goes beside it.")
        self.zip = self.folder.with_name(f"{self.folder.name}.zip")

    def check(self) -> None:
        other = SOLUTION if self._kind == HANDOUT else HANDOUT
        for place in (self.folder.resolve(), self.zip.resolve()):
            for folder in (place, *place.parents):
                if (folder / _MANIFESTS[other]).exists():
                    raise InputError(
                        f"{folder} is a {other}, and a {self._kind} is never written into one. "
                        "Choose an --out outside it."
                    )
        for path, edited in [
            (self.folder, _first_edited(self._present(), self._manifest)),
            (self.zip, self._edited_in_zip()),
        ]:
            if edited:
                raise InputError(
                    f"{path} holds {edited}, which is not as an earlier {self._kind} left it, so "
                    "nothing was written. Choose another --out, or move it away."
                )

    def write(self, files: Mapping[str, bytes]) -> None:
        self.check()
        present = {name: read() for name, read in self._present().items() if name != self._manifest}
        # A run that is stopped halfway leaves files of both handouts.
        write_file(self.folder / self._manifest, Manifest.of(files, present).as_bytes())
        for name in present.keys() - files.keys():
            (self.folder / name).unlink()
        whole = {**files, self._manifest: Manifest.of(files).as_bytes()}
        for name, content in whole.items():
            write_file(self.folder / name, content)
        write_file(self.zip, zipped({f"{self.folder.name}/{n}": each for n, each in whole.items()}))

    def _present(self) -> Readers:
        paths = {path.relative_to(self.folder).as_posix(): path for path in self.folder.rglob("*")}
        return {
            name: path.read_bytes
            for name, path in sorted(paths.items())
            if (path.is_symlink() or not path.is_dir()) and not _IGNORED.search(name)
        }

    def _edited_in_zip(self) -> str | None:
        if not self.zip.exists():
            return None
        with suppress(*UNREADABLE), zipfile.ZipFile(self.zip) as archive:
            inside = f"{self.folder.name}/"
            return _first_edited(
                {
                    name.removeprefix(inside): partial(archive.read, name)
                    for name in archive.namelist()
                },
                self._manifest,
            )
        return "something else"


def _first_edited(files: Readers, own: str) -> str | None:
    """The first file that is not as the manifest among them has it."""
    manifest = Manifest.read(files[own]() if own in files else b"")
    edited = (n for n, read in files.items() if n != own and manifest.is_edited(n, read()))
    return next(edited if manifest.hashes else iter(files), None)
