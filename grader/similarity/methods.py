"""The graded methods that a submission holds, each with the fragments of all that it calls."""

import ast
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from grader.core.errors import InputError
from grader.core.load import syntax
from grader.core.load.statements import bound_names
from grader.core.run.sources import holds_code, read_sources
from grader.similarity.fragments import Fragmenter, Fragments

MOST_CHARACTERS = 200_000  # of one submission's code


@dataclass(frozen=True)
class Method:
    place: str  # its file or cell
    first_line: int
    code: tuple[str, ...]
    own: Fragments
    fragments: frozenset[int]  # with those of its helpers


Methods = dict[str, Method]  # by the path of each, such as "HMM.viterbi"


def read_methods(
    files: Mapping[str, bytes], graded: Collection[str], given: Collection[str]
) -> Methods:
    """`graded` are paths, and `given` the names of the functions that came with the template."""
    functions: dict[str, tuple[str, list[str], ast.FunctionDef]] = {}
    helpers: set[str] = set()
    for label, lines, statement in _statements(files):
        # As in a notebook: `HMM.viterbi = viterbi`.
        value = statement.value if isinstance(statement, ast.Assign) else None
        if function := functions.get(f"{label}:{getattr(value, 'id', '')}"):
            functions[ast.unparse(statement).partition(" = ")[0]] = function
        owner = f"{statement.name}." if isinstance(statement, ast.ClassDef) else ""
        for node in statement.body if isinstance(statement, ast.ClassDef) else [statement]:
            if isinstance(node, ast.FunctionDef) and not isinstance(node.body[-1], ast.Raise):
                found = label, lines, node
                functions[owner + node.name] = functions[f"{label}:{node.name}"] = found
            if isinstance(node, ast.FunctionDef | ast.Assign):
                helpers |= bound_names(node)
    helpers -= set(given)
    read: dict[ast.FunctionDef, Fragmenter] = {}
    methods = {}
    for path in (each for each in graded if each in functions):
        label, lines, node = functions[path]
        reached = [node]
        with suppress(RecursionError):
            for each in reached:  # grows as helpers are found
                read[each] = read.get(each) or Fragmenter(each, helpers)
                for name in sorted(read[each].used):
                    helper = functions.get(f"{label}:{name}") or functions.get(name)
                    reached += [helper[2]] if helper and helper[2] not in reached else []
            first = node.body[1] if ast.get_docstring(node) and node.body[1:] else node
            code = tuple(lines[first.lineno - 1 : node.end_lineno])
            fragments = frozenset().union(*(read[each].fragments for each in reached))
            methods[path] = Method(label, first.lineno, code, read[node].fragments, fragments)
    return methods


def _statements(files: Mapping[str, bytes]) -> Iterator[tuple[str, list[str], ast.stmt]]:
    code = {name: text for name, text in files.items() if holds_code(name, text.lstrip)}
    room = MOST_CHARACTERS
    with suppress(InputError, MemoryError):
        for _, _, cells in read_sources(code)[0].values():
            for label, first, text in cells:
                if len(text) <= room and ("def " in text or "=" in text):
                    room, text = room - len(text), "\n" * (first - 1) + text
                    with warnings.catch_warnings(action="ignore"):
                        parsed = list(syntax.parse(text, lambda *_: None, {}))
                    lines = text.split("\n")
                    yield from ((label, lines, each) for each in parsed)
