"""Templates, the feature index and the classifier, against counts and sums in plain Python."""

import math
from collections import Counter

import numpy as np
import pytest

from hw4.corpora.corpus import Corpus
from hw4.features import Design
from hw4.maxent.templates import Extractor
from hw4.system.errors import Hw4Error
from hw4.tagging import tagger

TEMPLATES = [
    "bias",
    "this.word",
    "prev.word",
    "this.suffix3",
    "prev.word+this.word",
    "prev_tag+next.word+this.suffix3",
]


def random_corpus(seed, tags="XYZ", words=("a", "be", "sing", "ring", "Ring", "bring")):
    random = np.random.default_rng(seed)
    lengths = random.integers(1, 7, 60)
    forms, xpos = ([random.choice(list(c), n).tolist() for n in lengths] for c in (words, tags))
    return Corpus.of(forms, xpos=xpos)


def events_of(corpus, templates=TEMPLATES):
    return tagger.events(
        corpus, Extractor.of(templates, tagger.PLACES, corpus), corpus.column("tag")
    )


def predicates(corpus):
    """For each word, the (template, value) pairs that are true of it, and its tag."""
    for sentence in corpus:
        words, tags = (["⟨none⟩", *sentence.column(c).strings(), "⟨none⟩"] for c in ("word", "tag"))
        for at in range(1, sentence.size + 1):
            before, word, after = words[at - 1 : at + 2]
            true = {"bias": "", "this.word": word, "prev.word": before}
            true["prev.word+this.word"] = f"{before} {word}"
            if len(word) >= 3:
                true["this.suffix3"] = word[-3:]
                true["prev_tag+next.word+this.suffix3"] = f"{tags[at - 1]} {after} {word[-3:]}"
            yield list(true.items()), tags[at]


def plain_counts(corpus):
    return Counter((*predicate, tag) for true, tag in predicates(corpus) for predicate in true)


def by_feature(design, values):
    names = design.features()[["template", "value", "class"]].itertuples(index=False, name=None)
    return dict(zip(names, values, strict=True))


@pytest.mark.parametrize("cutoff", [1, 2, 5, 1_000])
@pytest.mark.parametrize("seed", range(3))
def test_the_cutoff_applies_to_each_feature(seed, cutoff):
    corpus = random_corpus(seed)
    design, counts = Design.of(events_of(corpus), cutoff), plain_counts(corpus)
    expected = {feature: count for feature, count in counts.items() if count >= cutoff}
    assert design.size == len(expected)
    assert by_feature(design, design.observed) == expected
    assert design.seen == Counter(template for template, _, _ in counts)


def test_each_template_can_have_its_own_cutoff():
    corpus, cutoffs = random_corpus(0), dict(zip(TEMPLATES, [500, 1, 9, 15, 2, 3], strict=True))
    design = Design.of(events_of(corpus), cutoffs)
    expected = {f: count for f, count in plain_counts(corpus).items() if count >= cutoffs[f[0]]}
    assert by_feature(design, design.observed) == expected


def test_a_cutoff_of_zero_pairs_each_seen_predicate_with_every_class():
    corpus = random_corpus(0)
    design, counts = Design.of(events_of(corpus), 0), plain_counts(corpus)
    every = {(template, value, tag) for template, value, _ in counts for tag in "XYZ"}
    assert by_feature(design, design.observed) == {feature: counts[feature] for feature in every}


def test_a_word_spelt_like_a_reserved_value_is_still_a_word():
    corpus = Corpus.of([["⟨none⟩", "⟨root⟩", "⟨absent⟩", "⟨unseen⟩", "end"]], xpos=[["X"] * 5])
    assert Design.of(events_of(corpus, ["prev.word"])).observed.tolist() == [1] * 5


@pytest.mark.parametrize(
    ("templates", "message"),
    [
        ([], "at least one"),
        ("this.word", "must be a list"),
        (["s0.word"], "cannot use 's0.word'"),
        (["this"], "cannot use 'this'"),
        (["this.sufix3"], "nearest that it can use is 'this.suffix3'"),
        (["prev.word this.word"], r"\+ or a comma missing.*'prev.word\+this.word'"),
        (["bias", *"this.word"], r"put it in a list: \['this.word'\]"),
        ([len], "for a function, use hw4.Classifier"),
        ([["this.word"]], "a template is text"),
        *(([f"next.{name}"], "part of the answer") for name in ["tag", "xpos", "feats", "label"]),
        (["this.word+prev.word", "prev.word + this.word"], "given twice"),
    ],
)
def test_a_bad_template_is_named(templates, message):
    with pytest.raises(Hw4Error, match=message):
        Extractor.of(templates, tagger.PLACES, random_corpus(0))


@pytest.mark.parametrize("tags", ["XYZ", "ABCDEFGHI"])
def test_probabilities_follow_the_formula_with_unseen_and_pruned_values(tags):
    design = Design.of(events_of(random_corpus(0, tags)), 2)
    w = np.random.default_rng(1).normal(size=design.size)
    model, weights = design.model(w), by_feature(design, w)
    corpus = random_corpus(2, tags, words=["a", "sing", "Ring", "fling", "new"])
    events = tagger.events(corpus, model.extractor, corpus.column("tag"), model.classes)

    sums = np.array(
        [
            [sum(weights.get((*predicate, tag), 0) for predicate in true) for tag in tags]
            for true, _ in predicates(corpus)
        ]
    )
    expected = [[math.exp(s) / sum(map(math.exp, row)) for s in row] for row in sums]
    np.testing.assert_allclose(model.probabilities(events), expected, atol=1e-5)
    np.testing.assert_array_equal(model.predict(events), sums.argmax(axis=1))
    for event in range(10):
        np.testing.assert_allclose(model.explain(events, event).sum(), sums[event], atol=1e-5)


def test_an_explanation_names_each_value_and_gives_an_unseen_one_no_weight():
    design = Design.of(events_of(random_corpus(0), ["this.word", "prev.word", "this.suffix3"]))
    model, corpus = design.model(np.ones(design.size)), Corpus.of([["fling"]], xpos=[["X"]])
    events = tagger.events(corpus, model.extractor, corpus.column("tag"), model.classes)
    assert model.explain(events, 0)["Y"].to_dict() == {
        ("this.word", "⟨unseen⟩"): 0,
        ("prev.word", "⟨none⟩"): 1,
        ("this.suffix3", "ing"): 1,
    }


def test_huge_weights_do_not_overflow_and_ties_go_to_the_earlier_class():
    events = events_of(random_corpus(0), ["bias"])
    model = Design.of(events).model(np.array([-5e3, 5e3, 5e3]))
    np.testing.assert_allclose(model.probabilities(events)[0], [0, 0.5, 0.5], atol=1e-6)
    assert set(model.predict(events)) == {1}
