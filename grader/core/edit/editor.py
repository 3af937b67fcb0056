"""Try edits on a student's loaded functions, in their own process."""

from __future__ import annotations

import ast
import dis
import gc
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import CodeType, FunctionType
from typing import Any

from grader.core.edit.edits import Edits
from grader.core.edit.nodes import TURN, built, changed
from grader.core.load.loader import FLAGS, Loader
from grader.core.load.statements import top_line

Key = tuple[str, int]  # a function's file or cell, and its line
# A function's key, and the number of its edit. A place below 0 is one of the edits of its text.
Address = tuple[str, int, int, int]
Number = tuple[int, int]
TEXT = -1

_CACHE = type(lru_cache(lambda: None))


@dataclass
class Function:
    """A method or a top-level function."""

    label: str
    owner: str  # its class, if any
    node: ast.FunctionDef
    objects: list[FunctionType]

    @cached_property
    def counting(self) -> ast.FunctionDef:
        """Its node, once its loops and calls count their turns."""
        return _counting(self.node)

    @cached_property
    def edits(self) -> Edits:
        names = self.objects[0].__globals__
        members = vars(names.get(self.owner, object))
        initial = getattr(members.get("__init__"), "__code__", None)
        steps = dis.get_instructions(initial) if initial else ()
        attributes = [each.argval for each in steps if each.opname == "STORE_ATTR"]
        helpers = [
            name
            for name, value in names.items()
            if isinstance(value, float)
            or (isinstance(value, FunctionType) and value.__globals__ is names)
        ]
        public = [name for name in members if not name.startswith("__")]
        return Edits(self.counting, [*attributes, *public], helpers)

    def compiled(self, node: ast.FunctionDef) -> CodeType:
        body: ast.stmt = changed(node, decorator_list=[], returns=None)
        if self.owner:  # for `super()` and private names
            body = ast.copy_location(changed(built(f"class {self.owner}: pass"), body=[body]), node)
        code: CodeType = compile(ast.Module([body], []), self.label, "exec", FLAGS)
        for name in filter(None, [self.owner, node.name]):
            code = next(c for c in code.co_consts if getattr(c, "co_name", "") == name)
        return code


class Editor:
    def __init__(self, loader: Loader, classes: dict[str, Any]) -> None:
        self._loader = loader
        self._classes = classes
        self.functions: dict[Key, Function] = {}
        objects = [each for each in gc.get_objects() if type(each) in (FunctionType, _CACHE)]
        own = {label for label, _ in loader.statements}
        self._caches = [each for each in objects if type(each) is _CACHE and _file(each) in own]
        by_place: dict[tuple[str, int], list[FunctionType]] = {}
        for each in objects:
            if type(each) is FunctionType and each.__code__.co_filename in own:
                by_place.setdefault((_file(each), each.__code__.co_firstlineno), []).append(each)
        for label, statement in loader.statements:
            for owner, node in _definitions(statement, ""):
                first = top_line(node)
                found = by_place.get((label, first), [])
                if found := [each for each in found if each.__code__.co_name == node.name]:
                    self._add(Function(label, owner, node, found))
        self.edits_after = lru_cache(maxsize=None)(self._edits_after)
        self._code = lru_cache(maxsize=4)(self._edited_code)

    def _add(self, function: Function) -> None:
        code = function.objects[0].__code__
        if set(code.co_freevars) <= {"__class__"}:  # a closure's code cannot be swapped
            self.functions[function.label, function.node.lineno] = function
            if _has_while(function.node):  # it may never end, even unedited
                with suppress(ValueError, SyntaxError):
                    _swap(function, function.compiled(function.counting))

    def function_at(self, label: str, line: int) -> Function | None:
        for (own, first), function in self.functions.items():
            if own == label and first <= line <= (function.node.end_lineno or first):
                return function
        return None

    @contextmanager
    def applying(
        self, addresses: Sequence[Address], turns: int, class_name: str
    ) -> Iterator[Callable[[], bool]]:
        """Gives what tells whether the turns ran out. Running out raises StopIteration."""
        counter = iter(range(turns))
        self._loader.builtins[TURN] = counter.__next__
        for cache in self._caches:
            cache.cache_clear()
        with ExitStack() as undo:
            for key in dict.fromkeys(address[:2] for address in addresses):
                function = self.functions[key]
                numbers = tuple(address[2:] for address in addresses if address[:2] == key)
                if numbers[0] == (TEXT, TEXT):
                    kind = self._classes[class_name]
                    setattr(kind, function.node.name, function.objects[0])
                    undo.callback(delattr, kind, function.node.name)
                else:
                    undo.callback(_swap, function, function.objects[0].__code__)
                    _swap(function, self._code(key, numbers))
            yield lambda: next(counter, None) is None

    def _edits_after(self, key: Key, numbers: tuple[Number, ...]) -> Edits:
        """Those of a function as these earlier edits leave it."""
        if not numbers:
            return self.functions[key].edits
        edits = self.edits_after(key, numbers[:-1])
        return edits.after(self._edited(self.functions[key], edits, numbers[-1]))

    def texts(self, addresses: Sequence[Address]) -> Iterator[str]:
        """Each edit in words."""
        for at, address in enumerate(addresses):
            key, number = address[:2], address[2:]
            function = self.functions[key]
            if number == (TEXT, TEXT):
                yield f"Indent `{function.node.name}` into the class, like its other methods."
            elif number[0] == TEXT:
                line, text = self.retypings(function)[number[1]]
                yield f"Retype it as `{text.splitlines()[line - key[1]]}`."
            else:
                earlier = tuple(each[2:] for each in addresses[:at] if each[:2] == key)
                yield self.edits_after(key, earlier)[number].text

    def _edited_code(self, key: Key, numbers: tuple[Number, ...]) -> CodeType:
        function = self.functions[key]
        edits = self.edits_after(key, numbers[:-1])
        return function.compiled(self._edited(function, edits, numbers[-1]))

    def _edited(self, function: Function, edits: Edits, number: Number) -> Any:
        if number[0] != TEXT:
            return edits[number].function
        _, text = self.retypings(function)[number[1]]
        tree = ast.parse("\n" * (function.node.lineno - 1) + textwrap.dedent(text))
        return _counting(tree.body[0])  # type: ignore[arg-type]

    def retypings(self, function: Function) -> list[tuple[int, str]]:
        """For a function that does not parse: each line, and the whole with that line retyped."""
        lines, at = self._loader.unparsed[function.label].get(function.node.lineno, ([], 0))
        return [
            (function.node.lineno + number, "\n".join([*lines[:number], new, *lines[number + 1 :]]))
            for number in range(max(at - 1, 0), min(at + 1, len(lines)))[::-1]
            for new in _retyped(lines[number])
        ]


def _retyped(line: str) -> Iterator[str]:
    code = re.sub(r"\s*(#[^'\"]*)?$", "", line)
    text = code.lstrip()
    yield from (f"{code}{mark}" for mark in ":)]}")
    yield from (f"{code[:-1]}{mark}{code[-1:]}" for mark in ")]")
    yield from (
        code[: found.start()] + code[found.end() :] for found in re.finditer(r"[)\]]", code)
    )
    yield re.sub(r"(?<![=!<>+*/-])=(?!=)", "==", code, count=1)
    for depth in range(0, 28, 2):
        yield " " * depth + text


def _swap(function: Function, code: CodeType) -> None:
    for each in function.objects:
        each.__code__ = code


def _file(function: Any) -> str:
    code = getattr(getattr(function, "__wrapped__", None) or function, "__code__", None)
    own = function.__code__ if type(function) is FunctionType else code
    return str(getattr(own, "co_filename", ""))


def _definitions(node: ast.AST, owner: str) -> Iterator[tuple[str, ast.FunctionDef]]:
    if isinstance(node, ast.FunctionDef):
        yield owner, node
    elif isinstance(node, ast.stmt):
        for child in ast.iter_child_nodes(node):
            yield from _definitions(child, node.name if isinstance(node, ast.ClassDef) else owner)


def _has_while(node: ast.AST) -> bool:
    inner = (each for field in ("body", "orelse") for each in getattr(node, field, ()))
    return isinstance(node, ast.While) or any(map(_has_while, inner))


def _counting(function: ast.FunctionDef) -> ast.FunctionDef:
    """Counting turns stops an endless edit sooner than a clock, and alike on any machine."""
    for node in ast.walk(function):
        if isinstance(node, (ast.For, ast.While, ast.FunctionDef)):
            place = dict.fromkeys(["lineno", "end_lineno"], node.lineno)
            counter = ast.Expr(built(f"{TURN}()"), **place, col_offset=0, end_col_offset=0)
            node.body.insert(0, ast.fix_missing_locations(counter))
    return function
