"""Find the fewest mistakes that reproduce all of a student's outcomes. Handouts ship this."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Protocol

from grader.diagnose.symptoms import SYMPTOMS
from grader.judge.case import Accident, Case, Expected, Verdict, judge
from grader.judge.numbers import Exact

MUTATES = "mutates-model"
MOST_MISTAKES = 2  # that are named together, besides a changed model
MOST_UNKNOWN = 0.75  # the share of wrong answers on which an imitation may have no one answer


class Suspect(Protocol):
    """Some mistakes, made in one particular way."""

    @property
    def mistakes(self) -> frozenset[str]: ...

    def predict(self, case: Case) -> Expected | None:
        """What code with these mistakes answers: `case.expected` itself where they do no harm,
        and None where that depends on how the code is written."""


@dataclass(frozen=True)
class Explanation:
    mistakes: frozenset[str] = frozenset()
    # Whether they account for every case that failed.
    complete: bool = False
    suspect: Suspect | None = None


class _Innocent:
    mistakes: frozenset[str] = frozenset()

    def predict(self, case: Case) -> Expected:
        return case.expected


def explain(
    verdicts: Sequence[Verdict],
    symptoms: Collection[str],
    singles: Iterable[Suspect],
    pairs: Iterable[Suspect],
) -> Explanation:
    """`symptoms` are the ids in SYMPTOMS that apply to the task."""
    verdicts = [each for each in verdicts if each.outcome.accident is not Accident.NOT_RUN]
    mutates = frozenset(MUTATES for v in verdicts if v.outcome.accident is Accident.CHANGED_MODEL)
    verdicts = list(map(_by_answer_alone, verdicts))
    failed = [verdict for verdict in verdicts if verdict.objection]
    if not failed:
        return Explanation(mutates, complete=True)
    if _says_nothing(verdicts):
        return Explanation(mutates)
    # A wrong suspect is cleared soonest on a small case that the student failed.
    verdicts.sort(key=lambda verdict: (_effort(verdict), not verdict.objection))
    found = [
        each for suspect in [_Innocent(), *singles] for each in _fits(suspect, verdicts, symptoms)
    ]
    if not any(len(explanation.mistakes) == 1 for explanation in found):
        found += [each for suspect in pairs for each in _fits(suspect, verdicts, ())]
    if not found:
        return Explanation(mutates)
    fewest = min(map(_rank, found))
    best = [explanation for explanation in found if _rank(explanation) == fewest]
    # Where two explanations fit equally well, only what they share is certain.
    certain = frozenset.intersection(*(explanation.mistakes for explanation in best))
    return replace(best[0], mistakes=certain | mutates, complete=certain == best[0].mistakes)


def _by_answer_alone(verdict: Verdict) -> Verdict:
    if verdict.outcome.accident is not Accident.CHANGED_MODEL:
        return verdict
    return judge(verdict.case, replace(verdict.outcome, accident=None))


def _says_nothing(verdicts: Sequence[Verdict]) -> bool:
    """No attempt, or the same yes or no to everything."""
    if not all(verdict.outcome.attempted for verdict in verdicts):
        return True
    first = verdicts[0]
    same = all(verdict.outcome == first.outcome for verdict in verdicts)
    return same and isinstance(first.case.expected, Exact)


def _effort(verdict: Verdict) -> int:
    length = verdict.case.call.length
    return 0 if 3 <= length <= 8 else length


def _rank(explanation: Explanation) -> tuple[int, int]:
    """Fewer mistakes first; then those whose answers were reproduced before those that only
    have the right pattern."""
    reproduced = explanation.suspect.mistakes if explanation.suspect else frozenset()
    return len(explanation.mistakes), -len(reproduced)


def _fits(
    suspect: Suspect, verdicts: Sequence[Verdict], symptoms: Collection[str]
) -> Iterator[Explanation]:
    """Each way in which the suspect, alone or with symptoms, accounts for all the verdicts."""
    room = MOST_MISTAKES - len(suspect.mistakes)
    options = [set(chosen) for size in range(room + 1) for chosen in combinations(symptoms, size)]
    excused: dict[str, list[Verdict]] = {name: [] for name in symptoms}
    reproduced = unknown = 0
    for verdict in verdicts:
        predicted = suspect.predict(verdict.case)
        if predicted is None:
            unknown += bool(verdict.objection)
            if verdict.outcome.accident not in (None, Accident.ERROR):
                predicted = verdict.case.expected  # no wrong step makes code run away
            else:
                continue
        if _matches(verdict, predicted):
            reproduced += bool(verdict.objection)
            continue
        excuses = {name for name in symptoms if _excuses(name, verdict, predicted)}
        options = [chosen for chosen in options if chosen & excuses]
        if not options:
            return
        for name in excuses:
            excused[name].append(verdict)
    if suspect.mistakes and (not reproduced or unknown > MOST_UNKNOWN * (reproduced + unknown)):
        return
    # A pattern of failure means something only beside answers that are as they should be.
    for chosen in options:
        own = {id(verdict) for name in chosen for verdict in excused[name]}
        if len(own) < len(verdicts) and _confirmed(chosen, verdicts, excused):
            yield Explanation(suspect.mistakes | chosen, True, suspect)


def _confirmed(
    chosen: Collection[str], verdicts: Sequence[Verdict], excused: dict[str, list[Verdict]]
) -> bool:
    return all(excused[n] and SYMPTOMS[n].confirmed(verdicts, excused[n]) for n in chosen)


def _matches(verdict: Verdict, predicted: Expected) -> bool:
    if predicted is verdict.case.expected:
        return not verdict.objection
    return verdict.outcome.accident is None and not predicted.objection(verdict.outcome.answer)


def _excuses(name: str, verdict: Verdict, predicted: Expected) -> bool:
    symptom = SYMPTOMS[name]
    return symptom.exposed(verdict.case) and symptom.looks_like(
        verdict.case, verdict.outcome, predicted
    )
