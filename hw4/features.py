"""The handout's features, counted and pruned.

    f_y′(y, x)      = δ_y′(y)                for each action y′
    f_j,y′,x′(y, x) = δ_y′(y) · δ_x′(x_j)    for each component j, action y′ and value x′

A template, such as "s0.word", names a component j. The template "bias" has the same value in every
context, so it gives the first kind of feature. We lay the features out as a grid, with a row for
each pair (j, x′) and a column for each y′.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from hw4.maxent.model import Model
from hw4.maxent.templates import Events
from hw4.system.arrays import Bools, Floats, Ints
from hw4.system.threads import parallel


class _Counts(NamedTuple):
    """One component's features that fire at all: each is an (x′, y′), with its count."""

    x: Ints
    y: Ints
    times: Ints


def _count(x_j: Ints, y: Ints, classes: int) -> _Counts:
    """How often each value of a component goes with each class."""
    numbers, values = pd.factorize(x_j)
    pairs, times = np.unique(numbers * classes + y, return_counts=True)
    return _Counts(values[pairs // classes], pairs % classes, times)


@dataclass(frozen=True, eq=False)
class Design:
    """The features that pass the cutoff, and where they fire in training.

    Only a pair (j, x′) with a kept feature has a row in the grid; all others share an empty last
    row. The vector w has a weight for each kept feature, in the grid's order.
    """

    events: Events
    keys: Ints  # the number that stands for each row's (j, x′), in ascending order
    rows: Ints  # rows[i, j] is the row of component j's value in event i
    kept: Bools  # the grid
    cells: Ints  # where each kept feature is in the flattened grid
    observed: Floats  # Σ_i f(y_i, x_i) for each kept feature
    seen: dict[str, int]  # by template, how many features fire at least once

    @classmethod
    def of(cls, events: Events, cutoff: int | Mapping[str, int] = 1) -> "Design":
        """Keep the features that fire at least `cutoff` times: one number, or one per template.

        A cutoff of 0 also keeps a seen value's features for the classes that it never met.
        """
        templates, classes = events.extractor.templates, len(events.classes)
        x, y = events.keys(), events.outcomes  # x[j, i] is component j of event i

        def count_and_prune(j: int) -> tuple[_Counts, int]:
            present = events.has_value(templates[j])
            counts = _count(x[j, present], y[present], classes)
            enough = counts.times >= (
                cutoff[templates[j]] if isinstance(cutoff, Mapping) else cutoff
            )
            return _Counts(*(column[enough] for column in counts)), len(enough)

        pruned, seen = zip(*parallel(count_and_prune, range(len(templates))), strict=True)
        keys = np.unique(np.concatenate([counts.x for counts in pruned]))
        grid = np.zeros((len(keys) + 1, classes), np.int32)
        for counts in pruned:
            grid[np.searchsorted(keys, counts.x), counts.y] = counts.times
        kept = grid > 0
        kept[:-1] |= cutoff == 0
        rows = np.column_stack(parallel(lambda x_j: _rows(x_j, keys), list(x)))
        cells, by_template = np.flatnonzero(kept), dict(zip(templates, seen, strict=True))
        return cls(events, keys, rows, kept, cells, grid[kept].astype(float), by_template)

    @property
    def size(self) -> int:
        """The number of kept features."""
        return len(self.observed)

    def grid(self, weights: Floats) -> Floats:
        """The weights laid out as the grid, with zeros for features not kept."""
        grid = np.zeros(self.kept.shape)
        grid.ravel()[self.cells] = weights
        return grid

    def model(self, weights: Floats) -> Model:
        """The classifier with these weights."""
        flat = self.grid(weights).astype(np.float32).ravel()
        return Model(self.events.extractor, self.events.classes, flat, self.keys)

    def features(self) -> pd.DataFrame:
        """The template, value, class and count of each kept feature, in the order of weights."""
        names = np.empty((len(self.kept), 2), object)
        for template, rows in zip(self.events.extractor.templates, self.rows.T, strict=True):
            used, examples = np.unique(rows, return_index=True)
            names[used, 0], names[used, 1] = template, self.events.values(template, examples)
        rows, classes = np.nonzero(self.kept)
        return pd.DataFrame(
            {
                "template": names[rows, 0],
                "value": names[rows, 1],
                "class": np.array(self.events.classes)[classes],
                "count": self.observed.astype(int),
            }
        )


def _rows(x_j: Ints, keys: Ints) -> Ints:
    """The row of each value, or the empty last row."""
    numbers, values = pd.factorize(x_j)
    rows = np.where(
        np.isin(values, keys, assume_unique=True), np.searchsorted(keys, values), len(keys)
    )
    found: Ints = rows.astype(np.uint32)[numbers]
    return found
