"""A maximum-entropy classifier: P(y | x) ∝ exp Σ weights of the features that fire on (y, x)."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hw4.maxent.keys import Plan, fill_keys, key_space
from hw4.maxent.templates import (
    Events,
    Extractor,
    is_vector,
)
from hw4.maxent.vectors import Vectors, find_vectors, vector_score
from hw4.system.arrays import Bools, Floats, Ints
from hw4.system.jit import int64, kernel, prefetch
from hw4.system.threads import WORDS_PER_TASK, parallel

if TYPE_CHECKING:
    import pandas as pd

FEW_CLASSES = 3
LINE = 64  # bytes that come from memory together
BUCKET_BITS = 16


class Scorer(NamedTuple):
    """A model as kernels take it, with one thread's scratch space."""

    plan: Plan
    weights: NDArray[Any]
    unit: np.float32
    known_keys: Ints
    buckets: Ints
    keys: Ints
    starts: Ints  # where each true predicate's weights begin
    totals: NDArray[Any]
    scores: Floats
    vectors: Vectors | None


@dataclass(frozen=True, eq=False)
class Model:
    """Weights in one flat array, where a predicate's weights for the classes lie side by side.

    With `keys`, the i-th of those predicates owns the i-th run of weights, and all others share a
    last run of zeros. Without, the model is hashed: a predicate's key decides where its run begins.
    The array counts in steps of `unit`, so that it can hold small integers. Features with real
    values have `vector_weights`, in the same steps.
    """

    extractor: Extractor
    classes: tuple[str, ...]
    weights: NDArray[Any]
    keys: Ints | None = None
    unit: float = 1.0
    vector_weights: Floats | None = None

    @cached_property
    def _index(self) -> tuple[Ints, Ints]:
        if self.keys is None:
            # Unlike np.empty(0), these keep their strides when pickled, and so their hash.
            return np.zeros(1, np.uint64)[:0], np.zeros(1, np.uint32)[:0]
        floors = np.arange(1 << BUCKET_BITS, dtype=np.uint64) << np.uint64(64 - BUCKET_BITS)
        with_sentinel = np.append(self.keys, ~np.uint64(0))
        return with_sentinel, np.searchsorted(self.keys, floors).astype(np.uint32)

    def scorer(self) -> Scorer:
        """This model for one thread's kernels."""
        plan = self.extractor.plan
        starts = np.zeros(len(plan.outputs), np.uint64)
        scores = np.zeros(len(self.classes), np.float32)
        # The narrowest type that holds any sum lets one instruction add the most classes.
        narrow = self.weights.dtype == np.int8 and len(starts) < 256
        totals = np.zeros(len(scores) + -len(scores) % LINE, np.int16) if narrow else scores.copy()
        weights = self.weights, np.float32(self.unit), *self._index
        real = self.vector_weights
        vectors = None if real is None else Vectors.of(self.extractor.vector_plan, real)
        return Scorer(plan, *weights, key_space(plan), starts, totals, scores, vectors)

    def probabilities(self, events: Events, chosen: Ints | slice = slice(None)) -> Floats:
        """P(y | x) for the chosen events, as events × classes."""
        places = events.places[chosen]
        logs = np.empty((len(places), len(self.classes)), np.float32)
        _fill_log_probabilities(self.scorer(), events.table, places, logs)
        probabilities: Floats = np.exp(logs, dtype=float)
        return probabilities

    def predict(self, events: Events) -> Ints:
        """The most probable class of each event. A tie goes to the earlier class."""
        anything = np.ones((1, len(self.classes)), bool)
        return self.choose(events.table, events.places, anything, np.zeros(len(events), bool))

    def choose(self, table: Ints, places: Ints, allowed: Bools, kinds: Bools) -> Ints:
        """The most probable class of each event, among those `allowed` to its kind."""
        chosen, rows = np.empty(len(places), np.int32), kinds.view(np.uint8)
        parallel(
            lambda b: _choose(self.scorer(), table, places[b], allowed, rows[b], chosen[b]),
            [slice(start, start + WORDS_PER_TASK) for start in range(0, len(rows), WORDS_PER_TASK)],
        )
        return chosen

    def explain(self, events: Events, event: int) -> "pd.DataFrame":
        """Each template's value in one event, and its weight for each class.

        A vector's row is the sum of its weights, each times its value.
        """
        import pandas as pd  # slow to import, and parsing does not need it

        scorer, templates = self.scorer(), self.extractor.templates
        find_weights(scorer, events.table, events.places[event])
        cells = scorer.starts.astype(int)[:, None] + np.arange(len(self.classes))
        real = scorer.vectors
        sums = iter(np.einsum("tyd,td->ty", real.weights[real.blocks], real.values) if real else ())
        runs = iter(self.weights[cells])
        weights = [next(sums if is_vector(template) else runs) for template in templates]
        values = [events.values(template, np.array([event]))[0] for template in templates]
        index = pd.MultiIndex.from_arrays([templates, values], names=["template", "value"])
        return pd.DataFrame(self.unit * np.array(weights, float), index, list(self.classes))


@kernel
def find_weights(scorer: Scorer, table: Ints, places: Ints) -> None:
    """Set `scorer.starts`, and any vectors, for one event."""
    find_vectors(scorer.vectors, table, places)
    fill_keys(scorer.plan, table, places, scorer.keys)
    width, known = np.uint64(len(scorer.scores)), scorer.known_keys
    for template in range(len(scorer.starts)):
        key = scorer.keys[scorer.plan.outputs[template]]
        if len(known):
            row = np.int64(scorer.buckets[key >> np.uint64(64 - BUCKET_BITS)])
            while known[row] < key:
                row += 1
            scorer.starts[template] = (
                np.uint64(row if known[row] == key else len(known) - 1) * width
            )
        else:
            last_start = np.uint64(len(scorer.weights)) - width
            scorer.starts[template] = (key >> np.uint64(32)) * last_start >> np.uint64(32)


@kernel
def score(scorer: Scorer, table: Ints, places: Ints) -> None:
    """Set `scorer.scores[y]` to w · f(y, x) for one event."""
    find_weights(scorer, table, places)
    weights, totals, starts = scorer.weights, scorer.totals, scorer.starts
    classes, furthest = np.uint64(len(scorer.scores)), np.uint64(0)
    for start in starts:  # all the runs then wait for memory together
        prefetch(weights, start)
    for y in range(len(totals)):
        totals[y] = 0
    if classes <= FEW_CLASSES:  # too few for vector instructions, but they fit in registers
        middle, last = classes // np.uint64(2), classes - np.uint64(1)
        a = b = c = totals[0]
        for start in starts:
            a, b, c = a + weights[start], b + weights[start + middle], c + weights[start + last]
        totals[0], totals[middle], totals[last] = a, b, c
    else:
        for start in starts:
            furthest = max(furthest, start)
            for y in range(len(totals), 0, -LINE // weights.itemsize):
                prefetch(weights, start + np.uint64(y))
        # To add whole lines, with weights that are no class's, is quicker than to stop part way.
        width = np.uint64(len(totals))
        width = width if furthest + width <= len(weights) else classes
        for at in range(3, len(starts), 4):
            p, q, r, s = starts[at - 3], starts[at - 2], starts[at - 1], starts[at]
            for y in range(width):
                totals[y] += weights[p + y] + weights[q + y] + weights[r + y] + weights[s + y]
        for start in starts[len(starts) // 4 * 4 :]:
            for y in range(width):
                totals[y] += weights[start + y]
    for y in range(classes):
        scorer.scores[y] = scorer.unit * (totals[y] + vector_score(scorer.vectors, int64(y)))


@kernel
def _exp(x: np.float32) -> np.float32:
    """eˣ for x ≤ 0, to within 10⁻⁵. Unlike the library's, it is done for many classes at once."""
    one, x = np.float32(1), max(x, np.float32(-32)) * np.float32(1 / 16)
    series = one
    for n in range(6, 0, -1):
        series = one + x * series * np.float32(1 / n)
    for _ in range(4):
        series *= series
    return series


@kernel
def highest(scores: Floats) -> np.float32:
    """The highest of many scores. As integers, their bits are compared many at a time."""
    bits, top = scores.view(np.int32), np.int32(-(1 << 31))
    for y in range(len(bits)):  # the flip puts negative numbers in order, and undoes itself
        top = max(top, np.int32(bits[y] ^ (bits[y] >> 31 & 0x7FFFFFFF)))
    return np.int32(top ^ (top >> 31 & 0x7FFFFFFF)).view(np.float32)


@kernel
def normalise(scores: Floats) -> None:
    """Turn scores into log probabilities."""
    top = scores[0]
    for value in scores:
        top = max(top, value)
    normalise_under(scores, top)


@kernel
def normalise_under(scores: Floats, top: np.float32) -> np.float32:
    """The same, given the highest score. The result is the highest log probability."""
    total = np.float32(0)
    for y in range(len(scores)):
        total += _exp(scores[y] - top)
    log_total: np.float32 = np.log(total)
    for y in range(len(scores)):
        scores[y] = scores[y] - top - log_total
    return -log_total


@kernel
def _fill_log_probabilities(scorer: Scorer, table: Ints, places: Ints, logs: Floats) -> None:
    for event in range(len(places)):
        score(scorer, table, places[event])
        normalise(scorer.scores)
        for y in range(len(scorer.scores)):
            logs[event, y] = scorer.scores[y]


@kernel
def _choose(
    scorer: Scorer, table: Ints, places: Ints, allowed: Bools, kinds: Ints, chosen: Ints
) -> None:
    for event in range(len(places)):
        score(scorer, table, places[event])
        scores, legal = scorer.scores, allowed[kinds[event]]
        for y in range(len(scores)):
            scores[y] += np.float32(0 if legal[y] else -np.inf)
        top = highest(scores)
        for y in range(len(scores)):
            chosen[event] = y
            if scores[y] == top:
                break
