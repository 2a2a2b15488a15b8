"""Left-to-right tagging with a beam: a classifier sees the words around and the last two tags."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hw4.corpora.corpus import ANNOTATIONS, Column, Corpus
from hw4.maxent.beam import CANDIDATE, Beam, empty_beam, offer
from hw4.maxent.model import Model, Scorer, highest, normalise_under, score
from hw4.maxent.templates import NO_WORD, Events, Extractor, Places
from hw4.system.arrays import Bools, Floats, Ints
from hw4.system.jit import int64, kernel
from hw4.system.threads import over_sentences

REACH = 2
PLACES = Places(
    words=("prev2", "prev", "this", "next", "next2"),
    numbers=("prev_tag", "prev2_tag"),
    choices=("prev_tag", "prev2_tag"),
    answers=(*ANNOTATIONS, "tag", "coarse", "base"),
)


class Tagging(NamedTuple):
    """Each word's tag, and its probability given the tags chosen before it."""

    tags: Column
    probabilities: Floats


class _Search(NamedTuple):
    margin: float
    allowed: Bools  # dictionary entries × tags
    entries: Ints  # each word's entry
    beam: Beam
    trail: Beam
    places: Ints


@dataclass(frozen=True, eq=False)
class Tagger:
    """A model of tags and a way to search with it, with `width` and `margin` as in `Parser`.

    A word whose column `key` is in the `dictionary` may take only the tags listed there.
    """

    model: Model
    width: int = 1
    margin: float = np.inf
    dictionary: Mapping[str, Sequence[str]] | None = None
    key: str = "word"

    @cached_property
    def _allowed(self) -> tuple[dict[str, int], Bools]:
        dictionary = self.dictionary or {}
        numbers = {tag: number for number, tag in enumerate(self.model.classes)}
        allowed = np.zeros((len(dictionary) + 1, len(numbers)), bool)
        for entry, tags in enumerate(dictionary.values()):
            allowed[entry, [numbers[tag] for tag in tags]] = True
        allowed[-1] = True
        return {word: entry for entry, word in enumerate(dictionary)}, allowed

    def table(self, corpus: Corpus) -> Ints:
        """The corpus as the model reads it."""
        return self.model.extractor.table(corpus)

    def tag(self, corpus: Corpus, table: Ints | None = None) -> Tagging:
        """The best tags for a corpus, whose `table` may be at hand."""
        codes = self.table(corpus) if table is None else table
        numbers, allowed = self._allowed
        unlisted = np.full(corpus.size, -1, np.int32)
        entries = corpus.column(self.key).coded(numbers) if numbers else unlisted
        tags, logs = np.empty(corpus.size, np.int32), np.empty(corpus.size, np.float32)

        def tag_run(offsets: Ints) -> None:
            beam = empty_beam(self.width)
            trail = np.empty(1 + np.diff(offsets).max() * self.width, CANDIDATE)
            places = np.empty(PLACES.size, np.int32)
            search = _Search(float(self.margin), allowed, entries, beam, trail, places)
            _tag(self.model.scorer(), search, codes, offsets, tags, logs)

        over_sentences(tag_run, corpus.offsets)
        return Tagging(Column(tags, self.model.classes), np.exp(logs))


def events(
    corpus: Corpus, extractor: Extractor, tags: Column, classes: Sequence[str] = ()
) -> Events:
    """One event for each word, with `tags` as the history. A tag outside `classes` is class −1."""
    classes = classes or sorted(tags.counts())
    outcomes = tags.coded({tag: number for number, tag in enumerate(classes)})
    places, table = _places(corpus, outcomes), extractor.table(corpus)
    return Events(extractor, tuple(classes), table, places, outcomes, corpus.sentence_ids)


def neighbours(corpus: Corpus) -> Ints:
    """For each word, the words at PLACES."""
    return _places(corpus, np.zeros(corpus.size, np.int32))[:, : len(PLACES.words)]


def _places(corpus: Corpus, tags: Ints) -> Ints:
    places = np.empty((corpus.size, PLACES.size), np.int32)
    _replay(corpus.offsets, tags, places)
    return places


@kernel
def _fill_places(word: int, first: int, end: int, tag1: int, tag2: int, places: Ints) -> None:
    for at in range(2 * REACH + 1):
        neighbour = word + at - REACH
        places[at] = neighbour if first <= neighbour < end else NO_WORD
    places[-2] = tag1 if word - 1 >= first else NO_WORD
    places[-1] = tag2 if word - 2 >= first else NO_WORD


@kernel
def _replay(offsets: Ints, tags: Ints, places: Ints) -> None:
    for sentence in range(len(offsets) - 1):
        first, end = offsets[sentence], offsets[sentence + 1]
        for word in range(first, end):
            _fill_places(word, first, end, tags[word - 1], tags[max(word - 2, 0)], places[word])


@kernel
def _tag(
    scorer: Scorer, search: _Search, table: Ints, offsets: Ints, tags: Ints, logs: Floats
) -> None:
    beam, trail, scores = search.beam, search.trail, scorer.scores
    trail[0].score, trail[0].previous, trail[0].move = 0, 0, NO_WORD
    for sentence in range(len(offsets) - 1):
        first, end = offsets[sentence], offsets[sentence + 1]
        low, high = 0, 1
        for word in range(first, end):
            size, entry = int64(0), search.entries[word]
            for state in range(low, high):
                last = trail[state]
                _fill_places(word, first, end, last.move, trail[last.previous].move, search.places)
                score(scorer, table, search.places)
                top = last.score + normalise_under(scores, highest(scores))
                # Where any tag is allowed, one that trails the best by too much need not be tried.
                reach = (search.margin if len(beam) > 1 else 0.0) + 0.01
                floor = top - reach if entry < 0 else -np.inf
                for tag in range(len(scores)):
                    if last.score + scores[tag] > floor and search.allowed[entry, tag]:
                        size = offer(beam, size, search.margin, state, last.score, tag, scores[tag])
                        full = size == len(beam)
                        floor = beam[size - 1].score if full else beam[0].score - search.margin
            for rank in range(size):
                trail[high + rank] = beam[rank]
            low, high = high, high + size
        for word in range(end - 1, first - 1, -1):
            tags[word], logs[word] = trail[low].move, trail[low].move_score
            low = trail[low].previous
