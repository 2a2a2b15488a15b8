"""Tab-separated text, cut up and put together without a Python object for each cell."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hw4.corpora.corpus import Column
from hw4.system.arrays import Ints
from hw4.system.jit import kernel

Bytes: TypeAlias = NDArray[np.uint8]
TAB, NEWLINE, SPACE, HASH = b"\t\n #"


class Spans(NamedTuple):
    """Pieces of a UTF-8 text: piece i is `text[starts[i]:ends[i]]`."""

    text: Bytes
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, column: Column, ending: str) -> "Spans":
        """The column's strings, each followed by `ending`."""
        values = [(value + ending).encode() for value in column.values]
        bounds, text = np.cumsum([0, *map(len, values)]), np.frombuffer(b"".join(values), np.uint8)
        return cls(text, bounds[column.ids], bounds[column.ids + 1])


class Table:
    """The lines of a text that ends in a newline, and their tab-separated cells."""

    def __init__(self, text: bytes) -> None:
        self.text = array = np.frombuffer(text, np.uint8)
        # Counting through the whole text, cell c lies between `edges[c]` and `edges[c + 1]`.
        self.edges = np.append(-1, np.flatnonzero((array == TAB) | (array == NEWLINE)))
        self.firsts = np.flatnonzero(array[self.edges] == NEWLINE)  # each line's first cell
        self.starts, self.widths = self.edges[self.firsts] + 1, np.diff(self.firsts)
        self.initials = array[self.starts[:-1]]
        self.nodes = np.flatnonzero((self.initials != NEWLINE) & (self.initials != HASH))

    def cells(self, place: int, lines: Ints) -> Spans:
        """One cell, counted from 0, of lines that all have it."""
        cells = self.firsts[lines] + place
        return Spans(self.text, self.edges[cells] + 1, self.edges[cells + 1])

    def column(self, place: int, lines: Ints) -> Column:
        """Those cells as strings. Each distinct one is decoded once."""
        text, starts, ends = self.cells(place, lines)
        slots = np.full(2 << len(lines).bit_length(), -1, np.int32)
        ids, firsts = np.empty(len(lines), np.int32), np.empty(len(lines), np.int32)
        firsts = firsts[: _number(text, starts, ends, slots, ids, firsts)]
        values = interleave(Spans(text, starts[firsts], ends[firsts] + 1))
        return Column(ids, values.decode().replace("\n", "\t").split("\t")[:-1])


def interleave(*parts: Spans) -> bytes:
    """The first piece of every part, then the second piece of every part, and so on."""
    row_sizes = sum(part.ends - part.starts for part in parts)
    places = np.cumsum(row_sizes) - row_sizes
    joined = np.empty(np.sum(row_sizes), np.uint8)
    for part in parts:
        _copy(*part, joined, places)
    return joined.tobytes()


@kernel
def _copy(text: Bytes, starts: Ints, ends: Ints, joined: Bytes, places: Ints) -> None:
    for piece in range(len(starts)):
        for at in range(starts[piece], ends[piece]):
            joined[places[piece]] = text[at]
            places[piece] += 1


@kernel
def _number(text: Bytes, starts: Ints, ends: Ints, slots: Ints, ids: Ints, firsts: Ints) -> int:
    """How many distinct pieces there are. Fills in each piece's id, and each id's first piece.

    `slots` is an empty hash table, whose size is a power of two.
    """
    count, mask = 0, len(slots) - 1
    for piece in range(len(starts)):
        code = 0
        for at in range(starts[piece], ends[piece]):
            code = (code ^ text[at]) * 0x2545F4914F6CDD1D
        slot = (code >> 32) & mask
        while slots[slot] >= 0:
            at, other = starts[piece], starts[firsts[slots[slot]]]
            while at < ends[piece] and text[at] == text[other]:
                at, other = at + 1, other + 1
            if at == ends[piece] and other == ends[firsts[slots[slot]]]:
                break
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], firsts[count] = count, piece
            count += 1
        ids[piece] = slots[slot]
    return count
