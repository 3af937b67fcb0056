"""A function as small fragments of its syntax, which names, order and padding do not change."""

import ast
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

from grader.similarity.syntax_parts import (
    added_to,
    assigned,
    blocks_of,
    flattened,
    is_empty,
    is_false,
    is_noise,
    is_step,
    names_in,
    parts_of,
    root_name,
    uncopied,
)

Fragments = dict[int, int]  # the line of each
# Hashes of a node down to one, two, three and four levels.
_Shape = tuple[int, int, int, int]

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp)
_RANGE = ast.parse("range(0)", mode="eval").body
_MIRRORED = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}


@lru_cache(maxsize=4096)
def _code(label: object) -> int:
    """The same in every process, which the hash of a string is not."""
    return zlib.crc32(ascii(label).encode())


def _leaf(label: object) -> _Shape:
    code = _code(label)
    return code, code, code, code


_COUNTER, _HELPER = _leaf("counter"), _leaf("helper")


class Fragmenter:
    """`helpers` and `attributes` are the student's own names, which a copy can change."""

    def __init__(
        self, function: ast.FunctionDef, helpers: Collection[str], attributes: Collection[str] = ()
    ) -> None:
        self.fragments: Fragments = {}
        self.used: set[str] = set()  # of the helpers
        self._helpers, self._attributes = helpers, attributes
        arguments = [each.arg for each in function.args.args]
        self._names = {name: _leaf(("argument", at)) for at, name in enumerate(arguments)}
        self._values: dict[str, list[ast.expr | None]] = defaultdict(list)
        self._filled: Counter[str] = Counter()  # by how many statements
        self._counters: set[str] = set()
        self._temporaries: dict[str, ast.expr] = {}
        self._inner: dict[str, ast.FunctionDef] = {}
        self._line = function.lineno
        self._live = self._survey(function.body)
        self._block(function.body, 0)

    def _survey(self, body: Sequence[ast.stmt]) -> set[str]:
        """Note how each name is set. Gives the names that the result may depend on."""
        needs: dict[str, set[str]] = defaultdict(set)
        for statement, reads in flattened(body, set()):
            targets, value = assigned(statement)
            if isinstance(statement, ast.FunctionDef):
                self._inner[statement.name] = statement
            elif isinstance(statement, ast.For | ast.While | ast.If):
                continue
            for target in targets:
                needs[root_name(target)] |= reads
                if not isinstance(target, ast.Name) or isinstance(statement, ast.Expr):
                    self._filled[root_name(target)] += 1
                elif is_step(statement):
                    self._counters.add(target.id)
                else:
                    self._values[target.id].append(value if len(targets) == 1 else None)
            if not targets and not is_noise(statement):
                needs[""] |= reads
        live, fresh = set(), {"", "self"}
        while fresh:
            live |= fresh
            fresh = set().union(*(needs[name] for name in fresh)) - live
        # What is filled through a name of its own, as in `row = table[k]`, lives with its owner.
        for name in self._filled.keys() - live:
            sources = [each for each in self._values[name] if each is not None]
            if not sources or any(isinstance(each, ast.Subscript | ast.Name) for each in sources):
                live |= {name} | needs[name]
        for name, values in self._values.items():
            is_fixed = name not in {*self._filled, *self._counters} and name not in self._names
            if is_fixed and len(values) == 1 and values[0] is not None:
                self._temporaries[name] = values[0]
        return live

    def _block(self, body: Sequence[ast.stmt], depth: int) -> None:
        for statement in filter(self._matters, body):
            self._line = statement.lineno
            if isinstance(statement, ast.For):
                self._bind(statement.target, statement.iter)
                self._block(self._after_item(statement.body), depth + 1)
            elif isinstance(statement, ast.While):
                self._block(self._after_item(statement.body), depth + 1)
            elif isinstance(statement, ast.FunctionDef):
                for at, each in enumerate(statement.args.args):
                    self._names[each.arg] = _leaf(("inner argument", at))
                self._block(statement.body, depth + 1)
            else:
                self._statement(statement, depth)
                for inner in blocks_of(statement):
                    self._block(inner, depth)

    def _after_item(self, body: list[ast.stmt]) -> list[ast.stmt]:
        """A loop's body, without a first statement that only takes the item at its index."""
        first: Any = next(filter(self._matters, body), None)
        value = first.value if isinstance(first, ast.Assign) else None
        index = value.slice if isinstance(value, ast.Subscript) else value
        if not (isinstance(index, ast.Name) and self._name(index.id) == _COUNTER):
            return body
        target = first.targets[0]
        if not all(isinstance(each, ast.Name) for each in getattr(target, "elts", [target])):
            return body
        self._bind(target, getattr(value, "value", _RANGE))
        return [each for each in body if each is not first]

    def _collects(self, statement: Any, name: str) -> bool:
        """Whether it alone fills an empty container, or adds to 0, as a comprehension does."""
        values = self._values[name]
        if len(values) + self._filled[name] != 2 or not (values and is_empty(values[0])):
            return False
        if term := added_to(statement, name):
            made = [term]
        elif isinstance(statement, ast.Expr):
            call: Any = statement.value
            made = call.args * (call.func.attr == "append" and type(call.func.value) is ast.Name)
        else:
            target = assigned(statement)[0][0]
            is_entry = isinstance(target, ast.Subscript) and type(target.value) is ast.Name
            made = [target.slice, statement.value] if is_entry else []  # type: ignore[attr-defined]
        if made:
            shape = self._node("collection", list(map(self._shape, made)))
            if term:
                shape = self._node(("Call", "NoneType"), [_leaf("sum"), shape])
            self._names[name] = shape
        return bool(made)

    def _matters(self, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.For | ast.While | ast.If):
            is_never = isinstance(statement, ast.If) and is_false(statement.test)
            inner = statement.orelse if is_never else [*statement.body, *statement.orelse]
            return any(map(self._matters, inner))
        targets, _ = assigned(statement)
        if not targets:
            return not is_noise(statement)
        roots = [root_name(each) for each in targets]
        return any(name in self._live and name not in self._counters for name in roots)

    def _statement(self, statement: ast.stmt, depth: int) -> None:
        targets, value = assigned(statement)
        if targets and getattr(targets[0], "id", "") in self._temporaries:
            self._name(root_name(targets[0]))  # so that its fragments have this line
            return
        if targets and self._collects(statement, root_name(targets[0])):
            return
        if is_empty(value):
            return
        if isinstance(statement, ast.AugAssign):
            value = ast.BinOp(statement.target, statement.op, statement.value)
        label = "set" if targets else type(statement).__name__
        is_filling = isinstance(statement, ast.Expr)
        parts = [*targets, value] if value and not is_filling else parts_of(statement)
        shape = self._node(label, [self._shape(each) for each in parts])
        self._note(hash((depth, shape[2])))

    def _bind(self, target: ast.expr, source: ast.expr) -> None:
        """A loop's variable is known by what it goes over, be it by index or directly."""
        for _ in range(4):  # a name may be defined by itself
            source = self._temporaries.get(getattr(source, "id", ""), source)
            source = uncopied(source)
        called, parts = getattr(getattr(source, "func", 0), "id", ""), getattr(target, "elts", [])
        arguments: Any = getattr(source, "args", [])
        if called == "enumerate" and arguments and len(parts) == 2:
            self._bind(parts[1], arguments[0])
            target, shape = parts[0], _COUNTER
        elif called == "range":
            shape = _COUNTER
        else:
            shape = self._node("each", [self._shape(source)])
        for at, name in enumerate(names_in(target)):
            self._names[name] = self._node(at, [shape]) if parts and shape != _COUNTER else shape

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
        node = uncopied(node)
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
            label = "own" if node.attr in self._attributes else node.attr
            return self._node(label, [self._shape(node.value)])
        if kind in _COMPREHENSIONS:
            for each in node.generators:
                self._bind(each.target, each.iter)
            tests = [test for each in node.generators for test in each.ifs]
            made = [node.key, node.value] if kind is ast.DictComp else [node.elt]
            return self._node("collection", list(map(self._shape, [*made, *tests])))
        if kind is ast.Lambda:
            self._names |= {each.arg: _leaf("lambda") for each in node.args.args}
            return self._node("lambda", [self._shape(node.body)])
        children = [self._shape(each) for each in parts_of(node)]
        if kind is ast.Subscript and children[1] == _COUNTER:
            return self._node("each", children[:1])
        operator = type(node.ops[0] if kind is ast.Compare else getattr(node, "op", None))
        if operator in _MIRRORED:
            operator, children = _MIRRORED[operator], children[::-1]
        elif operator in (ast.Add, ast.Mult, ast.Eq, ast.NotEq, ast.And, ast.Or):
            children.sort()
        return self._node((kind.__name__, operator.__name__), children)

    def _node(self, label: object, children: Sequence[_Shape]) -> _Shape:
        code = _code(label)
        first, second, third, _ = zip(*children, strict=True) if children else ((),) * 4
        shape = code, hash((code, first)), hash((code, second)), hash((code, third))
        for fragment in shape[1:]:
            self._note(fragment)
        return shape

    def _note(self, fragment: int) -> None:
        self.fragments.setdefault(fragment, self._line)
