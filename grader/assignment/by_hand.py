"""Tasks that a person marks. They leave `[tasks]` on loading, so no code is ever run for them."""

import re
from pathlib import Path
from typing import Any

from msgspec import field

from grader.assignment.settings import convert
from grader.core.errors import InputError
from grader.topics.groups import Positive, Section

# The columns of scores.csv, the whole in overrides.csv, and files that are never an answer.
_TAKEN = re.compile(
    r"id|name|email|status|score|max_score|earned|mistakes|provisional|total"
    r"|(readme|licen[cs]e|requirements).*"
)


class RubricItem(Section):
    item: str
    points: Positive


class WrittenTask(Section):
    """It is part of the stored results too."""

    points: Positive
    by_hand: bool
    question: str = ""
    rubric: list[RubricItem] = field(default_factory=list)


def split_tasks(
    tasks: dict[str, Any], source: Path
) -> tuple[dict[str, Any], dict[str, WrittenTask]]:
    """The automatic tasks as they were written, and the written ones."""
    automatic, written = {}, {}
    for name, table in tasks.items():
        if isinstance(table, dict) and table.get("by_hand") is False:
            table = {key: value for key, value in table.items() if key != "by_hand"}
        keys = table if isinstance(table, dict) else ()
        # Near misses too, so that the error can suggest the right key.
        if any(re.fullmatch(r"(?i)by.?hand|question|rubric", key) for key in keys):
            if not any("hand" in key.lower() for key in keys):
                raise InputError(
                    f"{source}: tasks.{name}: a question or a rubric is for a task that a person "
                    "marks. Add by_hand = true."
                )
            written[name] = convert(table, WrittenTask, source=source, key=f"tasks.{name}")
        else:
            automatic[name] = table
    if written and not automatic:
        raise InputError(f"{source}: tasks: every task is by_hand. Add one that is graded by code.")
    return automatic, written


def check_written(
    written: dict[str, WrittenTask], automatic: list[str], has_sheet: bool, source: Path
) -> None:
    used = {part.lower() for task in automatic for part in task.split(".")}
    for name, task in written.items():
        total = sum(each.points for each in task.rubric)
        if has_sheet:
            problem = "an assignment with a [sheet] cannot have a by_hand task. Remove it."
        elif not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", name):
            problem = (
                "a by_hand task names the answer's file. Use up to 40 letters, digits, - and _, "
                "with a letter first, as in essay or q1."
            )
        elif name.lower() in used or _TAKEN.fullmatch(name.lower()):
            problem = f"that name has another use. Choose one such as explain_{name}."
        elif task.rubric and abs(total - task.points) > 1e-6:
            problem = (
                f"the rubric adds up to {total:g}, and the task has {task.points:g} points. "
                "Make them equal."
            )
        else:
            used.add(name.lower())
            continue
        raise InputError(f"{source}: tasks.{name}: {problem}")
