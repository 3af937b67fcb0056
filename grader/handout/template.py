"""The student template, cut down to what one assignment needs."""

import ast
import re
from collections.abc import Collection, Iterator

from grader.assignment.assignment import TEMPLATE, Assignment
from grader.assignment.interface import answer_files, wanted_classes
from grader.code.cutting import Definition, imported_files, is_unwritten, used_names, without
from grader.topics.registry import METHODS

_COURSE_CLASSES = {task.partition(".")[0] for task in METHODS}
# The template says all that concerns the end state in bullets of this form.
_END_RULE = re.compile(r"(?m)^( +)- Only if `(self\.)?end` is not None.*\n(\1  \S.*\n)*")


def template_files(assignment: Assignment) -> dict[str, str]:
    """The files with a graded class, the instructor's own, and those that these import."""
    stubs = assignment.stubs
    if assignment.adapter:
        return stubs
    own = [name for name in stubs if not (TEMPLATE / name).exists()]
    needed = list(dict.fromkeys([*answer_files(assignment), *own]))
    trees = {}
    for name in needed:  # grows as imports are found
        trees[name] = assignment.parse("stubs", name)
        needed += sorted(set(imported_files(trees[name])) & stubs.keys() - set(needed))
    used = {
        *(each.name for each in wanted_classes(assignment)),
        *(name for tree in trees.values() for name in used_names(tree)),
    }
    files = {
        name: without(stubs[name], list(_unneeded(tree, assignment.settings.tasks, used)))
        for name, tree in trees.items()
    }
    if not _has_end_state(assignment):
        ours = (name for name in files if not (assignment.folder / "stubs" / name).exists())
        files |= {name: _without_end_state(files[name]) for name in ours}
    return files


def _has_end_state(assignment: Assignment) -> bool:
    """Whether any case may have one. A case that the instructor wrote out may hold anything."""
    settings = assignment.settings
    return (
        any(group.end_states for group in settings.groups.values())
        or any(model.end for model in assignment.models.values())
        or any(task.cases for task in settings.tasks.values())
    )


def _without_end_state(text: str) -> str:
    """The constructors keep `end`, so that the same classes serve in a later assignment."""
    return _END_RULE.sub("", text).replace(
        "self.end = end\n", "self.end = end  # always None in this assignment\n"
    )


def _unneeded(
    tree: ast.Module, tasks: Collection[str], used: Collection[str]
) -> Iterator[Definition]:
    """The course's classes and empty methods that are not graded, and that nothing refers to."""
    for kind in (node for node in tree.body if isinstance(node, ast.ClassDef)):
        if kind.name in _COURSE_CLASSES and kind.name not in used:
            yield kind
            continue
        methods = [
            method
            for method in kind.body
            if isinstance(method, ast.FunctionDef)
            and f"{kind.name}.{method.name}" in METHODS.keys() - tasks
            and method.name not in used
            and is_unwritten(method)
        ]
        # A class cannot be left with no body.
        yield from methods[len(methods) == len(kind.body) :]
