"""Signs that points were lost to our reading of a submission, and not to the student's work."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from grader.core.run.program import FoundClass, WantedClass
from grader.core.score.candidates import MOST_FILES_TRIED, Choice, Trial

NEAR = 0.8  # of two names, by difflib's ratio
# What follows these words in a doubt came from a process that was lent right answers.
WHEN_LENT = " even with right answers for what it builds on"

_ARCHIVE = re.compile(r"(?i)(?<!\.fa)(?<!\.fasta)\.(rar|7z|tgz|tar|gz|bz2|xz)$")
_DOCUMENT = re.compile(r"(?i)(^[^.]*|\.(pdf|docx?|odt|rtf|pages|html?|pyc|pyw|url|gdoc))$")


def doubts(
    choice: Choice, wanted: Sequence[WantedClass], damaged: Sequence[str], others: Sequence[str]
) -> Iterator[str]:
    """`damaged` files hold code that could not be read, and `others` were not opened."""
    best = choice.candidates[0]
    if not any(each.lost for each in best.scored):
        return
    for trial in choice.tried:
        if trial in choice.candidates or not trial.found or trial.is_written:
            yield from _of_calls(trial)
    yield from _of_names(choice, wanted) if best.wanted.is_plain else _of_functions(choice)
    unread = [path for path in others if _may_be_the_answer(path, best)]
    for path in [*damaged, *unread]:
        kind = "is damaged" if path in damaged else "could not be read"
        yield f"{path} {kind}, and may be the answer."
    if choice.untried:
        yield f"More than {MOST_FILES_TRIED} files name {best.wanted.name}; not all were tried."


def _may_be_the_answer(path: str, best: Trial) -> bool:
    name = PurePosixPath(path).name
    if _ARCHIVE.search(name):
        return True
    is_document = _DOCUMENT.search(name) and not re.match(r"(?i)readme|licen[cs]e", name)
    return bool(is_document) and not best.is_written


def _of_calls(trial: Trial) -> Iterator[str]:
    tasks: dict[str, dict[str, None]] = {}
    unaided = set()
    for scored in trial.scored:
        cases = [case for group in scored.lost for case in group.cases]
        for run in (scored.verdicts, scored.lent):
            for verdict in (run[case] for case in cases if case in run):
                if verdict.objection and (doubt := verdict.outcome.doubt):
                    tasks.setdefault(doubt, {})[scored.task.name] = None
                    if run is scored.verdicts:
                        unaided.add(doubt)
    for doubt, names in list(tasks.items())[:3]:
        lent = "" if doubt in unaided else WHEN_LENT
        yield f"{', '.join(names)} in {trial.file} lost points{lent}, and {doubt}."


def _of_names(choice: Choice, every: Sequence[WantedClass]) -> Iterator[str]:
    best = choice.candidates[0]
    wanted, found = best.wanted, best.found or FoundClass()
    defined = sorted({each for one in choice.tried for each in one.session.survey.definitions})
    known = {name for each in every for name in each.given}
    elsewhere = {each.name for each in every} - {wanted.name}
    defined = [(file, owner, name) for file, owner, name in defined if owner not in elsewhere]
    own = {name for _, owner, name in defined if owner == wanted.name}
    if not best.is_written and (other := sorted(own & set(wanted.ungraded))):
        yield (
            f"{wanted.name} has none of this assignment's methods, but it has {', '.join(other)}. "
            "Is it another week's work?"
        )
    unwritten = [name for name in wanted.paths if name not in found.written]
    lacking = unwritten + ["__init__"] * (best.is_written and "__init__" not in own)
    for file, owner, name in defined:
        # A method that slipped out of its class is an accident like any other.
        slipped = owner == "self" and file == best.file and name not in found.present
        if name in unwritten and owner != wanted.name and not (slipped and best.is_written):
            place = "outside any class" if owner in ("", "self") else f"in the class {owner}"
            yield f"{wanted.name}.{name} is not written, but {file} has {name} {place}."
            return
        if name not in known and (near := _nearest(name, lacking, owner == wanted.name)):
            yield f"{wanted.name}.{near} is not written, but {file} has {name}. Is it misnamed?"


def _of_functions(choice: Choice) -> Iterator[str]:
    best = choice.candidates[0]
    wanted, written = best.wanted, (best.found or FoundClass()).written
    lacking = {name: wanted.paths[m] for m, name in wanted.functions.items() if m not in written}
    defined = sorted({each for one in choice.tried for each in one.session.survey.definitions})
    for file, _, name in defined:
        near = None if name in wanted.given else _nearest(name, lacking, True)
        if name in lacking or near:
            yield f"{lacking[near or name]} is not written in {best.file}, but {file} has {name}."
            return


def _nearest(name: str, lacking: Collection[str], is_method: bool) -> str | None:
    def plain(text: str) -> str:
        return text.replace("_", "").lower()

    def is_near(right: str) -> bool:
        if name == right or not is_method:
            return plain(name) == plain(right) and name != right
        shorter, longer = sorted([plain(name), plain(right)], key=len)
        within = len(shorter) > 4 and shorter in longer and not name.startswith("_")
        return within or SequenceMatcher(None, shorter, longer).ratio() >= NEAR

    return next(filter(is_near, lacking), None)
