"""Templates such as "s0.word" or "s1.tag+s0.tag", and the predicates that they make true.

A template joins atoms with "+". The atom "s0.word" is the column "word" of the word at the place
"s0"; an atom without a dot, such as "distance", is a number that the task supplies. A predicate is
a template with a value for each atom, and a feature is a predicate paired with a class. The
template "bias" has no atoms, so its one predicate is always true.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hw4.corpus import Corpus, Ints
from hw4.errors import Hw4Error
from hw4.jit import kernel
from hw4.spelling import ABSENT

BIAS = "bias"

# What a place holds when it holds no word. As indices, these reach a table's last two rows.
ROOT, NO_WORD = -2, -1

# A value's code is its place in this list followed by the column's values in training.
RESERVED = ("⟨absent⟩", "⟨unseen⟩", "⟨root⟩", "⟨none⟩")
ABSENT_CODE, UNSEEN_CODE, ROOT_CODE, NO_WORD_CODE = range(len(RESERVED))


class Places(NamedTuple):
    """The names that a task offers to templates, in the order in which it fills them in."""

    words: tuple[str, ...]
    numbers: tuple[str, ...] = ()


class Plan(NamedTuple):
    """Templates as arrays. Key 0 is the bias, then come the atoms, then sums of two keys."""

    atoms: Ints  # (place, column) pairs; a number has column -1
    sums: Ints
    outputs: Ints  # the key of each template


@dataclass(frozen=True, eq=False)
class Context:
    """A list of templates, with a code for each value that their columns took in training."""

    templates: tuple[str, ...]
    places: Places
    codes: dict[str, dict[str, int]]
    plan: Plan

    @classmethod
    def of(cls, templates: Sequence[str], places: Places, corpus: Corpus) -> "Context":
        """The context whose known values are those of `corpus`."""
        values = {name: sorted(corpus.column(name).counts()) for name in columns_of(templates)}
        return cls.with_values(templates, places, values)

    @classmethod
    def with_values(
        cls, templates: Sequence[str], places: Places, values: dict[str, list[str]]
    ) -> "Context":
        """The context whose known values are these, by column."""
        codes = {
            name: {value: code for code, value in enumerate(known, len(RESERVED))}
            | {ABSENT: ABSENT_CODE}
            for name, known in ((name, filter(None, known)) for name, known in values.items())
        }
        return cls(tuple(templates), places, codes, _plan(templates, places, list(codes)))

    def table(self, corpus: Corpus) -> Ints:
        """The codes of each word's columns, followed by a row for ROOT and one for NO_WORD."""
        table = np.empty((corpus.size + 2, len(self.codes)), np.int32)
        for index, (name, codes) in enumerate(self.codes.items()):
            table[:ROOT, index] = corpus.column(name).coded(codes, UNSEEN_CODE)
        table[ROOT], table[NO_WORD] = ROOT_CODE, NO_WORD_CODE
        return table


@dataclass(frozen=True, eq=False)
class Events:
    """Decisions to learn or predict: what each event's places hold, and its right class."""

    context: Context
    classes: tuple[str, ...]
    table: Ints
    places: Ints
    outcomes: Ints
    sentence_ids: Ints

    def __len__(self) -> int:
        return len(self.places)

    def codes(self, atom: str) -> Ints:
        """The code of this atom's value in each event."""
        place, column = _locate(atom, self.context.places, list(self.context.codes))
        return self.places[:, place] if column < 0 else self.table[self.places[:, place], column]

    def values(self, template: str, chosen: Ints | slice = slice(None)) -> list[str]:
        """This template's value in the chosen events, as text."""
        parts = [[""] * len(self.outcomes[chosen])]
        for atom in atoms_of(template):
            place, _, column = atom.partition(".")
            codes = self.codes(atom)[chosen].tolist()
            if column:
                names = [*RESERVED, *self.context.codes[column]]
            elif place.endswith("_tag"):
                names = [*self.classes, RESERVED[NO_WORD_CODE]]
            else:
                names = list(map(str, range(max(codes, default=0) + 1)))
            parts.append([names[code] for code in codes])
        return [" ".join(values[1:]) for values in zip(*parts, strict=True)]


def atoms_of(template: str) -> list[str]:
    """The atoms that a template joins."""
    return [] if template == BIAS else [atom.strip() for atom in template.split("+")]


def columns_of(templates: Sequence[str]) -> list[str]:
    """The columns that the templates read."""
    if isinstance(templates, str) or not templates:
        raise Hw4Error('templates must be a list with at least one, such as ["s0.word"]')
    atoms = (atom for template in templates for atom in atoms_of(template))
    return sorted({atom.partition(".")[2] for atom in atoms} - {""})


def _locate(atom: str, places: Places, columns: list[str]) -> tuple[int, int]:
    place, _, column = atom.partition(".")
    if place in places.words and column:
        return places.words.index(place), columns.index(column)
    if atom in places.numbers:
        return len(places.words) + places.numbers.index(atom), -1
    offered = [f"{place}.COLUMN" for place in places.words] + list(places.numbers)
    raise Hw4Error(f"a template cannot use {atom!r}; it can use {', '.join(offered)}")


def _plan(templates: Sequence[str], places: Places, columns: list[str]) -> Plan:
    joined = [tuple(sorted(atoms_of(template))) for template in templates]
    for template, parts in zip(templates, joined, strict=True):
        if joined.count(parts) > 1:
            raise Hw4Error(f"the template {template!r} is given twice")
    atoms = sorted({atom for parts in joined for atom in parts})
    keys = {parts: key for key, parts in enumerate([(), *((atom,) for atom in atoms)])}
    sums = []
    for start in (parts[:end] for parts in joined for end in range(2, len(parts) + 1)):
        if start not in keys:
            sums.append((keys[start[:-1]], keys[start[-1:]]))
            keys[start] = len(keys)
    return Plan(
        np.array([_locate(atom, places, columns) for atom in atoms], np.int32).reshape(-1, 2),
        np.array(sums, np.uint32).reshape(-1, 2),
        np.array([keys[parts] for parts in joined], np.uint32),
    )


def key_space(plan: Plan) -> Ints:
    """An array for `fill_keys` to fill."""
    return np.zeros(1 + len(plan.atoms) + len(plan.sums), np.uint64)


@kernel
def fill_keys(plan: Plan, table: Ints, places: Ints, keys: Ints) -> None:
    """Make `keys[plan.outputs[t]]` a 64-bit name for template t's predicate in one event."""
    # Unsigned indices spare a test for a negative one; separate loops use vector instructions.
    atoms, sums = keys[1 : 1 + len(plan.atoms)], keys[1 + len(plan.atoms) :]
    for atom in range(len(atoms)):
        held, column = places[np.uint32(plan.atoms[atom, 0])], plan.atoms[atom, 1]
        atoms[atom] = held if column < 0 else table[held, np.uint32(column)]
    for atom in range(len(atoms)):
        # Odd multipliers and shifts are one-to-one, and leave no pattern for the sums to repeat.
        key = (np.uint64(atom + 1 << 32) + atoms[atom]) * np.uint64(0xBF58476D1CE4E5B9)
        key = (key ^ key >> np.uint64(29)) * np.uint64(0x94D049BB133111EB)
        atoms[atom] = key ^ key >> np.uint64(32)
    for index in range(len(plan.sums)):
        sums[index] = keys[plan.sums[index, 0]] + keys[plan.sums[index, 1]]
