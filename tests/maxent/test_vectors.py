"""Features with real values, against the formula. The vectors are made up."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import special

import hw4
from hw4.corpora.corpus import Column, Corpus
from hw4.features import Design
from hw4.maxent import online
from hw4.maxent.templates import Extractor
from hw4.maxent.vectors import VECTOR_STEP
from hw4.tagging import tagger

TEMPLATES = ["this.vector", "bias", "next.vector"]
SCHEDULE = online.Schedule(epochs=5, rate=0.1, vector_rate=5)


def corpus_of(seed, sentences=200):
    """All words are spelt alike. A tag is the largest of the next word's first four dimensions."""
    vectors = np.random.default_rng(seed).integers(-90, 90, (3 * sentences, 8), np.int8)
    tags = np.array([*"ABCD"])[np.roll(vectors[:, :4].argmax(axis=1), -1)].reshape(-1, 3)
    tags[:, -1] = "A"
    return replace(Corpus.of([["w"] * 3] * sentences, xpos=tags.tolist()), vectors=vectors)


def events_of(corpus, templates=TEMPLATES):
    extractor = Extractor.of(templates, tagger.PLACES, corpus)
    return tagger.events(corpus, extractor, corpus.column("tag"), "ABCD")


def values(corpus):
    own = corpus.vectors * VECTOR_STEP
    return np.hstack([own, np.roll(own, -1, axis=0) * (corpus.positions < 3)[:, None]])


def test_probabilities_follow_the_formula_and_carry_over_to_new_vectors():
    model, new = online.fit(events_of(corpus_of(0)), 0, SCHEDULE, 0), corpus_of(1)
    events = events_of(new)
    bias = model.explain(events, 0).loc["bias"].to_numpy()
    scores = bias + model.unit * values(new) @ np.hstack(model.vector_weights).T
    np.testing.assert_allclose(model.probabilities(events), special.softmax(scores, 1), atol=1e-4)
    np.testing.assert_allclose(model.explain(events, 7).sum(), scores[7], atol=1e-4)
    assert (model.predict(events) == events.outcomes).mean() > 0.9


def test_one_step_goes_down_the_gradient():
    corpus = corpus_of(0, 1)
    events = events_of(corpus)
    model = online.fit(events, 0, SCHEDULE._replace(epochs=1), 0, np.array([0]))
    slope = 1 / 4 - (np.arange(4) == events.outcomes[0])
    step = -5 / 16 * np.outer(slope / np.sqrt(1 + slope**2), values(corpus)[0])
    np.testing.assert_allclose(model.unit * np.hstack(model.vector_weights), step, rtol=1e-3)


def test_a_joined_vector_has_weights_for_each_value():
    """One dimension decides the tag, but in opposite ways for two words: no sum can say that."""
    corpus = corpus_of(0)
    flipped = np.arange(corpus.size) % 2
    corpus = corpus.with_columns(
        form=Column(flipped, "uv"), xpos=Column(flipped ^ (corpus.vectors[:, 0] > 0), "AB")
    )
    right = []
    for templates in ["this.vector", "this.word"], ["this.word+this.vector"]:
        events = events_of(corpus, templates)
        right.append((online.fit(events, 0, SCHEDULE, 0).predict(events) == events.outcomes).mean())
    assert right[0] < 0.6 < 0.95 < right[1]


def test_what_a_vector_cannot_do_is_said():
    corpus = corpus_of(0)
    with pytest.raises(hw4.Hw4Error, match="no other vector"):
        events_of(corpus, ["this.vector+next.vector"])
    with pytest.raises(hw4.Hw4Error, match="until an encoder"):
        events_of(replace(corpus, vectors=None))
    with pytest.raises(hw4.Hw4Error, match="train them online"):
        Design.of(events_of(corpus))


def test_without_the_extra_one_line_says_what_to_install(twt, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(hw4.Hw4Error, match=r"^[^\n]*pip install[^\n]*encoder[^\n]*$"):
        hw4.train(twt.dev[:20], encoder="anything")
