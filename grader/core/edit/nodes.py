"""Building syntax trees that share their unchanged nodes with the original."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

TURN = "__turn__"  # the function that counts a loop's turns


class Change(NamedTuple):
    """What stands in a node's place. A change to a block names its statement and says the rest."""

    kind: str
    node: Any
    statement: ast.stmt | None = None
    wording: str = ""


@dataclass(frozen=True)
class Scope:
    """What an edit of one function can draw on."""

    names: Sequence[str]  # its arguments and variables
    members: Sequence[str]  # what can follow `self.`
    helpers: Sequence[str]  # the functions and constants of its file
    indices: Sequence[ast.expr]  # all that it puts in square brackets
    counters: Sequence[str]  # its loops' variables
    sums: Mapping[str, Sequence[ast.expr]]  # its sums and products, by the dump of each left side


def changed(node: Any, **fields: Any) -> Any:
    kind: Any = type(node)
    other = kind.__new__(kind)
    vars(other).update(vars(node), **fields)
    return other


def put(items: Any, index: int | None, new: Any) -> Any:
    return new if index is None else [*items[:index], new, *items[index + 1 :]]


def built(template: str, **parts: Any) -> Any:
    """The statement or expression, with a part in place of each name that is given."""

    def fill(node: Any) -> Any:
        if isinstance(node, list):
            return list(map(fill, node))
        if isinstance(node, ast.Name) and node.id in parts:
            return parts[node.id]
        if not isinstance(node, ast.AST) or not node._fields:
            return node
        return type(node)(**{field: fill(value) for field, value in ast.iter_fields(node)})

    if template not in _templates:
        statement = ast.parse(template).body[0]
        _templates[template] = statement.value if isinstance(statement, ast.Expr) else statement
    return fill(_templates[template])


_templates: dict[str, ast.AST] = {}


def integer(node: Any) -> int | None:
    negative = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub)
    value = getattr(node.operand if negative else node, "value", None)
    return (-value if negative else value) if type(value) is int else None


def called(node: Any) -> str:
    """The last name of what a call calls."""
    function = node.func if isinstance(node, ast.Call) else None
    return str(getattr(function, "id", None) or getattr(function, "attr", ""))


def is_counter(node: Any) -> bool:
    return isinstance(node, ast.Expr) and called(node.value) == TURN


def stored_names(*nodes: ast.AST) -> list[str]:
    walked = (each for node in nodes for each in ast.walk(node))
    stored = (n.id for n in walked if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    return list(dict.fromkeys(stored))


def first_line(node: ast.AST) -> str:
    return ast.unparse(node).partition("\n")[0]
