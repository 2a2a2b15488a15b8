from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

import hw4
from hw4.beyond.text.segmenter import train

STEMS = ["".join(letters) for letters in product("bcdfg", "aio", "lmt")]


@pytest.fixture(scope="module")
def corpus(treebank):
    """The token "dos" is two words after "fala". Before a pronoun, verbs change."""
    sentences = ["Ana fala dos=de=os mares~.", "Ana ten dos mares~."] * 10
    for stem in STEMS:
        sentences += [f"Ana quere {stem}alo={stem}ar=lo~.", f"Ana quere {stem}elo~."]
        sentences += [f"Ana quere {stem}ábase={stem}aba=se~.", f"Ana quere {stem}ase~."]
    return treebank(*sentences)


@pytest.fixture(scope="module")
def model(corpus):
    return train(corpus)


def test_a_known_token_is_split_by_its_context(model, cut):
    found = cut(model, "Bo fala dos ríos. Bo ten dos ríos.")
    assert found == ["Bo fala de os ríos .", "Bo ten dos ríos ."]


@pytest.mark.parametrize(
    ("token", "words"),
    [
        ("zurralo", "zurrar lo"),
        ("ZURRALO", "ZURRAR LO"),
        ("soñábase", "soñaba se"),
        ("zurrelo", "zurrelo"),
        ("zurrase", "zurrase"),
        ("example.org/zurralo", "example.org/zurralo"),
    ],
)
def test_an_unseen_token_is_split_by_its_pattern(model, cut, token, words):
    assert cut(model, f"Ana quere {token}.") == [f"Ana quere {words} ."]


def test_a_stored_segmenter_splits_alike(model, tmp_path):
    stored = hw4.load(Path(__file__).parents[1] / "models" / "v1-fast.hw4")
    hw4.save(replace(stored, segmenter=model), tmp_path / "model")
    text = "Bo fala dos ríos. Bo ten dos ríos e soñábase. Prof. Bo quere zurralo."
    assert hw4.load(tmp_path / "model").segmenter.segment(text).blocks == model.segment(text).blocks
