"""Symbols and states as numbers, and back again."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any, SupportsBytes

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
        if hasattr(type(sequence), "__bytes__") and isinstance(sequence, SupportsBytes):
            sequence = bytes(sequence).decode()
        items = sequence if isinstance(sequence, str | list) else list(sequence)
        skipped = 1 if items and items[0] in self.lead else 0
        codes = self._look_up(items)[skipped:]
        if codes.size and codes.max() == len(self):
            place = int(codes.argmax()) + skipped
            raise ValueError(
                f"unknown {self.kind} {items[place]!r} at position {place + 1}; "
                f"the model's {self.kind}s are {', '.join(map(repr, self.names))}"
            )
        return codes

    def encode_each(self, sequences: Iterable[Iterable[str]]) -> list[Codes]:
        if isinstance(sequences, str | SupportsBytes):
            raise ValueError("expected a list of sequences; put a single sequence in [brackets]")
        encoded: list[Codes] = []
        for sequence in sequences:
            try:
                encoded.append(self.encode(sequence))
            except ValueError as error:
                raise ValueError(f"sequence {len(encoded) + 1}: {error}") from None
        return encoded

    def decode(self, codes: Codes) -> list[str]:
        names = np.array(self.names, dtype=object)
        decoded: list[str] = []
        for begin in range(0, len(codes), BLOCK):
            decoded += names.take(codes[begin : begin + BLOCK]).tolist()
        return decoded

    def _look_up(self, items: str | list[str]) -> Codes:
        """Each item's code, and one past the last code for an unknown item."""
        unknown = len(self)
        if isinstance(items, str) and items.isascii() and unknown < 256:
            table = bytearray([unknown]) * 256
            for name, code in self.code.items():
                if isinstance(name, str) and len(name) == 1 and name.isascii():
                    table[ord(name)] = code
            return np.frombuffer(bytearray(items, "ascii").translate(table), np.uint8)
        codes = map(self.code.get, items, repeat(unknown))
        return np.fromiter(codes, np.min_scalar_type(unknown), len(items))
