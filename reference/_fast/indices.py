"""Symbols and states as numbers, and back again."""

import bisect
import itertools
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reference._fast.validation import check_name

Codes = NDArray[np.unsignedinteger[Any]]

BLOCK = 1 << 16  # Long input is handled in blocks, so that temporary arrays stay in the cache.
NULL_SYMBOLS = ("", "_")  # What the start state emits, and how the lecture prints it.


class Batch(NamedTuple):
    """Sequences end to end. `edges` has the beginning of each, and then the whole length."""

    codes: Codes
    edges: NDArray[np.intp]
    number: int | None = None  # That of its first sequence, where messages should give one.

    @classmethod
    def of_one(cls, codes: Codes) -> "Batch":
        return cls(codes, np.array((0, len(codes)), np.intp))


class Names:
    """An alphabet or a list of states, numbered from 0 in the order given."""

    def __init__(self, names: Iterable[str], kind: str, *, lead: Iterable[str | None]) -> None:
        """`lead` holds what may stand before the first item: `_` in `_ACGCT`, `S` in `S---++`."""
        self.names = _listed(names, f"the {kind}s must be a string or a list of names")
        self.kind = kind
        for name in self.names:
            check_name(name, f"each {kind}")
        self.code = {name: code for code, name in enumerate(self.names)}
        self.lead = [name for name in lead if name is not None and name not in self.code]
        if not self.names:
            raise ValueError(f"a model needs at least one {kind}")
        if len(self.code) < len(self.names):
            twice = next(name for name in self.names if self.names.count(name) > 1)
            raise ValueError(f"the {kind} {twice!r} is listed twice")

    def __len__(self) -> int:
        return len(self.names)

    def encode(self, sequence: Iterable[str]) -> Codes:
        """Number the items of a string, a Biopython `Seq` or a list of names."""
        items = _items(sequence, self.kind)
        skipped = 1 if items and isinstance(items[0], str) and items[0] in self.lead else 0
        if isinstance(items, str) and items.isascii() and len(self) < 256:
            letters = bytearray(items, "ascii").translate(self._code_of_byte)
            codes, unknown = np.frombuffer(letters, np.uint8), letters.find(len(self), skipped)
        else:
            found = map(self.code.get, items, itertools.repeat(len(self)))
            try:
                codes = np.fromiter(found, np.min_scalar_type(len(self)), len(items))
            except TypeError:
                raise ValueError(
                    f"expected one flat list of {self.kind}s, not lists in a list; "
                    "pass one sequence at a time"
                ) from None
            places = np.flatnonzero(codes == len(self))[skipped:]
            unknown = int(places[0]) if len(places) else -1
        if unknown >= 0:
            raise ValueError(
                f"unknown {self.kind} {items[unknown]!r} at position {unknown + 1}; "
                f"the model's {self.kind}s are {', '.join(map(repr, self.names))}"
                f"{self._cure(items, unknown)}"
            )
        return codes[skipped:]

    def encode_each(self, sequences: Iterable[Iterable[str]]) -> list[Codes]:
        return self._encode_from(0, self._sequences(sequences))

    def encode_batches(self, sequences: Iterable[Iterable[str]]) -> list[Batch]:
        """The sequences in order, as batches of at most a block. A longer one is on its own."""
        listed = self._sequences(sequences)
        parts = (
            listed if all(type(each) is str for each in listed) else self._encode_from(0, listed)
        )
        edges = [0, *itertools.accumulate(map(len, parts))]
        batches, first = [], 0
        while first < len(parts):
            stop = max(first + 1, bisect.bisect_right(edges, edges[first] + BLOCK) - 1)
            some = parts[first:stop]
            codes = self._encode_joined(some)
            if codes is None:
                some = self._encode_from(first, some) if parts is listed else some
                codes = np.concatenate(some)
            own_edges = np.array([0, *itertools.accumulate(map(len, some))])
            batches.append(Batch(codes, own_edges, first + 1))
            first = stop
        return batches

    def _sequences(self, sequences: Iterable[Iterable[str]]) -> list[Any]:
        listed = _several(sequences, "sequence")
        if self.are_bare(listed):
            raise ValueError(
                "expected a list of sequences, not of symbols; put a single sequence in "
                "[brackets], or each symbol in its own if it really is a whole sequence"
            )
        return listed

    def _encode_joined(self, sequences: list[Any]) -> Codes | None:
        """The codes of strings that hold only names, in one go. None for anything else."""
        try:
            codes = self.encode(joined := "".join(sequences))
        except (TypeError, ValueError):
            return None
        return codes if len(codes) == len(joined) else None

    def _encode_from(self, first: int, sequences: list[Any]) -> list[Codes]:
        """The codes of each sequence. A message counts the `first` that went before."""
        encoded: list[Codes] = []
        for sequence in sequences:
            try:
                encoded.append(self.encode(sequence))
            except ValueError as error:
                raise ValueError(f"sequence {first + len(encoded) + 1}: {error}") from None
        return encoded

    def are_bare(self, sequences: Sequence[object]) -> bool:
        """Whether what should be several sequences is the items of a single one."""
        if not all(isinstance(each, str) or not isinstance(each, Iterable) for each in sequences):
            return False
        names = [each for each in sequences if each not in self.lead]
        # A lone letter means the same whichever way it is read.
        is_letter = len(names) == 1 and isinstance(names[0], str) and len(names[0]) == 1
        return bool(names) and not is_letter and all(each in self.names for each in names)

    def decode(self, codes: Codes) -> list[str]:
        decoded: list[str] = []
        if len(self) == 2 and len(codes) > BLOCK:  # Eight names at a time, in half the time.
            octets = list(itertools.product(self.names, repeat=8))
            for octet in np.packbits(codes).tobytes():
                decoded += octets[octet]
            del decoded[len(codes) :]
            return decoded
        names = np.array(self.names, dtype=object)
        for begin in range(0, len(codes), BLOCK):
            decoded += names.take(codes[begin : begin + BLOCK]).tolist()
        return decoded

    def _cure(self, items: str | list[str], unknown: int) -> str:
        """What to do where the fault is the sequence's shape, and not one item."""
        if isinstance(items, str):
            words = any(not isinstance(name, str) or len(name) > 1 for name in self.names)
            return "; a string is read letter by letter, so pass a list of names" * words
        item = items[unknown]
        is_sequence = isinstance(item, Sequence) and len(item) > 1
        if is_sequence and all(each in self.names for each in item):
            return "; pass one sequence at a time, without [brackets] around it"
        return ""

    @cached_property
    def _code_of_byte(self) -> bytearray:
        """A table for `translate`. An unknown letter gets the number after the last code."""
        table = bytearray([len(self)]) * 256
        for name, code in self.code.items():
            if isinstance(name, str) and len(name) == 1 and name.isascii():
                table[ord(name)] = code
        return table


def symbol_names(names: Iterable[str]) -> Names:
    return Names(names, "symbol", lead=NULL_SYMBOLS)


def symbols_of(rows: list[dict[str, float]]) -> list[str]:
    """The symbols in order of first appearance, without a column of zeros for the null string."""
    listed = dict.fromkeys(symbol for row in rows for symbol in row)
    return [x for x in listed if x not in NULL_SYMBOLS or any(row.get(x) for row in rows)]


def labelled_pairs(pairs: Iterable[Any], symbols: Names) -> list[list[Any]]:
    """Each [sequence, path], once it is clear that this is what they are."""
    rule = "expected a list of (sequence, path) pairs; put a single pair in [brackets]"
    found = [
        [] if _is_text(pair) else in_order(pair, rule)
        for pair in _several(pairs, "(sequence, path) pair")
    ]
    if any(len(pair) != 2 for pair in found):
        raise ValueError(rule)
    if symbols.are_bare([sequence for sequence, _ in found]):
        raise ValueError(
            "expected (sequence, path) pairs, not (symbol, state) pairs; pass [(sequence, path)], "
            "or put each symbol in [brackets] if it really is a whole sequence"
        )
    return found


def _listed(values: Any, rule: str) -> list[Any]:
    try:
        iterator = iter(values)
    except TypeError:
        raise ValueError(f"{rule}, not {type(values).__name__}") from None
    return list(iterator)


def in_order(values: Any, rule: str) -> list[Any]:
    if isinstance(values, Mapping | set | frozenset):
        raise ValueError(f"{rule}, not {type(values).__name__}")
    return _listed(values, rule)


def _several(values: Any, what: str) -> list[Any]:
    if _is_text(values):
        raise ValueError(f"expected a list of {what}s; put a single {what} in [brackets]")
    if isinstance(values, Mapping):
        raise ValueError(f"expected a list of {what}s, not a dict; pass its values() or items()")
    return _listed(values, f"expected a list of {what}s")


def _is_text(value: object) -> bool:
    return isinstance(value, str) or hasattr(value, "__bytes__")


def _items(sequence: Iterable[str], kind: str) -> str | list[str]:
    if isinstance(sequence, str | list):
        return sequence
    if hasattr(sequence, "__bytes__"):  # A Seq or SeqRecord, recognised without importing Bio.
        return bytes(sequence.__bytes__()).decode()
    return in_order(sequence, f"expected a string or a list of {kind}s")
