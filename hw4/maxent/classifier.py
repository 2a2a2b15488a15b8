"""The maximum-entropy core for any task whose contexts are tuples."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Self

import numpy as np
import pandas as pd

from hw4.features import Design
from hw4.maxent import optimisers
from hw4.maxent.templates import BIAS, Events, Extractor, Places
from hw4.system.arrays import Ints
from hw4.system.errors import Hw4Error

Contexts = Iterable[Sequence[Hashable]] | pd.DataFrame


class Classifier:
    """P(y | x) ∝ exp Σ w, fitted by L-BFGS to minimise −Σ log P(y | x) + penalty · Σ w².

    A feature is a class alone, or a class with the value at one place of the context. Those that
    fire fewer than `cutoff` times are dropped. After `fit`, `classes` lists the classes in the
    order in which they first came, and `result` has the weights and the course of the search.
    """

    def __init__(self, penalty: float = 1.0, cutoff: int = 1) -> None:
        self.penalty, self.cutoff = penalty, cutoff
        self.classes: list[Hashable] = []

    def __repr__(self) -> str:
        return f"Classifier(penalty={self.penalty}, cutoff={self.cutoff})"

    def fit(self, contexts: Contexts, outcomes: Iterable[Hashable]) -> Self:
        """Learn from tuples of equal length, and the right class for each."""
        rows, outcomes = _rows(contexts), list(outcomes)
        if not 0 < len(rows) == len(outcomes):
            raise Hw4Error(
                f"fitting needs contexts, and a class for each: there are {len(rows):,} contexts "
                f"and {len(outcomes):,} classes"
            )
        codes, classes = [_numbered(v) for v in zip(*rows, strict=False)], _numbered(outcomes)
        names = tuple(f"x{place}" for place in range(len(codes)))
        context = Extractor.with_values([BIAS, *names], Places((), names), {})
        right = [classes[outcome] for outcome in outcomes]
        events = _events(context, list(classes), _coded(rows, codes), right)
        self.result = optimisers.fit(Design.of(events, self.cutoff), self.penalty)
        self.classes, self._codes = list(classes), codes
        return self

    def predict_proba(self, contexts: Contexts) -> pd.DataFrame:
        """P(y | x), with a row for each context and a column for each class."""
        if not self.classes:
            raise Hw4Error("the classifier must be fitted first")
        model, places = self.result.model, _coded(_rows(contexts), self._codes)
        events = _events(model.extractor, self.classes, places, [0] * len(places))
        columns = pd.Index(self.classes, dtype=object, tupleize_cols=False)
        index = contexts.index if isinstance(contexts, pd.DataFrame) else None
        return pd.DataFrame(model.probabilities(events), index, columns)

    def predict(self, contexts: Contexts) -> list[Hashable]:
        """The most probable class of each context."""
        return [self.classes[y] for y in self.predict_proba(contexts).to_numpy().argmax(axis=1)]


def _rows(contexts: Contexts) -> list[Sequence[Hashable]]:
    if isinstance(contexts, pd.DataFrame):
        contexts = contexts.itertuples(index=False, name=None)
    rows = list(contexts)
    for row in rows:
        if not isinstance(row, tuple | list | np.ndarray):
            raise Hw4Error(f"each context must be a tuple, such as ('the', 'DT'), not {row!r}")
    # NaN equals nothing, so each one would be a value of its own.
    return [tuple(None if isinstance(v, float) and v != v else v for v in row) for row in rows]


def _numbered(values: Iterable[Hashable]) -> dict[Hashable, int]:
    return {value: number for number, value in enumerate(dict.fromkeys(values))}


def _coded(rows: Sequence[Sequence[Hashable]], codes: Sequence[dict[Hashable, int]]) -> Ints:
    """The contexts as numbers. An unseen value gets one that no feature has."""
    for row in rows:
        if len(row) != len(codes):
            raise Hw4Error(f"every context must have {len(codes)} values, unlike {row!r}")
    places = np.empty((len(rows), len(codes)), np.int32)
    for place, known in enumerate(codes):
        places[:, place] = [known.get(row[place], len(known)) for row in rows]
    return places


def _events(
    context: Extractor, classes: Sequence[Hashable], places: Ints, outcomes: Sequence[int]
) -> Events:
    no_words, right = np.empty((0, 0), np.int32), np.array(outcomes, np.int32)
    return Events(context, tuple(map(str, classes)), no_words, places, right, np.arange(len(right)))
