"""What a statement sets and reads, and whether it does anything at all."""

import ast
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

_EXPRESSIONS = (ast.expr, ast.keyword, ast.comprehension)
_FILLING = {"append", "insert", "extend", "update", "add", "reverse", "pop", "appendleft", "sort"}


def parts_of(node: Any) -> list[Any]:
    """The expressions directly under it."""
    parts = []
    for field in _fields(node.__class__):
        value = getattr(node, field)
        parts += value if type(value) is list else [value]
    return [each for each in parts if isinstance(each, _EXPRESSIONS)]


@cache
def _fields(kind: Any) -> list[str]:
    return [each for each in kind._fields if each not in ("ctx", "op", "ops", "id", "attr")]


def blocks_of(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    if not (isinstance(statement, ast.If) and is_false(statement.test)):
        yield getattr(statement, "body", [])
    yield getattr(statement, "orelse", [])
    yield from (each.body for each in getattr(statement, "handlers", ()))


def flattened(body: Sequence[ast.stmt], outer: set[str]) -> Iterator[tuple[Any, set[str]]]:
    """Each statement, with the names that it reads or that decide whether it runs."""
    for statement in body:
        reads = outer.union(*map(names_in, parts_of(statement)))
        yield statement, reads
        for inner in blocks_of(statement) if hasattr(statement, "body") else ():
            yield from flattened(inner, reads)


def assigned(statement: ast.stmt) -> tuple[list[ast.expr], ast.expr | None]:
    """What it sets or fills, and with what."""
    if isinstance(statement, ast.Assign):
        targets = [part for each in statement.targets for part in getattr(each, "elts", [each])]
        return targets, statement.value
    if isinstance(statement, ast.AugAssign):
        return [statement.target], None
    if isinstance(statement, ast.AnnAssign):
        return [statement.target], statement.value
    function: Any = getattr(getattr(statement, "value", None), "func", None)
    if isinstance(statement, ast.Expr) and getattr(function, "attr", "") in _FILLING:
        return [function.value], statement.value
    return [], None


def uncopied(node: Any) -> Any:
    is_call = type(node) is ast.Call and len(node.args) == 1
    return node.args[0] if is_call and getattr(node.func, "id", "") in ("list", "tuple") else node


def root_name(target: Any) -> str:
    while not isinstance(target, ast.Name) and hasattr(target, "value"):
        target = target.value
    return str(getattr(target, "id", ""))


def names_in(node: ast.AST) -> list[str]:
    nodes = [node]
    for each in nodes:  # grows; `ast.walk` takes three times as long
        nodes += parts_of(each)
    return [each.id for each in nodes if type(each) is ast.Name]


def is_step(statement: Any) -> bool:
    """`i += 1`, or `i = i - 1`."""
    value = statement.value
    if isinstance(statement, ast.Assign) and isinstance(value, ast.BinOp):
        is_own = getattr(value.left, "id", 0) == getattr(statement.targets[0], "id", 1)
        statement, value = value if is_own else statement, value.right
    is_sum = isinstance(getattr(statement, "op", None), ast.Add | ast.Sub)
    return is_sum and isinstance(value, ast.Constant) and repr(value.value) == "1"


def is_empty(value: Any) -> bool:
    """`[]`, `{}` or `0`."""
    held = (getattr(value, field, None) for field in ("elts", "keys"))
    return [] in held or (isinstance(value, ast.Constant) and value.value == 0)


def added_to(statement: Any, name: str) -> Any:
    """The `x` of `name += x` or of `name = name + x`, or None."""
    own, value = getattr(statement, "target", None), statement.value
    if isinstance(statement, ast.Assign) and isinstance(value, ast.BinOp):
        statement, own, value = value, value.left, value.right
    is_sum = isinstance(getattr(statement, "op", None), ast.Add)
    return value if is_sum and getattr(own, "id", "") == name else None


def is_false(test: ast.expr) -> bool:
    return isinstance(test, ast.Constant) and not test.value


def is_noise(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr):
        function = getattr(statement.value, "func", None)
        return function is None or getattr(function, "id", "") in ("print", "len")
    return isinstance(
        statement, ast.Break | ast.Pass | ast.Assert | ast.Import | ast.ImportFrom | ast.Delete
    )
