"""The edits that the types of a function's variables rule out."""

from __future__ import annotations

import ast
from typing import Any

from grader.core.edit.edits import Edit
from grader.core.edit.nodes import called

# What the value must be that each ending is put on.
_FITS = {"copy": "dict list ndarray", "values": "dict", "items": "dict", "T": "ndarray"}


def is_plausible(edit: Edit, types: dict[str, set[str]]) -> bool:
    old, new = edit.node, edit.change.node

    def kinds(node: Any) -> set[str]:
        if isinstance(node, ast.Constant):
            return {"int", "float"} if isinstance(node.value, (int, float)) else set()
        if isinstance(node, (ast.BinOp, ast.UnaryOp)):
            inner = kinds(node.left if isinstance(node, ast.BinOp) else node.operand)
            return inner if isinstance(node, ast.UnaryOp) else inner - {"float"} and inner
        return types.get(getattr(node, "id", ""), set()) - {"NoneType"}

    def agree(one: set[str], other: set[str]) -> bool:
        return not (one and other) or bool(one & other)

    if edit.kind == "index":
        indices = (each for each in getattr(new.slice, "elts", [new.slice]))
        tables = (kinds(each.value) for each in indices if isinstance(each, ast.Subscript))
        if not all(agree(each, {"list", "str", "ndarray", "dict"}) for each in tables):
            return False
    if edit.kind in ("index", "off by one") and isinstance(old, ast.Subscript):
        before, after = (getattr(each.slice, "elts", [each.slice]) for each in (old, new))
        pairs = [(kinds(a), kinds(b)) for a, b in zip(before, after) if a is not b]
        wanted = {"int"} if edit.kind == "off by one" else {"int", "str"}
        return all(agree(a, wanted) and agree(b, wanted) and agree(a, b) for a, b in pairs)
    if edit.kind == "off by one":
        return not isinstance(old, ast.Name) or "int" in kinds(old)
    if edit.kind == "constant":
        return agree(kinds(new), {"int", "float"})
    if edit.kind == "term":
        if called(new.right) == "len":
            return "float" in kinds(old) and bool(kinds(new.right.args[0]) & {"list", "dict"})
        return bool(kinds(new.right) & {"float", "ndarray"}) and not kinds(old) & {"list", "dict"}
    if edit.kind == "update":
        added = new.body[-1]
        return agree(kinds(getattr(added, "target", None) or added.targets[0]), kinds(added.value))
    if edit.kind == "name":
        sequences = {"str", "list"} if "list" in kinds(old) | kinds(new) else set()
        return agree(kinds(old), kinds(new)) or (kinds(old) | kinds(new)) == sequences
    if edit.kind == "missing":
        ending = called(new) or getattr(new, "attr", "")
        has_arrays = any("ndarray" in each for each in types.values())
        if ending == "T" or isinstance(getattr(new, "slice", None), ast.Tuple):
            return has_arrays and agree(kinds(old), {"ndarray"})
        if ending in _FITS:
            return agree(kinds(old), set(_FITS[ending].split()))
        if isinstance(new, ast.Subscript) and new.slice is old:
            is_table = agree(kinds(new.value), {"list", "dict", "ndarray"})
            return is_table and agree(kinds(old), {"int", "str"})
        if isinstance(new, ast.Subscript):
            return agree(kinds(old), {"list", "str", "ndarray"})
        is_applied = isinstance(new, ast.UnaryOp) or getattr(new, "args", [None])[-1:] == [old]
        return (
            not is_applied
            or ending in ("reversed", "list")
            or agree(kinds(old), {"float", "ndarray"})
        )
    return True
