from itertools import product

import numpy as np
import pytest

from hw4.corpora.corpus import Column, Corpus
from hw4.features import Design
from hw4.maxent.templates import Extractor
from hw4.tagging import tagger
from hw4.tagging.tagger import Tagger

TAGS = "WXYZ"
TEMPLATES = ["this.word", "next.word", "prev_tag", "prev2_tag+prev_tag", "prev_tag+this.word"]
DICTIONARY = {"a": ["X"], "b": ["W", "Z"]}


def random_corpus(seed, sentences, words="abcd"):
    random = np.random.default_rng(seed)
    lengths = random.integers(1, 6, sentences)
    forms, xpos = ([random.choice(list(c), n).tolist() for n in lengths] for c in (words, TAGS))
    return Corpus.of(forms, xpos=xpos)


@pytest.fixture(scope="module")
def model():
    corpus = random_corpus(0, 200)
    context = Extractor.of(TEMPLATES, tagger.PLACES, corpus)
    design = Design.of(tagger.events(corpus, context, corpus.column("tag")))
    return design.model(np.random.default_rng(1).normal(size=design.size))


@pytest.fixture(scope="module")
def text():
    return random_corpus(2, 30, words="abcde")


def probabilities(model, corpus, tags):
    """Each tag's probability, given the tags before it."""
    events = tagger.events(corpus, model.extractor, Column.of(tags), model.classes)
    return model.probabilities(events)[np.arange(corpus.size), events.outcomes]


def log_probabilities(model, sentence, sequences):
    """The log probability of each sequence of tags. They may all stop short of the end."""
    padded = [tag for tags in sequences for tag in "".join(tags).ljust(sentence.size, TAGS[0])]
    each = probabilities(model, sentence[[0] * len(sequences)], padded).reshape(len(sequences), -1)
    return np.log(each[:, : len(sequences[0])]).sum(axis=1)


def test_contexts_stop_at_the_edges_of_a_sentence():
    corpus = Corpus.of([["a", "b", "c"], ["d", "e"]], xpos=[["A", "B", "C"], ["D", "E"]])
    templates = ["prev2.word", "next.word", "prev2_tag+prev_tag"]
    events = tagger.events(
        corpus, Extractor.of(templates, tagger.PLACES, corpus), corpus.column("tag")
    )
    found = [[value.replace("⟨none⟩", "·") for value in events.values(t)] for t in templates]
    assert found == [list("··a··"), list("bc·e·"), ["· ·", "· A", "A B", "· ·", "· D"]]
    assert [events.classes[y] for y in events.outcomes] == list("ABCDE")


@pytest.mark.parametrize("dictionary", [None, DICTIONARY])
def test_a_wide_beam_equals_exhaustive_search(model, text, dictionary):
    wide, greedy = (Tagger(model, width, dictionary=dictionary) for width in (len(TAGS) ** 5, 1))
    for sentence in text:
        choices = [(dictionary or {}).get(word, TAGS) for word in sentence.column("word").strings()]
        sequences = list(product(*choices))
        best = sequences[log_probabilities(model, sentence, sequences).argmax()]
        assert tuple(wide.tag(sentence).tags.strings()) == best
    assert (wide.tag(text).tags.strings() != greedy.tag(text).tags.strings()).any()


@pytest.mark.parametrize("width", [1, 2, 5])
def test_a_narrow_beam_keeps_the_best_sequences_so_far(model, text, width):
    expected = []
    for sentence in text:
        beam = [""]
        for _ in range(sentence.size):
            longer = [tags + tag for tags in beam for tag in TAGS]
            order = np.argsort(-log_probabilities(model, sentence, longer))
            beam = [longer[index] for index in order[:width]]
        expected += beam[0]
    assert Tagger(model, width).tag(text).tags.strings().tolist() == expected


@pytest.mark.parametrize("dictionary", [None, DICTIONARY])
def test_the_probabilities_are_the_models_own(model, text, dictionary):
    tags, found = Tagger(model, 5, dictionary=dictionary).tag(text)
    np.testing.assert_allclose(found, probabilities(model, text, tags.strings()), atol=1e-5)


def test_gold_tags_are_not_read(model, text):
    bare = Corpus.of([sentence.column("form").strings().tolist() for sentence in text])
    with_gold, without = (Tagger(model, 5).tag(each).tags.strings() for each in (text, bare))
    assert with_gold.tolist() == without.tolist()


def test_no_sentences_give_no_tags(model):
    assert len(Tagger(model, 5, dictionary=DICTIONARY).tag(Corpus.of([])).tags) == 0
