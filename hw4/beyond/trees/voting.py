"""One tree from the weighted arcs of many parses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hw4.corpora.corpus import NO_HEAD, Corpus
from hw4.system.arrays import Floats, Ints
from hw4.system.jit import kernel

# Beams are too sure of their best parse, so its lead is shrunk before they vote.
TEMPERATURE = 1.5


class Beams(NamedTuple):
    """One parser's best few parses of each sentence, as in `parser.Hypotheses`."""

    heads: Ints
    scores: Floats


class Ballot(NamedTuple):
    """Every arc that is in any parser's beam, in the order of the dependents."""

    words: Ints  # the dependent, numbered through the corpus
    heads: Ints  # as in `Corpus.heads`
    votes: Floats  # parsers × arcs: the share of each beam's probability that has the arc


def count(beams: Sequence[Beams]) -> Ballot:
    """The arcs of several parsers' beams for one corpus."""
    span, arcs, shares = max(beam.heads.max() for beam in beams) + 1, [], []
    for beam in beams:
        weights = np.exp(beam.scores / TEMPERATURE)
        words, ranks = np.nonzero(weights.T)
        arcs.append(words * span + beam.heads[ranks, words])
        shares.append(weights[ranks, words] / weights.sum(axis=0)[words])
    distinct = np.sort(np.concatenate(arcs), kind="stable")  # it merges runs that are in order
    distinct = distinct[np.diff(distinct, prepend=-1) > 0]
    votes = [
        np.bincount(np.searchsorted(distinct, own), share, len(distinct))
        for own, share in zip(arcs, shares, strict=True)
    ]
    return Ballot(*np.divmod(distinct, span), np.array(votes, float))


def elect(corpus: Corpus, ballot: Ballot, weights: Floats) -> tuple[Ints, Floats]:
    """Each word's head, and the weight of that arc.

    Arcs are taken heaviest first, unless they would give a second head, a second root or a cycle.
    """
    order, size = np.argsort(-weights, kind="stable"), corpus.size
    chosen, shares = np.full(size, NO_HEAD, np.int32), np.zeros(size)
    firsts, above, roots = corpus.offsets[corpus.sentence_ids], np.arange(size), np.full(size, -1)
    _grow(
        ballot.words[order],
        ballot.heads[order],
        weights[order],
        firsts,
        above,
        roots,
        chosen,
        shares,
    )
    return chosen, shares


@kernel
def _grow(
    words: Ints,
    heads: Ints,
    weights: Floats,
    firsts: Ints,
    above: Ints,
    roots: Ints,
    chosen: Ints,
    shares: Floats,
) -> None:
    for arc in range(len(words)):
        word, first = words[arc], firsts[words[arc]]
        if chosen[word] != NO_HEAD:
            continue
        if heads[arc] == 0:
            if roots[first] >= 0:
                continue
            roots[first] = word
        else:
            top = first + heads[arc] - 1
            while above[top] != top:  # the top of the head's tree, halving the path for next time
                above[top] = above[above[top]]
                top = above[top]
            if top == word:
                continue
            above[word] = top
        chosen[word], shares[word] = heads[arc], weights[arc]
    for word in range(len(chosen)):
        first = firsts[word]
        if chosen[word] == NO_HEAD:  # every arc proposed for it was ruled out
            chosen[word] = roots[first] - first + 1 if roots[first] >= 0 else 0
            roots[first] = roots[first] if roots[first] >= 0 else word
