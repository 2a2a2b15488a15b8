"""The maximum-entropy core for any task whose contexts are tuples."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, cycle
from operator import getitem
from typing import Self

import numpy as np
import pandas as pd

from hw4.features import Design
from hw4.maxent import optimisers
from hw4.maxent.templates import BIAS, Events, Extractor, Places
from hw4.system.arrays import Ints
from hw4.system.errors import Hw4Error

Contexts = Iterable[Sequence[Hashable]] | pd.DataFrame

MAX_PAIRS = 20_000_000  # of a value and a class: fitting keeps some 70 bytes for each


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
        """Learn from tuples of equal length, or a DataFrame's rows, and the class of each."""
        rows, outcomes = _rows(contexts), list(outcomes)
        if not 0 < len(rows) == len(outcomes):
            raise Hw4Error(
                f"fitting needs contexts, and a class for each: there are {len(rows):,} contexts "
                f"and {len(outcomes):,} classes"
            )
        classes = {name: number for number, name in enumerate(dict.fromkeys(outcomes))}
        if any(map(_is_nan, classes)):
            count = sum(map(_is_nan, outcomes))
            raise Hw4Error(f"the class is NaN in {count:,} of the rows; drop them, or fill it in")
        codes = [_Codes.of(values) for values in zip(*rows, strict=False)]
        places = _coded(rows, codes)
        values = sum(int((np.bincount(place) >= self.cutoff).sum()) for place in places.T)
        if values * len(classes) > MAX_PAIRS:
            raise Hw4Error(
                f"{values:,} values and {len(classes):,} classes make more than {MAX_PAIRS:,} "
                "pairs; raise the cutoff, or use fewer classes"
            )
        names = tuple(f"x{place}" for place in range(len(codes)))
        extractor = Extractor.with_values([BIAS, *names], Places((), names), {})
        right = np.fromiter(map(classes.__getitem__, outcomes), np.int32)
        events = _events(extractor, tuple(map(str, classes)), places, right)
        self.result = optimisers.fit(Design.of(events, self.cutoff), self.penalty)
        self.classes, self._codes = list(classes), codes
        self._headings = pd.Index(self.classes, dtype=object, tupleize_cols=False)
        self._names = list(contexts.columns) if isinstance(contexts, pd.DataFrame) else []
        return self

    def predict_proba(self, contexts: Contexts) -> pd.DataFrame:
        """P(y | x), with a row for each context and a column for each class."""
        events = self._asked(contexts)
        index = contexts.index if isinstance(contexts, pd.DataFrame) else None
        chances = self.result.model.probabilities(events)
        return pd.DataFrame(chances, index, self._headings.view(), copy=False)

    def predict(self, contexts: Contexts) -> list[Hashable]:
        """The most probable class of each context."""
        events = self._asked(contexts)
        return [self.classes[y] for y in self.result.model.predict(events).tolist()]

    def _asked(self, contexts: Contexts) -> Events:
        if not self.classes:
            raise Hw4Error("the classifier must be fitted first")
        if isinstance(contexts, pd.DataFrame) and self._names not in ([], list(contexts.columns)):
            if absent := [name for name in self._names if name not in contexts]:
                raise Hw4Error(f"the classifier was fitted with columns that are absent: {absent}")
            contexts = contexts[self._names]
        model, places = self.result.model, _coded(_rows(contexts), self._codes)
        return _events(model.extractor, model.classes, places, np.zeros(len(places), np.int32))


class _Codes(dict[Hashable, int]):
    """A number for each value at one place. An unseen value gets one that no feature has."""

    @classmethod
    def of(cls, values: Iterable[Hashable]) -> Self:
        # NaN equals nothing, so each one would be a value of its own.
        distinct = dict.fromkeys(None if _is_nan(v) else v for v in dict.fromkeys(values))
        return cls(zip(distinct, range(len(distinct)), strict=True))

    def __missing__(self, value: Hashable) -> int:
        return self.get(None, len(self)) if _is_nan(value) else len(self)


def _is_nan(value: object) -> bool:
    return value is pd.NA or bool(value != value)


def _rows(contexts: Contexts) -> list[Sequence[Hashable]]:
    if isinstance(contexts, pd.DataFrame):
        return list(contexts.to_numpy(object).tolist())
    rows = list(contexts)
    for row in rows:
        if not isinstance(row, (tuple, list, np.ndarray)):
            raise Hw4Error(f"each context must be a tuple, such as ('the', 'DT'), not {row!r}")
    return rows


def _coded(rows: Sequence[Sequence[Hashable]], codes: Sequence[_Codes]) -> Ints:
    for row in rows:
        if len(row) != len(codes):
            raise Hw4Error(f"every context must have {len(codes)} values, unlike {row!r}")
    numbers = map(getitem, cycle(codes), chain.from_iterable(rows))
    return np.fromiter(numbers, np.int32).reshape(len(rows), len(codes))


def _events(extractor: Extractor, classes: tuple[str, ...], places: Ints, right: Ints) -> Events:
    no_words = np.empty((0, 0), np.int32)
    return Events(extractor, classes, no_words, places, right, np.arange(len(right)))
