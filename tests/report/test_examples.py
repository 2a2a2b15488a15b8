from dataclasses import replace

from hw4 import oracle
from hw4.corpora.corpus import Corpus
from hw4.report import examples


def texts(corpus):
    return {" ".join(each.column("word").strings()) for each in corpus}


def test_sentences_as_lists_count_their_words_from_one():
    corpus = Corpus.of([["Dogs", "bark"], ["Go"]], [[2, 0], [0]], xpos=[["NNS", "VBP"], ["VB"]])
    root = ("⟨root⟩", "⟨root⟩")
    assert examples.as_lists(corpus) == [
        ([root, ("Dogs", "NNS"), ("bark", "VBP")], {1: 2, 2: 0}),
        ([root, ("Go", "VB")], {1: 0}),
    ]


def test_the_english_examples_are_derivable_and_not_from_the_treebank(ewt):
    ours = examples.sentences(ewt)
    assert oracle.has_derivation(ours).all()
    assert set(ours.column("tag").counts()) <= set(ewt.train.column("tag").counts())
    for split in ewt.train, ewt.dev, ewt.test:
        assert not texts(ours) & texts(split[split.lengths <= ours.lengths.max()])


def test_other_examples_are_short_derivable_dev_sentences(twt):
    chosen = examples.sentences(twt)
    assert chosen.lengths[0] == examples.IDEAL_LENGTH
    assert oracle.has_derivation(chosen).all()
    assert texts(chosen) <= texts(twt.dev)


def test_training_sentences_stand_in_when_dev_has_no_derivation(twt):
    crossing = twt.dev[~oracle.has_derivation(twt.dev)]
    chosen = examples.sentences(replace(twt, train=twt.train[:100], dev=crossing))
    assert len(chosen)
    assert texts(chosen) <= texts(twt.train[:100])
