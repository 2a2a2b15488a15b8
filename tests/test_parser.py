from dataclasses import replace

import numpy as np
import pytest

from hw4 import assignment, oracle
from hw4.corpora.corpus import Corpus
from hw4.parser import Parser
from hw4.system.errors import Hw4Error
from hw4.transitions import LEFT, RIGHT, SHIFT


@pytest.fixture(scope="module")
def design(twt):
    extra = ["s0.tag+s1.tag", "s0l.tag", "s1r.tag", "distance", "remaining"]
    return assignment.design(twt.train[:300], [*assignment.TEMPLATES, *extra], cutoff=1)


def random_model(design, seed):
    return design.model(np.random.default_rng(seed).normal(size=design.size))


def legal_moves(stacked, waiting):
    reductions = [LEFT, RIGHT] if stacked > 1 else [RIGHT] * (stacked == 1 and not waiting)
    return [SHIFT] * (waiting > 0) + reductions


def every_derivation(waiting, stacked=0):
    if not waiting and not stacked:
        yield []
    for move in legal_moves(stacked, waiting):
        after = (waiting - 1, stacked + 1) if move == SHIFT else (waiting, stacked - 1)
        yield from ([move, *rest] for rest in every_derivation(*after))


def probabilities(model, sentence, derivations):
    """P(move | state) along each derivation, as derivations × steps × moves."""
    copies, moves = sentence[[0] * len(derivations)], np.ravel(derivations).astype(np.int32)
    found = model.probabilities(oracle.events(copies, model.extractor, moves))
    return found.reshape(len(derivations), -1, 3)


@pytest.mark.parametrize("width", [1, 4])
@pytest.mark.parametrize("seed", range(3))
def test_every_parse_is_one_projective_tree_with_one_root(design, twt, seed, width):
    parsed = Parser(random_model(design, seed), width).parse(twt.dev)
    assert (np.bincount(parsed.sentence_ids, parsed.heads == 0) == 1).all()
    assert oracle.has_derivation(parsed).all()


@pytest.mark.parametrize(
    ("weights", "moves", "heads"),
    [
        ([0, 0, 0], [SHIFT, SHIFT, SHIFT, LEFT, LEFT, RIGHT], [3, 3, 0]),
        ([0, 1, 1], [SHIFT, SHIFT, LEFT, SHIFT, LEFT, RIGHT], [2, 3, 0]),
        ([1, 0, 1], [SHIFT, SHIFT, SHIFT, RIGHT, RIGHT, RIGHT], [0, 1, 2]),
        ([0, 0, 1], [SHIFT, SHIFT, RIGHT, SHIFT, RIGHT, RIGHT], [0, 1, 1]),
    ],
)
def test_the_best_legal_move_is_made_and_ties_go_to_shift_then_left(weights, moves, heads):
    corpus = Corpus.of([["a", "b", "c"]], [[2, 0, 2]])
    parser = Parser(assignment.design(corpus, ["bias"], 1).model(np.array(weights, float)))
    assert parser.actions(corpus).tolist() == moves
    assert parser.parse(corpus).heads.tolist() == heads


def test_a_beam_of_one_is_greedy(design, twt):
    model = random_model(design, 0)
    for sentence in twt.dev[:30]:
        moves = Parser(model).actions(sentence)
        stacked, waiting = 0, sentence.size
        for move, p in zip(moves, probabilities(model, sentence, [moves])[0], strict=True):
            assert move == max(legal_moves(stacked, waiting), key=p.__getitem__)
            stacked, waiting = (
                (stacked + 1, waiting - 1) if move == SHIFT else (stacked - 1, waiting)
            )


def test_a_wide_beam_equals_exhaustive_search(design, twt):
    model, greedy_misses = random_model(design, 1), 0
    for sentence in twt.train[twt.train.lengths <= 6][:25]:
        derivations = list(every_derivation(sentence.size))
        logs = np.log(probabilities(model, sentence, derivations))
        moves = np.array(derivations)
        words_on_stack = np.cumsum(np.where(moves == 0, 1, -1), axis=1)
        logs[np.roll(words_on_stack, 1, axis=1) < 2] = 0  # a forced move is certain
        totals = np.take_along_axis(logs, moves[..., None], 2).sum(axis=(1, 2))
        wide, greedy = (
            totals[derivations.index(Parser(model, width).actions(sentence).tolist())]
            for width in (len(derivations), 1)
        )
        assert wide == pytest.approx(totals.max(), abs=1e-4)
        greedy_misses += greedy < wide - 1e-3
    assert greedy_misses


def test_a_parse_depends_on_neither_gold_heads_nor_other_sentences(design, twt):
    parser = Parser(random_model(design, 2), 3)
    together = parser.parse(twt.dev)
    for index in range(0, len(twt.dev), 25):
        alone = replace(twt.dev[index], heads=np.full(twt.dev.lengths[index], -1, np.int32))
        assert parser.parse(alone).heads.tolist() == together[index].heads.tolist()


def test_no_sentences_and_a_very_long_one(design):
    parser = Parser(random_model(design, 0), 2)
    assert len(parser.parse(Corpus.of([]))) == 0
    assert oracle.has_derivation(parser.parse(Corpus.of([["ve"] * 5_000]))).tolist() == [True]


@pytest.mark.parametrize("width", [0, 5_000])
def test_a_bad_width_is_refused(design, twt, width):
    with pytest.raises(Hw4Error, match="width"):
        Parser(random_model(design, 0), width).parse(twt.dev[:1])
