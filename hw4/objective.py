"""The regularised negative log likelihood and its gradient.

    Q(w)     = −Σ_i log P_w(y_i | x_i) + penalty · Σ_j w_j²      (a sum, not a mean; no ½)
    ∂Q/∂w_j  = expected_j − observed_j + 2 · penalty · w_j

where observed_j = Σ_i f_j(y_i, x_i) and expected_j = Σ_i E_w[f_j | x_i].
"""

from typing import NamedTuple

import numpy as np

from hw4.corpus import Floats, Ints
from hw4.design import Design
from hw4.errors import Hw4Error
from hw4.jit import kernel
from hw4.model import FEW_CLASSES
from hw4.threads import parallel

# The events are cut the same way on every machine, so sums are rounded the same way.
MAX_BLOCKS = 4
MIN_BLOCK_CELLS = 100_000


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
        self._cells = np.flatnonzero(design.kept)
        width = design.kept.shape[1]
        blocks = np.clip(len(design.rows) * width // MIN_BLOCK_CELLS, 1, MAX_BLOCKS)
        self._blocks = np.array_split(design.rows, blocks)
        self._few_classes = (0,) * width if width <= FEW_CLASSES else ()

    def __call__(self, weights: Floats) -> Evaluation:
        # exp w · f is a product of factors α = exp w: one exp per feature, and none per event.
        alphas = np.ones(self.design.kept.shape)
        alphas.ravel()[self._cells] = np.exp(weights)

        def expect(rows: Ints) -> tuple[float, Floats]:
            expected, partitions = np.zeros(alphas.shape), np.empty(len(rows))
            _expect(
                rows, alphas, self._few_classes, np.empty(alphas.shape[1]), partitions, expected
            )
            return np.log(partitions).sum(), expected.ravel()[self._cells]

        parts = parallel(expect, self._blocks)
        log_partitions = sum(part[0] for part in parts)
        expected = np.sum([part[1] for part in parts], axis=0)
        observed = self.design.observed
        return Evaluation(
            float(log_partitions - weights @ observed),
            float(self.penalty * weights @ weights),
            expected - observed + 2 * self.penalty * weights,
            expected,
        )


@kernel
def _expect(
    rows: Ints,
    alphas: Floats,
    few_classes: tuple[int, ...],
    p: Floats,
    partitions: Floats,
    expected: Floats,
) -> None:
    """Set each event's Z_x, and add its P(y | x) to the features that fire on (y, x)."""
    # A tuple's length is known when compiling, which lets a loop over three classes be unrolled.
    width, empty_row = len(few_classes) or len(p), len(alphas) - 1
    for event in range(len(rows)):
        for y in range(width):
            p[y] = 1
        for template in range(rows.shape[1]):
            row = rows[event, template]
            if len(few_classes) or row != empty_row:
                for y in range(width):
                    p[y] *= alphas[row, y]
        partition = 0.0
        for y in range(width):
            partition += p[y]
        partitions[event] = partition
        for y in range(width):
            p[y] *= 1 / partition
        for template in range(rows.shape[1]):
            row = rows[event, template]
            if len(few_classes) or row != empty_row:
                for y in range(width):
                    expected[row, y] += p[y]
