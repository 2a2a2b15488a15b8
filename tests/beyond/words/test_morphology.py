"""Features and lemmas of an invented language, whose rules are known."""

import numpy as np
import pytest

from hw4 import scores
from hw4.beyond import presets
from hw4.beyond.words.morphology import ordered
from hw4.corpora.corpus import BLANK, Column, Corpus

ENDINGS = {
    ("Nom", "Sing"): "us",
    ("Nom", "Plur"): "i",
    ("Acc", "Sing"): "um",
    ("Acc", "Plur"): "os",
}


def language(seed, sentences):
    """A verb, then its subject and object in either order. No stem is likely to come twice."""
    random, rows = np.random.default_rng(seed), []

    def stem():
        return "".join(random.choice([*"bdgklnprt"], 3) + random.choice([*"ae"], 3)) + "v"

    for _ in range(sentences):
        verb = stem()
        rows.append([(f"ge{verb}it".capitalize(), f"{verb}en", "VERB", "Tense=Past", "root")])
        for case in random.permutation(["Nom", "Acc"]):
            noun, number = stem(), random.choice(["Sing", "Plur"])
            feats, label = f"Number={number}|Case={case}", "nsubj" if case == "Nom" else "obj"
            rows[-1].append((noun + ENDINGS[case, number], f"{noun}us", "NOUN", feats, label))
    forms, *columns = ([[word[n] for word in row] for row in rows] for n in range(5))
    named = dict(zip(["lemma", "upos", "feats", "label"], columns, strict=True))
    return Corpus.of(forms, [[0, 1, 1]] * sentences, **named)


def without(corpus, *names):
    return corpus.with_columns(**dict.fromkeys(names, Column.repeated(BLANK, corpus.size)))


@pytest.fixture(scope="module")
def model():
    return presets.train(language(0, 150), "fast")


def test_unseen_words_get_their_lemmas_and_sorted_features(model):
    new = language(1, 50)
    parsed = model.parse(without(new, "lemma", "feats"))
    assert min(scores.evaluate(new, parsed).values()) > 0.99
    assert set(parsed.column("feats").counts()) == {
        "Tense=Past",
        *(f"Case={case}|Number={number}" for case, number in ENDINGS),
    }


def test_the_parser_is_shown_the_attribute_that_tells_the_relation(model):
    assert model.morphology.telling == ("Case",)


def test_kept_features_reach_the_labeller_and_blank_lemmas_are_filled(model):
    new = language(1, 20)
    swapped = new.column("feats").map(lambda f: f.replace("Nom", "X").replace("Acc", "Nom"))
    given = new.with_columns(feats=swapped.map(lambda feats: feats.replace("=X", "=Acc")))
    parsed = model.parse(without(given, "lemma"), keep_tags=True)
    assert scores.evaluate(given, parsed)["ufeats"] == 1
    assert scores.evaluate(given, parsed)["lemmas"] > 0.9
    assert scores.evaluate(new, parsed)["las"] < 0.9
    assert scores.evaluate(new, model.parse(given))["las"] == 1


@pytest.mark.parametrize("preset", ["fast", "homework"])
def test_a_model_that_did_not_learn_them_keeps_the_inputs(preset):
    new = language(1, 5)
    parsed = presets.train(without(language(0, 20), "lemma", "feats"), preset).parse(new)
    for name in "lemma", "feats":
        assert list(parsed.column(name).strings()) == list(new.column(name).strings())


def test_thousands_of_fine_tags_go_with_the_features():
    corpus = language(0, 900)
    rare = [f"|Id={n}" if n % 4 else "" for n in range(corpus.size)]
    feats = corpus.column("feats").paired(Column.of(rare), "")
    model = presets.train(corpus.with_columns(xpos=feats, feats=feats), "fast")
    new = language(1, 30)
    parsed = model.parse(new)
    assert len(feats.counts()) > 2_000
    assert list(model.taggers) == ["upos"]
    assert set(parsed.column("xpos").counts()) <= set(feats.counts())
    assert scores.evaluate(new, parsed)["ufeats"] > 0.95  # Id is not a universal feature
    kept = model.parse(new.with_columns(xpos=new.column("upos")), keep_tags=True)
    assert list(kept.column("xpos").strings()) == list(new.column("upos").strings())


def test_features_left_out_word_by_word_are_not_learned_as_none():
    corpus, new = language(0, 60)[list(range(60)) * 4], language(1, 30)
    hidden = np.random.default_rng(0).random(corpus.size) < 0.7
    feats = without(corpus, "feats").column("feats").where(hidden, corpus.column("feats"))
    parsed = presets.train(corpus.with_columns(feats=feats), "fast").parse(new)
    assert scores.evaluate(new, parsed)["ufeats"] > 0.9


def test_a_filled_xpos_agrees_with_the_kept_features(monkeypatch):
    monkeypatch.setattr(presets, "MOST_JOINT_TAGS", 2)
    corpus, new = language(0, 100), language(1, 20)
    model = presets.train(corpus.with_columns(xpos=corpus.column("feats")), "fast")
    singular = new.column("feats").map(lambda feats: ordered(feats.replace("Plur", "Sing")))
    parsed = model.parse(new.with_columns(feats=singular), keep_tags=True)
    assert list(parsed.column("xpos").map(ordered).strings()) == list(singular.strings())
    only_xpos = without(new.with_columns(xpos=new.column("feats")), "upos", "feats")
    filled = scores.evaluate(new, model.parse(only_xpos, keep_tags=True))
    assert filled["upos"] == filled["ufeats"] == 1


def test_a_lemma_never_ends_in_a_space():
    words = [[f"{letter}ogs"] for letter in "bcdfhjl"]
    corpus = Corpus.of(words, [[0]] * 7, lemma=[[word[:-1]] for [word] in words])
    parsed = presets.train(corpus, "fast").parse(Corpus.of([["a s"]]))
    assert list(parsed.column("lemma").strings()) == ["a"]
