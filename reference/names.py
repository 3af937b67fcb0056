"""Symbols and states as numbers, and back again."""

import itertools
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.unsignedinteger[Any]]

BLOCK = 1 << 16  # Long input is handled in blocks, so that temporary arrays stay in the cache.
NULL_SYMBOLS = ("", "_")  # What the start state emits, and how the lecture prints it.


class Names:
    """An alphabet or a list of states, numbered from 0 in the order given."""

    def __init__(self, names: Iterable[str], kind: str, *, lead: Iterable[str | None]) -> None:
        """`lead` holds what may stand before the first item: `_` in `_ACGCT`, `S` in `S---++`."""
        self.names = list(names)
        self.kind = kind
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
        items = _items(sequence)
        skipped = 1 if items and items[0] in self.lead else 0
        if isinstance(items, str) and items.isascii() and len(self) < 256:
            letters = bytearray(items, "ascii").translate(self._code_of_byte)
            codes, unknown = np.frombuffer(letters, np.uint8), letters.find(len(self), skipped)
        else:
            found = map(self.code.get, items, itertools.repeat(len(self)))
            codes = np.fromiter(found, np.min_scalar_type(len(self)), len(items))
            places = np.flatnonzero(codes == len(self))[skipped:]
            unknown = int(places[0]) if len(places) else -1
        if unknown >= 0:
            raise ValueError(
                f"unknown {self.kind} {items[unknown]!r} at position {unknown + 1}; "
                f"the model's {self.kind}s are {', '.join(map(repr, self.names))}"
            )
        return codes[skipped:]

    def encode_each(self, sequences: Iterable[Iterable[str]]) -> list[Codes]:
        if isinstance(sequences, str) or hasattr(sequences, "__bytes__"):
            raise ValueError("expected a list of sequences; put a single sequence in [brackets]")
        encoded: list[Codes] = []
        for sequence in sequences:
            try:
                encoded.append(self.encode(sequence))
            except ValueError as error:
                raise ValueError(f"sequence {len(encoded) + 1}: {error}") from None
        return encoded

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

    @cached_property
    def _code_of_byte(self) -> bytearray:
        """A table for `translate`. An unknown letter gets the number after the last code."""
        table = bytearray([len(self)]) * 256
        for name, code in self.code.items():
            if isinstance(name, str) and len(name) == 1 and name.isascii():
                table[ord(name)] = code
        return table


def _items(sequence: Iterable[str]) -> str | list[str]:
    if isinstance(sequence, str | list):
        return sequence
    if hasattr(sequence, "__bytes__"):  # A Seq or SeqRecord, recognised without importing Bio.
        return bytes(sequence.__bytes__()).decode()
    return list(sequence)
