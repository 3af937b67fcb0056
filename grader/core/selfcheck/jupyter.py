"""`check()` and `pack()`, for the cells of a notebook."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from grader.core.atomic import write_file
from grader.core.case import Accident
from grader.core.errors import GraderError, InputError
from grader.core.report.marks import TaskResult
from grader.core.report.markup import Content, Html, element, stylesheet
from grader.core.report.prose import task_heading, task_text
from grader.core.report.task_html import task_section
from grader.core.report.text import blocks
from grader.core.run import interpreter
from grader.core.run.sources import as_python, read_sources
from grader.core.selfcheck import check as checking
from grader.core.selfcheck import kernel, scores
from grader.core.selfcheck.pack import SUBMISSION, packed
from grader.core.selfcheck.practice import PRACTICE, Practice, load
from grader.core.selfcheck.unconfirmed import MEANING, unconfirmed_points
from grader.core.selfcheck.work import NOTEBOOK, read_work

_SCOPE = "markov-grader"


@dataclass
class Shown:
    """What a notebook shows under a cell."""

    html: list[Content] = field(default_factory=list)
    text: list[str] = field(default_factory=list)

    def say(self, text: str, style: str = "") -> None:
        self.html.append(element("p", text, class_=style))
        self.text.append(text)

    def __repr__(self) -> str:
        return blocks(self.text)

    def _repr_html_(self) -> str:
        # Nested, so that it does not restyle the notebook; and repeated, to outweigh its styles.
        rules = re.sub(r":root|\bbody\b", "&", stylesheet())
        own = f"* {{ all: revert }} {rules} & {{ margin: 0; padding: .5rem }}"
        style = element("style", Html(f"{f'.{_SCOPE}' * 3} {{ {own} }}"))
        return element("div", style, self.html, class_=_SCOPE)


def check(folder: Path, *words: str) -> None:
    """Test methods as they stand in the kernel, in a process of their own."""
    with _showing("Nothing could be checked.") as shown:
        practice: Practice = load(folder / PRACTICE)
        names, templates = practice.named(words), {each.file for each in practice.classes}
        work = read_work(folder, practice).items()
        helpers = {n: text for n, text in work if n.endswith(".py") and n not in templates}
        files = {**helpers, NOTEBOOK: kernel.as_notebook(_history())}
        interpreter.forget_libraries()
        evaluation = checking.check(folder, practice, names, files, _NO_CLASS)
        tasks = [each for each in evaluation.tasks if each.name in names]
        libraries = practice.limits.libraries
        for task in tasks:
            _show_task(shown, task)
        for doubt in () if any(map(_is_absent, evaluation.tasks)) else evaluation.doubts:
            shown.say(f"{scores.HELD}: {scores.with_cures(doubt, libraries)}", "notice")


_NO_CLASS = "Run the cells above first, from the top: no class is defined yet."


def _is_absent(task: TaskResult) -> bool:
    return {group.reason for group in task.groups} == {Accident.ABSENT.value}


def _show_task(shown: Shown, task: TaskResult) -> None:
    if not task.groups:
        shown.say(f"{task.name} has no practice cases, so test it yourself.", "notice")
    elif scores.is_to_do(task):
        shown.say(f"{task.name} is still to do. Write it, run its cell, and check again.", "notice")
    elif _is_absent(task):
        cure = "Run its cell and check again. Each run of the class's cell starts the class afresh."
        shown.say(f"{task.name} is not defined yet. {cure}", "notice")
    else:
        shown.html.append(task_section(task))
        shown.text.append(f"{task_heading(task)}\n{task_text(task)}")
        if unconfirmed_points(task):
            shown.say(MEANING, "notice")


def pack(folder: Path) -> None:
    """Pack what is saved, and say if the kernel is ahead of it."""
    with _showing("Nothing was packed.") as shown:
        in_colab = "google.colab" in sys.modules
        if in_colab:  # the notebook is in the browser, and not on this disk
            reply = import_module("google.colab._message").blocking_request(
                "get_ipynb", request="", timeout_sec=120
            )
            if not reply:
                raise InputError("Choose File > Download > Download .ipynb, and hand that in.")
            write_file(folder / NOTEBOOK, json.dumps(reply["ipynb"]).encode())
        files, said, evaluation = packed(folder)
        sources, _ = read_sources({n: each for n, each in files.items() if n.endswith(".ipynb")})
        saved = [as_python(text) for _, _, cells in sources.values() for _, _, text in cells]
        if stale := kernel.unsaved(_history(), saved):
            said[-1] = "Do not hand it in yet."
            shown.say(
                f"What you last ran of {', '.join(stale)} is not in the saved notebook, so it is "
                "not in the zip. Run each cell that you changed, save (Ctrl+S), and pack again.",
                "notice",
            )
        table = scores.table(evaluation.tasks, bool(evaluation.doubts))
        shown.html.append(element("pre", table))
        shown.text.append(table)
        for line in said:
            shown.say(line)
        if in_colab:
            import_module("google.colab.files").download(str(folder / SUBMISSION))


def _history() -> list[str]:
    """Every cell that was run, as Python, by its execution count."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        raise InputError("This is for a notebook's cells. Elsewhere, run check.py or pack.py.")
    return list(shell.history_manager.input_hist_parsed)


@contextmanager
def _showing(failure: str) -> Iterator[Shown]:
    shown = Shown()
    try:
        yield shown
    except (GraderError, InputError, OSError) as error:
        shown.say(f"{failure} {error}", "notice")
    display = import_module("IPython.display").display if "IPython" in sys.modules else print
    display(shown)
