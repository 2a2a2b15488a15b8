import subprocess
import sys
import tracemalloc
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from hw4.corpora.corpus import Corpus
from hw4.maxent.optimisers import fit
from hw4.system.errors import Hw4Error
from hw4.tagging import ratnaparkhi
from hw4.tagging.ratnaparkhi import RatnaparkhiTagger


def tagged(*sentences):
    pairs = [[word.split("/") for word in sentence.split()] for sentence in sentences]
    forms, xpos = ([[pair[side] for pair in row] for row in pairs] for side in (0, 1))
    return Corpus.of(forms, xpos=xpos)


def plain_features(corpus, difficult):
    """The paper's table of features, counted and cut in plain Python."""
    times, counts, edge = Counter(corpus.column("word").strings()), Counter(), ["⟨none⟩"] * 2
    for sentence in corpus:
        words, tags = ([*edge, *sentence.column(c).strings(), *edge] for c in ("word", "tag"))
        for at, word in enumerate(words[2:-2], 2):
            true = {"prev_tag": tags[at - 1], "prev2_tag+prev_tag": " ".join(tags[at - 2 : at])}
            for place, offset in {"prev2": -2, "prev": -1, "next": 1, "next2": 2}.items():
                true[f"{place}.word"] = words[at + offset]
            if word in difficult:
                true |= {f"this.difficult+{name}": f"{word} {x}" for name, x in true.items()}
            if times[word] >= 5:
                true["this.frequent"] = word
            else:
                for n in range(1, min(len(word), 4) + 1):
                    true |= {f"this.prefix{n}": word[:n], f"this.suffix{n}": word[-n:]}
                kinds = {"digit": str.isdigit, "upper": str.isupper, "hyphen": "-".__eq__}
                true |= {f"this.has_{kind}": "yes" for kind in kinds if any(map(kinds[kind], word))}
            counts.update((*predicate, tags[at]) for predicate in true.items())
    return {f: count for f, count in counts.items() if count >= 10 or f[0] == "this.frequent"}


def accuracies(tagger, treebank):
    """On all dev words, on unknown ones, and on whole sentences."""
    dev = treebank.dev
    right = tagger.tag(dev).tags.strings() == dev.column("tag").strings()
    unknown = ~dev.column("word").isin(treebank.train.column("word").counts())
    return right.mean(), right[unknown].mean(), np.mean(np.bincount(dev.sentence_ids, ~right) == 0)


@pytest.fixture(scope="module")
def toy():
    verbs = [f"they/P {stem}ed/V" for stem in "bcdfghjklmnp"]
    nouns = [f"they/P {stem}ness/N" for stem in "bcdfghjklmnp"]
    return ratnaparkhi.train(tagged(*verbs, *nouns, "they/P seaweed/N"))


@pytest.mark.parametrize("difficult", [(), ("bir", "de", ",")])
def test_the_features_are_the_papers(twt, difficult):
    corpus = twt.train[:600]
    features = ratnaparkhi.design(corpus, difficult=difficult).features()
    found = features.set_index(["template", "value", "class"])["count"].to_dict()
    assert found == plain_features(corpus, difficult)
    assert features["template"].str.contains("difficult").any() == bool(difficult)


def test_the_regularised_tagger_is_level_with_an_independent_solution(ewt):
    design = ratnaparkhi.design(ewt.train)
    assert design.size == 21_534
    model = fit(design, 0.1, tolerance=1e-2).model
    limited = RatnaparkhiTagger(model, dictionary=ratnaparkhi.tag_dictionary(ewt.train))
    for tagger, expected in [
        (limited, [0.9296, 0.725, 0.528]),
        (RatnaparkhiTagger(model), [0.9227, 0.721, 0.505]),
    ]:
        np.testing.assert_array_less(
            abs(np.subtract(accuracies(tagger, ewt), expected)), [0.001, 0.005, 0.005]
        )


def test_training_follows_the_paper(toy):
    assert (toy.width, len(toy.fit.history) - 1, toy.fit.final.regularizer) == (5, 100, 0)
    assert (np.diff(toy.fit.history["neg_log_likelihood"]) < 0).all()


def test_an_unknown_word_is_tagged_by_its_spelling(toy):
    tags = toy.tag(Corpus.of([["they", "zoomed"], ["they", "oddness"]])).tags
    assert tags.strings().tolist() == ["P", "V", "P", "N"]


def test_the_dictionary_overrules_the_spelling(toy):
    limited = toy.tag_sentence("they seaweed").loc["seaweed"]
    free = replace(toy, dictionary=None).tag_sentence(["they", "seaweed"]).loc["seaweed"]
    assert (limited["tag"], limited["rival"], free["tag"], free["rival"]) == ("N", "V", "V", "N")
    assert limited["probability"] == pytest.approx(free["rival’s probability"])
    assert limited["probability"] < 0.5 < free["probability"]


def test_an_empty_sentence_is_refused(toy):
    with pytest.raises(Hw4Error, match="a sentence must have"):
        toy.tag_sentence("  ")


def test_specialised_features_learn_what_a_sum_cannot():
    corpus = tagged(*["a/X p/P", "a/Y q/P", "b/Y p/P", "b/X q/P"] * 10)
    plain, specialised = (
        ratnaparkhi.train(corpus, difficult=words).tag(corpus).tags.strings()
        == corpus.column("tag").strings()
        for words in ([], ["a", "b"])
    )
    assert specialised.all()
    assert not plain.all()


def test_universal_tags_can_be_learnt_instead(twt):
    train, gold = twt.train[:500], twt.dev.column("upos").strings()
    tagger = ratnaparkhi.train(train, "upos")
    assert set(tagger.model.classes) == set(train.column("upos").strings())
    assert np.mean(tagger.tag(twt.dev).tags.strings() == gold) > 0.75


def test_a_treebank_too_small_for_any_feature_still_tags():
    tagger = ratnaparkhi.train(tagged("dogs/N bark/V"))
    found = tagger.tag_sentence("bark dogs new")
    assert len(tagger.fit.weights) == 0
    assert found["tag"].tolist() == ["V", "N", "N"]
    assert found["probability"].tolist() == pytest.approx([0.5] * 3)


def test_a_treebank_with_no_tags_gives_blanks():
    found = ratnaparkhi.train(Corpus.of([["dogs", "bark"]] * 12)).tag_sentence("cats bark")
    assert found["tag"].tolist() == ["_", "_"]
    assert found["rival"].isna().all()


def test_a_thousand_tags_need_no_matrix_of_events_by_tags(monkeypatch):
    # Each of 100 words has ten tags, and the word after it tells which.
    monkeypatch.setenv("HW4_THREADS", "2")
    monkeypatch.setattr(ratnaparkhi, "ITERATIONS", 5)
    sentences = [f"w{n // 10}/T{n} e{n % 10}/E" for n in range(1_000)]
    corpus, sample = tagged(*sentences * 20), tagged(*sentences)
    ratnaparkhi.train(sample[:20]).tag(sample[:1])  # compiling takes memory too
    tracemalloc.start()
    try:
        tagger = ratnaparkhi.train(corpus)
        tags = tagger.tag(sample).tags
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(tagger.model.classes) == 1_001
    assert tags.strings().tolist() == sample.column("tag").strings().tolist()
    assert peak < corpus.size * 1_000 * np.dtype(np.float32).itemsize


def test_tagging_does_not_import_what_training_needs():
    program = "import sys, hw4.tagging.ratnaparkhi\n"
    program += "print({'pandas', 'scipy.optimize'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"set()"


def test_a_retagged_corpus_keeps_no_gold_annotation():
    train = Corpus.of(
        [["a", "b", "c", "d"]],
        xpos=[["VB", "VB", "VB", "NN"]],
        upos=[["AUX", "VERB", "VERB", "NOUN"]],
        feats=[["Mood=Imp", "Mood=Imp", "_", "_"]],
    )
    gold = Corpus.of([["ducks"]], xpos=[["NN"]], upos=[["NOUN"]], lemma=[["duck"]])
    seen = ratnaparkhi.retagged(gold, train.column("tag")[:1], train)
    names = ["tag", "coarse", "xpos", "upos", "feats", "lemma"]
    values = [seen.column(name).strings()[0] for name in names]
    assert values == ["VB", "VERB", "VB", "VERB", "Mood=Imp", "ducks"]
