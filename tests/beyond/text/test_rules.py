from itertools import product

import pytest

from hw4.beyond.text.segmenter import train
from hw4.corpora.spelling import plain


@pytest.fixture(scope="module")
def simple(treebank):
    """A segmenter that has seen no address, abbreviation or quotation."""
    parts = ["Un", "El"], ["sol", "mar"], ["ve", "da"], ["un sol", "el mar", "Ana"], ["~.", "~!"]
    return train(treebank(*[" ".join(each).replace(" ~", "~") for each in product(*parts)] * 2))


@pytest.mark.parametrize(
    "address",
    [
        "https://example.org/a_(b)/c.html?d=1&e=%20#f",
        "HTTP://EXAMPLE.ORG:8080/",
        "www.example.museum",
        "example.com/a-b",
        "my-shop.example.de",
        "https://example.org/wiki/Río",
        "ana.b+c@mail.example.org",
        "mailto:zoë@example.fr",
    ],
)
@pytest.mark.parametrize("around", ["{} .", "( {} ) .", "« {} » ,", "< {} >"])
def test_an_address_is_one_token(simple, address, around):
    text = "Un sol ve " + around.replace(" ", "").format(address)
    assert address in simple.segment(text).column("form").strings()


def test_an_address_ends_where_a_script_without_spaces_goes_on(treebank, cut):
    model = train(treebank(*["我们~看~书~。", "他~喜欢~看~音乐~。"] * 9))
    assert cut(model, "我们看https://example.org/a书。") == ["我们 看 https://example.org/a 书 。"]


def test_a_missing_space_makes_no_address(simple):
    assert "mar.un" not in simple.segment("El sol ve el mar.un sol").column("form").strings()


@pytest.mark.parametrize("middle", ["J. K. Moss", "Ж. Верн", "Prof. Moss", "prof. Moss", "núm. 4"])
def test_initials_and_abbreviations_end_no_sentence(simple, cut, middle):
    assert cut(simple, f"Un sol ve {middle} el mar.") == [f"Un sol ve {middle} el mar ."]


@pytest.mark.parametrize("rest", ["B. El mar da Ana.", "mat. Ana!", "XIV. Ana!", "5 m. Ana!"])
def test_other_stops_still_end_sentences(simple, rest):
    assert len(simple.segment(f"Un sol ve {rest}")) == 2


def test_a_treebank_that_splits_off_the_stop_is_followed(treebank, cut):
    model = train(treebank(*["Un sol ve Dr~. Moss~.", "Un sol ve Ana~."] * 9))
    assert cut(model, "Un sol ve Prof. Lind.") == ["Un sol ve Prof . Lind ."]


@pytest.mark.parametrize("quoted", ["« {} »", "«\u202f{}\u202f»", "«{}»", "“{}”", "»{}«", "„{}“"])
def test_quotation_marks_stay_with_their_sentence(treebank, quoted):
    model = train(treebank(*["Un sol ve~.", '"~El mar da~.~"'] * 20))
    found = model.segment(f"Un sol ve. {quoted.format('El mar da.')} Un sol ve.")
    assert found.lengths.tolist() == [4, 6, 4]


def test_forms_stay_as_they_came_and_are_cut_as_plain_ones(invented, cut):
    text = "\u200eCy’s ve un s\xadol… Ana da dé\xadl sol."
    assert cut(invented, text)[0].startswith("\u200eCy ’s ve un s\xadol")
    assert plain(" ".join(cut(invented, text))).replace("...", "") == (
        " ".join(cut(invented, plain(text))).replace(".", "") + "."
    )
