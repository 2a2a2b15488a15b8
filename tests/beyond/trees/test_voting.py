import dataclasses

import numpy as np
import pytest

from hw4.beyond.trees import voting
from hw4.corpora.corpus import Corpus

THREE = Corpus.of([["a", "b", "c"]])


def beams(*parses):
    heads, chances = zip(*parses, strict=True)
    scores = voting.TEMPERATURE * np.log(np.divide(chances, chances[0]))
    return voting.Beams(np.array(heads, np.int32), scores[:, None].repeat(3, 1).astype(np.float32))


def test_a_vote_is_the_share_of_a_beam_that_has_the_arc():
    ballot = voting.count([beams(([2, 0, 2], 0.75), ([3, 0, 2], 0.25)), beams(([3, 3, 0], 1))])
    arcs = list(zip(ballot.words.tolist(), ballot.heads.tolist(), strict=True))
    assert arcs == [(0, 2), (0, 3), (1, 0), (1, 3), (2, 0), (2, 2)]
    by_hand = [[0.75, 0.25, 1, 0, 0, 1], [0, 1, 0, 1, 1, 0]]
    assert ballot.votes == pytest.approx(np.array(by_hand))


def test_an_arc_that_would_close_a_cycle_gives_way():
    ballot = voting.Ballot(np.array([0, 1, 1, 2]), np.array([2, 1, 3, 0]), np.empty((0, 4)))
    heads, weights = voting.elect(THREE, ballot, np.array([0.9, 0.8, 0.2, 0.7]))
    assert heads.tolist() == [2, 3, 0]
    assert weights.tolist() == [0.9, 0.2, 0.7]


@pytest.mark.parametrize("seed", range(3))
def test_any_ballot_elects_trees(random_trees, are_trees, seed):
    random, corpus = np.random.default_rng(seed), random_trees
    words = np.arange(corpus.size).repeat(seed + 1)
    heads = random.integers(0, corpus.lengths[corpus.sentence_ids[words]] + 1)
    ballot = voting.Ballot(words, heads, np.empty((0, len(words))))
    elected, _ = voting.elect(corpus, ballot, random.random(len(words)))
    assert are_trees(dataclasses.replace(corpus, heads=elected))
