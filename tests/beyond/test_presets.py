from dataclasses import replace

import numpy as np
import pytest

from hw4 import assignment, oracle, scores, transitions
from hw4.beyond import presets
from hw4.beyond.trees import committee
from hw4.beyond.trees.projective import projectivise
from hw4.corpora.corpus import BLANK, Column, Corpus
from hw4.maxent.templates import Extractor
from hw4.system.errors import Hw4Error


@pytest.fixture(scope="module")
def train(twt):
    return twt.train[:500]


@pytest.fixture(scope="module")
def best(train):
    return presets.train(train)


def without(corpus, *names):
    return corpus.with_columns(**dict.fromkeys(names, Column.of([BLANK] * corpus.size)))


def test_the_best_model_leads_the_fast_one_and_the_assignment(twt, train, best, are_trees):
    parsed = best.parse(twt.dev)
    fast = presets.train(train, "fast").parse(twt.dev)
    assert are_trees(parsed)
    assert are_trees(fast)
    with_gold_tags = assignment.assess(assignment.train(train).model, twt.dev).right_heads.mean()
    uas = [scores.evaluate(twt.dev, each)["uas"] for each in (parsed, fast)]
    assert uas[0] > uas[1] > with_gold_tags


def test_probabilities_are_calibrated(twt, best):
    parsed = best.parse(twt.dev)
    tags = scores.right_tags(twt.dev, parsed, "upos") & scores.right_tags(twt.dev, parsed, "xpos")
    assert scores.calibration(parsed.probabilities["tag"], tags).error < 0.05
    heads = scores.right_heads(twt.dev, parsed)
    assert scores.calibration(parsed.probabilities["head"], heads).error < 0.05


def test_a_sentence_is_parsed_alike_alone_and_among_others(twt, best):
    for together, sentence in zip(best.parse(twt.dev[:40]), twt.dev[:40], strict=True):
        alone = best.parse(sentence)
        assert set(scores.evaluate(together, alone).values()) == {1}
        assert alone.probabilities["head"] == pytest.approx(together.probabilities["head"])


def test_the_seed_and_not_the_threads_decides_the_model(twt, monkeypatch):
    def chances(threads, seed):
        monkeypatch.setenv("HW4_THREADS", threads)
        return presets.train(twt.train[:60], seed=seed).parse(twt.dev).probabilities["head"]

    first = chances("1", 0)
    assert np.array_equal(first, chances("3", 0))
    assert not np.array_equal(first, chances("3", 1))


def test_a_crossing_arc_is_learned_and_produced():
    words, labels = "A talk begins on Monday about owls", "det subj root case obl case nmod"
    heads, tags = [2, 3, 0, 5, 3, 7, 2], "D N V P N P N"
    corpus = Corpus.of(
        [words.split()] * 8, [heads] * 8, label=[labels.split()] * 8, xpos=[tags.split()] * 8
    )
    assert not oracle.has_derivation(corpus).any()
    for preset in "best", "fast":
        assert scores.evaluate(corpus, presets.train(corpus, preset).parse(corpus))["las"] == 1


@pytest.mark.parametrize("order", committee.ORDERS)
def test_each_order_learns_to_build_the_same_trees(random_trees, order):
    corpus = projectivise(random_trees[:40])
    corpus = corpus.with_columns(form=Column.of(map(str, range(corpus.size))))
    # Each template tells all states apart; three of them outvote a collision of hashes.
    whole_state = [f"s1.word+s0.word+b0.word{more}" for more in ("", "+b1.word", "+s2.word")]
    context = Extractor.of(whole_state, transitions.PLACES, corpus)
    parser = committee.train_parser(committee.moves(corpus, context, order))
    beams = committee.Member(parser, order.backwards).beams(corpus, context.table(corpus))
    assert np.array_equal(beams.heads[0], corpus.heads)


@pytest.mark.parametrize("preset", presets.PRESETS)
@pytest.mark.parametrize("missing", [["xpos"], ["upos", "label"], ["upos", "xpos", "label"]])
def test_a_column_that_training_lacks_stays_blank(twt, are_trees, preset, missing):
    parsed = presets.train(without(twt.train[:12], *missing), preset).parse(twt.dev[:20])
    assert are_trees(parsed)
    assert not any(parsed.has(name) for name in missing)
    assert parsed.has("upos") == ("upos" not in missing)


@pytest.mark.parametrize("preset", presets.PRESETS)
def test_one_word_is_enough_to_train_on(twt, are_trees, preset):
    corpus = Corpus.of([["Go"]], [[0]], upos=[["VERB"]], label=[["root"]])
    assert are_trees(presets.train(corpus, preset).parse(twt.dev[:5]))


def test_a_very_long_sentence_gets_one_tree(twt, best, are_trees):
    assert are_trees(best.parse(Corpus.of([twt.dev.column("form").strings()[:5_000]])))


def test_kept_tags_stay_and_a_blank_column_is_filled_to_agree(twt, train, best):
    dev = twt.dev[:100]
    kept = scores.evaluate(dev, best.parse(dev, keep_tags=True))
    assert kept["upos"] == kept["xpos"] == 1
    assert kept["uas"] > scores.evaluate(dev, best.parse(dev))["uas"]
    filled = scores.evaluate(dev, best.parse(without(dev, "upos"), keep_tags=True))
    assert filled["xpos"] == 1
    assert filled["upos"] > 0.99


@pytest.mark.parametrize("preset", ["fast", "homework"])
@pytest.mark.parametrize(("lacking", "other"), [("upos", "xpos"), ("xpos", "upos")])
def test_a_kept_column_that_training_lacked_is_copied_but_not_read(twt, preset, lacking, other):
    model, dev = presets.train(without(twt.train[:60], lacking), preset), twt.dev[:20]
    parsed = model.parse(dev, keep_tags=True)
    assert (parsed.heads == model.parse(without(dev, lacking), keep_tags=True).heads).all()
    assert scores.evaluate(dev, parsed)[lacking] == 1
    with pytest.raises(Hw4Error, match=f"trained without {lacking.upper()}"):
        model.parse(without(dev, other), keep_tags=True)


def test_a_blank_is_not_given_and_never_learned(twt):
    corpus, dev = twt.train[:200], twt.dev[:100]
    hidden = np.random.default_rng(0).random((4, corpus.size)) < 0.5
    blank, names = Column.repeated(BLANK, corpus.size), ["upos", "xpos", "label", "lemma"]
    holed = {n: blank.where(h, corpus.column(n)) for n, h in zip(names, hidden, strict=True)}
    holed["feats"] = blank.where(corpus.sentence_ids % 2 == 0, corpus.column("feats"))
    parsed = presets.train(corpus.with_columns(**holed), "fast").parse(dev)
    for name in holed:
        assert (
            parsed.column(name).counts()[BLANK] <= dev.column(name).counts()[BLANK] + dev.size / 100
        )
    half = scores.evaluate(dev, presets.train(corpus[1::2], "fast").parse(dev))
    assert all(score > half[name] - 0.03 for name, score in scores.evaluate(dev, parsed).items())


def test_training_needs_heads(twt):
    with pytest.raises(Hw4Error, match="a head for every word"):
        presets.train(replace(twt.dev, heads=np.full(twt.dev.size, -1)))


@pytest.mark.parametrize("preset", presets.PRESETS)
@pytest.mark.parametrize("typeset_in", ["training", "use"])
def test_typography_changes_nothing_but_the_forms(twt, preset, typeset_in):
    table = str.maketrans({"'": "’", '"': "«", "-": "\u2011", "a": "a\xad"})

    def typeset(corpus):
        forms = corpus.column("form").map(lambda form: form.translate(table).replace("fi", "ﬁ"))
        return corpus.with_columns(form=forms)

    train, dev = twt.train[:80], twt.dev[:80]
    model = presets.train(train, preset)
    if typeset_in == "training":
        found = presets.train(typeset(train), preset).parse(dev)
    else:
        found = model.parse(typeset(dev))
        assert list(found.column("form").strings()) == list(typeset(dev).column("form").strings())
    same = scores.evaluate(model.parse(dev), found.with_columns(form=dev.column("form")))
    assert set(same.values()) == {1}


def test_an_unseen_sign_is_tagged_by_its_unicode_class():
    rows = [("Add 1 + 2 .", "VERB NUM SYM NUM PUNCT"), ("Dogs , cats run", "NOUN PUNCT NOUN VERB")]
    forms, tags = ([row[n].split() for row in rows] * 10 for n in (0, 1))
    model = presets.train(Corpus.of(forms, [[0, 1, 1, 1, 1], [4, 1, 1, 0]] * 10, upos=tags), "fast")
    found = model.parse(Corpus.of([["※", "cats", "÷", "🦉", "⸘⸘"]])).column("upos").strings()
    assert list(found) == ["PUNCT", "NOUN", "SYM", "SYM", "PUNCT"]


def test_the_fast_model_is_as_sure_as_it_is_right(twt, train):
    model = presets.train(train, "fast")
    calibrated, raw = (each.parse(twt.dev) for each in (model, replace(model, calibration=None)))
    right = scores.right_heads(twt.dev, raw)
    errors = [scores.calibration(p.probabilities["head"], right).error for p in (calibrated, raw)]
    assert errors[0] < 0.04 < errors[1]


def test_the_homework_gives_the_two_labels_that_valid_output_needs(twt):
    parsed = presets.train(twt.train[:30], "homework").parse(twt.dev[:10])
    assert list(parsed.column("label").strings()) == ["dep" if h else "root" for h in parsed.heads]
