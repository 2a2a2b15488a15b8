from dataclasses import replace

import numpy as np
import pytest

from hw4 import treebanks
from hw4.corpora import conllu
from hw4.corpora.corpus import Column, Corpus
from hw4.system.errors import Hw4Error


def in_first(corpus, sentences):
    return corpus.sentence_ids < sentences


def with_placeholders(corpus, sentences):
    return replace(corpus, heads=np.where(in_first(corpus, sentences), 0, corpus.heads))


def with_hidden_words(corpus, sentences):
    blank = Column.repeated("_", corpus.size)
    return corpus.with_columns(form=blank.where(in_first(corpus, sentences), corpus.column("form")))


def run_together(corpus, sentences):
    offsets = np.delete(corpus.offsets, np.arange(1, sentences))
    return replace(corpus, offsets=offsets, blocks=None)


@pytest.fixture(scope="module")
def train(twt):
    return twt.train[twt.train.lengths > 5][:200]


def test_real_treebanks_raise_no_alarm(twt, ewt):
    for treebank in twt, ewt:
        assert treebanks.check(treebank.train, treebank.dev, treebank.test) == []


@pytest.mark.parametrize(
    ("damage", "cause", "few", "many"),
    [
        (with_placeholders, "placeholders", "4 of 200", "150 of 200"),
        (with_hidden_words, "words are missing", "4 of 200", "150 of 200"),
        (run_together, "blank rows", "1 of 197", "1 of 51"),
    ],
)
def test_a_little_damage_is_counted_and_much_is_refused(train, twt, damage, cause, few, many):
    (warning,) = treebanks.check(damage(train, 4))
    assert f"{few} sentences" in warning and cause in warning
    with pytest.raises(Hw4Error, match=f"^the training set: in {many} sentences.*{cause}"):
        treebanks.check(damage(train, 150))
    with pytest.raises(Hw4Error, match=f"^the dev set: .*{cause}"):
        treebanks.check(twt.dev, damage(train, 150))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("sheets/no-blank-rows.tsv", "1 of 1 sentences.*blank rows between sentences seem lost"),
        ("formats/hidden-forms.conllu", "5 of 5 sentences.*the words are missing"),
    ],
)
def test_a_useless_file_is_refused_by_name(inputs, name, message):
    with pytest.raises(Hw4Error, match=f"{(inputs / name).name}: in {message}"):
        treebanks.training_data(inputs / name)


def test_a_treebank_that_hangs_its_stops_from_the_root_still_trains(train):
    heads = train.heads.copy()
    heads[train.offsets[1:] - 1] = 0
    assert "several roots in" in treebanks.check(replace(train, heads=heads))[-1]


@pytest.mark.parametrize("corpus", [Corpus.of([]), Corpus.of([["Go"]])])
def test_sentences_and_heads_are_needed(corpus):
    with pytest.raises(Hw4Error, match=r"training set has no (sentences|annotation)"):
        treebanks.check(corpus)


def test_a_leak_is_counted_but_short_sentences_recur_by_chance(train, twt):
    thanks = Corpus.of([["Thanks", "."]] * 40, [[0, 1]] * 40)
    train, dev = (conllu.concatenate([part, thanks]) for part in (train, twt.dev[:100]))
    assert treebanks.check(train, dev) == []
    leaked = conllu.concatenate([twt.dev[:100], train[:7]])
    assert treebanks.check(train, dev, leaked) == [
        "The training set also holds 7 of the 107 test sentences, so scores on test are too high."
    ]


def test_another_tag_set_is_counted_but_a_small_training_set_is_not_one(train, twt):
    dev = twt.dev.with_columns(xpos=twt.dev.column("xpos").map("new-{}".format))
    (warning,) = treebanks.check(train, dev)
    assert f"{dev.size:,} of its {dev.size:,} words have a value of XPOS" in warning
    assert treebanks.check(train[:3], twt.dev) == []
