"""Choices among options that share classes, against sums in NumPy."""

import numpy as np

from hw4.maxent import online, shortlist
from hw4.maxent.templates import Events, Extractor, Places

OPTIONS = [["a"], ["a", "x"], ["b", "x"], ["b", "y", "z"], ["a", "y"]]
CLASSES = ("a", "b", "x", "y", "z")
ROWS = shortlist.rows(OPTIONS, {name: n for n, name in enumerate(CLASSES)})
MEMBERS = np.array([[name in option for name in CLASSES] for option in OPTIONS])
SCHEDULE = online.Schedule(epochs=1, rate=0.3)


def events_of(places, outcomes):
    extractor = Extractor.with_values(["clue"], Places((), ("clue", *shortlist.NUMBERS)), {})
    places, outcomes = np.array(places, np.int32), np.array(outcomes, np.int32)
    return Events(extractor, CLASSES, np.zeros((2, 0), np.int32), places, outcomes, outcomes)


def test_one_step_is_the_gradient_among_the_events_own_options():
    events = events_of([[0, 1, 4, -1]], [2])
    model = shortlist.fit(events, ROWS, 0, SCHEDULE, 0, np.array([0]))
    slope = MEMBERS[1:4].mean(axis=0) - MEMBERS[2]
    step = -0.3 * slope / np.sqrt(1 + slope**2)
    np.testing.assert_allclose(model.explain(events, 0).iloc[0], step, atol=1e-3)


def test_the_choice_has_the_highest_sum_of_its_classes():
    random = np.random.default_rng(0)
    firsts = random.integers(0, 5, 300)
    ends = random.integers(firsts + 1, 6)
    places = np.column_stack([random.integers(0, 9, 300), firsts, ends, firsts])
    events = events_of(places, random.integers(firsts, ends))
    model = shortlist.fit(events, ROWS, 0, SCHEDULE, 0, np.arange(300))
    chosen = shortlist.choose(model, ROWS, events.table, events.places, np.array([0, 100, 300]))
    for event, (first, end) in enumerate(zip(firsts, ends, strict=True)):
        sums = MEMBERS @ model.explain(events, event).iloc[0].to_numpy()
        assert first <= chosen[event] < end
        assert sums[chosen[event]] > sums[first:end].max() - 1e-5
    assert events.places[101:, shortlist.BEFORE].tolist() == chosen[100:-1].tolist()
    assert events.places[100, shortlist.BEFORE] == -1
