"""A function as small fragments of its syntax, which names, order and padding do not change."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any

Fragments = dict[int, int]  # the line of each
# Hashes of a node down to one, two, three and four levels.
_Shape = tuple[int, int, int, int]

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp)
_EXPRESSIONS = (ast.expr, ast.keyword, ast.comprehension)
_MIRRORED = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_FILLING = {"append", "insert", "extend", "update", "add", "reverse", "pop", "appendleft", "sort"}


def _leaf(label: object) -> _Shape:
    code = hash(label)
    return code, code, code, code


_COUNTER, _HELPER = _leaf("counter"), _leaf("helper")


class Fragmenter:
    """`helpers` are the student's own names outside the function, which a copy can change."""

    def __init__(self, function: ast.FunctionDef, helpers: Collection[str]) -> None:
        self.fragments: Fragments = {}
        self.used: set[str] = set()  # of the helpers
        self._helpers = helpers
        arguments = [each.arg for each in function.args.args]
        self._names = {name: _leaf(("argument", at)) for at, name in enumerate(arguments)}
        self._values: dict[str, list[ast.expr | None]] = defaultdict(list)
        self._filled: set[str] = set()
        self._counters: set[str] = set()
        self._temporaries: dict[str, ast.expr] = {}
        self._inner: dict[str, ast.FunctionDef] = {}
        self._line = function.lineno
        self._live = self._survey(function.body)
        self._block(function.body, 0)

    def _survey(self, body: Sequence[ast.stmt]) -> set[str]:
        """Note how each name is set. Gives the names that the result may depend on."""
        needs: dict[str, set[str]] = defaultdict(set)
        for statement, reads in _flattened(body, set()):
            targets, value = _assigned(statement)
            if isinstance(statement, ast.FunctionDef):
                self._inner[statement.name] = statement
            elif isinstance(statement, ast.For | ast.While | ast.If):
                continue
            for target in targets:
                needs[_root(target)] |= reads
                if not isinstance(target, ast.Name) or isinstance(statement, ast.Expr):
                    self._filled.add(_root(target))
                elif _is_step(statement):
                    self._counters.add(target.id)
                else:
                    self._values[target.id].append(value if len(targets) == 1 else None)
            if not targets and not _is_noise(statement):
                needs[""] |= reads
        live, fresh = set(), {"", "self"}
        while fresh:
            live |= fresh
            fresh = set().union(*(needs[name] for name in fresh)) - live
        # What is filled through a name of its own, as in `row = table[k]`, lives with its owner.
        for name in self._filled - live:
            sources = [each for each in self._values[name] if each is not None]
            if not sources or any(isinstance(each, ast.Subscript | ast.Name) for each in sources):
                live |= {name} | needs[name]
        for name, values in self._values.items():
            is_fixed = name not in self._filled | self._counters and name not in self._names
            if is_fixed and len(values) == 1 and values[0] is not None:
                self._temporaries[name] = values[0]
        return live

    def _block(self, body: Sequence[ast.stmt], depth: int) -> None:
        for statement in filter(self._matters, body):
            self._line = statement.lineno
            if isinstance(statement, ast.For):
                self._bind(statement.target, statement.iter)
                self._block(statement.body, depth + 1)
            elif isinstance(statement, ast.While):
                self._block(statement.body, depth + 1)
            elif isinstance(statement, ast.FunctionDef):
                for at, each in enumerate(statement.args.args):
                    self._names[each.arg] = _leaf(("inner argument", at))
                self._block(statement.body, depth + 1)
            else:
                self._statement(statement, depth)
                for inner in _blocks(statement):
                    self._block(inner, depth)

    def _matters(self, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.For | ast.While | ast.If):
            is_never = isinstance(statement, ast.If) and _is_false(statement.test)
            inner = statement.orelse if is_never else [*statement.body, *statement.orelse]
            return any(map(self._matters, inner))
        targets, _ = _assigned(statement)
        if not targets:
            return not _is_noise(statement)
        roots = [_root(each) for each in targets]
        return any(name in self._live and name not in self._counters for name in roots)

    def _statement(self, statement: ast.stmt, depth: int) -> None:
        targets, value = _assigned(statement)
        if targets and getattr(targets[0], "id", "") in self._temporaries:
            self._name(_root(targets[0]))  # so that its fragments have this line
            return
        if isinstance(statement, ast.AugAssign):
            value = ast.BinOp(statement.target, statement.op, statement.value)
        label = "set" if targets else type(statement).__name__
        is_filling = isinstance(statement, ast.Expr)
        parts = [*targets, value] if value and not is_filling else _parts(statement)
        shape = self._node(label, [self._shape(each) for each in parts])
        self._note(hash((depth, shape[2])))

    def _bind(self, target: ast.expr, source: ast.expr) -> None:
        """A loop's variable is known by what it goes over, be it by index or directly."""
        while isinstance(source, ast.Name) and source.id in self._temporaries:
            source = self._temporaries[source.id]
            if isinstance(source, ast.Name):
                break
        called, parts = getattr(getattr(source, "func", 0), "id", ""), getattr(target, "elts", [])
        arguments: Any = getattr(source, "args", [])
        if called in ("list", "tuple", "iter") and arguments:
            return self._bind(target, arguments[0])
        if called == "enumerate" and arguments and len(parts) == 2:
            self._bind(parts[1], arguments[0])
            target, shape = parts[0], _COUNTER
        elif called == "range":
            shape = _COUNTER
        else:
            shape = self._node("each", [self._shape(source)])
        for at, name in enumerate(_names_in(target)):
            self._names[name] = self._node(at, [shape]) if parts and shape != _COUNTER else shape
        return None

    def _name(self, name: str) -> _Shape:
        if name not in self._names:
            values = self._values.get(name)
            if name in self._temporaries:
                self._names[name] = _leaf("variable")  # in case it is defined by itself
                self._names[name] = self._shape(self._temporaries[name])
            elif name in self._counters:
                return _COUNTER
            elif values or name in self._filled:
                first = values[0] if values else None
                kind = ast.List if isinstance(first, ast.ListComp) else type(first)
                kind = ast.Dict if kind is ast.DictComp else kind
                is_container = kind in (ast.List, ast.Dict)
                return _leaf(("variable", kind.__name__ * is_container, name in self._filled))
            elif name in self._helpers or name in self._inner:
                self.used.add(name)
                return _HELPER
            else:
                return _leaf(name)
        return self._names[name]

    def _shape(self, node: Any) -> _Shape:
        kind = type(node)
        if kind is ast.Name:
            return self._name(node.id)
        if kind is ast.Constant:
            is_number = type(node.value) in (int, float) and abs(node.value) < 1e99
            return _leaf(repr(float(node.value) if is_number else node.value))
        if kind is ast.Attribute:
            if node.attr in self._helpers and getattr(node.value, "id", "") in self._names:
                self.used.add(node.attr)
                return _HELPER
            return self._node(node.attr, [self._shape(node.value)])
        if kind in _COMPREHENSIONS:
            for each in node.generators:
                self._bind(each.target, each.iter)
            tests = [test for each in node.generators for test in each.ifs]
            made = [node.key, node.value] if kind is ast.DictComp else [node.elt]
            return self._node("collection", list(map(self._shape, [*made, *tests])))
        if kind is ast.Lambda:
            self._names |= {each.arg: _leaf("lambda") for each in node.args.args}
            return self._node("lambda", [self._shape(node.body)])
        children = [self._shape(each) for each in _parts(node)]
        if kind is ast.Subscript and children[1] == _COUNTER:
            return self._node("each", children[:1])
        operator = type(node.ops[0] if kind is ast.Compare else getattr(node, "op", None))
        if operator in _MIRRORED:
            operator, children = _MIRRORED[operator], children[::-1]
        elif operator in (ast.Add, ast.Mult, ast.Eq, ast.NotEq, ast.And, ast.Or):
            children.sort()
        return self._node((kind.__name__, operator.__name__), children)

    def _node(self, label: object, children: Sequence[_Shape]) -> _Shape:
        code = hash(label)
        first, second, third, _ = zip(*children, strict=True) if children else ((),) * 4
        shape = code, hash((code, first)), hash((code, second)), hash((code, third))
        for fragment in shape[1:]:
            self._note(fragment)
        return shape

    def _note(self, fragment: int) -> None:
        self.fragments.setdefault(fragment, self._line)


def _parts(node: Any) -> list[Any]:
    """The expressions directly under it."""
    parts = []
    for field in _fields(node.__class__):
        value = getattr(node, field)
        parts += value if type(value) is list else [value]
    return [each for each in parts if isinstance(each, _EXPRESSIONS)]


@cache
def _fields(kind: Any) -> list[str]:
    return [each for each in kind._fields if each not in ("ctx", "op", "ops", "id", "attr")]


def _blocks(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    if not (isinstance(statement, ast.If) and _is_false(statement.test)):
        yield getattr(statement, "body", [])
    yield getattr(statement, "orelse", [])
    yield from (each.body for each in getattr(statement, "handlers", ()))


def _flattened(body: Sequence[ast.stmt], outer: set[str]) -> Iterator[tuple[Any, set[str]]]:
    """Each statement, with the names that it reads or that decide whether it runs."""
    for statement in body:
        reads = outer.union(*map(_names_in, _parts(statement)))
        yield statement, reads
        for inner in _blocks(statement) if hasattr(statement, "body") else ():
            yield from _flattened(inner, reads)


def _assigned(statement: ast.stmt) -> tuple[list[ast.expr], ast.expr | None]:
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


def _root(target: Any) -> str:
    while not isinstance(target, ast.Name) and hasattr(target, "value"):
        target = target.value
    return str(getattr(target, "id", ""))


def _names_in(node: ast.AST) -> list[str]:
    nodes = [node]
    for each in nodes:  # grows; `ast.walk` takes three times as long
        nodes += _parts(each)
    return [each.id for each in nodes if type(each) is ast.Name]


def _is_step(statement: Any) -> bool:
    """`i += 1`, or `i = i - 1`."""
    value = statement.value
    if isinstance(statement, ast.Assign) and isinstance(value, ast.BinOp):
        is_own = getattr(value.left, "id", 0) == getattr(statement.targets[0], "id", 1)
        statement, value = value if is_own else statement, value.right
    is_sum = isinstance(getattr(statement, "op", None), ast.Add | ast.Sub)
    return is_sum and isinstance(value, ast.Constant) and repr(value.value) == "1"


def _is_false(test: ast.expr) -> bool:
    return isinstance(test, ast.Constant) and not test.value


def _is_noise(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr):
        function = getattr(statement.value, "func", None)
        return function is None or getattr(function, "id", "") in ("print", "len")
    return isinstance(statement, ast.Pass | ast.Assert | ast.Import | ast.ImportFrom | ast.Delete)
