import math

import pandas as pd
import pytest

from hw4.report import tables, wording
from hw4.scores import Estimate
from hw4.system.errors import Hw4Error


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        (25540, "25,540"),
        (131150.94, "131,150.9"),
        (-0.86304, "−0.863"),
        (1.2e-7, "1.2 × 10⁻⁷"),
        (math.nan, "–"),
        (math.inf, "∞"),
    ],
)
def test_numbers_get_sensible_digits(value, printed):
    assert wording.number(value) == printed


@pytest.mark.parametrize(
    ("gain", "words"),
    [
        ((0.008, 0.004, 0.012), "better by 0.8 points"),
        ((-0.008, -0.012, -0.004), "worse by 0.8 points"),
        ((0.0004, 0.0002, 0.0006), "better by 0.04 points"),
        ((0.001, -0.002, 0.004), "not clearly different"),
        ((0, 0, 0), "not clearly different"),
        ((math.nan,) * 3, "not measurable"),
    ],
)
def test_the_interval_decides_the_verdict(gain, words):
    assert wording.verdict(Estimate(*gain)) == words


@pytest.mark.parametrize("word", ["כלב", "ئىت"])
def test_only_right_to_left_words_are_isolated(word):
    assert wording.text(word) == f"\u2068{word}\u2069"
    assert wording.text("köpek") == "köpek"


def test_a_count_agrees_with_its_noun():
    assert [wording.count(n, "word") for n in (0, 1, 2001.0)] == [
        "0 words",
        "1 word",
        "2,001 words",
    ]


def test_a_table_formats_each_kind_of_column():
    frame = pd.DataFrame(
        {
            "words": [204578, 25],
            "unseen": [math.nan, 0.08],
            "UAS": [Estimate(0.649, 0.64, 0.658), None],
            "gain": [None, Estimate(0.001, -0.002, 0.004)],
        },
        index=pd.Index([0.01, 1000], name="penalty"),
    )
    assert tables.markdown(frame, ["unseen"], ["gain"], {}, []).splitlines() == [
        "| penalty | words | unseen (%) | UAS (%) | gain (points) |",
        "| :-- | --: | --: | --: | --: |",
        r"| 0\.01 | 204\,578 | – | 64\.9 \(64\.0–65\.8\) | – |",
        r"| 1\,000 | 25 | 8\.0 | – | \+0\.1 \(−0\.2 to \+0\.4\) |",
    ]


def test_a_misspelt_column_is_refused():
    with pytest.raises(Hw4Error, match="no column 'uas'"):
        tables.markdown(pd.DataFrame({"UAS": [0.5]}), ["uas"], [], {}, [])
