from itertools import product

import numpy as np
import pytest

from hw4 import assignment
from hw4.corpora.corpus import Corpus
from hw4.features import Design
from hw4.maxent.optimisers import conjugate_gradient, fit, gis, lbfgs
from hw4.maxent.templates import Extractor
from hw4.objective import Objective
from hw4.system.errors import Hw4Error
from hw4.tagging import ratnaparkhi, tagger


def design_of(words, tags, templates):
    corpus = Corpus.of([[word] for word in words], xpos=[[tag] for tag in tags])
    context = Extractor.of(templates, tagger.PLACES, corpus)
    return Design.of(tagger.events(corpus, context, corpus.column("tag")))


@pytest.fixture(scope="module")
def finite():
    """Every word has every tag, so the optimum is finite. From two to four features fire."""
    pairs = list(product(["ab", "ac", "bc", "Ab", "A-c", "b-b"], "XYZ"))
    repeated = np.repeat(pairs, np.random.default_rng(0).integers(1, 12, len(pairs)), axis=0)
    templates = ["this.prefix1", "this.suffix1", "this.has_upper", "this.has_hyphen"]
    return design_of(*repeated.T.tolist(), templates)


@pytest.fixture(scope="module")
def actions(twt):
    return assignment.design(twt.train[:100])


@pytest.mark.parametrize("optimiser", [lbfgs, conjugate_gradient, gis])
def test_one_template_and_no_penalty_give_relative_frequencies(optimiser):
    design = design_of("aaaabbbbb", "XXXYXXYYY", ["this.word"])
    found = fit(design, 0, optimiser).model.probabilities(design.events)
    np.testing.assert_allclose(found[[0, -1]], [[3 / 4, 1 / 4], [2 / 5, 3 / 5]], atol=1e-5)


def test_a_step_of_gis_worked_on_paper():
    # Two features fire on each word. X is observed 3 times and Y once, and each is expected twice.
    design = design_of("aaaa", "XXXY", ["bias", "this.word"])
    found = fit(design, 0, gis, iterations=1).weights
    np.testing.assert_allclose(found, np.log([3 / 2, 1 / 2] * 2) / 2)


def test_gis_never_goes_uphill(twt):
    history = fit(ratnaparkhi.design(twt.train[:150]), 0, gis, iterations=40).history
    assert len(history) == 41
    assert (np.diff(history["objective"]) < 0).all()


def test_gis_meets_lbfgs(finite):
    scaled = fit(finite, 0, gis, iterations=3_000, tolerance=1e-12)
    reference = fit(finite, 0, lbfgs, tolerance=1e-12)
    assert scaled.final.objective == pytest.approx(reference.final.objective, rel=1e-9)
    ours, theirs = (each.model.probabilities(finite.events) for each in (scaled, reference))
    np.testing.assert_allclose(ours, theirs, atol=1e-4)
    expected = Objective(finite, 0)(scaled.weights).expected
    np.testing.assert_allclose(expected, finite.observed, atol=1e-3)


def test_gis_refuses_features_that_it_would_send_to_minus_infinity(twt):
    with pytest.raises(Hw4Error, match="cutoff"):
        fit(assignment.design(twt.train[:5], cutoff=0), 0, gis)


@pytest.mark.parametrize("preconditioned", [False, True])
@pytest.mark.parametrize("optimiser", [lbfgs, conjugate_gradient])
@pytest.mark.parametrize("tolerance", [1e-2, 1e-6])
def test_a_run_ends_within_its_tolerance(actions, optimiser, preconditioned, tolerance):
    minimum = fit(actions, 10, tolerance=1e-12).final.objective
    found = fit(actions, 10, optimiser, tolerance=tolerance, preconditioned=preconditioned)
    assert "gradient proves" in found.stop_reason
    assert -1e-9 <= 1 - minimum / found.final.objective <= tolerance


@pytest.mark.parametrize("optimiser", [lbfgs, conjugate_gradient, gis])
def test_the_history_tells_what_happened(actions, optimiser):
    calls = []

    class Counted(Objective):
        def __call__(self, weights):
            calls.append(weights.copy())
            return super().__call__(weights)

    penalty = 0 if optimiser is gis else 10
    found = optimiser(Counted(actions, penalty), iterations=5)
    at = Objective(actions, penalty)(found.weights)
    assert "limit of 5 iterations" in found.stop_reason
    assert found.history.index.tolist() == list(range(6))
    assert not calls[0].any()
    assert found.final.evaluations == len(calls)
    assert found.final.neg_log_likelihood == pytest.approx(at.neg_log_likelihood)
    assert found.final.regularizer == pytest.approx(penalty * (found.weights**2).sum())
    assert found.final.gradient_norm == pytest.approx(np.linalg.norm(at.gradient))


def test_preconditioning_saves_half_of_the_evaluations(twt):
    design = assignment.design(twt.train)
    plain, preconditioned = (fit(design, 10, preconditioned=each) for each in (False, True))
    assert preconditioned.final.evaluations < plain.final.evaluations / 2


def test_a_warm_start_reaches_the_same_optimum_and_is_left_unchanged(actions):
    start = fit(actions, 11).weights
    before = start.copy()
    warm, cold = fit(actions, 10, start=start), fit(actions, 10)
    assert warm.final.objective == pytest.approx(cold.final.objective, rel=1e-6)
    assert warm.final.evaluations < cold.final.evaluations
    np.testing.assert_array_equal(start, before)
