"""The small edits of a statement, and of the order of a block's statements."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator
from typing import Any

from grader.core.edit.expressions import OPERATORS
from grader.core.edit.nodes import Change, Scope, built, changed, is_counter, stored_names

_LOOPS = (ast.For, ast.While)
_Block = list[ast.stmt]
_Edited = tuple[str, _Block, ast.stmt, str]  # the kind, the block, the statement, what to say


def statement_changes(node: ast.stmt, scope: Scope) -> Iterator[Change]:
    yield from (Change("operator", other) for other in _with_other_assignments(node))
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Attribute):
        yield Change("call", changed(node, value=built("x()", x=node.value)))
    yield from (Change("repeated", other) for other in _replaced_throughout(node, scope))
    for field in ("body", "orelse"):
        block = getattr(node, field, [])
        for kind, edited, statement, wording in [
            *_moves(block),
            *_removals(block),
            *_additions(node, block, scope),
        ]:
            body = edited or [ast.copy_location(ast.Pass(), statement)]
            yield Change(kind, changed(node, **{field: body}), statement, wording)


def _with_other_assignments(node: Any) -> Iterator[ast.AST]:
    if isinstance(node, ast.AugAssign):
        yield from (changed(node, op=other()) for other in OPERATORS.get(type(node.op), ()))
        yield ast.Assign([node.target], node.value)
        if isinstance(node.target, ast.Subscript):  # with numpy, `+=` counts a repeated index once
            table, index = node.target.value, node.target.slice
            yield ast.Expr(built("np.add.at(x, i, y)", x=table, i=index, y=node.value))
    is_plain = isinstance(node, ast.Assign) and len(node.targets) == 1
    if is_plain and isinstance(node.targets[0], (ast.Name, ast.Subscript)):
        yield from (ast.AugAssign(node.targets[0], op(), node.value) for op in (ast.Add, ast.Mult))
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Compare):
        target = changed(node.value.left, ctx=ast.Store())
        yield ast.Assign([target], node.value.comparators[0])
    if isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add):
        yield changed(node, value=built("[x]", x=node.value))
    if isinstance(node, (ast.Break, ast.Continue)):
        yield ast.Continue() if isinstance(node, ast.Break) else ast.Break()


def _replaced_throughout(node: Any, scope: Scope) -> Iterator[ast.AST]:
    """An index that the statement uses more than once, with a name in its place each time."""
    field = "test" if isinstance(node, (ast.If, ast.While)) else "value"
    part = getattr(node, field, None)
    found = (each for each in ast.walk(part) if isinstance(each, ast.Subscript)) if part else ()
    uses = Counter(ast.dump(each.slice) for each in found)

    def replaced(each: Any, old: str, name: str) -> Any:
        if isinstance(each, list):
            return [replaced(item, old, name) for item in each]
        if not isinstance(each, ast.AST):
            return each
        fields = {key: replaced(value, old, name) for key, value in ast.iter_fields(each)}
        if isinstance(each, ast.Subscript) and ast.dump(each.slice) == old:
            fields["slice"] = ast.copy_location(built(name), each)
        return changed(each, **fields)

    for old in (dump for dump, count in uses.items() if count > 1):
        others = (name for name in scope.names if ast.dump(built(name)) != old and name != "self")
        yield from (changed(node, **{field: replaced(part, old, name)}) for name in others)


def _moves(block: _Block) -> Iterator[_Edited]:
    """One statement moved past its neighbour, or into or out of a loop or an `if`."""
    for at, outer in enumerate(block):
        above, below = block[:at], block[at + 1 :]
        if below and _is_movable(outer) and not isinstance(below[0], ast.Return):
            swapped = [*above, below[0], outer, *below[1:]]
            yield "move", swapped, outer, f"Move `{{}}` below line {below[0].end_lineno}."
            yield "move", swapped, below[0], f"Move `{{}}` above line {outer.lineno}."
        if not isinstance(outer, (*_LOOPS, ast.If)):
            continue
        body = outer.body
        name = f"the {'`if`' if isinstance(outer, ast.If) else 'loop'} at line {outer.lineno}"
        for i, moved in enumerate(above):
            if isinstance(moved, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
                inside = changed(outer, body=[moved, *body])
                rest = [*above[:i], *above[i + 1 :], inside, *below]
                yield "move", rest, moved, f"Move `{{}}` to the top of {name}."
        for count in range(1, min(len(below), 2) + 1):
            inside = changed(outer, body=[*body, *below[:count]])
            what = "`{}`" + " and the next statement" * (count - 1)
            yield "move", [*above, inside, *below[count:]], below[0], f"Indent {what} into {name}."
        for field, moved in [(f, each) for f in ("body", "orelse") for each in getattr(outer, f)]:
            if _is_movable(moved):
                rest = [each for each in getattr(outer, field) if each is not moved]
                shorter = changed(outer, **{field: rest or [ast.copy_location(ast.Pass(), moved)]})
                yield "move", [*above, moved, shorter, *below], moved, f"Move `{{}}` above {name}."
                yield "move", [*above, shorter, moved, *below], moved, f"Move `{{}}` below {name}."


def _removals(block: _Block) -> Iterator[_Edited]:
    for at, statement in enumerate(block):
        if not (is_counter(statement) or _is_docstring(statement) or hasattr(statement, "name")):
            yield "leftover", [*block[:at], *block[at + 1 :]], statement, "Remove `{}`."


def _additions(node: Any, block: _Block, scope: Scope) -> Iterator[_Edited]:
    """The statements that are most often forgotten at the end of a function or a loop."""
    if not block or block is not node.body:
        return
    last, added = block[-1], []
    if isinstance(node, ast.FunctionDef) and not isinstance(last, ast.Return):
        if isinstance(last, ast.Expr):
            for value in [last.value, *getattr(last.value, "args", [])[-1:]]:
                returned = ast.copy_location(ast.Return(value), last)
                yield "return", [*block[:-1], returned], last, "Return the value of `{}`."
        added = [("return", f"return {name}") for name in reversed(scope.names)]
    elif isinstance(node, _LOOPS):
        moving = stored_names(node)
        read = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
        still = [name for name in scope.names if name in read and name not in [*moving, "self"]]
        steps = ["-= 1", "+= 1"] * isinstance(node, ast.While) + [f"= {name}" for name in moving]
        added = [("update", f"{name} {step}") for name in still for step in steps]
    for kind, text in added:
        statement = ast.copy_location(built(text), last)
        where = f"the loop at line {node.lineno}" if kind == "update" else node.name
        at = node if isinstance(node, ast.While) else last
        yield kind, [*block, statement], at, f"Add `{text}` at the end of {where}."


def _is_movable(statement: ast.stmt) -> bool:
    return not (is_counter(statement) or _is_docstring(statement) or _leaves_loop(statement))


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _leaves_loop(node: ast.AST) -> bool:
    inner = getattr(node, "body", []) + getattr(node, "orelse", [])
    is_jump = isinstance(node, (ast.Break, ast.Continue))
    return is_jump or (not isinstance(node, _LOOPS) and any(map(_leaves_loop, inner)))
