"""Tagged words as the later decisions about them see them: those on features and on lemmas."""

from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from hw4.corpora.corpus import ANNOTATIONS, Column, Corpus
from hw4.maxent import shortlist
from hw4.maxent.templates import NO_WORD, Events, Extractor, Places, is_vector
from hw4.system.arrays import Ints
from hw4.tagging import tagger

JOINT = "\t"  # between the parts of a class that stands for several columns; no tag holds a tab

_WORDS = tagger.PLACES.words
PLACES = Places(
    _WORDS,
    (*(f"{place}_tag" for place in _WORDS), "feats", *shortlist.NUMBERS),
    answers=ANNOTATIONS,
)
THIS_TAG, FEATS = (len(_WORDS) + PLACES.numbers.index(name) for name in ("this_tag", "feats"))


@dataclass(frozen=True, eq=False)
class Tagged:
    """`table` is the one that `extractor` made for the tagger. A type is a word with its tag."""

    extractor: Extractor
    table: Ints
    offsets: Ints
    tags: Column
    types: Column
    places: Ints

    @classmethod
    def of(cls, corpus: Corpus, tags: Column, extractor: Extractor, table: Ints) -> "Tagged":
        """The corpus's words with these tags."""
        places = np.zeros((corpus.size, PLACES.size), np.int32)
        near = tagger.neighbours(corpus)
        places[:, : len(_WORDS)] = near
        places[:, len(_WORDS) : 2 * len(_WORDS)] = np.append(numbered(tags), NO_WORD)[near]
        types = corpus.column("word").paired(tags, JOINT)
        return cls(extractor, table, corpus.offsets, tags, types, places)

    def events(self, templates: Sequence[str], classes: Sequence[str], outcomes: Ints) -> Events:
        """An event for each word. The templates read vectors only if the tagger's do."""
        usable = [t for t in templates if len(self.extractor.vector_plan) or not is_vector(t)]
        sentence_ids = np.arange(len(self.offsets) - 1).repeat(np.diff(self.offsets))
        extractor = Extractor.with_values(usable, PLACES, self.extractor.known)
        return Events(extractor, tuple(classes), self.table, self.places, outcomes, sentence_ids)


def numbered(column: Column) -> Ints:
    """For each word, a number that depends on nothing but its string."""
    return np.array([crc32(value.encode()) >> 1 for value in column.values], np.int32)[column.ids]
