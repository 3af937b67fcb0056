"""Where students write each task: in our classes, in free functions, or behind an adapter."""

import ast
import re
from collections.abc import Iterator
from typing import NoReturn

from grader.assignment.assignment import ADAPTER, Assignment
from grader.core.errors import InputError, suggest
from grader.core.run.program import WantedClass
from grader.topics.registry import METHODS

TABLE = "FUNCTIONS"


def wanted_classes(assignment: Assignment) -> list[WantedClass]:
    adapted = _adapted(assignment) if assignment.adapter else {}
    places: dict[str, dict[str, tuple[str, str]]] = {}
    for task in assignment.settings.tasks:
        name, _, method = task.partition(".")
        places.setdefault(name, {})[method] = adapted.get(task) or _place(assignment, task)
    wanted = []
    for name, own in places.items():
        file, *others = dict.fromkeys(file for file, _ in own.values())
        is_adapted = any(f"{name}.{method}" in adapted for method in own)
        if others or (is_adapted and any(f"{name}.{method}" not in adapted for method in own)):
            _refuse(assignment, f"{TABLE} must give every task of {name}, all in one stub file.")
        ungraded = (task.split(".") for task in METHODS if task not in assignment.settings.tasks)
        wanted.append(
            WantedClass(
                name,
                file,
                {method: path for method, (_, path) in own.items()},
                tuple(method for kind, method in ungraded if kind == name and not is_adapted),
                tuple(re.findall(r"def (\w+)", assignment.stubs[file])),
                assignment.adapter * is_adapted,
            )
        )
    return wanted


def _paths(tree: ast.Module) -> Iterator[str]:
    """Each function, and each method with its class."""
    for node in tree.body:
        if isinstance(node, ast.FunctionDef):
            yield node.name
        elif isinstance(node, ast.ClassDef):
            yield from (
                f"{node.name}.{n.name}" for n in node.body if isinstance(n, ast.FunctionDef)
            )


def _defined(assignment: Assignment, folder: str) -> dict[str, tuple[str, str]]:
    """The file and the path of each, by its full name, such as `hw3.Model.viterbi`."""
    return {
        f"{file.removesuffix('.py')}.{path}": (file, path)
        for file in getattr(assignment, folder)
        for path in _paths(assignment.parse(folder, file))
    }


def _place(assignment: Assignment, task: str) -> tuple[str, str]:
    """A method goes by its class, and a free function by its file."""
    stubs = _defined(assignment, "stubs").items()
    known = {place[1] if "." in place[1] else full: place for full, place in stubs}
    if task in known:
        return known[task]
    if assignment.adapter and "." not in task:
        raise assignment.error(f'tasks."{task}"', f"name its class too. {suggest(task, METHODS)}")
    if assignment.adapter:
        _refuse(assignment, f'{TABLE} lacks "{task}". Add it, with the function that is behind it.')
    whole = [name for name in known if name.endswith(f".{task}")]
    cure = f"Write it as '{whole[0]}'." if whole else suggest(task, known)
    raise assignment.error(f'tasks."{task}"', f"no file in stubs/ has it. {cure}")


def _adapted(assignment: Assignment) -> dict[str, tuple[str, str]]:
    try:
        tree = ast.parse(assignment.adapter)
        tables = [n for n in tree.body if isinstance(n, ast.Assign | ast.AnnAssign)]
        value = next(n.value for n in tables if re.match(rf"{TABLE}\b", ast.unparse(n)))
        table = {str(task): str(name) for task, name in ast.literal_eval(value or "").items()}
    except SyntaxError as error:
        _refuse(assignment, f"line {error.lineno}: {error.msg}. Mend it.")
    except (StopIteration, ValueError, AttributeError):
        example = '{"HMM.viterbi": "hw3.viterbi"}'
        _refuse(assignment, f"it needs a plain dict that names the functions: {TABLE} = {example}")
    stubs, solution = _defined(assignment, "stubs"), _defined(assignment, "solution")
    adapted = {task: name for task, name in table.items() if task in assignment.settings.tasks}
    for task, name in adapted.items():
        if task not in _paths(tree):
            _refuse(assignment, f"{TABLE} names {task}, but no class here has that method. Add it.")
        if name not in stubs:
            _refuse(assignment, f"{TABLE}: stubs/ has no '{name}'. {suggest(name, stubs)}")
        if name not in solution:
            file, path = stubs[name]
            raise InputError(f"{assignment.folder / 'solution' / file}: write {path} in this file.")
    return {task: stubs[name] for task, name in adapted.items()}


def _refuse(assignment: Assignment, problem: str) -> NoReturn:
    raise InputError(f"{assignment.folder / ADAPTER}: {problem}")


def answer_files(assignment: Assignment) -> list[str]:
    """The stubs that students fill in."""
    return list(dict.fromkeys(each.file for each in wanted_classes(assignment)))
