"""What a template or a solution refers to, and its text without some definitions."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from grader.core.load.statements import top_line

Definition = ast.ClassDef | ast.FunctionDef


def imported_files(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield f"{node.module}.py"
        elif isinstance(node, ast.Import):
            yield from (f"{alias.name}.py" for alias in node.names)


def used_names(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
                yield name


def reached(
    names: Iterable[str],
    functions: Collection[ast.FunctionDef],
    classes: Mapping[ast.FunctionDef, str] | None = None,
) -> set[str]:
    """The names, and all that the functions of those names use, directly or not.

    A method whose class is given in `classes` counts only once that class is reached.
    """
    used, before = set(names), 0
    while len(used) > before:
        before = len(used)
        for node in functions:
            if {node.name, (classes or {}).get(node, node.name)} <= used:
                used.update(used_names(node))
    return used


def is_unwritten(definition: Definition) -> bool:
    return ast.unparse(definition.body[-1]).startswith("raise NotImplementedError")


def first_index(node: ast.stmt) -> int:
    """The index of its first line, which may be a decorator's."""
    return top_line(node) - 1


def without(text: str, definitions: Collection[Definition]) -> str:
    lines = text.split("\n")
    for node in sorted(definitions, key=lambda node: -node.lineno):
        first = first_index(node)
        while first and re.fullmatch(r"\s*(#.*)?", lines[first - 1]):
            first -= 1
        del lines[first : node.end_lineno]
    return "\n".join(lines)
