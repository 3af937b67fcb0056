"""Every single small edit of a function, in a fixed order."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from grader.core.edit.blocks import statement_changes
from grader.core.edit.expressions import expression_changes
from grader.core.edit.nodes import Change, Scope, changed, first_line, is_counter, put, stored_names

# What is wrong where an edit of each kind mends the code. The likelier slips come first.
KINDS = {
    "syntax": "it does not parse",
    "indent": "it is not indented as a method of the class",
    "return": "the result is never returned",
    "call": "the method is named but never called",
    "shared": "what should be separate tables or rows are one and the same object",
    "off by one": "an index or a bound is off by one",
    "swap": "two things are the wrong way round",
    "missing": "something is missing from it",
    "name": "it uses the wrong name",
    "operator": "an operator or a comparison is wrong",
    "function": "it calls the wrong function",
    "constant": "a constant or a starting value is wrong",
    "move": "the statement is in the wrong place",
    "index": "it uses the wrong index",
    "repeated": "it uses the wrong index throughout",
    "leftover": "the statement should not be there",
    "extra": "something in it should not be there",
    "term": "a term or a factor is missing",
    "update": "the loop does not move one of its variables on",
}

_Rebuild = Callable[[Any], Any]


@dataclass(frozen=True)
class Edit:
    # Which node of the function it changes, and which of that node's changes it is.
    number: tuple[int, int]
    node: Any
    change: Change
    _rebuild: _Rebuild

    @property
    def kind(self) -> str:
        return self.change.kind

    @property
    def line(self) -> int:
        return int((self.change.statement or self.node).lineno)

    @property
    def function(self) -> ast.FunctionDef:
        """It shares its unchanged nodes with the original, so copy it before you change it."""
        edited: ast.FunctionDef = self._rebuild(self._new)
        return edited

    @property
    def text(self) -> str:
        if self.change.statement:
            return self.change.wording.replace("{}", first_line(self.change.statement))
        return f"Change `{first_line(self.node)}` to `{first_line(self._new)}`."

    @property
    def _new(self) -> Any:
        new = ast.copy_location(changed(self.change.node), self.node)
        _locate(new, self.node)
        return new


class Edits:
    """Of one function, which is left as it is."""

    def __init__(
        self, function: ast.FunctionDef, members: Sequence[str] = (), helpers: Sequence[str] = ()
    ) -> None:
        nodes = list(ast.walk(function))
        names = [node.arg for node in nodes if isinstance(node, ast.arg)] + stored_names(function)
        owned = (n for n in nodes if isinstance(n, ast.Attribute) and first_line(n.value) == "self")
        indices = (node.slice for node in nodes if isinstance(node, ast.Subscript))
        compound = (each for each in indices if isinstance(each, (ast.BinOp, ast.Subscript)))
        sums: dict[str, list[ast.expr]] = {}
        for node in (each for each in nodes if isinstance(each, ast.BinOp)):
            sums.setdefault(ast.dump(node.left), []).append(node)
        self._scope = Scope(
            [name for name in dict.fromkeys(names) if name not in ("cls", "_")],
            list(dict.fromkeys([*(node.attr for node in owned), *members])),
            helpers,
            list({ast.dump(each): each for each in compound}.values()),
            stored_names(*(node.target for node in nodes if isinstance(node, ast.For))),
            sums,
        )
        self._given = members, helpers
        self._places = list(_places(function, None, lambda edited: edited))
        self._changes: dict[int, list[Change]] = {}

    def __iter__(self) -> Iterator[Edit]:
        return self.at_lines(None)

    def after(self, edited: ast.FunctionDef) -> Edits:
        """Those of the same function, once edited."""
        return Edits(edited, *self._given)

    def at_lines(self, lines: set[int] | None) -> Iterator[Edit]:
        """And the moves, which may bring a statement to where it runs."""
        for place, (node, _, _) in enumerate(self._places):
            if lines is None or node.lineno in lines or hasattr(node, "body"):
                for edit in (self[place, at] for at in range(len(self._changes_of(place)))):
                    if lines is None or edit.line in lines or edit.kind == "move":
                        yield edit

    def __getitem__(self, number: tuple[int, int]) -> Edit:
        node, _, rebuild = self._places[number[0]]
        return Edit(number, node, self._changes_of(number[0])[number[1]], rebuild)

    def _changes_of(self, place: int) -> list[Change]:
        if place not in self._changes:
            node, parent, _ = self._places[place]
            self._changes[place] = list(
                statement_changes(node, self._scope)
                if isinstance(node, ast.stmt)
                else expression_changes(node, parent, self._scope)
            )
        return self._changes[place]


def _places(node: Any, parent: Any, rebuild: _Rebuild) -> Iterator[tuple[Any, Any, _Rebuild]]:
    """Each node and its parent, with what makes the whole tree with another node in its place."""

    def with_child(field: str, index: int | None, new: Any) -> Any:
        return rebuild(changed(node, **{field: put(getattr(node, field), index, new)}))

    if is_counter(node):
        return
    if isinstance(node, (ast.expr, ast.stmt, ast.keyword)):
        yield node, parent, rebuild
    for field, value in ast.iter_fields(node):
        is_signature = isinstance(node, ast.FunctionDef) and field != "body"
        if is_signature or field == "annotation" or isinstance(node, (ast.Raise, ast.JoinedStr)):
            continue
        for index, child in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if isinstance(child, ast.AST):
                yield from _places(child, node, partial(with_child, field, index))


def _locate(node: Any, like: Any) -> None:
    """Give the new nodes under it a position. The old ones have theirs."""
    for child in ast.iter_child_nodes(node):
        is_new = child._attributes and not hasattr(child, "lineno")
        if is_new:
            ast.copy_location(child, like)
        if is_new or not child._attributes or isinstance(child, (ast.stmt, ast.Slice, ast.Tuple)):
            _locate(child, child if isinstance(child, ast.stmt) else like)
