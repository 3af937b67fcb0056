"""Finds the same people in two lists whose ids may come from different systems."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from grader.submissions.roster import Student

_Keys = Callable[[Student], set[str]]


def match(
    people: Sequence[Student], listed: Sequence[Student], *, same_ids: bool = False
) -> dict[int, int]:
    """For each of `people` who is beyond doubt one of `listed`, the two positions.

    Ids count first, then aliases and addresses, then names. Two systems can give one number to
    different people, so a number counts only if the names agree, unless they use the `same_ids`.
    """
    pairs: dict[int, int] = {}
    for keys in (_exact_id, _id, _all_ids, _address, _names, _logins):
        theirs = _owners(listed, keys)
        found = {}
        for position, person in enumerate(people):
            candidates = {
                owner
                for key in (() if position in pairs else keys(person))
                # Two owners are enough to show that a key settles nothing.
                for owner in theirs.get(key, [])[:2]
                if same_ids or not key.isdigit() or names_agree(person, listed[owner])
            }
            if len(candidates) == 1:
                found[position] = candidates.pop()
        claims = Counter([*found.values(), *pairs.values()])
        pairs |= {position: owner for position, owner in found.items() if claims[owner] == 1}
    return pairs


def names_agree(one: Student, other: Student) -> bool:
    """Whether nothing in their names says that these are two people."""
    ours, theirs = set(words(one.name)), set(words(other.name))
    return ours <= theirs or theirs <= ours or bool(_names(one) & _names(other))


def words(text: str) -> list[str]:
    """The words of a name, without case, accents or apostrophes."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W_]+", re.sub(r"[\u0300-\u036f'\u2019]", "", letters))


def _owners(people: Iterable[Student], keys: _Keys) -> dict[str, list[int]]:
    owners = defaultdict(list)
    for position, person in enumerate(people):
        for key in keys(person) - {""}:
            owners[key].append(position)
    return owners


def _folded(key: str) -> str:
    # Spreadsheets drop the zeros that lead a student number.
    return key.lstrip("0") if key.isdigit() else unicodedata.normalize("NFC", key.casefold())


def _exact_id(person: Student) -> set[str]:
    return {person.id}


def _id(person: Student) -> set[str]:
    return {_folded(person.id)}


def _all_ids(person: Student) -> set[str]:
    return {_folded(key) for key in (person.id, *person.aliases)}


def _address(person: Student) -> set[str]:
    return {key for key in (_folded(person.email), *_all_ids(person)) if "@" in key}


def _names(person: Student) -> set[str]:
    """The name run together, starting from each word: Canvas writes Ann Lee as `leeann`."""
    parts = words(person.name or person.id)
    return {"".join(parts[start:] + parts[:start]) for start in range(len(parts))}


def _logins(person: Student) -> set[str]:
    return {key.partition("@")[0] for key in _address(person) | _all_ids(person)}
