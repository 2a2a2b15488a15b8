import pytest

from hw4 import assignment
from hw4.corpora.corpus import Corpus
from hw4.system.errors import Hw4Error

# From an independent NumPy and SciPy solution. Q is strictly convex, so all correct programs agree.
REFERENCE = {
    "ewt": {
        "counts": (392_214, 25_540),
        "objective": 143_260.53,
        "terms": (131_150.9, 12_109.6),
        "actions": (0.8630, 0.8610),
        "heads": (0.6605, 0.6488),
    },
    "twt": {
        "counts": (117_318, 9_737),
        "objective": 45_285.77,
        "terms": (41_020.2, 4_265.5),
        "actions": (0.8405, 0.8262),
        "heads": (0.7115, 0.7036),
    },
}


@pytest.mark.parametrize("name", REFERENCE)
def test_the_reference_values_are_met(name, request):
    treebank, expected = request.getfixturevalue(name), REFERENCE[name]
    fit = assignment.train(treebank.train)
    train, dev = (assignment.assess(fit.model, split) for split in (treebank.train, treebank.dev))
    assert (len(train.events), len(fit.weights)) == expected["counts"]
    assert fit.final.objective == pytest.approx(expected["objective"], rel=1e-6)
    terms = fit.final.neg_log_likelihood, fit.final.regularizer
    assert terms == pytest.approx(expected["terms"], rel=2e-3)
    actions = train.right_actions.mean(), dev.right_actions.mean()
    assert actions == pytest.approx(expected["actions"], abs=1e-3)
    heads = train.right_heads.mean(), dev.right_heads.mean()
    assert heads == pytest.approx(expected["heads"], abs=1e-3)


def test_a_sentence_with_no_derivation_counts_for_heads_but_not_for_actions():
    corpus = Corpus.of([["a", "b"], ["c", "d", "e", "f"]], [[2, 0], [3, 4, 0, 3]])
    outcome = assignment.assess(assignment.train(corpus, cutoff=1, penalty=0.01).model, corpus)
    assert outcome.right_actions.tolist() == [True] * 4
    assert len(outcome.right_heads) == 6
    assert outcome.right_heads[:2].all()
    assert not outcome.right_heads[2:].all()


def test_a_treebank_too_small_for_any_feature_still_parses():
    corpus = Corpus.of([["a", "b"]], [[0, 1]])
    fit = assignment.train(corpus)
    assert len(fit.weights) == 0
    assert assignment.assess(fit.model, corpus).parsed.heads.tolist() == [2, 0]


def test_a_treebank_with_no_derivation_is_refused():
    with pytest.raises(Hw4Error, match="no training sentence has a derivation"):
        assignment.train(Corpus.of([["a", "b"]], [[0, 0]]))


def test_the_parser_cannot_read_the_labels_nor_is_it_offered_them(twt):
    with pytest.raises(Hw4Error, match="part of the answer"):
        assignment.train(twt.dev, ["bias", "s0.label"])
    with pytest.raises(Hw4Error, match="nearest") as caught:
        assignment.train(twt.dev, ["s0.labl"])
    assert "label" not in str(caught.value)
