"""Reads the files of one submission that may hold an answer, within limits."""

import io
import posixpath
import re
import zipfile
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import count

import msgspec

from grader.core.run.sources import holds_code
from grader.core.written import MOST_DOCUMENT_BYTES, is_document
from grader.files.tree import UNREADABLE, File, Folder, Node, from_zip, walk

MAX_NOTEBOOK_BYTES = 100 * 2**20
MAX_ZIP_BYTES = 200 * 2**20
MAX_ZIP_ENTRIES = 100_000
MAX_ZIP_DEPTH = 3
# For one student: all that is read, and the answer files that are kept.
MAX_READ_BYTES = 400 * 2**20
MAX_KEPT_BYTES = 5 * 2**20
MAX_FILES = 2000
_ENOUGH_TO_TELL = 2**16

_CODE = re.compile(r"\.(py|ipynb)(([-_ ]*\(?\d+\)?)?\.(txt|json))?$", re.IGNORECASE)
_OPENS_OBJECT = re.compile(rb"(\xef\xbb\xbf)?\s*\{")
_SHEET = re.compile(r"(\.csv)?\.(csv|tsv|xlsx|txt)$", re.IGNORECASE)
ZIP = re.compile(r"\.zip$", re.IGNORECASE)
OTHER_ARCHIVE = re.compile(r"\.(rar|7z|tgz|tar|(tar(-\d+)?\.)?(gz|bz2|xz))$", re.IGNORECASE)


@dataclass(frozen=True)
class AnswerFiles:
    """What the files that we look for are called."""

    names: Collection[str]
    # Whether PDFs, texts and the like are kept too, for a person to mark.
    with_documents: bool = False

    @property
    def suffix(self) -> re.Pattern[str]:
        return _CODE if any(map(_CODE.search, self.names)) else _SHEET

    def named(self, name: str) -> bool:
        return any(name.casefold() == wanted.casefold() for wanted in self.names)

    def resembles(self, name: str) -> bool:
        """Whether the name is like `hmm (2).py`, or a notebook's."""
        name = name.casefold()
        return bool(self.suffix.search(name)) and (
            name.startswith(self.stems) or name.endswith(".ipynb")
        )

    def may_be_in(self, file: File, path: str) -> bool:
        """Whether the file may hold an answer, by its name or, if that was changed, its content."""
        if self.suffix is _CODE:
            return holds_code(path, lambda: file.peek(_ENOUGH_TO_TELL))
        return bool(self.suffix.search(path))

    def seems_to_be_in(self, file: File) -> bool:
        """Whether it is a sheet, or code with a class named like `HMM` for hmm.py."""
        if self.suffix is _SHEET:
            return bool(_SHEET.search(file.name)) and not file.name.endswith(".txt")
        code = file.peek(_ENOUGH_TO_TELL).lower() if _CODE.search(file.name) else b""
        return any(f"class {stem}".encode() in code for stem in self.stems)

    @property
    def stems(self) -> tuple[str, ...]:
        return tuple(name.partition(".")[0].casefold() for name in self.names)


class _Refused(Exception):
    """One file cannot be read. The text follows its name."""


class _TooMuch(Exception):
    """The submission as a whole is past a limit."""


class Contents:
    """One student's files, with nested zips opened."""

    def __init__(self, nodes: Iterable[Node], answers: AnswerFiles) -> None:
        self.files: dict[str, bytes] = {}
        self.other_files: list[str] = []
        self.problems: list[str] = []
        self._answers = answers
        self._seen = self._read = self._kept = self._documents = 0
        try:
            self._add_all(nodes, "", depth=0)
        except _TooMuch as limit:
            self.files.clear()
            self.problems.append(f"The submission holds more than {limit}.")
        if not self.files:
            self.problems += [
                f"{path} was not opened, as only zip archives are."
                for path in self.other_files
                if OTHER_ARCHIVE.search(path) and not re.search(r"\.f\w*a\.gz$", path)
            ]

    def _add_all(self, nodes: Iterable[Node], prefix: str, depth: int) -> None:
        files = [found for node in nodes for found in walk(node)]
        by_path = dict(files)
        for path, file in files:
            self._seen += 1
            if self._seen > MAX_FILES:
                raise _TooMuch(f"{MAX_FILES:,} files")
            try:
                self._add(prefix + path, _target(path, file, by_path), depth)
            except _Refused as reason:
                self.other_files.append(prefix + path)
                self.problems.append(f"{prefix}{path} {reason}.")

    def _add(self, path: str, file: File, depth: int) -> None:
        if file.problem:
            raise _Refused(file.problem)
        if file.open and ZIP.search(path):
            if depth == MAX_ZIP_DEPTH:
                raise _Refused(f"lies inside {MAX_ZIP_DEPTH} other zips")
            self._add_all([_unzip(self._bytes(file, MAX_ZIP_BYTES))], f"{path}/", depth + 1)
        elif not (file.open and self._answers.may_be_in(file, path)):
            if file.open and self._answers.with_documents and is_document(path):
                self._keep_document(path, file)
            else:
                self.other_files.append(path)
        elif path.lower().endswith(".ipynb") or _OPENS_OBJECT.match(file.peek(64)):
            self._keep(path, _without_outputs(self._bytes(file, MAX_NOTEBOOK_BYTES)))
        else:
            self._keep(path, self._bytes(file, MAX_KEPT_BYTES))

    def _bytes(self, file: File, limit: int) -> bytes:
        assert file.open
        if file.size > limit:
            raise _Refused(f"is larger than {limit >> 20} MB")
        self._read += file.size
        if self._read > MAX_READ_BYTES:
            raise _TooMuch(f"{MAX_READ_BYTES >> 20} MB of zips and notebooks")
        try:
            with file.open() as stream:
                return stream.read(file.size + 1)
        except UNREADABLE as error:
            raise _Refused("is damaged or cannot be read") from error

    def _keep(self, path: str, content: bytes) -> None:
        self._kept += len(content)
        if self._kept > MAX_KEPT_BYTES:
            raise _TooMuch(f"{MAX_KEPT_BYTES >> 20} MB of code or sheets")
        self._store(path, content)

    def _keep_document(self, path: str, file: File) -> None:
        if self._documents + file.size > MOST_DOCUMENT_BYTES:
            # In its place, so that the marker hears of it and another upload counts as a change.
            self._store(f"{path}.txt", b"%d bytes, too many to keep. See the download." % file.size)
            raise _Refused(f"was not kept, as documents may take {MOST_DOCUMENT_BYTES >> 20} MB")
        self._documents += file.size
        self._store(path, self._bytes(file, MOST_DOCUMENT_BYTES))

    def _store(self, path: str, content: bytes) -> None:
        # A zip, or a platform, can hold two files of one name. Neither may hide the other.
        for copy in count(1):
            free = path if copy == 1 else f"copy {copy}/{path}"
            if self.files.setdefault(free, content) == content:
                return


def inside_zip(file: File) -> Folder:
    """What a zip holds; nothing if it is no zip, is damaged or is past a limit."""
    try:
        return _unzip(file.peek(MAX_ZIP_BYTES) if ZIP.search(file.name) else b"")
    except _Refused:
        return Folder("")


def _unzip(content: bytes) -> Folder:
    # Counted by their signatures, as zipfile would load every entry first.
    if content.count(b"PK\1\2") > MAX_ZIP_ENTRIES:
        raise _Refused(f"has more than {MAX_ZIP_ENTRIES:,} entries")
    try:
        return from_zip(zipfile.ZipFile(io.BytesIO(content)), "")
    except UNREADABLE as error:
        raise _Refused("is damaged, or is not a zip") from error


def _target(path: str, file: File, files: dict[str, File]) -> File:
    """What a link stands for, provided that it stays in the submission."""
    if not file.link:
        return file
    target = posixpath.normpath(posixpath.join(posixpath.dirname(path), file.link))
    if re.match(r"/|\.\.(/|$)|[A-Za-z]:", target):
        raise _Refused("is a link that leads out of the submission")
    return files.get(target, file)


def _without_outputs(notebook: bytes) -> bytes:
    """The notebook without its plots, since a class's worth of them would fill the memory."""
    try:
        parts = msgspec.json.decode(notebook.removeprefix(b"\xef\xbb\xbf"), type=_Object)
        cells = msgspec.json.decode(parts["cells"], type=list[_Object])
    except (ValueError, msgspec.MsgspecError, KeyError, RecursionError):
        return notebook
    blanks = {"outputs": msgspec.Raw(b"[]"), "attachments": msgspec.Raw(b"{}")}
    slim = [{key: blanks.get(key, value) for key, value in cell.items()} for cell in cells]
    # Widgets keep their pictures in the metadata.
    if b'"widgets"' in bytes(parts.get("metadata", b"")):
        parts["metadata"] = msgspec.Raw(b"{}")
    return msgspec.json.encode({**parts, "cells": slim})


_Object = dict[str, msgspec.Raw]
