"""Seeded changes that hide a copy of a solution and keep what it does."""

import ast
import decimal
import math
import random
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import product

from grader.assignment.assignment import TEMPLATE, python_files

Files = dict[str, str]

COMMENTS = ["see the lecture", "main step", "careful here", "update", "this works now", "as above"]
FIRST = "my cur the tmp new this nxt one aux run old top own raw".split()  # noqa: SIM905
SECOND = "val item res acc data entry thing x num elem part info rec obj q z".split()  # noqa: SIM905
DEAD = [
    "{0} = 0",
    "{0} = []",
    "{0} = 0\n{0} += 1",
    "{0} = False\nif {0}:\n    print('here')",
    "{0} = 'step'\nassert {0}",
    "if False:\n    print('debug')",
]
SIMPLE = ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Return | ast.Expr
COMPREHENSION = ast.ListComp | ast.DictComp | ast.SetComp | ast.GeneratorExp
CHANGES_STATE = re.compile(r"rng|random|rand\b|yield|:=|\b(pop\w*|next|setdefault|send)\(")
NAME_FIELDS = {
    ast.Name: "id",
    ast.arg: "arg",
    ast.Attribute: "attr",
    ast.FunctionDef: "name",
    ast.ClassDef: "name",
    ast.alias: "name",
}


def nodes(tree, kind):
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def identifiers(tree) -> set[str]:
    return {getattr(node, NAME_FIELDS[type(node)]) for node in nodes(tree, tuple(NAME_FIELDS))}


def variables(tree, context=ast.expr_context) -> set[str]:
    return {node.id for node in nodes(tree, ast.Name) if isinstance(node.ctx, context)}


def defined(statement) -> set[str]:
    """The names and the attributes of self that a statement gives a value."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {each.asname or each.name for each in statement.names}
    return variables(statement, ast.Store) | attributes(statement)


def attributes(tree) -> set[str]:
    return {each.attr for each in nodes(tree, ast.Attribute) if isinstance(each.ctx, ast.Store)}


def member(tree, name):
    return next(each for each in tree.body if getattr(each, "name", "") == name)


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


class Copy:
    """A solution being disguised."""

    def __init__(self, files: Files, rng: random.Random) -> None:
        self.trees = {name: ast.parse(text) for name, text in files.items()}
        self.whole = ast.Module(list(self.trees.values()), [])
        self.rng = rng
        self.taken = identifiers(self.whole)

    def fresh(self) -> str:
        names = (f"{a}_{b}{n}" for a, b, n in product(FIRST, SECOND, ["", "2", "3"]))
        name = self.rng.choice([each for each in names if each not in self.taken])
        self.taken.add(name)
        return name

    def functions(self) -> list[ast.FunctionDef]:
        """The methods and the outermost functions."""
        owners = [*self.trees.values(), *nodes(self.whole, ast.ClassDef)]
        return [f for owner in owners for f in owner.body if isinstance(f, ast.FunctionDef)]

    def blocks(self) -> Iterator[tuple[ast.FunctionDef, list[ast.stmt]]]:
        for function in self.functions():
            for node in nodes(function, ast.stmt):
                for block in (getattr(node, "body", []), getattr(node, "orelse", [])):
                    if block and not isinstance(block[-1], ast.Raise):
                        yield function, block

    def files(self) -> Files:
        """The source, with new comments, blank lines and indentation."""
        indent, files = self.rng.choice(["  ", "    ", "\t"]), {}
        for name, tree in self.trees.items():
            lines, in_string = [], False
            for line in ast.unparse(ast.fix_missing_locations(tree)).splitlines():
                margin = indent * ((len(line) - len(line.lstrip(" "))) // 4)
                if not in_string and self.rng.random() < 0.2:
                    lines.append(self.rng.choice(["", f"{margin}# {self.rng.choice(COMMENTS)}"]))
                lines.append(line if in_string else margin + line.lstrip(" "))
                in_string ^= line.count('"""') % 2 == 1
            files[name] = "\n".join(lines) + "\n"
        return files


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


def evaluated(node) -> Iterator[ast.expr]:
    """The parts of a statement that are evaluated exactly once."""
    for child in ast.iter_child_nodes(node):
        if child is not getattr(node, "annotation", None):
            yield child
            if not isinstance(child, COMPREHENSION | ast.Lambda | ast.IfExp | ast.BoolOp):
                yield from evaluated(child)


def hoist(part: ast.expr, name: str) -> None:
    """Turn a node, in place, into a variable."""
    part.__class__, part.__dict__ = ast.Name, {"id": name, "ctx": ast.Load()}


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


def unrolled(copy: Copy, statement: ast.stmt) -> list[ast.stmt]:
    """A statement, after a loop that stands for its first comprehension."""
    parts = [each for each in evaluated(statement) if isinstance(each, ast.ListComp | ast.DictComp)]
    parts += [
        each
        for each in evaluated(statement)
        if isinstance(each, ast.Call)
        and getattr(each.func, "id", "") == "sum"
        and [type(argument) for argument in each.args] == [ast.GeneratorExp]
    ]
    if not parts or CHANGES_STATE.search(ast.unparse(statement)):
        return [statement]
    part, name = parts[0], copy.fresh()
    source = part.args[0] if isinstance(part, ast.Call) else part
    # A loop's variables outlive it, so they need names of their own.
    bound = set().union(*(variables(each.target) for each in source.generators))
    new = {each: copy.fresh() for each in sorted(bound)}
    outside = nodes(source.generators[0].iter, ast.Name)
    for node in nodes(source, ast.Name):
        if node not in outside:
            node.id = new.get(node.id, node.id)
    if isinstance(part, ast.DictComp):
        start, step = "{}", f"{name}[{ast.unparse(part.key)}] = {ast.unparse(part.value)}"
    elif isinstance(part, ast.ListComp):
        start, step = "[]", f"{name}.append({ast.unparse(part.elt)})"
    else:
        start, step = "0", f"{name} += {ast.unparse(source.elt)}"
    lines = []
    for each in source.generators:
        lines.append(f"for {ast.unparse(each.target)} in {ast.unparse(each.iter)}:")
        lines += [f"if {ast.unparse(test)}:" for test in each.ifs]
    loop = "\n".join(" " * depth + line for depth, line in enumerate([*lines, step]))
    hoist(part, name)
    return [*ast.parse(f"{name} = {start}\n{loop}").body, statement]


def other_loop(copy: Copy, function: ast.FunctionDef, loop: ast.For | ast.While) -> list[ast.stmt]:
    """The same loop as a while, by index, or with a break."""
    after = ""
    if isinstance(loop, ast.While):
        head = f"while True:\n if not ({ast.unparse(loop.test)}): break"
    else:
        target, over, index = ast.unparse(loop.target), ast.unparse(loop.iter), copy.fresh()
        continues = nodes(loop, ast.Continue)
        is_range = isinstance(loop.iter, ast.Call) and ast.unparse(loop.iter.func) == "range"
        bounds = [ast.unparse(each) for each in loop.iter.args] if is_range else []
        bounds = ["0", *bounds] if len(bounds) == 1 else bounds
        if bounds and bounds[2:] in ([], ["-1"]) and not continues:
            sign, test = "->" if bounds[2:] else "+<"
            uses = [each for each in nodes(function, ast.Name) if each.id == target]
            stores = sum(isinstance(each.ctx, ast.Store) for each in uses)
            alone = stores == 1 and set(uses) <= set(nodes(loop, ast.Name))
            index, first = (target, "") if alone else (index, f"{target} = {index}")
            head = f"{index} = {bounds[0]}\nwhile {index} {test} {bounds[1]}:\n {first or 'pass'}"
            after = f"{index} {sign}= 1"
        elif re.search(r"\b(count|cycle|repeat)\(", over):
            return [loop]
        else:
            items = copy.fresh()
            head = f"{items} = list({over})\n"
            if continues or copy.rng.random() < 0.5:
                head += f"for {index} in range(len({items})):"
            else:
                head += f"{index} = 0\nwhile {index} < len({items}):"
                after = f"{index} += 1"
            head += f"\n {target} = {items}[{index}]"
    new = ast.parse(head).body
    opening = [each for each in new[-1].body if not isinstance(each, ast.Pass)]
    new[-1].body = [*opening, *loop.body, *ast.parse(after).body]
    new[-1].orelse = loop.orelse
    return new


def rewrite_loops(copy: Copy) -> None:
    """Write most loops in another form, and most comprehensions as loops."""
    for function, block in reversed(list(copy.blocks())):
        rewritten = []
        for statement in block:
            if copy.rng.random() < 0.2:
                rewritten.append(statement)
            elif isinstance(statement, ast.For | ast.While):
                rewritten += other_loop(copy, function, statement)
            else:
                simple = isinstance(statement, SIMPLE)
                rewritten += unrolled(copy, statement) if simple else [statement]
        block[:] = rewritten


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
