"""The regularised negative log likelihood and its gradient.

    Q(w)     = −Σ_i log P_w(y_i | x_i) + penalty · Σ_j w_j²      (a sum, not a mean; no ½)
    ∂Q/∂w_j  = expected_j − observed_j + 2 · penalty · w_j

where observed_j = Σ_i f_j(y_i, x_i) and expected_j = Σ_i E_w[f_j | x_i].
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from hw4.corpus import Floats, Ints
from hw4.design import Design, indicators
from hw4.errors import Hw4Error
from hw4.features import atoms_of
from hw4.jit import kernel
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
        height, width = design.kept.shape
        if width == 3:  # the parser's case, which is worth a path of its own
            self._expect, (rows, self._members) = _expect_of_three, _bundles(design)
        else:
            self._expect, rows = _expect, design.rows
            self._members = indicators(np.arange(height)[:, None], height)
        blocks = np.clip(len(rows) * width // MIN_BLOCK_CELLS, 1, MAX_BLOCKS)
        self._blocks = np.array_split(rows, blocks)

    def __call__(self, weights: Floats) -> Evaluation:
        grid = np.zeros(self.design.kept.shape)
        grid.ravel()[self._cells] = weights
        # exp w · f is a product of factors α = exp w, so an event needs no exp of its own.
        alphas = np.exp(np.asarray(self._members @ grid))

        def expect(rows: Ints) -> tuple[float, Floats]:
            totals = np.zeros(alphas.shape)
            return self._expect(rows, alphas, np.empty(alphas.shape[1]), totals), totals

        log_partitions, totals = zip(*parallel(expect, self._blocks), strict=True)
        expected = (self._members.T @ reduce(np.add, totals)).ravel()[self._cells]
        observed = self.design.observed
        return Evaluation(
            float(sum(log_partitions) - weights @ observed),
            float(self.penalty * (weights @ weights)),
            expected - observed + 2 * self.penalty * weights,
            expected,
        )


def _bundles(design: Design) -> tuple[Ints, "sparse.csr_array[np.float64]"]:
    """Each event's bundles, and a matrix of bundles × the predicates in them.

    A bundle is all that an event says of one place, such as the word and the tag of s0. Bundles
    recur, so adding up their weights beforehand leaves an event one row to visit for each place.
    """
    by_places: dict[frozenset[str], list[int]] = {}
    for index, template in enumerate(design.events.context.templates):
        places = frozenset(atom.partition(".")[0] for atom in atoms_of(template))
        by_places.setdefault(places, []).append(index)
    bias = by_places.pop(frozenset(), [])
    first, *others = by_places.values() or [[]]
    columns, members, count = [], [], 0
    for group in [bias + first, *others]:
        names = np.zeros(len(design.rows), np.int64)
        for index in group:
            if names.max(initial=0) >= 1 << 31:  # renumber, or the next product could overflow
                names = pd.factorize(names)[0]
            names = names * len(design.kept) + design.rows[:, index]
        bundles, distinct = pd.factorize(names)
        examples = np.empty(len(distinct), np.int64)
        examples[bundles] = np.arange(len(bundles))
        columns.append((count + bundles).astype(np.uint32))
        members.append(indicators(design.rows[examples][:, group], len(design.kept)))
        count += len(distinct)
    return np.column_stack(columns), sparse.vstack(members, "csr")


@kernel
def _expect(rows: Ints, alphas: Floats, p: Floats, totals: Floats) -> float:
    """Σ log Z_x. Each event's P(y | x) is added to its rows of `totals`."""
    log_partitions, empty_row = 0.0, len(alphas) - 1
    for event in range(len(rows)):
        for y in range(len(p)):
            p[y] = 1
        for row in rows[event]:
            if row != empty_row:
                for y in range(len(p)):
                    p[y] *= alphas[row, y]
        partition = 0.0
        for y in range(len(p)):
            partition += p[y]
        log_partitions += np.log(partition)
        for y in range(len(p)):
            p[y] *= 1 / partition
        for row in rows[event]:
            if row != empty_row:
                for y in range(len(p)):
                    totals[row, y] += p[y]
    return log_partitions


@kernel
def _expect_of_three(rows: Ints, alphas: Floats, p: Floats, totals: Floats) -> float:
    """`_expect` for three classes, whose probabilities fit in registers, so `p` is not used."""
    log_partitions, product = 0.0, 1.0
    for event in range(len(rows)):
        a = b = c = 1.0
        for column in range(rows.shape[1]):
            row = rows[event, column]
            a, b, c = a * alphas[row, 0], b * alphas[row, 1], c * alphas[row, 2]
        product *= a + b + c
        if not 1e-50 < product < 1e50:  # one logarithm serves many events
            log_partitions, product = log_partitions + np.log(product), 1.0
        share = 1 / (a + b + c)
        for column in range(rows.shape[1]):
            row = rows[event, column]
            totals[row, 0] += a * share
            totals[row, 1] += b * share
            totals[row, 2] += c * share
    return log_partitions + float(np.log(product))
