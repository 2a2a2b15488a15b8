import io
import re
from dataclasses import astuple, replace

import numpy as np
import pytest
from scipy import stats
from udtools import udeval

from hw4 import scores
from hw4.corpora import conllu
from hw4.corpora.corpus import Column, Corpus
from hw4.system.errors import Hw4Error


def damaged(gold):
    """Some tags and labels shuffled, subtypes changed, and some trees turned into chains."""
    random = np.random.default_rng(1)
    columns = {}
    for name in "upos", "xpos", "feats", "lemma", "label":
        column = gold.column(name)
        shuffled = column[random.permutation(gold.size)]
        columns[name] = column.where(random.random(gold.size) < 0.8, shuffled)
    columns["label"] = columns["label"].map(lambda label: label.split(":")[0] + ":other")
    columns["feats"] = columns["feats"].map(lambda f: "|".join(["Typo=Yes", *f.split("|")[::-1]]))
    heads = np.where(gold.sentence_ids % 3, gold.heads, gold.positions - 1)
    return replace(gold, heads=heads).with_columns(**columns)


@pytest.mark.parametrize("name", ["twt", "ewt"])
def test_scores_equal_the_official_ones(name, request):
    gold = request.getfixturevalue(name).dev[:300]
    system = damaged(gold)
    lemmas = gold.column("lemma").where(gold.positions > 2, Column.repeated("_", gold.size))
    gold = gold.with_columns(lemma=lemmas)
    files = [io.StringIO(conllu.dumps(corpus, parsed=True).decode()) for corpus in (gold, system)]
    options = {"multiple_roots_okay": True}
    official = udeval.evaluate(*(udeval.load_conllu(file, name, options) for file in files))
    ours = scores.evaluate(gold, system)
    names = ["UPOS", "XPOS", "UFeats", "Lemmas", "UAS", "LAS"]
    assert ours == {name.lower(): official[name].f1 for name in names}
    assert 0.7 < ours["lemmas"] < 1
    assert 0.7 < ours["ufeats"] < 1
    assert 0.3 < ours["las"] < ours["uas"] < 0.9


def test_the_universal_features_are_the_official_ones():
    names = re.findall(r"\w+", scores.UNIVERSAL_FEATURE.pattern)
    assert set(names) == udeval.UNIVERSAL_FEATURES
    assert not scores.UNIVERSAL_FEATURE.match("Number[psor]=Sing")


def test_ranges_and_empty_nodes_are_not_scored(inputs):
    gold = conllu.read(inputs / "ranges-and-empty-nodes.conllu")
    assert set(scores.evaluate(gold, gold).values()) == {1.0}


def test_the_tag_is_xpos_or_else_upos():
    gold = Corpus.of([["a", "b"]], upos=[["X", "Y"]], xpos=[["x", "_"]])
    system = gold.with_columns(upos=Column.of(["Z", "Z"]))
    assert scores.right_tags(gold, system).tolist() == [True, False]


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ("The café closed . | Bees sing", r"2 \(sent_id 2\), word 1: .*'Birds'.*'Bees'"),
        ("The café | closed . Birds sing", r"1 \(sent_id 1\), word 3: .*'closed'.*no more words"),
        ("The café closed . Birds sing", r"1 \(sent_id 1\), word 5: .*no more words.*'Birds'"),
        ("The café closed .", r"2 \(sent_id 2\), word 1: .*'Birds'.*no more sentences"),
        ("The café closed . | Birds sing | Hi", "3, word 1: .*no more sentences.*'Hi'"),
    ],
)
def test_the_first_place_that_differs_is_named(inputs, system, message):
    gold = conllu.read(inputs / "clean.conllu")
    with pytest.raises(Hw4Error, match=f"do not line up at sentence {message}"):
        scores.evaluate(gold, Corpus.of([part.split() for part in system.split("|")]))


def test_gold_must_have_trees():
    for gold, message in (Corpus.of([]), "no sentences"), (Corpus.of([["a"]]), "no annotation"):
        with pytest.raises(Hw4Error, match=message):
            scores.evaluate(gold, gold)


def test_the_interval_agrees_with_scipys_bootstrap_over_sentences():
    random = np.random.default_rng(2)
    sizes = random.integers(1, 30, 400)
    ids = np.repeat(np.arange(400), sizes)
    right = random.random(len(ids)) < random.beta(1, 0.5, 400)[ids]
    expected = stats.bootstrap(
        (np.bincount(ids, right), sizes),
        lambda totals, sizes, axis: totals.sum(axis) / sizes.sum(axis),
        paired=True,
        method="percentile",
        rng=random,
    ).confidence_interval
    estimate = scores.accuracy(right, ids)
    assert astuple(estimate) == pytest.approx((right.mean(), *expected), abs=0.004)
    assert estimate == scores.accuracy(right, ids)


def test_a_gain_is_paired():
    ids = np.arange(2000) // 10
    old = ids % 2 == 0
    new = old | (np.arange(2000) % 100 == 10)
    gain = scores.gain(new, old, ids)
    assert 0 < gain.low < gain.value == 0.01 < gain.high < 0.02
    assert scores.accuracy(new, ids).low < old.mean()
    assert scores.gain(old, new, ids).value == -0.01
    assert astuple(scores.gain(old, old, ids)) == (0, 0, 0)


@pytest.mark.filterwarnings("error")
def test_selections_of_one_item_and_of_none():
    right, ids = np.array([True, False, False]), np.array([0, 0, 5])
    assert astuple(scores.accuracy(right, ids, where=right)) == (1, 1, 1)
    assert np.isnan(astuple(scores.gain(right, right, ids, where=ids > 5))).all()
    assert np.isnan(scores.calibration(np.array([]), right[:0]).error)


@pytest.mark.filterwarnings("error")
def test_calibration():
    result = scores.calibration(np.array([0.1, 0.8, 0.9, 1.0]), np.array([0, 1, 0, 1], bool), 3)
    assert result.count.tolist() == [1, 0, 3]
    np.testing.assert_allclose(result.confidence, [0.1, np.nan, 0.9])
    np.testing.assert_allclose(result.accuracy, [0, np.nan, 2 / 3])
    assert result.error == pytest.approx(0.1 / 4 + (0.9 - 2 / 3) * 3 / 4)
