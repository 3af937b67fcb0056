"""Find which of a submission's files holds each class. Nothing is parsed or run here."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from grader.run.child.loader import Sources

CODE_ENDINGS = (".py", ".py.txt", ".ipynb")

# What browsers and platforms add to a name that is taken: "hmm (2)", "hmm-1", "hmm-<uuid>".
_COPY_MARK = re.compile(r"( ?\(\d+\)|-\d+|-[0-9a-f-]{36})+$")
_CELL_MAGIC = re.compile(r"\s*%%(?!time|capture|writefile|file|prun)")
_RUN_MAGIC = re.compile(r"(?m)^%run +(?:-\w +)*(?:\./)?(\w+)\S*$")
_IMPORT_FROM_FOLDER = re.compile(r"\n *(?:from|import) +([\w.]+?)(?:\.| +import +)(\w+)\b(?!\.)")
_DOCSTRING_OR_COMMENT = re.compile(r'(?s)""".*?"""|#[^\n]*')
_STUB = r"[^()]*\)[^:\n]*:\s*(raise NotImplementedError|pass\b|\.\.\.)"


class UngradableError(Exception):
    """No fair score can be given until someone has looked at the submission."""


@dataclass(frozen=True)
class Program:
    sources: Sources
    entries: dict[str, str]  # class name -> the file to load it from
    # Classes that are not written, though their methods seem to be somewhere else.
    misplaced: tuple[str, ...] = ()

    @property
    def texts(self) -> list[str]:
        return [text for cells in self.sources.values() for _, text in cells]


@dataclass(frozen=True)
class WantedClass:
    name: str
    file: str  # its name in the template
    methods: tuple[str, ...]


def find_program(files: Mapping[str, str], wanted: list[WantedClass]) -> Program:
    sources: Sources = {}
    unreadable = []
    for path, text in sorted(files.items()):
        text = re.sub(r"\r\n?", "\n", text)
        if path.lower().endswith(".ipynb"):
            try:
                sources[path] = _cells(path, text)
            except (ValueError, KeyError, TypeError, RecursionError):
                unreadable.append(path)
        elif path.lower().endswith(CODE_ENDINGS):
            sources[path] = [(path, text)]
    texts = {path: "\n".join(text for _, text in cells) for path, cells in sources.items()}
    code = {path: _DOCSTRING_OR_COMMENT.sub("", text) for path, text in texts.items()}
    entries = {each.name: chosen for each in wanted if (chosen := _choose(each, code))}
    blank = [
        each for each in wanted if not _written(each, code.get(entries.get(each.name, ""), ""))
    ]
    if unreadable and blank:
        raise UngradableError(f"{unreadable[0]} is damaged: it is not a notebook that can be read.")
    everything = "\n".join(code.values())
    misplaced = tuple(each.name for each in blank if len(_filled_in(each, everything)) > 1)
    return Program(_with_import_names(sources, entries, everything), entries, misplaced)


def _cells(path: str, text: str) -> list[tuple[str, str]]:
    cells = enumerate(json.loads(text)["cells"], 1)
    code = [(n, "".join(cell["source"])) for n, cell in cells if cell["cell_type"] == "code"]
    return [
        (f"{path}, cell {n}", _RUN_MAGIC.sub(r"from \1 import *", source))
        for n, source in code
        if not _CELL_MAGIC.match(source)
    ]


def _intended_name(path: str) -> str:
    stem = re.sub(r"\.(py|py\.txt|ipynb)$", "", PurePosixPath(path).name, flags=re.IGNORECASE)
    return f"{_COPY_MARK.sub('', stem)}.py"


def _with_import_names(sources: Sources, entries: dict[str, str], code: str) -> Sources:
    """Let `import helper` find "helper-1.py", and `import hw3.helper` a file in no such folder.
    Where names clash, the file that is graded wins."""
    weakest_first = sorted(
        sources,
        key=lambda path: (
            path in entries.values(),
            f"/{path}".endswith(f"/{_intended_name(path)}"),
        ),
    )
    named = {
        str(PurePosixPath(path).with_name(_intended_name(path))): sources[path]
        for path in weakest_first
    }
    by_file = {PurePosixPath(path).name: cells for path, cells in named.items()}
    in_folders = {
        f"{folder.strip('.').replace('.', '/')}/{name}.py": by_file[f"{name}.py"]
        for folder, name in _IMPORT_FROM_FOLDER.findall(f"\n{code}")
        if f"{name}.py" in by_file and folder.strip(".") and f"{folder}.py" not in by_file
    }
    return {**in_folders, **sources, **named, **{path: sources[path] for path in entries.values()}}


def _filled_in(wanted: WantedClass, code: str) -> list[str]:
    return [name for name in wanted.methods if re.search(rf"def {name}\((?!{_STUB})", code)]


def _written(wanted: WantedClass, code: str) -> int:
    """How many of the graded methods the file's class seems to have."""
    classes = re.findall(rf"class +{wanted.name}\b(.*(?:\n(?!class ).*)*)", code)
    if not classes:
        borrowed = re.search(rf"(?m)import (.*\b{wanted.name}\b|\*)|^{wanted.name} *=", code)
        return len(wanted.methods) if borrowed else 0
    body = "\n".join(classes)
    # A method may also be inherited, or be filled in from outside, as is common in a notebook.
    inherited = [name for name in wanted.methods if body[:1] == "(" and f"def {name}(" not in body]
    assigned = re.findall(rf"\n{wanted.name}\.(\w+) *=", code)
    return len({*_filled_in(wanted, body), *inherited, *assigned} & set(wanted.methods))


def _choose(wanted: WantedClass, code: dict[str, str]) -> str | None:
    defines = re.compile(rf"^[ \t]*class +{wanted.name}\b", re.MULTILINE)
    named = [path for path in code if _intended_name(path).lower() == wanted.file.lower()]
    defining = [path for path, text in code.items() if defines.search(text)]
    written = {path: count for path in defining if (count := _written(wanted, code[path]))}
    # A file of the template's name may take its class from elsewhere: `from mine import X as HMM`.
    importing = [path for path in named if path not in defining and _written(wanted, code[path])]
    candidates = list(written) or importing or defining
    candidates = [path for path in candidates if path in named] or candidates
    if not candidates:
        return None
    # A copy in a folder below, such as backup/, gives way; one in a folder beside does not.
    folder = PurePosixPath(min(candidates, key=lambda path: path.count("/"))).parent
    rivals = [path for path in candidates if folder not in PurePosixPath(path).parent.parents]
    # Whatever its name, a file with more of the work in it is not passed over in silence.
    rivals += [
        path for path in written if written[path] > written[rivals[0]] and path not in rivals
    ]
    if written and len({code[path].strip() for path in rivals}) > 1:
        raise UngradableError(
            f"{' and '.join(rivals[:5])} each define {wanted.name}, and nothing tells which is "
            "meant. Keep one and grade again."
        )
    return min(rivals, key=len)
