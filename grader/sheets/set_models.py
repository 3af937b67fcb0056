"""Which of a code assignment's models its sets are drawn from."""

from collections.abc import Sequence
from itertools import combinations, permutations

from grader.assignment.assignment import Assignment
from grader.core.errors import InputError, suggest
from grader.sheets.questions import Part
from grader.topics.model import Model

_MOST_SHOWN = 6


def fits(model: Model, *, is_hmm: bool) -> bool:
    in_fasta = all(len(x) == 1 and x not in " >" for x in model.build().alphabet)
    return in_fasta and (model.emissions is not None) == is_hmm


def comparable(one: Model, other: Model) -> bool:
    same_symbols = set(one.build().alphabet) == set(other.build().alphabet)
    return same_symbols and one.name.casefold() != other.name.casefold()


class CodeModels:
    """The pairs of chains and the HMMs that students are shown, of the classes that are graded."""

    def __init__(self, assignment: Assignment, chosen: Sequence[str]) -> None:
        self._assignment = assignment
        models = assignment.models
        self._groups = [
            [models[name] for name in [*group.models, *(each.model for each in group.examples)]]
            for group in assignment.settings.groups.values()
            if not group.hidden
        ]
        self._own = {m.name for name, m in models.items() if (assignment.folder / name).is_file()}
        shown = {model.name: model for group in self._groups for model in group}
        public = sorted(shown.values(), key=lambda model: model.name not in self._own)
        classes = {task.partition(".")[0] for task in assignment.points}
        self._chains = [m for m in public if "MarkovChain" in classes and fits(m, is_hmm=False)]
        self._hmms = [m for m in public if "HMM" in classes and fits(m, is_hmm=True)]
        self._chosen = [models[name].name if name in models else name for name in chosen]
        usable = [model.name for model in [*self._chains, *self._hmms]]
        for name in self._chosen:
            if name not in usable:
                raise InputError(f"--models: sets cannot use '{name}'. {suggest(name, usable)}")

    def choose(self, earlier: Sequence[Part], *, is_hmm: bool, is_asked: bool) -> list[Model]:
        """An HMM, two chains or nothing: those named, of earlier sets, or the instructor's own."""
        models = self._hmms if is_hmm else self._chains
        known = {model.name for model in models}
        named = [name for name in self._chosen if name in known]
        before = [model.name for part in earlier for model in part.models if model.name in known]
        wanted = named or before
        choices = [
            list(each)
            for each in (permutations if wanted else combinations)(models, 1 if is_hmm else 2)
            if is_hmm or comparable(*each)
        ]
        if wanted:
            choices = [each for each in choices if _names(each) == wanted]
        if named and not choices:
            raise InputError("--models takes two chains with the same symbols, one HMM, or both.")
        best = max(choices, key=self._rank, default=[])
        tied = [each for each in choices if self._rank(each) == self._rank(best)]
        if len(tied) > 1 and self._own & set(_names(best)) and is_asked and not earlier:
            ways = [f"  --models {','.join(_names(each))}" for each in tied[:_MOST_SHOWN]]
            kind = "HMM" if is_hmm else "pair of chains"
            problem = f"{self._assignment.name} has more than one {kind} of your own."
            raise InputError("\n".join([f"{problem} Choose, as with:", *ways]))
        return best

    def _rank(self, choice: list[Model]) -> tuple[int, bool]:
        """How many are the instructor's own, and then whether one group has them together."""
        own = len(self._own & set(_names(choice)))
        return own, own > 0 and any(all(m in group for m in choice) for group in self._groups)

    def notes(self, parts: Sequence[Part]) -> list[str]:
        """Where built-in models are sent although the instructor has others."""
        built_in = [part.file for part in parts if not self._own & set(_names(part.models))]
        if self._chosen or not (self._own and built_in):
            return []
        return [
            f"Built-in models are used for {' and '.join(built_in)}, as none of yours fits. One "
            "must be in a group that is not hidden and have single characters as symbols, and a "
            "chain needs another with the same symbols. --questions can leave a file out."
        ]


def _names(models: Sequence[Model]) -> list[str]:
    return [model.name for model in models]
