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
_DOCSTRING = re.compile(r'""".*?"""', re.DOTALL)
_STUB = re.compile(r"^[ \t]+def (\w+)\([^()]*\)[^:\n]*:\s*raise NotImplementedError", re.MULTILINE)


class UngradableError(Exception):
    """No fair score can be given until someone has looked at the submission."""


@dataclass(frozen=True)
class Program:
    sources: Sources
    entries: dict[str, str]  # class name -> the file to load it from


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
    entries = {each.name: chosen for each in wanted if (chosen := _choose(each, texts))}
    if unreadable and any(
        each.name not in entries or _is_untouched(each, texts[entries[each.name]])
        for each in wanted
    ):
        raise UngradableError(f"{unreadable[0]} is damaged: it is not a notebook that can be read.")
    return Program(_with_import_names(sources, entries), entries)


def _cells(path: str, text: str) -> list[tuple[str, str]]:
    cells = enumerate(json.loads(text)["cells"], 1)
    code = [(n, "".join(cell["source"])) for n, cell in cells if cell["cell_type"] == "code"]
    return [(f"{path}, cell {n}", source) for n, source in code if not _CELL_MAGIC.match(source)]


def _intended_name(path: str) -> str:
    stem = re.sub(r"\.(py|py\.txt|ipynb)$", "", PurePosixPath(path).name, flags=re.IGNORECASE)
    return f"{_COPY_MARK.sub('', stem)}.py"


def _with_import_names(sources: Sources, entries: dict[str, str]) -> Sources:
    """Let `import helper` find "helper-1.py" or "helper.py.txt"."""
    renamed = {
        str(PurePosixPath(path).with_name(_intended_name(path))): sources[path]
        for path in [*sources, *entries.values()]
        if not path.lower().endswith(".ipynb")
    }
    return {**renamed, **sources}


def _is_untouched(wanted: WantedClass, text: str) -> bool:
    # A method may also be filled in from outside the class, as is common in a notebook.
    if re.search(rf"^{wanted.name}\.\w+ *=", text, re.MULTILINE):
        return False
    body = re.split(r"(?m)^class ", _DOCSTRING.sub("", text).partition(f"class {wanted.name}")[2])[
        0
    ]
    return set(wanted.methods) <= set(_STUB.findall(body))


def _choose(wanted: WantedClass, texts: dict[str, str]) -> str | None:
    defines = re.compile(rf"^[ \t]*class +{wanted.name}\b", re.MULTILINE)
    named = [path for path in texts if _intended_name(path).lower() == wanted.file.lower()]
    defining = [path for path, text in texts.items() if defines.search(text)]
    # A file of the template's name may take its class from elsewhere: `from mine import X as HMM`.
    mentioning = [path for path in named if path not in defining and wanted.name in texts[path]]
    written = [path for path in defining if not _is_untouched(wanted, texts[path])]
    candidates = written or mentioning or defining
    candidates = [path for path in candidates if path in named] or candidates
    if not candidates:
        return None
    # A copy in a folder below, such as backup/, gives way; one in a folder beside does not.
    folder = PurePosixPath(min(candidates, key=lambda path: path.count("/"))).parent
    rivals = [path for path in candidates if folder not in PurePosixPath(path).parent.parents]
    if written and len({texts[path].strip() for path in rivals}) > 1:
        raise UngradableError(
            f"{' and '.join(rivals[:5])} each define {wanted.name}, and nothing tells which is "
            "meant. Keep one and grade again."
        )
    return min(rivals, key=len)
