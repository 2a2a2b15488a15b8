"""The exact feature index: which features fire in training, how often, and which are kept."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from hw4.corpus import Bools, Floats, Ints
from hw4.features import ABSENT_CODE, Events, Plan, atoms_of, fill_keys, key_space
from hw4.jit import kernel
from hw4.model import Model
from hw4.threads import parallel


@dataclass(frozen=True, eq=False)
class Design:
    """Training events as row numbers in a (predicates × classes) grid of features.

    The grid has a row for each predicate with a kept feature, and an empty last row for all other
    predicates. A weight vector has one entry for each kept feature, in the grid's order.
    """

    events: Events
    keys: Ints  # of the grid's predicates, sorted
    rows: Ints  # events × templates
    kept: Bools  # the grid
    observed: Floats  # how often each kept feature fires
    seen: dict[str, int]  # by template, how many features fire at least once

    @classmethod
    def of(cls, events: Events, cutoff: int | Mapping[str, int] = 1) -> "Design":
        """Keep the features that fire at least `cutoff` times: one number, or one per template.

        A cutoff of 0 also keeps a seen predicate's features for the classes it never met.
        """
        templates, width = events.context.templates, len(events.classes)
        plan = events.context.plan
        all_keys = np.empty((len(templates), len(events)), np.uint64)
        _fill_all_keys(plan, events.table, events.places, key_space(plan), all_keys)

        def count(index: int) -> tuple[Ints, Ints, Ints, Ints, Ints, int]:
            template = templates[index]
            predicates, keys = pd.factorize(all_keys[index])
            fires = np.ones(len(events), bool)
            for atom in atoms_of(template):
                fires &= "." not in atom or events.codes(atom) != ABSENT_CODE
            cells, counts = np.unique(
                (predicates * width + events.outcomes)[fires], return_counts=True
            )
            enough = counts >= (cutoff[template] if isinstance(cutoff, Mapping) else cutoff)
            owners, classes = np.divmod(cells[enough], width)
            return predicates, keys, owners, classes, counts[enough], len(cells)

        counted = parallel(count, range(len(templates)))
        keys = np.unique(np.concatenate([keys[owners] for _, keys, owners, *_ in counted]))
        rows = np.empty((len(events), len(templates)), np.uint32)
        grid = np.zeros((len(keys) + 1, width), np.int32)
        for index, (predicates, own_keys, owners, classes, counts, _) in enumerate(counted):
            row_of = np.full(len(own_keys), len(keys), np.uint32)
            row_of[owners] = np.searchsorted(keys, own_keys[owners])
            rows[:, index] = row_of[predicates]
            grid[row_of[owners], classes] = counts
        kept = grid > 0
        kept[:-1] |= cutoff == 0
        seen = {template: found[-1] for template, found in zip(templates, counted, strict=True)}
        return cls(events, keys, rows, kept, grid[kept].astype(float), seen)

    @property
    def size(self) -> int:
        """The number of kept features."""
        return len(self.observed)

    def grid(self, weights: Floats) -> Floats:
        """The weights laid out as predicates × classes, with zeros for features not kept."""
        grid = np.zeros(self.kept.shape)
        grid[self.kept] = weights
        return grid

    def model(self, weights: Floats) -> Model:
        """The classifier with these weights."""
        flat = self.grid(weights).astype(np.float32).ravel()
        return Model(self.events.context, self.events.classes, flat, self.keys)

    def features(self) -> pd.DataFrame:
        """The template, value, class and count of each kept feature, in the order of weights."""
        names = np.empty((len(self.kept), 2), object)
        for template, rows in zip(self.events.context.templates, self.rows.T, strict=True):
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


def indicators(rows: Ints, width: int) -> "sparse.csr_array[np.float64]":
    """A matrix whose i-th row counts how often each column is named in `rows[i]`."""
    starts = np.arange(len(rows) + 1) * rows.shape[1]
    return sparse.csr_array((np.ones(rows.size), rows.ravel(), starts), (len(rows), width))


@kernel
def _fill_all_keys(plan: Plan, table: Ints, places: Ints, keys: Ints, all_keys: Ints) -> None:
    for event in range(len(places)):
        fill_keys(plan, table, places[event], keys)
        for template in range(len(plan.outputs)):
            all_keys[template, event] = keys[plan.outputs[template]]
