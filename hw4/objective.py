"""What training minimises, in the handout's symbols. Its penalty is 10.

    Q(w)       = −log L(w) + R(w)
    R(w)       = penalty · Σ_j w_j²
    log L(w)   = Σ_i log P_w(y_i | x_i)  =  w · Σ_i f(y_i, x_i) − Σ_i log Z_x_i(w)
    ∂ log L/∂w = Σ_i f(y_i, x_i) − Σ_i E_w[f | x_i]  =  observed − expected

These are sums, not means, and R has no ½. Chapter 2 writes out the sums over i in plain NumPy.
"""

from typing import NamedTuple

import numpy as np

from hw4.features import Design
from hw4.maxent.expectations import Expectations
from hw4.system.arrays import Floats
from hw4.system.errors import Hw4Error


class Evaluation(NamedTuple):
    """Q's two terms at one weight vector, with its gradient and the expected feature counts."""

    neg_log_likelihood: float
    regularizer: float
    gradient: Floats
    expected: Floats

    @property
    def value(self) -> float:
        """Q."""
        return self.neg_log_likelihood + self.regularizer


class Objective:
    """Q on one set of training events, as a function of the weights."""

    def __init__(self, design: Design, penalty: float) -> None:
        if not 0 <= penalty < np.inf:
            raise Hw4Error(f"the penalty must be zero or more, not {penalty}")
        self.design, self.penalty = design, penalty
        templates = design.events.extractor.templates
        self._sum_over_events = Expectations(design.rows, templates, design.kept.shape)

    def __call__(self, w: Floats) -> Evaluation:
        sum_of_log_z, grid = self._sum_over_events(self.design.grid(w))
        observed, expected = self.design.observed, grid.take(self.design.cells)
        return Evaluation(
            neg_log_likelihood=float(sum_of_log_z - w @ observed),
            regularizer=float(self.penalty * (w @ w)),
            gradient=expected - observed + 2 * self.penalty * w,
            expected=expected,
        )
