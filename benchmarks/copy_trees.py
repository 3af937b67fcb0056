"""A solution as syntax trees, with the queries that its disguises share."""

import ast
import random
import re
from collections.abc import Iterator
from itertools import product

Files = dict[str, str]

COMMENTS = ["see the lecture", "main step", "careful here", "update", "this works now", "as above"]
FIRST = "my cur the tmp new this nxt one aux run old top own raw".split()  # noqa: SIM905
SECOND = "val item res acc data entry thing x num elem part info rec obj q z".split()  # noqa: SIM905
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
