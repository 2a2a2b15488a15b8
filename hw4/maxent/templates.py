"""Templates such as "s0.word" or "s1.tag+s0.tag", and the predicates that they make true.

A template joins atoms with "+". The atom "s0.word" is the column "word" of the word at the place
"s0"; an atom without a dot, such as "distance", is a number that the task supplies. A predicate is
a template with a value for each atom, and a feature is a predicate paired with a class. The
template "bias" has no atoms, so its one predicate is always true.

The atom "s0.vector" gives features with real values: one for each class and each dimension of the
vector that a pretrained encoder gave the word at that place. It may be joined to one other atom,
each of whose values then has a block of such features of its own.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from hw4.corpora.corpus import ANNOTATIONS, DERIVED, Corpus
from hw4.corpora.spelling import ABSENT
from hw4.maxent.keys import Plan, fill_all_keys, key_space
from hw4.system.arrays import Bools, Ints
from hw4.system.errors import Hw4Error

BIAS, VECTOR = "bias", "vector"
COLUMNS = (*DERIVED, "form", *ANNOTATIONS)  # those of every corpus

# What a place holds when it holds no word. As indices, these reach a table's last two rows.
ROOT, NO_WORD = -2, -1

# A value's code is its place in this list followed by the column's values in training.
RESERVED = ("⟨absent⟩", "⟨unseen⟩", "⟨root⟩", "⟨none⟩")
ABSENT_CODE, UNSEEN_CODE, ROOT_CODE, NO_WORD_CODE = range(len(RESERVED))

PLACE, OTHER_PLACE, OTHER_COLUMN, FIRST_BLOCK, BLOCKS = range(5)  # in a row of a vector plan
MOST_BLOCKS, NUMBER_BLOCKS = 32, 10  # for a column and for a number; further values share them


class Places(NamedTuple):
    """The names that a task offers to templates, in the order in which it fills them in.

    `choices` are the numbers that hold a class, and `answers` the columns that are out of sight.
    """

    words: tuple[str, ...]
    numbers: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    answers: tuple[str, ...] = ("label",)

    @property
    def size(self) -> int:
        """How many there are, words and numbers together."""
        return len(self.words) + len(self.numbers)


@dataclass(frozen=True, eq=False)
class Extractor:
    """What turns a decision into a context: templates, and a code for each known value."""

    templates: tuple[str, ...]
    places: Places
    codes: dict[str, dict[str, int]]
    plan: Plan  # for the templates that have no vector
    vector_plan: Ints  # a row for each of the others

    @classmethod
    def of(cls, templates: Sequence[str], places: Places, corpus: Corpus) -> "Extractor":
        """The extractor whose known values are those of `corpus`."""
        has_vectors = corpus.vectors is not None
        check(templates, places, [*DERIVED, *corpus.columns, *[VECTOR] * has_vectors])
        values = {name: sorted(corpus.column(name).counts()) for name in columns_of(templates)}
        return cls.with_values(templates, places, values)

    @classmethod
    def with_values(
        cls, templates: Sequence[str], places: Places, values: dict[str, list[str]]
    ) -> "Extractor":
        """The extractor whose known values are these, by column."""
        check(templates, places, [*values, VECTOR])
        codes = {
            name: {value: code for code, value in enumerate(known, len(RESERVED))}
            | {ABSENT: ABSENT_CODE}
            for name, known in ((name, filter(None, known)) for name, known in values.items())
        }
        joined = [atoms_of(template) for template in templates if not is_vector(template)]
        plan = Plan.of(joined, lambda atom: _locate(atom, places, list(codes)))
        return cls(tuple(templates), places, codes, plan, _vector_plan(templates, places, codes))

    @property
    def known(self) -> dict[str, list[str]]:
        """The values that `with_values` needs to give the same codes, and so the same table."""
        return {name: [v for v in codes if v != ABSENT] for name, codes in self.codes.items()}

    def table(self, corpus: Corpus) -> Ints:
        """All that the templates read of each word, followed by rows for ROOT and NO_WORD."""
        return self.with_vectors(self.coded(corpus), corpus)

    def with_vectors(self, codes: Ints, corpus: Corpus) -> Ints:
        """Each row of codes followed by its word's vector, four bytes to a cell, if any is read.

        A vector so goes wherever its word's row goes. Those of ROOT and NO_WORD are zero.
        """
        if not len(self.vector_plan):
            return codes
        if corpus.vectors is None:
            raise Hw4Error("these templates read vectors, and the sentences have not been encoded")
        cells = corpus.vectors.view(np.int32)
        table = np.zeros((len(codes), codes.shape[1] + cells.shape[1]), np.int32)
        table[:, : codes.shape[1]], table[:ROOT, codes.shape[1] :] = codes, cells
        return table

    def coded(self, corpus: Corpus) -> Ints:
        """The codes of each word's columns, followed by a row for ROOT and one for NO_WORD."""
        table = np.empty((corpus.size + 2, len(self.codes)), np.int32)
        for index, (name, codes) in enumerate(self.codes.items()):
            table[:ROOT, index] = corpus.column(name).coded(codes, UNSEEN_CODE)
        table[ROOT], table[NO_WORD] = ROOT_CODE, NO_WORD_CODE
        return table


@dataclass(frozen=True, eq=False)
class Events:
    """Decisions to learn or predict: what each event's places hold, and its right class."""

    extractor: Extractor
    classes: tuple[str, ...]
    table: Ints
    places: Ints
    outcomes: Ints
    sentence_ids: Ints

    def __len__(self) -> int:
        return len(self.places)

    def codes(self, atom: str) -> Ints:
        """The code of this atom's value in each event."""
        place, column = _locate(atom, self.extractor.places, list(self.extractor.codes))
        return self.places[:, place] if column < 0 else self.table[self.places[:, place], column]

    def keys(self) -> Ints:
        """A number for each template's value in each event, as templates × events."""
        if len(self.extractor.vector_plan):
            raise Hw4Error("a vector's features have no counts to prune; train them online")
        plan = self.extractor.plan
        found = np.empty((len(plan.outputs), len(self)), np.uint64)
        fill_all_keys(plan, self.table, self.places, key_space(plan), found)
        return found

    def has_value(self, template: str) -> Bools:
        """Where this template can fire: a word of two letters has no suffix of three."""
        found = np.ones(len(self), bool)
        for atom in atoms_of(template):
            found &= "." not in atom or self.codes(atom) != ABSENT_CODE
        return found

    def values(self, template: str, chosen: Ints | slice = slice(None)) -> list[str]:
        """This template's value in the chosen events, as text."""
        parts = [[""] * len(self.outcomes[chosen])]
        for atom in atoms_of(template):
            place, _, column = atom.partition(".")
            if column == VECTOR:
                parts.append(["⟨vector⟩"] * len(parts[0]))
                continue
            codes = self.codes(atom)[chosen].tolist()
            if column:
                names = [*RESERVED, *self.extractor.codes[column]]
            elif place in self.extractor.places.choices:
                names = [*self.classes, RESERVED[NO_WORD_CODE]]
            else:
                names = list(map(str, range(max(codes, default=0) + 1)))
            parts.append([names[code] for code in codes])
        return [" ".join(values[1:]) for values in zip(*parts, strict=True)]


def atoms_of(template: str) -> list[str]:
    """The atoms that a template joins."""
    return [] if template == BIAS else [atom.strip() for atom in template.split("+")]


def is_vector(template: str) -> bool:
    """Whether the template's features are the dimensions of a word's vector."""
    return any(atom.endswith(f".{VECTOR}") for atom in atoms_of(template))


def columns_of(templates: Sequence[str]) -> list[str]:
    """The columns that the templates read."""
    example = '["s0.word", "s1.tag+s0.tag"]'
    if isinstance(templates, str) or not isinstance(templates, Collection) or not len(templates):
        raise Hw4Error(f"templates must be a list with at least one, such as {example}")
    for template in templates:
        if callable(template):
            raise Hw4Error(
                f"a template is text, as in {example}; for a function, use hw4.Classifier"
            )
        if not isinstance(template, str):
            raise Hw4Error(f"a template is text, as in {example}, and not {template!r}")
    if len(letters := "".join(template for template in templates if len(template) == 1)) > 2:
        raise Hw4Error(f"a string was taken letter by letter; put it in a list: [{letters!r}]")
    atoms = (atom for template in templates for atom in atoms_of(template))
    return sorted({atom.partition(".")[2] for atom in atoms} - {"", VECTOR})


def _locate(atom: str, places: Places, columns: list[str]) -> tuple[int, int]:
    place, _, column = atom.partition(".")
    return (places.words + places.numbers).index(place), columns.index(column) if column else -1


def _vector_plan(
    templates: Sequence[str], places: Places, codes: dict[str, dict[str, int]]
) -> Ints:
    rows, first = [], 0
    for template in filter(is_vector, templates):
        *others, vector = sorted(atoms_of(template), key=is_vector)
        place, column, blocks = 0, -1, 1
        for other in others:
            place, column = _locate(other, places, list(codes))
            values = (
                len(RESERVED) + len([*codes.values()][column]) if column >= 0 else NUMBER_BLOCKS
            )
            blocks = min(values, MOST_BLOCKS)
        rows.append([places.words.index(vector.partition(".")[0]), place, column, first, blocks])
        first += blocks
    return np.array(rows, np.int32).reshape(-1, 5)


def check(templates: Sequence[str], places: Places, columns: Collection[str] = COLUMNS) -> None:
    """Refuse a mistaken template, in one line and with the nearest right spelling."""
    columns_of(templates)
    columns = [name for name in columns if name not in places.answers]
    atoms = [*(f"{place}.{name}" for place in places.words for name in columns), *places.numbers]
    seen = set()
    for template in templates:
        parts = atoms_of(template)
        for atom in parts:
            if atom not in atoms:
                raise Hw4Error(f"a template cannot use {atom!r}{_advice(atom, atoms, places)}")
        if is_vector(template) and (len(parts) > 2 or sum(map(is_vector, parts)) > 1):
            raise Hw4Error(f"a vector joins at most one atom, and no other vector: {template!r}")
        if (joined := tuple(sorted(parts))) in seen:
            raise Hw4Error(f"the template {template!r} is given twice")
        seen.add(joined)


def _advice(atom: str, atoms: list[str], places: Places) -> str:
    if atom.partition(".")[2] in (*places.answers, "head"):
        return ": that is part of the answer, which the model does not have when it decides"
    if is_vector(atom) and not any(map(is_vector, atoms)):
        return ": the words have no vectors until an encoder gives them some"
    inside = re.findall("|".join(map(re.escape, sorted(atoms, key=len, reverse=True))), atom)
    if len(inside) > 1:
        return f"; is a + or a comma missing? Perhaps you mean {'+'.join(inside)!r}"
    usual = [f"{atom}.word"] if f"{atom}.word" in atoms else []
    nearest = usual or get_close_matches(atom.lower(), atoms, 1, cutoff=0)
    return f"; the nearest that it can use is {nearest[0]!r}"
