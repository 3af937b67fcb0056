"""Seeded changes that hide a copy of a solution and keep what it does."""

import ast
import decimal
import math
import random
import re
from collections import Counter, deque

from benchmarks.copy_trees import (
    CHANGES_STATE,
    NAME_FIELDS,
    SIMPLE,
    Copy,
    Files,
    attributes,
    defined,
    evaluated,
    hoist,
    identifiers,
    member,
    nodes,
    variables,
)
from benchmarks.disguised_loops import rewrite_loops
from grader.assignment.assignment import TEMPLATE, python_files

DEAD = [
    "{0} = 0",
    "{0} = []",
    "{0} = 0\n{0} += 1",
    "{0} = False\nif {0}:\n    print('here')",
    "{0} = 'step'\nassert {0}",
    "if False:\n    print('debug')",
]
GIVEN = [ast.parse(python_files(TEMPLATE)[name]) for name in ("markov.py", "hmm.py")]
GIVEN_NAMES = set().union(*map(identifiers, GIVEN))
LIBRARY_NAMES = {
    name
    for each in (
        list,
        dict,
        set,
        str,
        float,
        deque,
        Counter,
        math,
        random,
        decimal,
        decimal.Context,
    )
    for name in dir(each)
}


def rename(copy: Copy) -> None:
    """Rename the student's variables, helpers and attributes, and drop their docstrings."""

    def replace(tree, names, kinds):
        new = {name: copy.fresh() for name in sorted(names - kept) if not name.startswith("__")}
        for node in nodes(tree, kinds):
            old = getattr(node, NAME_FIELDS[type(node)])
            setattr(node, NAME_FIELDS[type(node)], new.get(old, old))

    kept = {"self", "cls"} | {each.arg for each in nodes(copy.whole, ast.keyword)}
    kept |= {name for each in nodes(copy.whole, ast.Nonlocal | ast.Global) for name in each.names}
    kept |= {w for each in nodes(copy.whole, ast.Constant) for w in [each.value] if type(w) is str}
    kept |= {each.name for each in nodes(copy.whole, ast.alias)} - {
        each.name for each in nodes(copy.whole, ast.FunctionDef | ast.ClassDef)
    }
    for function in copy.functions():
        names = variables(function, ast.Store) | {each.arg for each in nodes(function, ast.arg)}
        names -= {each.name for each in nodes(function, ast.FunctionDef)}
        if function.name in GIVEN_NAMES:
            names -= {each.arg for each in nodes(function.args, ast.arg)}
        elif ast.get_docstring(function) and function.body[1:]:
            del function.body[0]
        replace(function, names, (ast.Name, ast.arg))
    own = {each.name for each in nodes(copy.whole, ast.FunctionDef | ast.ClassDef)}
    own |= attributes(copy.whole)
    for tree in copy.trees.values():
        own = own.union(*(defined(each) for each in tree.body if isinstance(each, ast.Assign)))
    replace(copy.whole, own - GIVEN_NAMES - LIBRARY_NAMES, tuple(NAME_FIELDS))


def independent(a: ast.stmt, b: ast.stmt) -> bool:
    def changed(statement):
        if isinstance(statement, ast.Expr):
            return variables(statement.value.func)
        targets = getattr(statement, "targets", None) or [statement.target]
        return set().union(*map(variables, targets))

    def movable(statement):
        assigns = isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign)
        return assigns or re.match(r"\w+\.append\(", ast.unparse(statement))

    return bool(
        movable(a)
        and movable(b)
        and not all(CHANGES_STATE.search(ast.unparse(each)) for each in (a, b))
        and not (changed(a) & variables(b) or changed(b) & variables(a))
    )


def reorder(copy: Copy) -> None:
    """Shuffle methods and functions, and swap statements that do not depend on each other."""
    for owner in [*copy.trees.values(), *nodes(copy.whole, ast.ClassDef)]:
        others = [each for each in owner.body if not isinstance(each, ast.FunctionDef)]
        used = set().union(*(variables(e) for e in others if not isinstance(e, ast.ClassDef)))
        places = [
            place
            for place, each in enumerate(owner.body)
            if isinstance(each, ast.FunctionDef) and each.name not in used
        ]
        moved = copy.rng.sample([owner.body[place] for place in places], len(places))
        for place, function in zip(places, moved, strict=True):
            owner.body[place] = function
    for _, block in copy.blocks():
        for at in range(len(block) - 1):
            if independent(block[at], block[at + 1]) and copy.rng.random() < 0.8:
                block[at], block[at + 1] = block[at + 1], block[at]


def pad(copy: Copy) -> None:
    """Give parts of expressions a name of their own, and add statements that do nothing."""
    for _, block in copy.blocks():
        padded = []
        for statement in block:
            is_docstring = isinstance(getattr(statement, "value", None), ast.Constant)
            if not is_docstring and copy.rng.random() < 0.3:
                padded += ast.parse(copy.rng.choice(DEAD).format(copy.fresh())).body
            if isinstance(statement, SIMPLE) and not CHANGES_STATE.search(ast.unparse(statement)):
                parts = [
                    each
                    for each in evaluated(statement)
                    if isinstance(each, ast.Call | ast.BinOp | ast.Subscript)
                    and not isinstance(getattr(each, "ctx", None), ast.Store)
                    and not (isinstance(statement, ast.Expr) and each is statement.value)
                ]
                if parts and copy.rng.random() < 0.6:
                    part, name = copy.rng.choice(parts), copy.fresh()
                    padded += ast.parse(f"{name} = {ast.unparse(part)}").body
                    hoist(part, name)
            padded.append(statement)
        block[:] = padded


def transplant(source: Copy, host: Files, owner: str, method: str) -> Files:
    """The host's work, with one renamed method of the source and the helpers that it needs."""
    source.taken |= Copy(host, source.rng).taken
    rename(source)
    trees = {name: ast.parse(text) for name, text in host.items()}
    theirs, ours = member(source.trees["hmm.py"], owner), member(trees["hmm.py"], owner)
    copied, replaced = member(theirs, method), member(ours, method)
    ours.body[ours.body.index(replaced)] = copied
    top = [
        each
        for tree in source.trees.values()
        for each in tree.body
        if getattr(each, "module", "") not in ("markov", "__future__")
    ]
    setup, above = member(theirs, "__init__").body, []
    offers = [(top, above), (theirs.body, ours.body), (setup, member(ours, "__init__").body)]
    needed, chosen = identifiers(copied), []
    while more := [
        each
        for statements, _ in offers
        for each in statements
        if each not in chosen
        and (defined(each) | (identifiers(each) if each in setup else set()))
        & (needed if isinstance(each, ast.Import | ast.ImportFrom) else needed - GIVEN_NAMES)
    ]:
        chosen += more
        needed = needed.union(*map(identifiers, more))
    for statements, destination in offers:
        destination += [each for each in statements if each in chosen]
    at = trees["hmm.py"].body.index(ours)
    trees["hmm.py"].body[at:at] = above
    return host | {"hmm.py": ast.unparse(trees["hmm.py"]) + "\n"}


STEPS = {
    "Comments, layout and names changed": [rename],
    "Statements and methods reordered": [reorder, rename],
    "Dead statements and temporaries added": [reorder, pad, rename],
    "Loops rewritten as well": [reorder, rewrite_loops, pad, rename],
}
VITERBI = "Only Viterbi copied, and renamed"
DISGUISES = [*STEPS, VITERBI]


def disguised(disguise: str, source: Files, own: Files, rng: random.Random) -> Files:
    """What a student hands in who copies `source`, and would otherwise have written `own`."""
    copy = Copy(source, rng)
    if disguise == VITERBI:
        return transplant(copy, own, "HMM", "viterbi")
    for step in STEPS[disguise]:
        step(copy)
    return copy.files()
