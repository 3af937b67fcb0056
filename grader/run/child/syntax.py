"""Parse a file so that a syntax error costs only the function that it is in.

The self-check runs this too, with the standard library alone, so it cannot use a parser library.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable

from grader.run.child.layout import (
    CLASS,
    FUNCTION,
    can_follow_function,
    indent,
    is_code,
    margin,
    outer_functions,
    slipped_methods,
    with_decorators,
)

MOST_REPAIRS = 200

_MAGIC = re.compile(
    r"^([ \t]*)(?:%{1,2}[A-Za-z]|!(?!=)|\w+ *= *[!%]|\?|[\w.]+\?+$).*", re.MULTILINE
)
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


def _stub_broken_functions(lines: list[str], report: Report) -> None:
    slipped = dict(slipped_methods(lines))
    for header, usual in slipped.items():
        for number in range(with_decorators(lines, header), header + 1):
            lines[number] = usual + lines[number].lstrip()
    for first, stop, method_follows in list(outer_functions(lines)):
        own = margin(lines[first])
        opening = ["if True:"] if own else []
        # The function ends at some line that is indented no deeper, unless that line is a slip.
        ends = [
            number
            for number in range(first + 1, stop)
            if is_code(lines[number])
            and indent(lines[number]) <= indent(own)
            and can_follow_function(lines, number)
            and not (method_follows and indent(lines[number]) < indent(own))
        ]
        ends = [*ends[:MOST_REPAIRS], stop]
        errors = [_error(opening + lines[first:end]) for end in ends]
        if first in slipped:
            line, message = first + 1, "IndentationError: not in line with the other methods"
        elif errors[0] is None or None in errors:
            continue
        else:
            line, message = first + errors[0][0] - len(opening), errors[0][1]
        report(line, message)
        name = FUNCTION.findall(lines[first])[0]
        end = stop if method_follows else ends[0]
        lines[first:end] = [""] * (end - first)
        lines[first] = own + stub(name, f"line {line}: {message.partition(': ')[2]}")


def _drop_statement(lines: list[str], number: int) -> None:
    """Blank the top-level statement around a line or, in a class, just that line."""
    top = number
    while top > 0 and not (is_code(lines[top]) and indent(lines[top]) == 0):
        top -= 1
    header = CLASS.match(lines[top])
    if header:
        if top == number and lines[top] == f"class {header[1]}:":
            lines[top] += " pass"
        else:
            lines[number] = f"class {header[1]}:" if top == number else ""
        return
    lines[top] = ""
    for below in range(top + 1, len(lines)):
        if below > number and is_code(lines[below]) and indent(lines[below]) == 0:
            break
        lines[below] = ""
