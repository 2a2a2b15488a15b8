"""The pass over the training events that takes nearly all the time of Q and its gradient."""

from collections.abc import Sequence
from functools import reduce
from operator import iadd

import numpy as np
import pandas as pd
from scipy import sparse

from hw4.maxent.templates import atoms_of
from hw4.system.arrays import Floats, Ints
from hw4.system.jit import kernel
from hw4.system.threads import parallel

# The events are cut the same way on every machine, so sums are rounded the same way.
MAX_BLOCKS = 4
MIN_BLOCK_CELLS = 100_000
TINY = 1e-200  # a smaller product of factors may have lost its digits


class Expectations:
    """Sums over events, where `rows[i, j]` is the row of a grid for template j in event i."""

    def __init__(self, rows: Ints, templates: Sequence[str], shape: tuple[int, ...]) -> None:
        height, classes = shape
        self._expect, self._members = _expect, None
        if classes == 3:  # the parser's case, which is worth a path of its own
            self._expect, (rows, self._members) = (
                _expect_of_three,
                _bundles(rows, templates, height),
            )
        self._uses = np.bincount(rows.ravel())
        blocks = np.clip(len(rows) * classes // MIN_BLOCK_CELLS, 1, MAX_BLOCKS)
        self._blocks = np.array_split(rows, blocks)

    def __call__(self, weights: Floats) -> tuple[float, Floats]:
        """Σ_i log Z_x_i and the grid of Σ_i E_w[f | x_i]. The grid of weights may be changed."""
        # exp w · f is a product of factors α = exp w, so an event needs no exp of its own. Taking
        # out each row's largest weight changes no probability, and leaves no factor above 1.
        logs = weights if self._members is None else np.asarray(self._members @ weights)
        tops = np.empty(len(logs))
        _lower(logs, tops)
        alphas = np.exp(logs)

        def expect(rows: Ints) -> tuple[float, Floats]:
            totals = np.zeros(alphas.shape)
            return self._expect(rows, logs, alphas, np.empty(alphas.shape[1]), totals), totals

        log_partitions, totals = zip(*parallel(expect, self._blocks), strict=True)
        expected = reduce(iadd, totals)
        expected = expected if self._members is None else self._members.T @ expected
        return float(sum(log_partitions) + self._uses @ tops[: len(self._uses)]), expected


def indicators(rows: Ints, width: int) -> "sparse.csr_array[np.float64]":
    """A matrix whose i-th row counts how often each column is named in `rows[i]`."""
    starts = np.arange(len(rows) + 1) * rows.shape[1]
    return sparse.csr_array((np.ones(rows.size), rows.ravel(), starts), (len(rows), width))


def _bundles(
    rows: Ints, templates: Sequence[str], height: int
) -> tuple[Ints, "sparse.csr_array[np.float64]"]:
    """Each event's bundles, and a matrix of bundles × the predicates in them.

    A bundle is all that an event says of one place, such as the word and the tag of s0. Bundles
    recur, so adding up their weights beforehand leaves an event one row to visit for each place.
    """
    by_places: dict[frozenset[str], list[int]] = {}
    for index, template in enumerate(templates):
        places = frozenset(atom.partition(".")[0] for atom in atoms_of(template))
        by_places.setdefault(places, []).append(index)
    bias = by_places.pop(frozenset(), [])
    first, *others = by_places.values() or [[]]
    columns, members, count = [], [], 0
    for group in [bias + first, *others]:
        names = np.zeros(len(rows), np.int64)
        for index in group:
            if names.max(initial=0) >= 1 << 31:  # renumber, or the next product could overflow
                names = pd.factorize(names)[0]
            names = names * height + rows[:, index]
        bundles, distinct = pd.factorize(names)
        examples = np.empty(len(distinct), np.int64)
        examples[bundles] = np.arange(len(bundles))
        columns.append((count + bundles).astype(np.uint32))
        members.append(indicators(rows[examples][:, group], height))
        count += len(distinct)
    return np.column_stack(columns), sparse.vstack(members, "csr")


@kernel
def _lower(logs: Floats, tops: Floats) -> None:
    """Take each row's largest value out of it, and into `tops`."""
    for row in range(len(logs)):
        top = logs[row, 0]
        for y in range(logs.shape[1]):
            top = max(top, logs[row, y])
        for y in range(logs.shape[1]):
            logs[row, y] -= top
        tops[row] = top


@kernel
def _rescued(rows: Ints, logs: Floats, p: Floats) -> float:
    """For an event whose products underflow: set `p` to them over the largest, and give its log."""
    top = -np.inf
    for y in range(len(p)):
        p[y] = 0
        for row in rows:
            p[y] += logs[row, y]
        top = max(top, p[y])
    for y in range(len(p)):
        p[y] = np.exp(p[y] - top)
    return top


@kernel
def _expect(rows: Ints, logs: Floats, alphas: Floats, p: Floats, totals: Floats) -> float:
    """Σ log Z_x. Each event's P(y | x) is added to its rows of `totals`."""
    log_partitions, empty_row = 0.0, len(alphas) - 1
    for event in range(len(rows)):
        for y in range(len(p)):
            p[y] = 1
        for row in rows[event]:
            if row != empty_row:
                for y in range(len(p)):
                    p[y] *= alphas[row, y]
        while True:
            partition = 0.0
            for y in range(len(p)):
                partition += p[y]
            if not partition < TINY:
                break
            log_partitions += _rescued(rows[event], logs, p)
        log_partitions += np.log(partition)
        for y in range(len(p)):
            p[y] *= 1 / partition
        for row in rows[event]:
            if row != empty_row:
                for y in range(len(p)):
                    totals[row, y] += p[y]
    return log_partitions


@kernel
def _expect_of_three(rows: Ints, logs: Floats, alphas: Floats, p: Floats, totals: Floats) -> float:
    """`_expect` for three classes, whose probabilities fit in registers."""
    log_partitions, product = 0.0, 1.0
    for event in range(len(rows)):
        a = b = c = 1.0
        for column in range(rows.shape[1]):
            row = rows[event, column]
            a, b, c = a * alphas[row, 0], b * alphas[row, 1], c * alphas[row, 2]
        if a + b + c < TINY:
            log_partitions += _rescued(rows[event], logs, p)
            a, b, c = p[0], p[1], p[2]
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
