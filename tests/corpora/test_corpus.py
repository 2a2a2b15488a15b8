from dataclasses import replace

import numpy as np
import pytest

from hw4.corpora.corpus import NO_HEAD, Column, Corpus
from hw4.system.errors import Hw4Error

CORPUS = Corpus.of(
    [["Birds", "sing"], ["Go"], ["cafe\u0301", "2", "Go"]],
    heads=[[2, 0], [0], [0, 1, 1]],
    upos=[["NOUN", "VERB"], ["VERB"], ["NOUN", "NUM", "VERB"]],
    xpos=[["NNS", "_"], ["VB"], ["NN", "CD", "_"]],
)


def test_sizes_and_places():
    assert (len(CORPUS), CORPUS.size) == (3, 6)
    assert CORPUS.lengths.tolist() == [2, 1, 3]
    assert CORPUS.sentence_ids.tolist() == [0, 0, 1, 2, 2, 2]
    assert CORPUS.positions.tolist() == [1, 2, 1, 1, 2, 3]
    assert [sentence.size for sentence in CORPUS] == [2, 1, 3]


@pytest.mark.parametrize(
    ("choice", "sentences", "words"),
    [
        (-1, [2], [3, 4, 5]),
        (slice(2), [0, 1], [0, 1, 2]),
        ([1, 0, 1], [1, 0, 1], [2, 0, 1, 2]),
        (np.array([True, False, False]), [0], [0, 1]),
        (slice(0), [], []),
    ],
)
def test_choosing_sentences_keeps_everything_in_step(choice, sentences, words):
    corpus = replace(CORPUS, blocks=[b"0", b"1", b"2"], probabilities={"tag": np.arange(6.0)})
    chosen = corpus[choice]
    assert [int(block) for block in chosen.blocks] == sentences
    assert chosen.probabilities["tag"].tolist() == words
    assert chosen.heads.tolist() == corpus.heads[words].tolist()
    assert list(chosen.column("form").strings()) == list(corpus.column("form").strings()[words])


def test_derived_columns():
    assert list(CORPUS.column("tag").strings()) == ["NNS", "VERB", "VB", "NN", "CD", "VERB"]
    assert CORPUS.column("word").strings()[3] == "caf\u00e9"
    assert CORPUS.column("suffix2").strings()[3] == "f\u00e9"
    with pytest.raises(Hw4Error, match="no column 'colour'"):
        CORPUS.column("colour")


def test_what_is_not_given_is_blank():
    assert Corpus.of([["Go"]]).heads.tolist() == [NO_HEAD]
    assert CORPUS.has("xpos")
    assert not CORPUS.has("label")


def test_columns_must_fit_the_words():
    with pytest.raises(Hw4Error, match="from 1 to"):
        Corpus.of([[]])
    with pytest.raises(Hw4Error, match="one value for each word"):
        Corpus.of([["Go"]], heads=[[0, 1]])
    with pytest.raises(Hw4Error, match="one value for each word"):
        CORPUS.with_columns(upos=Column.of(["X"]))


def test_a_column_with_repeated_and_unused_values():
    column = Column.of(["b", "A", "B", "unused"])[:3].map(str.lower)
    assert column.counts() == {"a": 1, "b": 2}
    assert column.isin(["b"]).tolist() == [True, False, True]
    assert column.coded({"b": 7}).tolist() == [7, -1, 7]
    assert (column.compact().values, column.compact().ids.tolist()) == (["a", "b"], [1, 0, 1])
