import pytest

from hw4.corpora.spelling import ABSENT, SPELLINGS, composed, shape


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("Covid-19", "Aa-0"),
        ("McDonald's", "AaAa'a"),
        ("3,000.50", "0,0.0"),
        ("...", "."),
        ("İstanbul", "Aa"),
        ("Hà Nội", "Aa Aa"),
        ("Ωμέγα", "Aa"),
        ("हिन्दी", "a"),
        ("東京٢٠", "a0"),
    ],
)
def test_shape_in_any_script(word, expected):
    assert shape(word) == expected


def test_an_affix_is_absent_when_the_word_is_shorter():
    assert [SPELLINGS[f"prefix{n}"]("cat") for n in (1, 2, 3, 4)] == ["c", "ca", "cat", ABSENT]
    assert [SPELLINGS[f"suffix{n}"]("cat") for n in (1, 2, 3, 4)] == ["t", "at", "cat", ABSENT]


@pytest.mark.parametrize(
    ("word", "flags"),
    [
        ("plain", set()),
        ("東京", set()),
        ("iPhone", {"has_upper"}),
        ("Ñ", {"has_upper"}),
        ("٣rd", {"has_digit"}),
        ("B-52", {"has_upper", "has_digit", "has_hyphen"}),
    ],
)
def test_flags_fire_only_when_true(word, flags):
    names = ["has_digit", "has_upper", "has_hyphen"]
    assert {name for name in names if SPELLINGS[name](word) != ABSENT} == flags


def test_accents_are_composed():
    assert composed("Vie\u0323\u0302t") == "Vi\u1ec7t"
