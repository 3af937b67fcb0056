"""Where a student's written answers are: in documents, and in cells of a notebook."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from grader.core.run.sources import holds_code, source_text

MOST_DOCUMENT_BYTES = 20 * 2**20  # of all one student's
PROMPT = "*Double-click here, and write your answer. You may add cells below.*"

_DOCUMENT = re.compile(r"(?i)\.(md|txt|tex|pdf|docx?|odt|rtf|pages|png|jpe?g|heic)$")
_NO_ANSWER = re.compile(r"(?i)readme|licen[cs]e|requirements|.*\.(py|ipynb)\b")
_NEXT_SECTION = re.compile(r"\s*## (Question `|Hand in)")


def answer_label(question: str) -> str:
    """The line of a notebook after which the answer begins."""
    return f"**Your answer to `{question}`:**"


def is_document(path: str) -> bool:
    name = PurePosixPath(path).name
    return bool(_DOCUMENT.search(name)) and not _NO_ANSWER.match(name)


def named_for(path: str, questions: Collection[str]) -> list[str]:
    """The questions that a document's name has as a word. `essay_2.pdf` is not for `essay` too."""
    words = "|".join(map(re.escape, sorted(questions, key=len, reverse=True)))
    found = re.findall(rf"(?i)(?<![a-z0-9])({words})(?![a-z0-9])", PurePosixPath(path).stem)
    return [
        each for each in questions if is_document(path) and each.lower() in map(str.lower, found)
    ]


def documents(files: Mapping[str, bytes], questions: Collection[str]) -> dict[str, bytes]:
    """The files that are writing and not code. An answer may quote code, so its name decides."""
    return {
        path: content
        for path, content in files.items()
        if questions
        and is_document(path)
        and (named_for(path, questions) or not holds_code(path, content.strip))
    }


def answer_parts(
    files: Mapping[str, bytes], question: str, questions: Collection[str]
) -> dict[str, str | bytes]:
    """By file: the text of a notebook's cells, or a document's bytes.

    A document that is named for no question may answer any.
    """
    writing = documents(files, questions)
    parts: dict[str, str | bytes] = {}
    for path, content in sorted(files.items()):
        if path not in writing:
            parts[path] = _in_notebook(content, question)
        elif question in (named_for(path, questions) or questions):
            parts[path] = content
    return {path: part for path, part in parts.items() if part.strip()}


def _in_notebook(content: bytes, question: str) -> str:
    """The cells after the starter's label or a heading of the student's that names the question.

    In a notebook with neither, any text may be the answer.
    """
    heading = rf"^#+ (?!Question `).*(?<![a-z0-9]){re.escape(question)}(?![a-z0-9])"
    texts: list[str] = []
    is_inside = is_marked = False
    with suppress(ValueError, LookupError, TypeError, RecursionError):  # it is no notebook
        cells = [
            (cell["cell_type"] == "code", "".join(cell["source"]))
            for cell in json.loads(source_text(content))["cells"]
        ]
        for is_code, text in cells:
            _, label, rest = text.partition(answer_label(question))
            if not is_code and (label or re.search(heading, text, re.IGNORECASE | re.MULTILINE)):
                is_inside = is_marked = True
                text = rest if label else text
            elif _NEXT_SECTION.match(text):
                is_inside = False
            if is_inside and (text := text.replace(PROMPT, "").strip()):
                texts.append(f"```python\n{text}\n```" if is_code else text)
        texts += [text for is_code, text in cells if not (is_code or is_marked)]
    return "\n\n".join(texts)
