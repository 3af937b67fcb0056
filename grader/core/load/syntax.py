"""Parse a file so that a syntax error costs only the function that it is in.

The self-check runs this too, with the standard library alone, so it cannot use a parser library.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Sequence

from grader.core.load.indentation import (
    CLASS,
    FUNCTION,
    can_follow_function,
    indent,
    is_code,
    margin,
    outer_functions,
    slipped_methods,
    statement_spans,
    with_decorators,
)
from grader.core.load.statements import top_line
from grader.core.load.versions import NEWER_PYTHON, is_newer_syntax

MOST_REPAIRS = 200  # in one class, and the most places where one function may end

_ERRORS = (SyntaxError, ValueError, RecursionError)

Report = Callable[[int, str], None]  # the line number, and what is wrong there
# By the line of its header, a function that does not parse: its lines, and which has the error.
Unparsed = dict[int, tuple[list[str], int]]


def parse(text: str, report: Report, unparsed: Unparsed) -> Iterator[ast.stmt]:
    """The file's top-level statements. A function that does not parse raises when it is called."""
    try:
        return iter(ast.parse(text).body)
    except _ERRORS:
        return _repaired(text.split("\n"), report, unparsed)


def problem(text: str) -> tuple[int, str] | None:
    """The line and the message of the first syntax error."""
    try:
        compile(text, "", "exec", dont_inherit=True)
    except _ERRORS as error:
        message = getattr(error, "msg", str(error))
        # Lines that the message quotes are counted within a fragment, not the file.
        message = re.sub(r" \(detected at line \d+\)| on line \d+", "", message)
        return getattr(error, "lineno", None) or 1, f"{type(error).__name__}: {message}"
    return None


def drop_member(definition: ast.ClassDef, lines: Sequence[int], reason: str) -> bool:
    """Take the statement that failed out of a class, so that its other methods survive."""
    for index, member in enumerate(definition.body):
        first = top_line(member)
        within = any(first <= line <= (member.end_lineno or first) for line in lines)
        if within and not isinstance(member, ast.Pass):
            text = _stub(member.name, reason) if isinstance(member, ast.FunctionDef) else "pass"
            definition.body[index] = ast.increment_lineno(ast.parse(text).body[0], first - 1)
            return True
    return False


def _stub(name: str, reason: str) -> str:
    """What stands in for a function that could not be defined."""
    return f"def {name}(*_, **__): raise SyntaxError({reason!r})"


def _error(lines: list[str]) -> tuple[int, str] | None:
    return problem("\n".join(lines))


def _repaired(lines: list[str], report: Report, unparsed: Unparsed) -> Iterator[ast.stmt]:
    """Each statement is parsed by itself, so that pasted output costs time only by its length."""
    _stub_broken_functions(lines, report, unparsed)
    for top, bottom in statement_spans(lines, across_lines=True):
        spans = [(top, bottom)]
        if bottom > top + 1 and _error(lines[top:bottom]) and not CLASS.match(lines[top]):
            # A bracket or a quote that was never closed may have swallowed sound statements.
            inner = statement_spans(lines[top:bottom], across_lines=False)
            spans = [(top + first, top + stop) for first, stop in inner]
        for first, stop in spans:
            yield from _statement(lines[first:stop], first, report)


def _statement(lines: list[str], offset: int, report: Report) -> list[ast.stmt]:
    """Of a class, all but the lines that do not parse. Of anything else, what precedes them."""
    header = CLASS.match(lines[0])
    for repairs in range(MOST_REPAIRS):
        error = _error(lines)
        if error is None:
            return ast.increment_lineno(ast.parse("\n".join(lines)), offset).body
        report(offset + error[0], error[1])
        number = min(error[0], len(lines)) - 1
        if header and not number:
            plain = f"class {header[1]}:"
            lines[0] = f"{plain} pass" if lines[0] == plain else plain
        elif header and repairs < MOST_REPAIRS - 2:
            lines[number] = ""
        elif number:
            del lines[number:]
        else:
            break
    return []


def _stub_broken_functions(lines: list[str], report: Report, unparsed: Unparsed) -> None:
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
        error = _error(opening + lines[first : ends[0]])
        if first in slipped:
            line, message = first + 1, "IndentationError: not in line with the other methods"
        elif error is None or not all(_error(opening + lines[first:end]) for end in ends[1:]):
            continue
        else:
            line, message = first + error[0] - len(opening), error[1]
            if is_newer_syntax("\n".join(opening + lines[first : ends[0]])):
                message = f"SyntaxError: {NEWER_PYTHON}"
        report(line, message)
        name = FUNCTION.findall(lines[first])[0]
        end = stop if method_follows else ends[0]
        unparsed[first + 1] = lines[first:end], line - first - 1
        lines[first:end] = [""] * (end - first)
        lines[first] = own + _stub(name, f"line {line}: {message.partition(': ')[2]}")
