"""Tab-separated text, cut up and put together without a Python object for each field."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from hw4.corpora.corpus import Column
from hw4.system.arrays import Bools, Ints
from hw4.system.jit import kernel

Bytes: TypeAlias = NDArray[np.uint8]

TAB, NEWLINE = b"\t\n"


@dataclass(frozen=True)
class Spans:
    """Pieces of a UTF-8 text: piece i is `text[starts[i]:ends[i]]`."""

    text: bytes
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, column: Column, ending: str = "") -> "Spans":
        """The column's strings, each followed by `ending`."""
        values = [(value + ending).encode() for value in column.values]
        bounds = np.cumsum([0, *map(len, values)])
        return cls(b"".join(values), bounds[column.ids], bounds[column.ids + 1])

    def __getitem__(self, pieces: Ints | Bools | slice) -> "Spans":
        return Spans(self.text, self.starts[pieces], self.ends[pieces])

    @property
    def sizes(self) -> Ints:
        """The number of bytes in each piece."""
        return self.ends - self.starts

    @property
    def finals(self) -> Bytes:
        """The last byte of each piece that has one."""
        return _array(self.text)[self.ends - 1]

    def pieces(self) -> list[bytes]:
        """Each piece's bytes."""
        bounds = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [self.text[start:end] for start, end in bounds]

    def column(self) -> Column:
        """The pieces, which hold no newline, as strings. Each distinct one is decoded once."""
        size = len(self.starts)
        slots = np.full(2 << size.bit_length(), -1, np.int32)
        ids, firsts = np.empty(size, np.int32), np.empty(size, np.int32)
        count = _number(_array(self.text), self.starts, self.ends, slots, ids, firsts)
        newlines = Spans.of(Column.repeated("\n", count))
        return Column(ids, interleave([self[firsts[:count]], newlines]).decode().split("\n")[:-1])


class Table:
    """The lines of a text that ends in a newline, and their tab-separated fields."""

    def __init__(self, text: bytes) -> None:
        array = _array(text)
        lines = np.count_nonzero(array == NEWLINE)
        position: type[np.integer] = np.int32 if len(text) < 2**31 else np.int64
        # Counting through the whole text, field f starts at `_starts[f]`.
        self._starts = np.zeros(lines + np.count_nonzero(array == TAB) + 1, position)
        first_fields = np.zeros(lines + 1, np.int64)
        _find_fields(array, self._starts[1:], first_fields[1:])
        self._first_fields = first_fields[:-1]
        bounds = self._starts[first_fields]
        self.text = text
        self.lines = Spans(text, bounds[:-1], bounds[1:] - 1)
        self.widths = np.diff(first_fields)
        self.initials = array[bounds[:-1]]

    def field(self, index: int, lines: Ints) -> Spans:
        """One field, counted from 0, of lines that all have it."""
        fields = self._first_fields[lines] + index
        return Spans(self.text, self._starts.take(fields), self._starts[1:].take(fields) - 1)


def interleave(parts: Sequence[Spans]) -> bytes:
    """The first piece of every part, then the second piece of every part, and so on."""
    row_sizes = np.sum([part.sizes for part in parts], axis=0)
    places = np.cumsum(row_sizes) - row_sizes
    joined = np.empty(row_sizes.sum(), np.uint8)
    for part in parts:
        _copy(_array(part.text), part.starts, part.ends, joined, places)
        places += part.sizes
    return joined.tobytes()


def _array(text: bytes) -> Bytes:
    return np.frombuffer(text, np.uint8)


@kernel
def _find_fields(text: Bytes, next_starts: Ints, next_firsts: Ints) -> None:
    """Where the field after each one starts, and the first field of the line after each one."""
    field = line = np.uint64(0)
    for at in range(len(text)):  # writing every time is quicker than branching
        next_starts[field] = at + 1
        field += np.uint64((text[at] == TAB) | (text[at] == NEWLINE))
        next_firsts[line] = field
        line += np.uint64(text[at] == NEWLINE)


@kernel
def _copy(text: Bytes, starts: Ints, ends: Ints, joined: Bytes, places: Ints) -> None:
    for piece in range(len(starts)):
        source, target = np.uint64(starts[piece]), np.uint64(places[piece])
        for index in range(np.uint64(ends[piece] - starts[piece])):
            joined[target + index] = text[source + index]


@kernel
def _number(text: Bytes, starts: Ints, ends: Ints, slots: Ints, ids: Ints, firsts: Ints) -> int:
    """How many distinct pieces there are. Fills in each piece's id, and each id's first piece.

    `slots` is an empty hash table, whose size is a power of two.
    """
    count, mask = 0, len(slots) - 1
    for piece in range(len(starts)):
        string = text[starts[piece] : ends[piece]]
        code = 0
        for byte in string:
            code = (code ^ byte) * 0x2545F4914F6CDD1D
        slot = (code >> 32) & mask
        while slots[slot] >= 0:
            other = firsts[slots[slot]]
            if _equal(string, text[starts[other] : ends[other]]):
                break
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], firsts[count] = count, piece
            count += 1
        ids[piece] = slots[slot]
    return count


@kernel
def _equal(one: Bytes, other: Bytes) -> bool:
    if len(one) != len(other):
        return False
    index = 0
    while index < len(one) and one[index] == other[index]:
        index += 1
    return index == len(one)
