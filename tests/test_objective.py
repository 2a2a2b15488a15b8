import math

import numpy as np
import pytest
from scipy import special

from hw4 import assignment
from hw4.corpora.corpus import Corpus
from hw4.maxent.expectations import indicators
from hw4.objective import Objective
from hw4.system.errors import Hw4Error
from hw4.tagging import ratnaparkhi


@pytest.fixture(scope="module", params=["three actions", "many templates", "many tags"])
def design(request, twt):
    if request.param == "three actions":
        return assignment.design(twt.train[:40], cutoff=2)
    if request.param == "many templates":  # large bundles, and no bias
        affixes = [f"s0.{end}{n}" for end in ("prefix", "suffix") for n in (1, 2, 3, 4)]
        templates = [*affixes, "s0.word", "s0.tag", "s1.tag+s0.tag", "s1.word+s0.tag", "b0.tag"]
        return assignment.design(twt.train[:40], templates, cutoff=2)
    return ratnaparkhi.design(twt.train[:400])


@pytest.fixture
def w(design):
    return np.random.default_rng(0).normal(0, 0.5, design.size)


def test_a_case_worked_on_paper():
    # SHIFT SHIFT LEFT RIGHT, with α = 2, 1, 1: the probabilities are ½, ¼ and ¼.
    design = assignment.design(Corpus.of([["dogs", "bark"]], [[2, 0]]), ["bias"], cutoff=1)
    at = Objective(design, 10)(np.array([math.log(2), 0, 0]))
    assert at.neg_log_likelihood == pytest.approx(math.log(2 * 2 * 4 * 4))
    assert at.regularizer == pytest.approx(10 * math.log(2) ** 2)
    assert at.value == pytest.approx(math.log(64) + 10 * math.log(2) ** 2)
    assert at.expected == pytest.approx([2, 1, 1])
    assert at.gradient == pytest.approx([20 * math.log(2), 0, 0])


def test_with_no_weights_every_class_is_equally_likely(design):
    at = Objective(design, 10)(np.zeros(design.size))
    assert at.value == pytest.approx(len(design.events) * math.log(len(design.events.classes)))


def test_the_likelihood_is_that_of_the_models_own_probabilities(design, w):
    events = design.events
    right = design.model(w).probabilities(events)[np.arange(len(events)), events.outcomes]
    assert Objective(design, 3)(w).neg_log_likelihood == pytest.approx(-np.log(right).sum(), 1e-5)


@pytest.mark.parametrize("penalty", [0, 10])
def test_the_gradient_agrees_with_finite_differences(design, w, penalty):
    objective, random, step = Objective(design, penalty), np.random.default_rng(1), 1e-5
    gradient = objective(w).gradient
    axes = [np.arange(design.size) == j for j in random.choice(design.size, 15)]
    for direction in [*axes, *random.normal(size=(5, design.size))]:
        rise = objective(w + step * direction).value - objective(w - step * direction).value
        assert rise / (2 * step) == pytest.approx(gradient @ direction, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("penalty", [-1, math.nan, math.inf])
def test_a_bad_penalty_is_refused(design, penalty):
    with pytest.raises(Hw4Error, match="penalty"):
        Objective(design, penalty)


@pytest.mark.parametrize("size", [110, 5_000])
def test_huge_weights_give_the_q_of_the_formula(design, w, size):
    for weights in np.full(design.size, float(size)), size * w:
        scores = design.grid(weights)[design.rows].sum(axis=1)
        logs = special.log_softmax(scores, axis=1)
        at = Objective(design, 0)(weights)
        right = logs[np.arange(len(logs)), design.events.outcomes]
        assert at.value == pytest.approx(-right.sum(), rel=1e-9)
        expected = indicators(design.rows, len(design.kept)).T @ np.exp(logs)
        np.testing.assert_allclose(at.expected, expected[design.kept], atol=1e-6)
