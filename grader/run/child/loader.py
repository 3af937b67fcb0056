"""Import a student's files from memory, one top-level statement at a time.

A statement that fails is passed over, so demonstration code and missing imports cost nothing.
"""

from __future__ import annotations
import __future__

import ast
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType, TracebackType
from typing import Any

from grader.run.child import syntax

PACKAGE = "submission"  # lets `from .helper import x` work too
FRAMES_SHOWN = 5
LONGEST_MESSAGE = 300

_IMPORTS = (ast.Import, ast.ImportFrom)

Sources = dict[str, list[tuple[str, str]]]  # path -> (label, text) of the file, or of each cell
Send = Callable[[str, Any], None]


class Loader:
    def __init__(self, sources: Sources, skip: Collection[str], send: Send) -> None:
        self._sources = sources
        self._texts = dict(cell for cells in sources.values() for cell in cells)
        self._skip = skip
        self._send = send
        self._modules: dict[str, ModuleType] = {}
        self._classes: dict[tuple[str, str], type] = {}
        self._folder = ""
        self._place = ""

    def load_class(self, path: str, name: str) -> type | None:
        if path not in self._modules:
            self._folder = path[: path.rfind("/") + 1]
            import_module(PACKAGE)
            self._load(path)
        found = getattr(self._modules[path], name, None)
        # Demonstration code may have reused the name: `HMM = HMM(...)`.
        return found if isinstance(found, type) else self._classes.get((path, name))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if path:  # part of a real package, such as numpy
            return None
        relative = name.removeprefix(f"{PACKAGE}.").replace(".", "/")
        endings = (f"/{relative}.py", f"/{relative}/__init__.py")
        files = [file for file in self._sources if f"/{file}".endswith(endings)]
        beside = [file for file in files if f"/{file.removeprefix(self._folder)}" in endings]
        folder = any(f"/{relative}/" in f"/{file}" for file in self._sources)
        if not (files or folder or name == PACKAGE) or (not beside and _is_library(name)):
            return None
        origin = min(beside or files, key=len, default=None)
        return ModuleSpec(name, self, origin=origin, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self._modules.get(spec.origin or "")

    def exec_module(self, module: ModuleType) -> None:
        path = module.__spec__ and module.__spec__.origin
        if path and path not in self._modules:
            self._load(path, module)

    def describe(self, error: BaseException) -> dict[str, str]:
        """The exception, with a traceback of the student's own lines only."""
        frames = [
            f"{label}, line {line}, in {function}\n    {self._line(label, line)}"
            for label, line, function in _frames(error.__traceback__)
            if label in self._texts
        ]
        try:
            message = str(error)[:LONGEST_MESSAGE]
        except Exception:
            message = ""
        traceback = "\n".join(dict.fromkeys(frames[-FRAMES_SHOWN:]))
        return {"error": type(error).__name__, "message": message, "traceback": traceback}

    def _line(self, label: str, number: int) -> str:
        return "".join(self._texts[label].split("\n")[number - 1 : number]).strip()[
            :LONGEST_MESSAGE
        ]

    def _load(self, path: str, module: ModuleType | None = None) -> None:
        if module is None:
            module = ModuleType(f"{PACKAGE}.{path.rpartition('/')[2].partition('.')[0]}")
            sys.modules.setdefault(module.__name__, module)
        module.__file__ = path
        if not path.endswith("__init__.py"):
            module.__package__ = module.__name__.rpartition(".")[0] or PACKAGE
            module.__spec__ = None
        self._modules[path] = module
        outer = self._place
        for label, text in self._sources[path]:
            if self._enter(label):
                self._run_cell(module, label, text)
        self._enter(outer)

    def _enter(self, place: str) -> bool:
        """Tell the grader where we are, so that it can have a runaway statement left out."""
        self._place = place
        self._send("at", place)
        return place not in self._skip

    def _run_cell(self, module: ModuleType, label: str, text: str) -> None:
        def report(line: int, problem: str) -> None:
            self._send("note", f"{label}, line {line}: {problem}")

        exited = False
        for statement in _one_import_each(syntax.parse(text, report)):
            # What follows an exit never ran at home, so it must not replace what came before.
            is_scrap = exited and getattr(statement, "name", None) in vars(module)
            if is_scrap or not self._enter(f"{label}, line {statement.lineno}"):
                continue
            exited |= isinstance(self._run(statement, vars(module), label, report), SystemExit)
            if isinstance(statement, ast.ClassDef) and hasattr(module, statement.name):
                self._classes[str(module.__file__), statement.name] = vars(module)[statement.name]

    def _run(
        self, statement: ast.stmt, names: dict[str, Any], label: str, report: syntax.Report
    ) -> BaseException | None:
        try:
            # Unevaluated annotations cannot fail, whatever the student forgot to import.
            flags = __future__.annotations.compiler_flag
            exec(compile(ast.Module([statement], []), label, "exec", flags), names)
        except MemoryError:
            raise
        except BaseException as error:
            lines = [line for file, line, _ in _frames(error.__traceback__) if file == label]
            lines = lines or [getattr(error, "lineno", None) or statement.lineno]
            details = self.describe(error)
            problem = f"{details['error']}: {details['message']}".rstrip(": ")
            report(lines[-1], problem)
            if isinstance(statement, ast.ClassDef) and _drop_member(statement, lines, problem):
                self._run(statement, names, label, report)
            return error
        return None


def _is_library(name: str) -> bool:
    """A file in some other folder of the submission must not hide a library of the same name."""
    others = (finder for finder in sys.meta_path if not isinstance(finder, Loader))
    return "." not in name and any(finder.find_spec(name, None) for finder in others)


def _frames(traceback: TracebackType | None) -> Iterator[tuple[str, int, str]]:
    while traceback:
        code = traceback.tb_frame.f_code
        yield code.co_filename, traceback.tb_lineno or 1, code.co_name
        traceback = traceback.tb_next


def _one_import_each(statements: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """`import pandas, math` still imports math, and so does a `try` around two such lines."""
    for statement in statements:
        if isinstance(statement, _IMPORTS):
            for alias in statement.names:
                yield type(statement)(**{**vars(statement), "names": [alias]})
            continue
        yield statement
        if isinstance(statement, ast.Try) and all(isinstance(s, _IMPORTS) for s in statement.body):
            imports = list(_one_import_each(statement.body))
            yield from imports if len(imports) > 1 else ()


def _drop_member(definition: ast.ClassDef, lines: Sequence[int], problem: str) -> bool:
    """Take the statement that failed out of a class, so that its other methods survive."""
    for index, member in enumerate(definition.body):
        first = min(node.lineno for node in [member, *getattr(member, "decorator_list", [])])
        within = any(first <= line <= (member.end_lineno or first) for line in lines)
        if within and not isinstance(member, ast.Pass):
            stub = (
                syntax.stub(member.name, problem) if isinstance(member, ast.FunctionDef) else "pass"
            )
            definition.body[index] = ast.increment_lineno(ast.parse(stub).body[0], first - 1)
            return True
    return False
