from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from hw4 import Classifier, Hw4Error

CONTEXTS = [("eat", "fork"), ("eat", "sauce"), ("cut", "fork"), ("cook", "sauce")]
OUTCOMES = ["verb", "noun", "verb", "noun"]


def by_definition(contexts, outcomes, penalty, cutoff, asked):
    """P(y | x) from dense indicator features and a search that is given no gradient."""

    def firing(x, y):
        return [(y,), *((y, place, value) for place, value in enumerate(x))]

    counts = Counter(f for x, y in zip(contexts, outcomes, strict=True) for f in firing(x, y))
    kept, classes = [f for f in counts if counts[f] >= cutoff], list(dict.fromkeys(outcomes))

    def dense(rows):
        return np.array([[[f in firing(x, y) for f in kept] for y in classes] for x in rows], float)

    design, right = dense(contexts), (range(len(outcomes)), [*map(classes.index, outcomes)])
    best = minimize(
        lambda w: penalty * w @ w - log_softmax(design @ w, axis=1)[right].sum(),
        np.zeros(len(kept)),
    )
    return softmax(dense(asked) @ best.x, axis=1)


@pytest.mark.parametrize(("classes", "penalty", "cutoff"), [(2, 1, 1), (3, 0.1, 5), (6, 3, 2)])
def test_probabilities_are_those_of_the_stated_objective(classes, penalty, cutoff):
    random = np.random.default_rng(classes)
    contexts = [tuple(row) for row in random.integers(4, size=(60, 3)).tolist()]
    outcomes = [f"y{(a + b * random.integers(2)) % classes}" for a, b, _ in contexts]
    asked = [*contexts, (9, 0, 9), (9, 9, 9)]
    found = Classifier(penalty, cutoff).fit(contexts, outcomes).predict_proba(asked)
    assert list(found.columns) == list(dict.fromkeys(outcomes))
    expected = by_definition(contexts, outcomes, penalty, cutoff, asked)
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_with_hardly_any_penalty_probabilities_are_relative_frequencies():
    found = Classifier(1e-6).fit([("a",)] * 4 + [("b",)] * 5, "xxxy" + "xyyyy")
    expected = [[3 / 4, 1 / 4], [1 / 5, 4 / 5]]
    np.testing.assert_allclose(found.predict_proba([("a",), ("b",)]), expected, atol=2e-3)


def test_values_and_classes_may_be_anything_hashable():
    contexts, outcomes = [(None,), (1,), ("1",), ((1, 2),), ("",)], [1, "1", None, (0, 1), ""]
    assert Classifier(0.01).fit(contexts, outcomes).predict(contexts) == outcomes


def test_a_pair_in_one_place_is_a_conjunction():
    pairs, outcomes = [(0, 0), (0, 1), (1, 0), (1, 1)], [False, True, True, False]
    apart = Classifier().fit(pairs, outcomes).predict_proba(pairs)
    np.testing.assert_allclose(apart, 0.5, atol=1e-3)
    joined = [(pair,) for pair in pairs]
    assert Classifier().fit(joined, outcomes).predict(joined) == outcomes


@pytest.mark.parametrize("form", [pd.DataFrame, np.array, iter])
def test_contexts_may_come_in_other_forms(form):
    assert Classifier().fit(form(CONTEXTS), iter(OUTCOMES)).predict(form(CONTEXTS)) == OUTCOMES


def test_missing_numbers_are_one_value():
    frame = pd.DataFrame({"x": [1, 2, 3, 4, np.nan, np.nan]})
    assert Classifier(0.1).fit(frame, "aaaabb").predict(frame) == list("aaaabb")


def test_a_frames_columns_are_found_by_name():
    frame = pd.DataFrame({"subject": list("aabb"), "object": list("bbaa")})
    classifier = Classifier().fit(frame, "xxyy")
    assert classifier.predict(frame[["object", "subject"]].assign(note=1)) == list("xxyy")
    assert classifier.predict([("a", "b")]) == ["x"]
    with pytest.raises(Hw4Error, match=r"absent: \['object'\]"):
        classifier.predict(frame.rename(columns={"object": "verb"}))


def test_only_values_that_can_pass_the_cutoff_count_towards_the_limit():
    contexts = [(row, row % 2) for row in range(20_000)]
    outcomes = [row % 3_000 if row < 3_000 else row % 2 for row in range(20_000)]
    with pytest.raises(Hw4Error, match="20,002 values and 3,000 classes"):
        Classifier().fit(contexts, outcomes)
    assert Classifier(1e4, cutoff=2).fit(contexts, outcomes).predict(contexts[:2]) == [0, 1]


def test_a_frames_probabilities_keep_its_index():
    frame = pd.DataFrame(CONTEXTS, index=[7, 5, 3, 1])
    found = Classifier().fit(frame, OUTCOMES).predict_proba(frame)
    assert found.idxmax(axis=1).to_dict() == dict(zip(frame.index, OUTCOMES, strict=True))


def test_a_second_fit_forgets_the_first():
    classifier = Classifier().fit(CONTEXTS, OUTCOMES).fit([("fork",)], ["only"])
    assert classifier.predict([("sauce",)]) == ["only"]
    assert classifier.predict([]) == []


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: Classifier().predict(CONTEXTS), "fitted first"),
        (lambda: Classifier().fit([], []), "0 contexts"),
        (lambda: Classifier().fit(CONTEXTS, OUTCOMES[:3]), "4 contexts and 3 classes"),
        (lambda: Classifier().fit(["ab", "cd"], "xy"), "must be a tuple"),
        (lambda: Classifier().fit([("a",), ("a", "b")], "xy"), "every context must have"),
        (lambda: Classifier().fit(CONTEXTS, OUTCOMES).predict([("eat",)]), "must have 2 values"),
        (lambda: Classifier().fit(CONTEXTS, pd.Series([1, None, None, 2])), "NaN in 2 of"),
        (lambda: Classifier().fit(CONTEXTS, ["a", "b", "a", pd.NA]), "NaN in 1 of"),
        (lambda: Classifier(penalty=-1).fit(CONTEXTS, OUTCOMES), "penalty|λ"),
    ],
)
def test_misuse_is_explained(misuse, message):
    with pytest.raises(Hw4Error, match=message):
        misuse()
