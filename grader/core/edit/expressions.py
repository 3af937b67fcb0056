"""The small edits of one expression."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from grader.core.edit.nodes import Change, Scope, built, called, changed, integer, put
from grader.core.edit.omissions import from_elsewhere, unwrapped, with_another_term, wrapped

OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add, ast.Div),
    ast.Mult: (ast.Add, ast.Div, ast.Pow, ast.MatMult),
    ast.Div: (ast.Mult, ast.Sub, ast.FloorDiv),
    ast.MatMult: (ast.Mult,),
    ast.FloorDiv: (ast.Div,),
    ast.Pow: (ast.Mult,),
    ast.BitXor: (ast.Pow,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
}
_RELATED = [
    *("min max sum", "argmin argmax", "max argmax", "minimum maximum logaddexp", "any all"),
    *("sum prod cumsum", "log log2 log10 log1p exp", "append extend", "zeros ones"),
    *("keys values items", "choice choices", "sorted reversed list", "copy deepcopy"),
]
_STARTING_VALUES = ["0", "1", "-1", "float('-inf')", "float('inf')"]


def expression_changes(node: Any, parent: Any, scope: Scope) -> Iterator[Change]:
    is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    for kind, others in [
        ("off by one", _off_by_one(node, parent)),
        ("name", _renamed(node, parent, scope)),
        ("index", _with_other_indices(node, scope)),
        ("swap", _swapped(node)),
        ("operator", _with_other_operators(node, parent)),
        ("constant", _with_other_constants(node, parent, scope)),
        ("function", _with_other_functions(node, scope)),
        ("shared", _unshared(node)),
        ("missing", wrapped(node, parent, scope) if is_read else ()),
        ("term", with_another_term(node, parent, scope) if is_read else ()),
        ("missing", from_elsewhere(node, parent, scope) if is_read else ()),
        ("extra", unwrapped(node) if is_read else ()),
    ]:
        yield from (Change(kind, other) for other in others)


def _indices(node: ast.Subscript) -> Iterator[tuple[ast.expr, Any]]:
    """Each index, and what makes the subscript with another in its place."""
    if not isinstance(node.slice, ast.Tuple):
        yield node.slice, lambda new: changed(node, slice=new)
        return
    every = node.slice.elts
    for at, index in enumerate(every):
        yield (
            index,
            lambda new, at=at: changed(node, slice=ast.Tuple(put(every, at, new), ast.Load())),
        )


def _off_by_one(node: Any, parent: Any) -> Iterator[ast.AST]:
    if isinstance(node, ast.Subscript):
        for index, rebuild in _indices(node):
            yield from map(
                rebuild, _slices(index) if isinstance(index, ast.Slice) else _near(index)
            )
    elif called(node) == "range":
        for place, bound in enumerate(node.args[:2]):
            yield from (changed(node, args=put(node.args, place, new)) for new in _near(bound))
        if len(node.args) == 1:
            yield changed(node, args=[built("1"), *node.args])
        elif len(node.args) == 2:
            yield changed(node, args=[*node.args, built("-1")])
    elif called(node) == "enumerate" and len(node.args) + len(node.keywords) == 1:
        yield changed(node, args=[*node.args, built("1")])
    elif not (isinstance(parent, (ast.Subscript, ast.Slice)) or called(parent) == "range"):
        is_offset = isinstance(node, ast.BinOp) and integer(node.right) is not None
        if is_offset or isinstance(node, ast.Name) or called(node) == "len":
            yield from _near(node) if not isinstance(getattr(node, "ctx", 0), ast.Store) else ()


def _slices(index: ast.Slice) -> Iterator[ast.expr]:
    for field, inward in ("lower", "1"), ("upper", "-1"):
        bound = getattr(index, field)
        for other in _near(bound) if bound else [built("0" if index.step else inward)]:
            yield changed(index, **{field: other if index.step or integer(other) != 0 else None})
    others = [built(f"x[{other}]").slice for other in ("1:", ":-1", "::-1")]
    yield from (other for other in others if ast.dump(other) != ast.dump(index))


def _near(index: ast.expr) -> Iterator[ast.expr]:
    """One more and one less, written as a person would: `i - 1` gives `i` and `i - 2`."""
    base, offset = index, 0
    if isinstance(index, ast.BinOp) and isinstance(index.op, (ast.Add, ast.Sub)):
        step = integer(index.right)
        if step is not None:
            base, offset = index.left, step if isinstance(index.op, ast.Add) else -step
    for step in 1, -1:
        if (value := integer(index)) is not None:
            yield built(str(value + step))
        elif not isinstance(index, (ast.Constant, ast.Starred)):
            yield built(f"x {offset + step:+}", x=base) if offset + step else base


def _renamed(node: Any, parent: Any, scope: Scope) -> Iterator[ast.AST]:
    if isinstance(node, ast.Name):
        is_local, is_read = node.id in scope.names, isinstance(node.ctx, ast.Load)
        is_callee = getattr(parent, "func", None) is node
        if is_local and (is_read or isinstance(parent, (ast.Assign, ast.AugAssign))):
            others = list(scope.names)
        elif is_read and not is_local:
            others = get_close_matches(node.id, [*scope.names, *scope.helpers])
            others += ["rng"] * (node.id == "random" and "rng" in scope.names)
            is_passed = node.id in [*scope.helpers, "max", "sum", "min"] and not is_callee
            others += [*scope.names, *scope.helpers, "max", "sum"] * is_passed
        else:
            others = []
        yield from (changed(node, id=name) for name in dict.fromkeys(others) if name != node.id)
        if is_read and node.id in scope.members:
            yield built(f"self.{node.id}")
    elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in scope.names:
        is_member = getattr(node.value, "id", "") == "self" or node.attr in scope.members
        others = [name for name in scope.members if is_member and name != node.attr]
        yield from (changed(node, attr=name) for name in others)
        yield from [built(node.attr)] * (
            node.attr in scope.names and isinstance(node.ctx, ast.Load)
        )
    elif getattr(node, "attr", "") == "log" and getattr(parent, "func", None) is not node:
        yield from map(built, scope.helpers)
    elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
        yield from map(built, scope.counters if integer(node.slice) is not None else ())
    elif isinstance(node, ast.keyword) and node.arg == "cum_weights":
        yield changed(node, arg="weights")
    elif isinstance(node, ast.Constant) and isinstance(node.value, str) and "self" in scope.names:
        yield from (built(f"self.{name}") for name in ("start", "end") if name in scope.members)


def _with_other_indices(node: Any, scope: Scope) -> Iterator[ast.AST]:
    for index, rebuild in _indices(node) if isinstance(node, ast.Subscript) else ():
        # One plain name for another is tried as such.
        names = () if isinstance(index, ast.Name) else map(built, scope.names)
        if not isinstance(index, ast.Slice):
            near = (built(f"{n} {sign} 1") for n in scope.counters for sign in "-+")
            tables = scope.names if getattr(index, "id", "") in scope.counters else ()
            looked_up = (built(f"{name}[i]", i=index) for name in tables)
            every = [built("0"), built("-1"), *names, *near, *looked_up, *scope.indices]
            others = {ast.dump(each): each for each in every}
            others.pop(ast.dump(index), None)
            yield from map(rebuild, others.values())


def _swapped(node: Any) -> Iterator[ast.AST]:
    if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Subscript):
        yield changed(node, value=changed(node.value, slice=node.slice), slice=node.value.slice)
    if isinstance(node, ast.Subscript) and not isinstance(node.slice, (ast.Slice, ast.Tuple)):
        yield changed(node, slice=built("x[:, i]", i=node.slice).slice)
    if called(node) == "get" and node.args and isinstance(node.func, ast.Attribute):
        row, key = node.func.value, node.args[0]
        if isinstance(row, ast.Subscript) and not isinstance(row.slice, (ast.Slice, ast.Tuple)):
            get = changed(node.func, value=changed(row, slice=key))
            yield changed(node, func=get, args=put(node.args, 0, row.slice))
    if isinstance(node, (ast.Call, ast.Tuple)):
        field = "args" if isinstance(node, ast.Call) else "elts"
        items = getattr(node, field)
        for i in (i for i in range(len(items) - 1) if ast.dump(items[i]) != ast.dump(items[i + 1])):
            yield changed(node, **{field: [*items[:i], items[i + 1], items[i], *items[i + 2 :]]})
    is_sum = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add)
    joins = is_sum and ast.List in (type(node.left), type(node.right))
    if joins or (isinstance(node, ast.BinOp) and not isinstance(node.op, (ast.Add, ast.Mult))):
        yield changed(node, left=node.right, right=node.left)
    if isinstance(node, ast.IfExp):
        yield changed(node, body=node.orelse, orelse=node.body)
    if isinstance(node, ast.keyword) and node.arg == "axis" and integer(node.value) is not None:
        yield changed(node, value=built("0" if integer(node.value) else "1"))


def _with_other_operators(node: Any, parent: Any) -> Iterator[ast.AST]:
    if isinstance(node, (ast.BinOp, ast.BoolOp)):
        yield from (changed(node, op=other()) for other in OPERATORS.get(type(node.op), ()))
    if isinstance(node, ast.BinOp):  # with its brackets elsewhere
        left, right = node.left, node.right
        if isinstance(left, ast.BinOp) and type(left.op) is not type(node.op):
            yield changed(left, right=changed(node, left=left.right))
        if isinstance(right, ast.BinOp):
            yield changed(right, left=changed(node, right=right.left))
        if isinstance(left, ast.Call) and len(left.args) == 1:
            yield changed(left, args=[changed(node, left=left.args[0])])
    if called(node) and len(node.args) == 1 and isinstance(inner := node.args[0], ast.BinOp):
        yield changed(inner, left=changed(node, args=[inner.left]))
    if isinstance(node, ast.Compare):
        for place, op in enumerate(node.ops):
            yield from (changed(node, ops=put(node.ops, place, o())) for o in OPERATORS[type(op)])
    elif getattr(parent, "test", None) is node and not isinstance(node, ast.UnaryOp):
        yield built("not x", x=node)
    if isinstance(node, ast.UnaryOp):
        yield node.operand


def _with_other_constants(node: Any, parent: Any, scope: Scope) -> Iterator[ast.AST]:
    if isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield ast.Constant(not node.value)
        return
    unsigned = node.operand if isinstance(node, ast.UnaryOp) else node
    is_number = isinstance(unsigned, ast.Constant) and type(unsigned.value) in (int, float)
    is_infinite = getattr(unsigned, "attr", "") == "inf" or called(unsigned) == "float"
    is_named = getattr(node, "id", "").isupper() and getattr(node, "id", "") in scope.helpers
    if (is_number or is_infinite or is_named) and not isinstance(parent, ast.UnaryOp):
        same = ast.unparse(node).removesuffix(".0").replace("math.inf", "float('inf')")
        yield from (built(value) for value in _STARTING_VALUES if value != same)
        if is_number and not isinstance(parent, (ast.Subscript, ast.Slice, ast.Compare)):
            yield from map(built, scope.names)


def _with_other_functions(node: Any, scope: Scope) -> Iterator[ast.AST]:
    if not (name := called(node)):
        return
    field = "id" if isinstance(node.func, ast.Name) else "attr"
    related = (other for group in _RELATED if name in group.split() for other in group.split())
    others = [changed(node.func, **{field: each}) for each in related if each != name]
    if name in scope.helpers or name in ("log", "exp", "max", "sum"):
        own = [each for each in scope.helpers if each != name and not each.isupper()]
        others += map(built, [*own, *["max", "sum"] * (name in scope.helpers)])
    yield from (changed(node, func=other) for other in others)
    if name in ("sum", "max") and field == "attr":
        yield changed(node, func=built("np.logaddexp.reduce"))
    if name in ("max", "min", "sum") and len(node.args) == 1:
        yield built("x[-1]", x=node.args[0])
    inner: Any = node.args[0] if node.args else None
    for summed in inner.args[:1] if called(inner) == "sum" else ():
        yield built("sum(map(f, x))", f=node.func, x=summed)
    if name == "list" and len(node.args) == 1:
        yield built("[x]", x=node.args[0])
    if name == "append":
        yield changed(node, func=changed(node.func, attr="insert"), args=[built("0"), *node.args])
    if name == "insert":
        yield changed(node, func=changed(node.func, attr="append"), args=node.args[1:])
    if name == "reverse" and field == "attr":
        yield built("x[::-1]", x=node.func.value)


def _unshared(node: Any) -> Iterator[ast.AST]:
    if isinstance(node, ast.BinOp) and isinstance(node.left, ast.List) and len(node.left.elts) == 1:
        yield built("[x for _ in range(n)]", x=node.left.elts[0], n=node.right)
    is_read_tuple = isinstance(node, ast.Tuple) and isinstance(node.ctx, ast.Load)
    if is_read_tuple and all(isinstance(each, ast.Name) for each in node.elts):
        yield changed(node, elts=[built("x.copy()", x=each) for each in node.elts])
    if called(node) == "fromkeys" and len(node.args) == 2:
        yield built("{_: x for _ in keys}", keys=node.args[0], x=node.args[1])
