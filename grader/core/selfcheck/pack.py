"""Pack a student's work into the one file to hand in."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from grader.core.atomic import write_file, zipped
from grader.core.errors import GraderError, InputError
from grader.core.evaluate import Evaluation
from grader.core.selfcheck.check import check
from grader.core.selfcheck.practice import PRACTICE, Practice, load
from grader.core.selfcheck.work import read_documents, read_work
from grader.core.written import answer_parts

SUBMISSION = "submission.zip"


def packed(folder: Path) -> tuple[dict[str, bytes], list[str], Evaluation]:
    """Write the zip. Gives its files, what to say of it, and how it does on the practice cases."""
    practice: Practice = load(folder / PRACTICE)
    files = read_work(folder, practice)
    evaluation = check(folder, practice, practice.named([]), files)
    files.update(read_documents(folder, practice))
    write_file(folder / SUBMISSION, zipped(files))
    said = [f"Packed {', '.join(files)}."]
    for wanted in practice.classes:
        file = evaluation.files.get(wanted.name)
        said.append(f"The {wanted.title} {f'will be taken from {file}' if file else 'is MISSING'}.")
    said += _of_answers(files, practice.written)
    said += [f"Mend this first, or your grade will be held: {each!r}" for each in evaluation.doubts]
    return files, [*said, f"Hand in {folder / SUBMISSION}"], evaluation


def _of_answers(files: Mapping[str, bytes], questions: Sequence[str]) -> Iterator[str]:
    for name in questions:
        if parts := answer_parts(files, name, questions):
            yield f"Your answer to {name} will be taken from {' and '.join(parts)}."
        else:
            yield (
                f"Your answer to {name} is MISSING. Save it in this folder as {name}.md, "
                f"{name}.txt or {name}.pdf, or write it in the notebook and save. Then pack again."
            )
        if any(
            isinstance(part, str) and re.search(r"attachment:|```python", part)
            for part in parts.values()
        ):
            yield f"A notebook's pictures and outputs are not marked. Put any in {name}.pdf."


def main(folder: Path) -> None:
    try:
        print(*packed(folder)[1], sep="\n")
    except (GraderError, InputError, OSError) as error:
        sys.exit(f"Nothing was packed. {error}")
