"""Relations for the arcs of a finished tree: a decision for each word, given its relatives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hw4.beyond import templates
from hw4.beyond.trees.projective import LIFTED
from hw4.corpora.corpus import BLANK, Column, Corpus
from hw4.maxent import online
from hw4.maxent.model import Model
from hw4.maxent.templates import NO_WORD, Events, Extractor, Places
from hw4.oracle import head_words
from hw4.parsing.places import band
from hw4.system.arrays import Ints
from hw4.system.jit import kernel

SCHEDULE, WEIGHTS_PER_WORD = online.Schedule(epochs=6, rate=0.1, margin=3, vector_rate=25), 20

# "first", "second" and "last" are dependents, "elder" and "younger" the siblings on either side.
_OWN = ("this", "head", "first", "second", "last", "elder", "younger", "prev", "next")
THIS, HEAD, FIRST, SECOND, LAST, ELDER, YOUNGER, PREV, NEXT = range(len(_OWN))
_HEADS = ("grand", "head_first", "head_second", "head_last")
PLACES = Places((*_OWN, *_HEADS, "elder_first", "younger_first"), ("side", "distance", "size"))


@dataclass(frozen=True, eq=False)
class Labeller:
    """A model of labels, with those that roots had in training and those that other words had."""

    model: Model
    root_labels: tuple[str, ...]
    other_labels: tuple[str, ...]

    def label(self, corpus: Corpus, table: Ints) -> Column:
        """A label for each word's arc, given the corpus's `Extractor.table`."""
        classes, places = self.model.classes, relatives(corpus)[: corpus.size]
        kinds = [set(self.other_labels or classes), set(self.root_labels or classes)]
        allowed = np.array([[label in kind for label in classes] for kind in kinds])
        return Column(self.model.choose(table, places, allowed, corpus.heads == 0), classes)


def train(
    corpus: Corpus,
    values: dict[str, list[str]],
    seed: int = 0,
    chosen: Sequence[str] = templates.LABELLER,
) -> Labeller | None:
    """A labeller of the arcs that have labels, if any has. The corpus's columns have `values`."""
    labels = corpus.column("label")
    classes = tuple(sorted(label for label in labels.counts() if BLANK not in label.split(LIFTED)))
    if not classes:
        return None
    extractor = Extractor.with_values(templates.usable(chosen, corpus), PLACES, values)
    outcomes = labels.coded({label: number for number, label in enumerate(classes)})
    table, places, given = extractor.table(corpus), relatives(corpus)[: corpus.size], outcomes >= 0
    events = Events(extractor, classes, table, places, outcomes, corpus.sentence_ids)
    size = WEIGHTS_PER_WORD * corpus.size
    model = online.fit(events, size, SCHEDULE, seed, np.flatnonzero(given))
    roots, others = (
        labels[given & kind].counts() for kind in (corpus.heads == 0, corpus.heads > 0)
    )
    return Labeller(model, tuple(roots), tuple(others))


def relatives(corpus: Corpus) -> Ints:
    """What PLACES hold for each word, followed by rows for ROOT and NO_WORD, which have none."""
    places = np.full((corpus.size + 2, PLACES.size), NO_WORD, np.int32)
    _fill_places(corpus.offsets, head_words(corpus), places)
    return places


@kernel
def _fill_places(offsets: Ints, heads: Ints, places: Ints) -> None:
    for sentence in range(len(offsets) - 1):
        first, end = offsets[sentence], offsets[sentence + 1]
        for word in range(first, end):
            places[word, -1] = 0
        for word in range(first, end):
            own, head = places[word], heads[word]
            own[THIS], own[HEAD] = word, head
            own[PREV] = word - 1 if word > first else NO_WORD
            own[NEXT] = word + 1 if word + 1 < end else NO_WORD
            own[-3], own[-2] = word < head, band(abs(word - head)) if head >= 0 else 0
            if head >= 0:
                family = places[head]
                own[ELDER] = family[LAST]
                if family[-1]:
                    places[family[LAST], YOUNGER] = word
                if family[-1] < 2:
                    family[FIRST + family[-1]] = word
                family[LAST], family[-1] = word, family[-1] + 1
        for word in range(first, end):
            own = places[word]
            for relative in range(len(_HEADS)):
                own[len(_OWN) + relative] = places[own[HEAD], HEAD + relative]
            own[-5], own[-4] = places[own[ELDER], FIRST], places[own[YOUNGER], FIRST]
