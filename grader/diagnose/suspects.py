"""What code with a given mistake would answer, worked out by making the mistake."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partialmethod
from itertools import combinations
from typing import Any
from weakref import WeakKeyDictionary

from grader.cases.answers import plain
from grader.diagnose.imitation.hmm import HMM, TIE, Column
from grader.diagnose.imitation.mistakes import MISTAKES
from grader.diagnose.imitation.variant import DECODING, Mistake, imitate
from grader.diagnose.matching import HARD_CODED, MUTATES, Explanation, explain
from grader.diagnose.symptoms import SYMPTOMS, has_one_symbol
from grader.judge.case import Call, Case, Expected, Task, Verdict, is_unseen
from grader.judge.draws import FIRST, AR1Draws, ChainDraws, Draws, HMMDraws, JumpDraws
from grader.judge.numbers import Exact
from grader.judge.paths import BestPath

# Known by their symptoms alone. Their variants are there for the audit to hand in.
_UNPREDICTABLE = {*SYMPTOMS, MUTATES} - {HARD_CODED, "empty-row", "rounds-early"}
# What these do to a single symbol depends on how the loop is written.
_OFF_BY_ONE = {"skips-last", "traceback-short"}
_PARTS = {
    "HMM.log_likelihood": ["forward", "log_likelihood"],
    "HMM.posterior": ["forward", "backward", "log_likelihood"],
    "HMM.baum_welch": ["forward", "backward"],
    "HMM.viterbi_training": ["viterbi"],
    "MarkovChain.time_reversed": ["stationary"],
    "MarkovChain.is_reversible": ["stationary"],
}


def _last_of_the_best(_: HMM, scores: Column) -> int:
    floor = max(scores) - TIE
    return max(index for index, score in enumerate(scores) if score >= floor)


def _shares_of_own_column(model: HMM, joint: Column, _: float) -> Column:
    return HMM.shares(model, joint, HMM.total(model, joint))


class Imitation:
    """A suspect that runs the mistaken code, once for each case that it is asked about."""

    def __init__(
        self,
        task: str,
        mistakes: frozenset[str],
        methods: Mapping[str, Any],
        within: str = "",
        style: Mapping[str, Any] | None = None,
    ) -> None:
        self.mistakes = mistakes
        self.methods = methods
        self._task = task
        self._within = within
        self._style = style or {}
        self._predictions: WeakKeyDictionary[Case, Expected | None] = WeakKeyDictionary()
        # For a pair: each of its mistakes by itself.
        self.alone: dict[str, Imitation] = {}

    def joined(self, other: "Imitation") -> "Imitation":
        pair = Imitation(
            self._task, self.mistakes | other.mistakes, {**self.methods, **other.methods}
        )
        pair.alone = {name: each for each in (self, other) for name in each.mistakes}
        return pair

    @cached_property
    def _classes(self) -> list[Any]:
        """Where paths can tie, one for each way of breaking ties."""
        ties = [{}, {"best": _last_of_the_best}] if self._task in DECODING else [{}]
        name = self._task.partition(".")[0]
        return [
            type(
                name,
                (imitate(name, {**self.methods, **tie}, self._within),),
                {**self._style, **tie},
            )
            for tie in ties
        ]

    def predict(self, case: Case) -> Expected | None:
        if case not in self._predictions:
            try:
                self._predictions[case] = self._work_out(case)
            except (ArithmeticError, LookupError, ValueError, StopIteration):
                self._predictions[case] = None
        return self._predictions[case]

    def _work_out(self, case: Case) -> Expected | None:
        right = case.expected
        if self.mistakes & _OFF_BY_ONE and has_one_symbol(case):
            return None
        if isinstance(right, Draws):
            draws = _draws(self._classes[0](**case.call.model or {}), right)
            return right if draws == right else draws
        answer, *others = (plain(_answer(kind, case.call)) for kind in self._classes)
        if any(other != answer for other in others) or _has_nan(answer):
            return None
        if not right.objection(answer):
            return right
        if isinstance(right, BestPath):
            names = right.read(answer)
            return Exact(answer) if names is None else replace(right, value=names, detours=[])
        return replace(right, value=answer)  # type: ignore[type-var]


def _answer(kind: Any, call: Call) -> Any:
    arguments = dict(call.arguments)
    if "other" in arguments:
        arguments["other"] = kind(**arguments["other"])
    target = kind if call.model is None else kind(**call.model)
    return getattr(target, call.method_name)(**arguments)


def _become(model: Any, attributes: dict[str, Any]) -> None:
    vars(model).update(attributes)


def _has_nan(answer: Any) -> bool:
    if isinstance(answer, dict):
        return any(map(_has_nan, answer.values()))
    values = answer if isinstance(answer, list) else [answer]
    return any(value != value for value in values)


def _draws(model: Any, right: Draws) -> Draws:
    if isinstance(right, JumpDraws):
        leaving = {state: model.leaving(state) for state in model.rates}
        return replace(right, leaving=leaving, jumps={k: model.jump_row(k) for k in model.rates})
    assert isinstance(right, AR1Draws | ChainDraws)
    length = model.draw_count(right.length)
    if isinstance(right, AR1Draws):
        return AR1Draws(model.memory(), math.sqrt(model.noise_variance()), length)
    steps = {FIRST: model.first_row(), **{state: model.next_row(state) for state in model.states}}
    if isinstance(right, HMMDraws):
        return replace(right, steps=steps, length=length, emissions=model.emissions, lag=model.lag)
    return replace(right, steps=steps, length=length)


def applicable_mistakes(task: Task) -> list[Mistake]:
    has_end = any("end" in (case.call.model or case.call.arguments) for case in task.cases)
    return [
        mistake
        for mistake in MISTAKES.values()
        if mistake.variants_for(task.name) and (has_end or mistake.id != "no-end")
    ]


class Lineup:
    """The suspects of one task. Their predictions are kept for the whole class."""

    def __init__(self, task: Task) -> None:
        self._task = task
        fitting = [mistake.id for mistake in applicable_mistakes(task)]
        always = [HARD_CODED, "too-slow", "too-deep", "one-letter-names", "length-one"]
        always += ["finite-floor", "log-zero"]
        self.symptoms = [name for name in SYMPTOMS if fitting and name in fitting + always]

    @cached_property
    def simple(self) -> list[Imitation]:
        """One mistake, made throughout the method."""
        name = self._task.name
        defined = [
            Imitation(name, frozenset([mistake.id]), variant.methods)
            for mistake in applicable_mistakes(self._task)
            if mistake.id not in _UNPREDICTABLE
            for variant in mistake.variants_for(name)
        ]
        return defined + list(self._hard_coded()) if defined else []

    @cached_property
    def singles(self) -> list[Imitation]:
        name = self._task.name
        # Right code may divide a posterior by either total; wrong code then differs.
        styles = [{}, {"shares": _shares_of_own_column}] if name == "HMM.posterior" else [{}]
        return self.simple + [
            Imitation(name, each.mistakes, each.methods, within, style)
            for within in ["", *_PARTS.get(name, [])]
            for style in styles
            for each in self.simple
            if within or (style and "shares" not in each.methods)
        ]

    @cached_property
    def pairs(self) -> list[Imitation]:
        return [
            one.joined(other)
            for one, other in combinations(self.simple, 2)
            if one.mistakes != other.mistakes and one.methods.keys().isdisjoint(other.methods)
        ]

    def explain(self, verdicts: Sequence[Verdict]) -> Explanation:
        return explain(verdicts, self.symptoms, self.singles, self.pairs)

    def _hard_coded(self) -> Iterator[Imitation]:
        """Code that uses one of the course's models, whichever it is given."""
        calls = (case.call for case in self._task.cases if not is_unseen(case.call.model_name))
        for model in {call.model_name: call.model for call in calls}.values():
            if model and "transitions" in model:
                fixed = {"start": "S", "end": None, **model}
                methods = {"prepare": partialmethod(_become, fixed)}
                yield Imitation(self._task.name, frozenset([HARD_CODED]), methods)
