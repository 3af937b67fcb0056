"""The edits that add what an expression lacks, or take away what it should not have."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

from grader.core.edit.nodes import Scope, built, called, changed, integer

_REDUCTIONS = {"sum", "max", "min", "argmax", "argmin", "logsumexp", "reduce"}
_NEEDS_AXIS = ["axis=0", "axis=1", "keepdims=True"]


def _is_value(node: Any, parent: Any) -> bool:
    """Whether it is the whole of what is assigned, returned or collected."""
    fields = ("elt", "body") if not isinstance(parent, (ast.stmt, ast.DictComp)) else ("value",)
    return not isinstance(parent, ast.Expr) and any(getattr(parent, f, 0) is node for f in fields)


def from_elsewhere(node: Any, parent: Any, scope: Scope) -> Iterator[ast.AST]:
    """A longer expression of the same function, of which this is the beginning."""
    if not isinstance(parent, ast.BinOp) and isinstance(node, (ast.Subscript, ast.BinOp, ast.Call)):
        yield from scope.sums.get(ast.dump(node), ())


def wrapped(node: Any, parent: Any, scope: Scope) -> Iterator[ast.AST]:
    is_value = _is_value(node, parent) or isinstance(parent, ast.Expr)
    is_argument = node in getattr(parent, "args", ()) if isinstance(parent, ast.Call) else False
    templates = []
    if getattr(parent, "iter", None) is node:
        templates += ["reversed(x)", "x[1:]", "x[:-1]", "x.values()", "x.items()"]
    elif is_value or is_argument or isinstance(parent, (ast.BinOp, ast.Tuple, ast.List)):
        if isinstance(node, (ast.Name, ast.Subscript, ast.Call, ast.Attribute, ast.BinOp)):
            logs = [each for each in scope.helpers if re.search("(?i)log|ln|lg", each)]
            logs = [each for each in logs if not each.isupper()] or ["math.log"]
            templates += [f"{each}(x)" for each in [*logs[:2], "math.exp"]]
            templates += ["x[0]", "x[1]", "x[::-1]", "x.copy()", "x.values()", "x.T", "x[:, None]"]
            templates += ["list(x)"] * (is_value and isinstance(node, ast.Call))
            templates += [
                f"{name}[x]" for name in scope.names if is_value and name != "x"
            ] * hasattr(node, "id")
            templates += ["self.states[x]"] * (is_value and "states" in scope.members)
            templates += ["-x"] * is_value + ["x[1:]"] * is_argument
        templates += ["x()"] * isinstance(node, ast.Attribute)
    elif isinstance(parent, ast.Attribute) and isinstance(node, (ast.Name, ast.Call)):
        templates += ["x.T"] * (parent.attr != "T")
    if getattr(node, "attr", "") == "T":  # a second would only undo the first
        templates = [each for each in templates if each != "x.T"]
    if isinstance(node, ast.Subscript) and not isinstance(node.slice, (ast.Slice, ast.Tuple)):
        yield built("x.get(key, 0)", x=node.value, key=node.slice)
        if integer(node.slice) == -1:
            yield built("x.pop()", x=node.value)
    yield from (built(template, x=node) for template in templates)
    options = _NEEDS_AXIS * (called(node) in _REDUCTIONS)
    if called(node) in ("max", "min") and len(node.args) == 1:
        options += [f"key={name}.get" for name in scope.names] + ["key=lambda pair: pair[1]"]
    for option in options:
        yield changed(node, keywords=[*node.keywords, *built(f"f({option})").keywords])
    if called(node) == "get" and len(node.args) == 1:
        yield changed(node, args=[*node.args, built("0")])
    if isinstance(node, ast.Call) and len(node.args) > 0:
        given = [name for name in ("start", "end", "pseudocount") if name in scope.names]
        yield from (changed(node, args=[*node.args, built(name)]) for name in given)
    if called(node) in ("choices", "choice") and len(node.args) == 1 and not node.keywords:
        weights = [*scope.names, *(f"self.{name}" for name in scope.members)]
        yield from (changed(node, args=[*node.args, built(each)]) for each in weights)
    if called(node)[:1].isupper() and "start" in scope.members:  # a new model's start and end
        ends = [built("self.start"), built("self.end")]
        yield from (changed(node, args=[*node.args, *more]) for more in (ends[:1], ends, ends[1:]))


def with_another_term(node: Any, parent: Any, scope: Scope) -> Iterator[ast.AST]:
    is_value = _is_value(node, parent) or called(parent) in ("exp", "append")
    is_value = is_value and node is not getattr(parent, "func", None)
    if is_value and isinstance(node, (ast.Name, ast.Subscript, ast.Call, ast.BinOp)):
        used = {getattr(each, "id", "") for each in ast.walk(node)}
        others = [built(name) for name in scope.names if name not in used]
        yield from (built(f"x {sign} y", x=node, y=other) for other in others for sign in "+*/-")
    elif isinstance(node, ast.Name) and isinstance(parent, ast.BinOp):
        yield from (built(f"{node.id} * len({name})") for name in scope.names)


def unwrapped(node: Any) -> Iterator[ast.AST]:
    if isinstance(node, ast.Call):
        yield from (each for each in node.args[:1] if not isinstance(each, ast.Starred))
        yield from [node.func.value] * (not node.args) if hasattr(node.func, "value") else ()
        if len(node.args) > 1 or called(node) == "pop":
            yield changed(node, args=node.args[:-1])
        for at in range(len(node.keywords)):
            yield changed(node, keywords=[*node.keywords[:at], *node.keywords[at + 1 :]])
    elif isinstance(node, (ast.Subscript, ast.Attribute)):
        yield from [node.value] * (getattr(node.value, "id", "") not in ("self", "math", "np"))
    elif isinstance(node, ast.BinOp):
        yield from (node.left, node.right)
    elif isinstance(node, (ast.BoolOp, ast.IfExp)):
        yield from node.values if isinstance(node, ast.BoolOp) else (node.body, node.orelse)
