import pytest

from hw4 import assignment, oracle
from hw4.corpora.corpus import Corpus
from hw4.maxent.templates import UNSEEN_CODE
from hw4.parsing import unknown


def words(corpus):
    return corpus.column("word").strings().tolist()


def test_only_the_training_counts_decide_what_is_rare():
    train = Corpus.of([["often"] * unknown.RARE_BELOW, ["seldom"] * (unknown.RARE_BELOW - 1)])
    dev = Corpus.of([["often", "seldom"], ["new"] * unknown.RARE_BELOW])
    renamed = unknown.rename_rare(str.upper, unknown.Remedy(train, dev, ())).dev
    assert words(renamed) == ["often", "SELDOM", *["NEW"] * unknown.RARE_BELOW]
    assert renamed.column("form").strings().tolist() == words(dev)


@pytest.mark.parametrize(
    ("word", "name"),
    [
        ("Wugging", "⟨Aa-ng⟩"),
        ("WUGS", "⟨A-gs⟩"),
        ("1984", "⟨0-⟩"),
        ("3.14.15", "⟨0.0-⟩"),
        ("ağaçları", "⟨a-rı⟩"),
        ("é", "⟨a-é⟩"),
    ],
)
def test_a_spelling_class_keeps_shape_and_ending(word, name):
    assert unknown.spelling_class(word) == name


def test_spelling_is_added_only_for_the_words_in_the_context():
    templates = unknown.with_spelling(["bias", "s0.word", "b0.tag"])
    assert templates == ("bias", "s0.word", "b0.tag", "s0.prefix2", "s0.suffix3", "s0.shape")


def test_spelling_follows_any_word_and_is_never_added_twice():
    templates = unknown.with_spelling(["b1.word+s0.tag", "b1.shape"])
    assert templates == ("b1.word+s0.tag", "b1.shape", "b1.prefix2", "b1.suffix3")


def test_only_a_rare_word_backs_off_to_its_commonest_case():
    train = Corpus.of([["us"] * 9, ["US"] * unknown.RARE_BELOW, ["Paris", "Paris", "PARIS"]])
    dev = Corpus.of([["Us", "US", "paris", "PARIS", "Wug"]])
    remedy = unknown.remedies(train, dev, assignment.TEMPLATES)["spelling and case"]
    assert words(remedy.dev) == ["us", "US", "Paris", "Paris", "Wug"]


@pytest.mark.parametrize(
    "name", ["one UNK", "spelling classes", "spelling components", "spelling and case"]
)
def test_each_remedy_gives_unseen_words_a_say(twt, name):
    def weights_at_s0(remedy, chosen):
        model = assignment.train(remedy.train, remedy.templates).model
        events = oracle.events(remedy.dev, model.extractor)
        about_s0 = [t for t in remedy.templates if t.startswith("s0.") and t != "s0.tag"]
        return [model.explain(events, at).loc[about_s0].to_numpy().any() for at in chosen]

    train, dev, templates = twt.train[:500], twt.dev[:20], assignment.TEMPLATES
    events = oracle.events(dev, assignment.design(train).events.extractor)
    [unseen] = (events.codes("s0.word") == UNSEEN_CODE).nonzero()
    assert len(unseen) > 50
    assert not any(weights_at_s0(unknown.Remedy(train, dev, templates), unseen))
    heard = weights_at_s0(unknown.remedies(train, dev, templates)[name], unseen)
    assert sum(heard) > len(unseen) / 2


def test_a_joined_template_is_not_added_again_in_another_order():
    templates = assignment.extended(["s0.tag + s1.tag"], ["s1.tag+s0.tag", "s2.tag"], ["s2.tag"])
    assert templates == ("s0.tag + s1.tag", "s2.tag")
