import numpy as np
import pytest

from hw4.corpora.corpus import Corpus
from hw4.maxent import online
from hw4.maxent.templates import Extractor
from hw4.tagging import tagger


def events(sentences, tags, templates):
    corpus = Corpus.of(sentences, xpos=tags)
    return tagger.events(
        corpus, Extractor.of(templates, tagger.PLACES, corpus), corpus.column("xpos")
    )


def test_it_learns_the_frequencies_in_the_data():
    tags = [["A"]] * 600 + [["B"]] * 300 + [["C"]] * 100
    found = events([["x"]] * 1000, tags, ["this.word"])
    model = online.fit(found, 0, online.Schedule(epochs=12, rate=0.2), seed=0)
    assert model.probabilities(found)[0] == pytest.approx([0.6, 0.3, 0.1], abs=0.02)


@pytest.mark.parametrize(
    ("templates", "is_learned"),
    [(["this.word", "next.word"], False), (["this.word+next.word"], True)],
)
def test_only_a_conjunction_learns_whether_two_words_agree(templates, is_learned):
    pairs = [[one, other] for one in "xy" for other in "xy"] * 20
    found = events(pairs, [[str(one == other), "end"] for one, other in pairs], templates)
    model = online.fit(found, 0, online.Schedule(epochs=5, rate=0.5), seed=0)
    assert np.array_equal(model.predict(found), found.outcomes) == is_learned


def test_events_that_are_not_chosen_are_not_learned():
    found = events([["x"]] * 30, [["A"]] * 10 + [["B"]] * 20, ["this.word"])
    model = online.fit(found, 0, online.Schedule(epochs=3, rate=0.5), 0, np.arange(10))
    assert model.probabilities(found)[0, 0] > 0.9
