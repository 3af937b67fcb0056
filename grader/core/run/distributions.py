"""The files of the libraries that an assignment allows, as their metadata lists them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.machinery import all_suffixes
from pathlib import Path


@dataclass(frozen=True)
class Installed:
    modules: dict[str, str]  # the file or folder of each top-level module
    records: list[str]  # the folder of its metadata, where a library looks up its version
    binaries: list[str]  # the folders of the shared libraries that came with it


def canonical(name: str) -> str:
    """A distribution's name as installers compare it."""
    return re.sub(r"[-_.]+", "-", name).lower()


@cache
def with_dependencies(names: frozenset[str]) -> dict[str, Installed]:
    """Those of the distributions that are installed, and of all that they require, by name.

    A requirement for another platform counts too, as only a library could read its marker.
    """
    found = {}
    waiting = [(canonical(name), "") for name in sorted(names)]
    for name, extra in waiting:
        try:
            distribution = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            continue
        found[name] = _installed(distribution)
        waiting += sorted(set(_required(distribution.requires or [], extra)) - set(waiting))
    return found


def _required(requirements: list[str], extra: str) -> Iterable[tuple[str, str]]:
    """The name and the extra, or "", of each requirement that holds for an extra."""
    for requirement in requirements:
        only_for = re.findall(r"""extra\s*==\s*["'](.*?)["']""", requirement) or [""]
        parts = re.match(r"\s*([\w.-]+)\s*(?:\[(.*?)\])?", requirement)
        if parts and extra in map(canonical, only_for):
            for each in ["", *(parts[2] or "").split(",")]:
                yield canonical(parts[1]), canonical(each.strip())


def _installed(distribution: metadata.Distribution) -> Installed:
    tops = {file.parts[0] for file in distribution.files or []}
    # Debian's packages list their modules, and not their files.
    listed = (distribution.read_text("top_level.txt") or "").split()
    tops = tops or {name + suffix for name in listed for suffix in ["", *all_suffixes()]}
    installed = Installed({}, [], [])
    for top in sorted(tops):
        path = Path(str(distribution.locate_file(top))).absolute()
        name = top.partition(".")[0]
        is_package = top == name and (path / "__init__.py").exists()
        if name.isidentifier() and (is_package or (top[len(name) :] in all_suffixes())):
            if path.exists():
                installed.modules[name] = str(path)
        elif path.suffix == ".dist-info":
            installed.records.append(str(path))
        elif path.suffix == ".libs":
            installed.binaries.append(str(path))
    return installed
