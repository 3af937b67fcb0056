"""Parse a file so that a syntax error costs only the function that it is in.

The self-check runs this too, with the standard library alone, so it cannot use a parser library.
"""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator

MOST_REPAIRS = 200

_MAGIC = re.compile(
    r"^([ \t]*)(?:%{1,2}[A-Za-z]|!(?!=)|\w+ *= *[!%]|\?|[\w.]+\?+$).*", re.MULTILINE
)
_FUNCTION = re.compile(r"\s*def\s+(\w+)")
_METHOD = re.compile(r"\s*def\s+\w+\s*\(?\s*(self|cls)\b")
_CLASS = re.compile(r"class\s+(\w+)")
_ERRORS = (SyntaxError, ValueError, RecursionError)

Report = Callable[[int, str], None]  # the line number, and what is wrong there


def parse(text: str, report: Report) -> list[ast.stmt]:
    """The file's top-level statements. A function that does not parse raises when it is called."""
    try:
        return ast.parse(text).body
    except _ERRORS:
        return _repair(text, report)


def stub(name: str, problem: str) -> str:
    """What stands in for a function that could not be defined."""
    return f"def {name}(*_, **__): raise SyntaxError({problem!r})"


def _repair(text: str, report: Report) -> list[ast.stmt]:
    lines = _MAGIC.sub(r"\1pass", text).split("\n")
    if _error(lines):
        _stub_broken_functions(lines, report)
    for _ in range(MOST_REPAIRS):
        error = _error(lines)
        if error is None:
            return ast.parse("\n".join(lines)).body
        report(*error)
        _drop_statement(lines, min(error[0], len(lines)) - 1)
    return []


def _error(lines: list[str]) -> tuple[int, str] | None:
    try:
        compile("\n".join(lines), "", "exec", dont_inherit=True)
    except _ERRORS as error:
        message = getattr(error, "msg", str(error))
        # Lines that the message quotes are counted within a fragment, not the file.
        message = re.sub(r" \(detected at line \d+\)| on line \d+", "", message)
        return getattr(error, "lineno", None) or 1, f"{type(error).__name__}: {message}"
    return None


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _indent(line: str) -> int:
    return len(_margin(line).expandtabs(4))


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith("#")


def _outer_functions(lines: list[str]) -> Iterator[tuple[int, int, bool]]:
    """The first line of each method or top-level function, the line where the next definition
    begins, and whether that one is a method too."""
    first: int | None = None
    for number, line in enumerate(lines):
        if not (_FUNCTION.match(line) or _CLASS.match(line)):
            continue
        if first is not None:
            slack = 3 if _METHOD.match(line) else 0  # a method whose indent slipped
            if _indent(line) > _indent(lines[first]) + slack:
                continue
            stop = number
            while lines[stop - 1].lstrip().startswith("@"):
                stop -= 1
            yield first, stop, _indent(lines[first]) > 0 and _indent(line) > 0
        first = number if _FUNCTION.match(line) else None
    if first is not None:
        yield first, len(lines), False


def _stub_broken_functions(lines: list[str], report: Report) -> None:
    for first, stop, method_follows in list(_outer_functions(lines)):
        margin = _proper_margin(lines, first)
        opening = ["if True:", f"{margin}pass"] if margin else []
        # The function ends at some line that is indented no deeper, unless that line is a slip.
        ends = [
            number
            for number in range(first + 1, stop)
            if _is_code(lines[number])
            and _indent(lines[number]) <= _indent(margin)
            and not lines[number].lstrip().startswith(")")
            and not (method_follows and _indent(lines[number]) < _indent(margin))
        ]
        ends = [*ends[:MOST_REPAIRS], stop]
        errors = [_error(opening + lines[first:end]) for end in ends]
        if errors[0] is None or None in errors:
            continue
        line, message = first + errors[0][0] - len(opening), errors[0][1]
        report(line, message)
        name = _FUNCTION.findall(lines[first])[0]
        end = stop if method_follows else ends[0]
        lines[first:end] = [""] * (end - first)
        detail = f"line {line}: {message.partition(': ')[2]}"
        lines[first] = margin + stub(name, detail)


def _proper_margin(lines: list[str], first: int) -> str:
    """The indent that most methods of the same class have."""
    if not _indent(lines[first]) or not _METHOD.match(lines[first]):
        return _margin(lines[first])
    classes = [number for number, line in enumerate(lines) if _CLASS.match(line)]
    top = max((number for number in classes if number < first), default=0)
    bottom = min((number for number in classes if number > first), default=len(lines))
    margins = Counter(_margin(line) for line in lines[top:bottom] if _METHOD.match(line))
    return margins.most_common(1)[0][0]


def _drop_statement(lines: list[str], number: int) -> None:
    """Blank the top-level statement around a line or, in a class, just that line."""
    top = number
    while top > 0 and not (_is_code(lines[top]) and _indent(lines[top]) == 0):
        top -= 1
    header = _CLASS.match(lines[top])
    if header:
        if top == number and lines[top] == f"class {header[1]}:":
            lines[top] += " pass"
        else:
            lines[number] = f"class {header[1]}:" if top == number else ""
        return
    lines[top] = ""
    for below in range(top + 1, len(lines)):
        if below > number and _is_code(lines[below]) and _indent(lines[below]) == 0:
            break
        lines[below] = ""
