"""The code that stands in a running notebook, as a notebook that can be loaded elsewhere."""

from __future__ import annotations

import ast
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress

from grader.core.load.statements import bound_names

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


def standing(history: Sequence[str]) -> dict[int, ast.Module]:
    """The cells whose effect still stands, by their execution counts.

    One that only prints or checks has none, nor has one whose names were all set again.
    """
    kept: dict[int, ast.Module] = {}
    replaced: set[str] = set()
    for count in reversed(range(1, len(history))):
        with suppress(SyntaxError, ValueError):
            tree = ast.parse(history[count])
            if set(_targets(tree)) - replaced or "get_ipython()" in history[count]:
                kept[count] = tree
                # Such as `path = path + [state]`, which needs what came before.
                updates = (each for each in tree.body if not isinstance(each, _DEFINITIONS))
                needed = {name for each in updates for name in _updated(each)}
                replaced = replaced.union(_targets(tree)) - needed
    return dict(sorted(kept.items()))


def as_notebook(history: Sequence[str]) -> bytes:
    """Each cell's number is its execution count, which is what the student sees beside it."""
    kept = standing(history)
    cells = [
        {"cell_type": "code" if count in kept else "raw", "source": text}
        for count, text in enumerate(history)
    ]
    return json.dumps({"cells": cells[1:]}).encode()


def unsaved(history: Sequence[str], saved: Sequence[str]) -> list[str]:
    """The functions and classes that stand in the kernel, and in none of the saved cells."""
    known = set()
    for text in saved:
        with suppress(SyntaxError, ValueError):
            known |= set(map(ast.dump, ast.parse(text).body))
    latest: dict[str, ast.FunctionDef | ast.ClassDef] = {}
    attached = []
    for tree in standing(history).values():
        definitions = [each for each in tree.body if isinstance(each, _DEFINITIONS)]
        latest |= {each.name: each for each in definitions}
        if any("." in name for name in _targets(tree)):
            attached += definitions
    stale = (each for each in [*latest.values(), *attached] if ast.dump(each) not in known)
    return list(dict.fromkeys(each.name for each in stale))


def _targets(node: ast.AST) -> Iterator[str]:
    if isinstance(node, (*_DEFINITIONS, ast.alias, ast.Name)):
        yield from bound_names(node)
    elif isinstance(getattr(node, "ctx", None), ast.Store) and hasattr(node, "value"):
        yield ast.unparse(node)
    else:
        yield from (name for child in ast.iter_child_nodes(node) for name in _targets(child))


def _updated(statement: ast.stmt) -> set[str]:
    read = {getattr(each, "id", "") for each in ast.walk(getattr(statement, "value", statement))}
    own = set(_targets(statement))
    return own if isinstance(statement, ast.AugAssign) else own & read
