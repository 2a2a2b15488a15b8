import textwrap

import pytest

from hw4.beyond.text import layout
from hw4.beyond.text.layout import Layout

KNOWN = "the a well known cat sat some thing something".split()  # noqa: SIM905
PROSE = (
    "When the ferry came in, Dr. Lind met Anna Moss on the quay. They walked up the hill to the "
    "old school, and talked for an hour about the price of wool. Nobody saw them leave again. "
)


def tidy(text):
    reader = Layout(dict.fromkeys(KNOWN, "X a"), {"Dr"})
    return "".join(part for part, _ in reader.tidy([text]))


@pytest.mark.parametrize("width", [10, 15, 22, 40, 72, 130, 300])
@pytest.mark.parametrize("spelling", [str, str.lower, str.upper])
def test_text_wrapped_at_any_width_runs_on(width, spelling):
    text = spelling(PROSE * 4).strip()
    assert tidy(textwrap.fill(text, width)) == text


def test_wrapped_text_with_neither_capitals_nor_stops_runs_on():
    text = PROSE.lower().replace(".", "").strip()
    assert tidy(textwrap.fill(text, 50)) == text


@pytest.mark.parametrize(
    "text",
    [
        "Two boats lie in the harbour\nSeven gulls sit on the wall\nOne man mends an old net",
        "two boats lie in the harbour\nseven gulls sit on the wall\none man mends an old net",
        "Две лодки стоят в гавани\nСемь чаек сидят на стене\nРыбак чинит старую сеть",
        "שתי סירות עוגנות בנמל\nשבעה שחפים על הקיר\nדייג מתקן רשת ישנה",
        "两条船停在港口里\n七只海鸥站在墙上\n一个人在修旧渔网",
        "Two boats lie in the harbour.\nSeven gulls sit on the wall.\nOne man mends an old net.",
        "- two boats in the harbour\n- seven gulls on the wall\n- one man with an old net.",
        "Shopping:\napples\npears\nplums",
        "News from the harbour\nThe ferry came in late.",
    ],
)
def test_lists_and_headings_keep_their_breaks(text):
    assert tidy(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They asked about the har-\nbour at noon.", "They asked about the harbour at noon."),
        ("They asked about some-\nthing at noon.", "They asked about something at noon."),
        ("They asked about a well-\nknown boat.", "They asked about a well-known boat."),
        ("They asked about the Lind-\nMoss boat.", "They asked about the Lind-Moss boat."),
        ("They asked about a har\xad\nbour at noon.", "They asked about a har\xadbour at noon."),
        ("One ex-mate met an ex-\nmate at noon.", "One ex-mate met an ex-mate at noon."),
        ("It is at example.org/old-\nnets today.", "It is at example.org/old-nets today."),
        ("Они долго шли к га-\nвани вдоль стены.", "Они долго шли к гавани вдоль стены."),
        (
            "They asked about it and Dr.\nLind told them.",
            "They asked about it and Dr. Lind told them.",
        ),
        ("两条船停在港口里，七只海\n鸥站在墙上。", "两条船停在港口里，七只海鸥站在墙上。"),
        ("두 척의 배가 항구에\n정박해 있다.", "두 척의 배가 항구에 정박해 있다."),
    ],
)
def test_what_a_wrapped_line_ends_in(text, expected):
    assert tidy(text) == expected


def test_nothing_invisible_stands_alone():
    text = "\ufeffThe\u200bcat \u200b\u2060 some\u200bthing\x07\n\u200b\n\ufeff\n\u200fsat\x1a"
    assert tidy(text).strip() == "The cat some\u200bthing\n\n\u200fsat"


@pytest.mark.parametrize("between", ["\n\n", "\n"])
def test_windows_do_not_change_the_layout(monkeypatch, between):
    text = between.join([textwrap.fill(PROSE, 40)] * 30)
    whole = tidy(text)
    monkeypatch.setattr(layout, "WINDOW", 1_000)
    assert tidy(text) == whole
