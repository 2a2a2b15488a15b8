import numpy as np

from hw4.beyond.pipeline import bare
from hw4.beyond.words import lexicon, tags
from hw4.corpora.corpus import Corpus


def test_entries_and_stems():
    corpus = Corpus.of([["walk"] * 3 + ["Walk"]], xpos=[["V", "V", "N", "P"]])
    found = lexicon.Lexicon.of(corpus, corpus.column("xpos"))
    columns = found.columns(Corpus.of([["walk", "Walk", "WALK", "walked"]]))
    assert list(columns["usual"].strings()) == ["V", "P", "V", "?ad"]
    assert list(columns["options"].strings()) == ["N P V"] * 3 + ["?ad"]
    assert list(columns["stem"].strings()) == ["?", "?", "?", "ed V"]


def test_in_training_no_word_sees_its_own_tag():
    corpus = Corpus.of([["the", f"w{n}"] for n in range(30)], xpos=[["D", "N"]] * 30)
    columns = lexicon.held_out_columns(corpus, corpus.column("xpos"))
    assert list(columns["known"].strings()) == ["the", lexicon.UNKNOWN] * 30


def test_the_stored_rows_are_those_that_the_lexicon_gives(twt):
    train, dev = twt.train[:100], bare(twt.dev[:50])
    tagger = tags.train(train, train.column("tag"))
    afresh = dev.with_columns(style=lexicon.style(dev), **tagger.lexicon.columns(dev))
    assert np.array_equal(tagger.table(dev), tagger.model.extractor.table(afresh))
