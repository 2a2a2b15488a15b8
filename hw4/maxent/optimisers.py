"""Ways to minimise Q from w = 0. Each takes an `Objective` and returns a `Fit`.

All stop by one rule. The penalty makes Q curve upwards by at least 2 · penalty in every direction,
so Q − Q* ≤ ‖∇Q‖² / (4 · penalty): a run ends once that bound is below `tolerance` · Q, or after
`iterations` steps. With no penalty there is no such bound, and the count decides.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize
from threadpoolctl import ThreadpoolController

from hw4.features import Design
from hw4.maxent.expectations import indicators
from hw4.maxent.model import Model
from hw4.objective import Evaluation, Objective
from hw4.system.arrays import Floats
from hw4.system.errors import Hw4Error
from hw4.system.threads import progress

COMMON_PREDICATES = 300
SAMPLED_EVENTS = 50_000

_libraries = cache(ThreadpoolController)


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A fitted model and how it was reached. `history` has a row for each iteration, from 0."""

    model: Model
    weights: Floats
    history: pd.DataFrame
    stop_reason: str

    @property
    def final(self) -> "pd.Series[float]":
        """The last row of the history."""
        return self.history.iloc[-1]

    def __repr__(self) -> str:
        return (
            f"<{len(self.weights):,} weights, Q = {self.final.objective:,.2f}: {self.stop_reason}>"
        )


class _Run:
    """One optimisation: it counts evaluations, records iterations and decides when to stop."""

    def __init__(self, objective: Objective, start: Floats | None, tolerance: float) -> None:
        self.objective, self.tolerance = objective, tolerance
        self.weights = np.zeros(objective.design.size) if start is None else start
        self.evaluations = 0
        self.latest: tuple[Floats, Evaluation] | None = None
        self.rows: list[dict[str, float]] = []
        self.converged = False
        self.started = time.perf_counter()

    def evaluate(self, weights: Floats) -> Evaluation:
        if self.latest is None or not np.array_equal(weights, self.latest[0]):
            self.latest = weights, self.objective(weights)
            self.evaluations += 1
        return self.latest[1]

    def accept(self, weights: Floats) -> Evaluation:
        at, self.weights = self.evaluate(weights), weights
        norm = float(np.linalg.norm(at.gradient))
        self.converged = norm**2 <= 4 * self.objective.penalty * self.tolerance * at.value
        self.rows.append(
            {
                "evaluations": self.evaluations,
                "objective": at.value,
                "neg_log_likelihood": at.neg_log_likelihood,
                "regularizer": at.regularizer,
                "gradient_norm": norm,
                "seconds": time.perf_counter() - self.started,
            }
        )
        return at

    def finish(self, iterations: int) -> Fit:
        if self.converged:
            reason = (
                f"the gradient proves Q to be within {self.tolerance:g} of its minimum, relatively"
            )
        elif len(self.rows) > iterations:
            reason = f"the limit of {iterations:,} iterations was reached"
        else:
            reason = "the line search could lower Q no further"
        history = pd.DataFrame(self.rows).rename_axis("iteration")
        return Fit(self.objective.design.model(self.weights), self.weights, history, reason)


def _preconditioner(objective: Objective) -> Callable[[Floats], Floats]:
    """A symmetric linear map, about (Q's curvature)^−½, from the search's variables to weights.

    A predicate's weights are all treated alike. Adding the same amount to each of them changes no
    probability, and unequal treatment would send the search wandering in that flat direction.
    """
    design, ridge = objective.design, 2 * objective.penalty
    owners = np.nonzero(design.kept)[0]
    frequency = np.bincount(design.rows.ravel(), minlength=len(design.kept))
    curvature = 0.15 * frequency**0.9  # less than linear, as common cases are predicted more surely
    scales = (curvature[owners] + ridge) ** -0.5

    # Common predicates that go together, as "the" does with its tag, make Q's narrowest valleys.
    complete = np.flatnonzero(design.kept.all(axis=1))
    common = complete[np.argsort(-frequency[complete], kind="stable")[:COMMON_PREDICATES]]
    # An odd stride, because the parser's events come in pairs.
    sample = design.rows[:: len(design.rows) // SAMPLED_EVENTS | 1]
    true = indicators(sample, len(design.kept))[:, common]
    together = (true.T @ true).toarray()
    lengths = np.sqrt(curvature[common] / together.diagonal().clip(1))
    values, vectors = np.linalg.eigh(together * np.outer(lengths, lengths))
    mixing = (vectors / np.sqrt(values + max(ridge, 1))) @ vectors.T
    mixed = np.searchsorted(owners, common)[:, None] + np.arange(design.kept.shape[1])

    def apply(variables: Floats) -> Floats:
        weights: Floats = scales * variables
        weights[mixed] = mixing @ variables[mixed]
        return weights

    return apply


def _with_scipy(
    objective: Objective,
    method: str,
    options: dict[str, float],
    *,
    start: Floats | None = None,
    tolerance: float = 1e-6,
    iterations: int = 2_000,
    preconditioned: bool = True,
) -> Fit:
    run = _Run(objective, start, tolerance)
    origin = run.weights

    def value_and_gradient(variables: Floats) -> tuple[float, Floats]:
        at = run.evaluate(origin + reshape(variables))
        return at.value, reshape(at.gradient)

    def after_iteration(variables: Floats) -> None:
        run.accept(origin + reshape(variables))
        step()
        if run.converged:
            raise StopIteration

    # BLAS threads spin between calls, and would take cores from the objective.
    with _libraries().limit(limits=1, user_api="blas"), progress("fitting") as step:
        reshape = _preconditioner(objective) if preconditioned else lambda variables: variables
        run.accept(origin)
        if not run.converged:
            settings: dict[str, Any] = {"method": method, "jac": True, "callback": after_iteration}
            settings["options"] = {"maxiter": iterations, "gtol": 0, **options}
            optimize.minimize(value_and_gradient, np.zeros(len(origin)), **settings)
    return run.finish(iterations)


def lbfgs(objective: Objective, **settings: Any) -> Fit:
    """SciPy's limited-memory BFGS. Settings: start, tolerance, iterations, preconditioned."""
    # With many weights, going through a long memory costs more than the evaluations that it saves.
    memory = 10 if objective.design.size < 100_000 else 5
    return _with_scipy(objective, "L-BFGS-B", {"ftol": 0, "maxcor": memory}, **settings)


def conjugate_gradient(objective: Objective, **settings: Any) -> Fit:
    """SciPy's Polak–Ribière conjugate gradient, with the settings of `lbfgs`."""
    return _with_scipy(objective, "CG", {}, **settings)


def gis(
    objective: Objective,
    *,
    start: Floats | None = None,
    tolerance: float = 1e-6,
    iterations: int = 100,
) -> Fit:
    """Generalized Iterative Scaling, with no correction feature (Curran and Clark 2003).

    Each step is log(observed / expected) / C, where no event fires more than C features.
    """
    design = objective.design
    if objective.penalty or not design.observed.all():
        raise Hw4Error("GIS needs a penalty of 0, and a cutoff of 1 or more")
    most = (design.rows < len(design.keys)).sum(axis=1).max(initial=1)
    run = _Run(objective, start, tolerance)
    with _libraries().limit(limits=1, user_api="blas"), progress("scaling", iterations) as step:
        at = run.accept(run.weights)
        while len(run.rows) <= iterations and not run.converged:
            at = run.accept(run.weights + np.log(design.observed / at.expected) / most)
            step()
    return run.finish(iterations)


def fit(
    design: Design, penalty: float, optimiser: Callable[..., Fit] = lbfgs, **settings: Any
) -> Fit:
    """The weights that minimise Q on these events. The settings go to the optimiser."""
    return optimiser(Objective(design, penalty), **settings)
