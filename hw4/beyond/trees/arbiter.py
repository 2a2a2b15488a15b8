"""A classifier that says whether an arc that some parser proposed is right.

It sees the votes for the arc, and the tree that the votes alone would give, so it looks both ways
and past the ends of any stack. It learns from the parsers' own mistakes on text new to them.
"""

from dataclasses import replace

import numpy as np

from hw4.beyond.trees import labeller
from hw4.beyond.trees.voting import Ballot, elect
from hw4.corpora.corpus import Corpus
from hw4.maxent.templates import NO_WORD, ROOT, Events, Extractor, Places
from hw4.system.arrays import Ints

CLASSES = ("wrong", "right")
PARSERS = 3

_RELATIVES = ("this", "first", "second", "last", "prev", "next")
_COLUMNS = [labeller.PLACES.words.index(name) for name in _RELATIVES]
PLACES = Places(
    words=(
        *_RELATIVES,
        "head",
        *(f"head_{name}" for name in _RELATIVES[1:]),
        "grand",
        "sibling",  # the head's dependent that lies nearest to this word, between the two
        "sibling_first",
    ),
    numbers=(
        "side",
        "distance",
        "rivals",  # words with the head's tag between the two, up to 2
        "marks",  # the same for punctuation
        "winner",  # whether the votes alone choose this arc
        "share",
        "fine_share",
        *(f"vote{parser + 1}" for parser in range(PARSERS)),
    ),
)
_SHARES = (0, 0.02, 0.08, 0.2, 0.4, 0.6, 0.8, 0.92, 0.98)
_DISTANCES = (1, 2, 3, 4, 5, 7, 11, 19)


def events(
    corpus: Corpus, extractor: Extractor, table: Ints, ballot: Ballot
) -> tuple[Events, Ints]:
    """An event for each arc whose dependent has a choice of heads, and those arcs' numbers."""
    shares = ballot.votes.mean(axis=0)
    voted = replace(corpus, heads=elect(corpus, ballot, shares)[0])
    relatives = labeller.relatives(voted)
    arcs = np.flatnonzero(np.bincount(ballot.words)[ballot.words] > 1)
    word, proposed = ballot.words[arcs], ballot.heads[arcs]
    head = np.where(proposed > 0, word - corpus.positions[word] + proposed, ROOT)
    far_end = np.where(proposed > 0, head, word)
    sibling = _nearest_between(relatives[: corpus.size, labeller.HEAD], head, word, far_end)
    tags = corpus.column("coarse").compact().ids
    is_mark = corpus.column("shape").map(lambda shape: "" if set(shape) & set("Aa0") else "mark")
    marks = is_mark.isin(["mark"]).astype(np.int32)
    held = [
        word,
        *relatives[word].T[_COLUMNS[1:]],
        head,
        *relatives[head].T[_COLUMNS[1:]],
        relatives[head, labeller.HEAD],
        sibling,
        relatives[sibling, labeller.FIRST],
        word < head,
        np.searchsorted(_DISTANCES, abs(word - far_end)),
        _count_between(tags, tags[far_end], word, far_end),
        _count_between(marks, np.ones_like(word), word, far_end),
        voted.heads[word] == proposed,
        np.searchsorted(_SHARES, shares[arcs]),
        40 * shares[arcs],
        *np.searchsorted(_SHARES, ballot.votes[:, arcs]),
    ]
    places = np.stack(held, axis=1, dtype=np.int32, casting="unsafe")
    outcomes = (corpus.heads[word] == proposed).astype(np.int32)
    return Events(extractor, CLASSES, table, places, outcomes, corpus.sentence_ids[word]), arcs


def _between(kinds: Ints, kind: Ints, one: Ints, other: Ints) -> tuple[Ints, Ints, Ints]:
    """All words ordered by kind, and the run of them with `kind` strictly between two words."""
    size = np.int64(len(kinds))
    order = np.argsort(kinds, kind="stable")
    keys = kinds[order] * size + order
    start = np.searchsorted(keys, kind * size + np.minimum(one, other), "right")
    return order, start, np.searchsorted(keys, kind * size + np.maximum(one, other))


def _count_between(kinds: Ints, kind: Ints, one: Ints, other: Ints) -> Ints:
    _, start, end = _between(kinds, kind, one, other)
    return np.asarray(end - start).clip(0, 2)


def _nearest_between(kinds: Ints, kind: Ints, near: Ints, far: Ints) -> Ints:
    order, start, end = _between(kinds, kind, near, far)
    return np.where(
        start < end, order.take(np.where(near < far, start, end - 1), mode="clip"), NO_WORD
    )
