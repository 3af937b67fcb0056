"""The parts of a set and their questions: right answers, and how one is written and read."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby

import msgspec

from grader.core.errors import InputError
from grader.core.judge.numbers import close
from grader.core.judge.paths import read_names
from grader.files.table import heading, parse_number
from grader.topics.generate import written
from grader.topics.model import Model
from reference import HMM, MarkovChain

LONG = 200  # symbols. Short and long sequences earn their points apart.
CLEAR_ODDS = 1.0  # a drawn sequence's log-odds is at least this far from 0
CALLABLE_ODDS = 0.1  # nearer to 0, a record is not asked which model is more likely

Answer = float | str | list[str]

TOLERANCE = "three decimals"
NOT_A_NUMBER = re.compile(r"[-+]?nan|na|#num!|#div/0!", re.I)

# What a spreadsheet makes of a cell that it misreads: an error, a date, or too narrow a column.
_SPOILED = re.compile(r"#(?!num|div).*|err:\d+|\d{1,4}([-./])\d\d?\1\d{1,4}( .*)?", re.I)
_PATH_AS_NUMBER = re.compile(r"\d([.,]\d+)?e\+?\d+", re.I)
_POINT_LOST = re.compile(r"-?[1-9](\d{3,17}|\d{0,2}(\.\d{3}){1,5})")
_LIST_OF_ONE = re.compile(r"^\[([^,\s]+)\s*\]$")
_BETWEEN_STATES = r"""[\s,;|'"\[\]()>\u2192-]"""


@dataclass(frozen=True)
class Solution:
    """A sequence, with all that the questions ask about it."""

    sequence: str
    # The log-odds, or the log joint probability of the best path. NaN if there is none.
    log: float
    # Whether it makes a good question: the log-odds is far from 0, or the path changes state.
    is_clear: bool
    likelier: str | None = None
    path: str | list[str] = ""
    origin: str = ""  # as in `Item`


class Part(msgspec.Struct, frozen=True, dict=True):
    """One FASTA file of every set: for two chains to compare, or for an HMM to decode."""

    name: str
    models: list[Model]
    questions: list[str]
    # Of each sequence. 0 stands for a whole record.
    lengths: list[int]
    # The instructor's own sequences, by id. Without any, the models make them.
    records: dict[str, str] = {}

    @property
    def file(self) -> str:
        return f"{self.name}.fasta"

    @property
    def is_hmm(self) -> bool:
        return self.models[0].emissions is not None

    @property
    def model_names(self) -> list[str]:
        return [model.name for model in self.models]

    @property
    def longest_lengths(self) -> list[int]:
        """The lengths of the sequences in the largest set that the part can give."""
        if all(self.lengths):
            return self.lengths
        return sorted(map(len, self.records.values()))[-len(self.lengths) :]

    @cached_property
    def built(self) -> list[MarkovChain | HMM]:
        return [model.build() for model in self.models]

    @cached_property
    def states(self) -> list[str]:
        return self.built[0].states

    def solve(self, sequence: str) -> Solution:
        first, second = self.built[0], self.built[-1]
        try:
            if isinstance(first, HMM):
                path = written(first.viterbi(sequence), self.states)
                labels = set(map(self.models[0].label, set(path)))
                log = first.log_joint(sequence, path)
                return Solution(sequence, log, len(labels) > 1, path=path)
            assert isinstance(second, MarkovChain)
            odds = first.log_odds(sequence, second)
        except ValueError:
            return Solution(sequence, math.nan, is_clear=False)
        likelier = self.models[0 if odds > 0 else 1].name if abs(odds) >= CALLABLE_ODDS else None
        return Solution(sequence, odds, CLEAR_ODDS <= abs(odds) < math.inf, likelier)


@dataclass(frozen=True)
class Question(ABC):
    """What is asked of each sequence in a part. There is a subclass for each kind of answer."""

    name: str
    # The graded method that its answers come from.
    method: str
    # None where a sequence is not asked.
    right: Callable[[Solution], Answer | None]
    # For the instructions, where {0} and {1} are the models' names.
    wording: str
    # For `fill_answers.py`: its value, from `sequence` and the student's `model` and `other`.
    expression: str
    builds_on: tuple[str, ...] = ()

    @property
    def is_of_hmm(self) -> bool:
        return self.method.startswith("HMM.")

    @abstractmethod
    def read(self, text: str, part: Part, right: Answer) -> Answer | None:
        """The answer in a cell, or None if it cannot be read."""

    @abstractmethod
    def script(self, part: Part) -> str:
        """Python for the text of its cell."""

    def advice(self, part: Part) -> str:
        """A paragraph of the instructions on how to write the answer, if one is needed."""
        return ""

    def is_spoiled(self, text: str) -> bool:
        """Whether a cell that cannot be read is a spreadsheet's doing."""
        return bool(_SPOILED.fullmatch(text))

    def is_guessable(self, solutions: Sequence[Solution]) -> bool:
        """Whether these sequences can be answered with no work, as when no path changes state."""
        return self.is_of_hmm and not any(each.is_clear for each in solutions)

    def text(self, answer: Answer, part: Part, *, brief: bool = False) -> str:
        """The answer as it stands in a cell or, if `brief`, in a terminal."""
        return f"{answer:.3f}" if isinstance(answer, float) else str(answer)


class ChoiceQuestion(Question):
    """Its answer is the name of one of the part's two models."""

    def read(self, text: str, part: Part, right: Answer) -> str | None:
        # Letter case and punctuation count only where they tell the names apart.
        alike = [name for name in part.model_names if heading(name) == heading(text)]
        return text if text in part.model_names else alike[0] if len(alike) == 1 else None

    def script(self, part: Part) -> str:
        first, second = part.model_names
        return f"{first!r} if {self.expression} > 0 else {second!r}"

    def is_guessable(self, solutions: Sequence[Solution]) -> bool:
        return len(set(map(self.right, solutions)) - {None}) < 2


class NumberQuestion(Question):
    """Its answer is a logarithm."""

    def read(self, text: str, part: Part, right: Answer) -> float | None:
        text = _LIST_OF_ONE.sub(r"\1", text)
        if NOT_A_NUMBER.fullmatch(text):
            return math.nan
        try:
            number = parse_number(text, decimal_comma=True)
        except InputError:
            return None
        return _with_point(text, right) or number

    def script(self, part: Part) -> str:
        return f'format({self.expression}, ".3f")'


class PathQuestion(Question):
    """Its answer is a state for each symbol."""

    def read(self, text: str, part: Part, right: Answer) -> list[str] | None:
        if _PATH_AS_NUMBER.fullmatch(text):
            return None
        silent = part.models[0].start, part.models[0].end
        return read_names(read_path(text, [*part.states, *filter(None, silent)]), *silent)

    def script(self, part: Part) -> str:
        if runs_together(part.states):
            return f'"".join({self.expression})'
        return f'"[" + " ".join({self.expression}) + "]"'

    def advice(self, part: Part) -> str:
        if runs_together(part.states):
            return ""
        return (
            "Write a path in square brackets, with spaces between its states. Without the "
            "brackets a\nspreadsheet may take it for a number or a formula, and destroy it."
        )

    def is_spoiled(self, text: str) -> bool:
        return bool(_PATH_AS_NUMBER.fullmatch(text)) or super().is_spoiled(text)

    def text(self, answer: Answer, part: Part, *, brief: bool = False) -> str:
        if isinstance(answer, float):
            return super().text(answer, part)
        if brief:
            return " ".join(f"{state}*{len(list(run))}" for state, run in groupby(answer))
        return path_text(answer, part.states)


_QUESTIONS = (
    ChoiceQuestion(
        "more_likely",
        method="MarkovChain.log_odds",
        right=lambda solution: solution.likelier,
        wording="`{0}` or `{1}`: the chain under which the sequence is more probable",
        expression="model.log_odds(sequence, other)",
        builds_on=("log_odds",),
    ),
    NumberQuestion(
        "log_odds",
        method="MarkovChain.log_odds",
        right=lambda solution: solution.log,
        wording="ln P(x given `{0}`) - ln P(x given `{1}`)",
        expression="model.log_odds(sequence, other)",
    ),
    PathQuestion(
        "viterbi",
        method="HMM.viterbi",
        right=lambda solution: solution.path,
        wording="The most probable path, with one state for each symbol. "
        "Of tied paths, any is right.",
        expression="model.viterbi(sequence)",
    ),
    NumberQuestion(
        "log_joint",
        method="HMM.log_joint",
        right=lambda solution: solution.log,
        wording="ln P(x, path) for the most probable path",
        expression="model.log_joint(sequence, model.viterbi(sequence))",
        builds_on=("viterbi",),
    ),
)
QUESTIONS = {question.name: question for question in _QUESTIONS}


def questions_of(part: Part) -> list[Question]:
    return [QUESTIONS[name] for name in part.questions]


def right_answers(part: Part, solution: Solution) -> dict[str, Answer]:
    """The answers to the questions that the part asks of this sequence."""
    answers = {question.name: question.right(solution) for question in questions_of(part)}
    return {name: answer for name, answer in answers.items() if answer is not None}


def runs_together(states: Sequence[str]) -> bool:
    """Whether a path is written as one word, which a spreadsheet takes for no number or formula."""
    return all(len(state) == 1 and state.isalpha() for state in states)


def path_text(path: Sequence[str], states: Sequence[str]) -> str:
    return "".join(path) if runs_together(states) else f"[{' '.join(path)}]"


def read_path(text: str, states: Sequence[str]) -> list[str] | None:
    """States run together, set apart or printed as a list, in either letter case."""
    pattern, spellings = _path_rules(tuple(states))
    tokens = pattern.findall(text)
    if any(stray for _, stray in tokens):
        return None
    return [spellings[state] for state, _ in tokens if state]


@lru_cache
def _path_rules(states: tuple[str, ...]) -> tuple[re.Pattern[str], dict[str, str]]:
    spellings = {spell(state): state for spell in (str.lower, str.upper, str) for state in states}
    names = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return re.compile(f"->|({names})|{_BETWEEN_STATES}|(.)"), spellings


def _with_point(text: str, right: Answer) -> float | None:
    """The right answer, where its digits are all there and only its point was lost.

    A spreadsheet that groups thousands with points saves -12.3456 as -123456 or as -123.456.
    """
    if isinstance(right, float) and _POINT_LOST.fullmatch(text):
        whole = float(text.replace(".", ""))
        for decimals in range(3, len(str(int(abs(whole))))):
            if close(number := whole / 10.0**decimals, right, TOLERANCE):
                return number
    return None
