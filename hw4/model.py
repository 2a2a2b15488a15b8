"""A maximum-entropy classifier: P(y | x) ∝ exp Σ weights of the features that fire on (y, x)."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hw4.corpus import Floats, Ints
from hw4.features import Context, Events, Plan, fill_keys, key_space
from hw4.jit import kernel
from hw4.threads import parallel

if TYPE_CHECKING:
    import pandas as pd

FEW_CLASSES = 4
BUCKET_BITS = 16
_BLOCK_CELLS = 1 << 17


class Scorer(NamedTuple):
    """A model as kernels take it, with one thread's scratch space."""

    plan: Plan
    weights: Floats
    known_keys: Ints
    buckets: Ints
    keys: Ints
    starts: Ints  # where each true predicate's weights begin
    scores: Floats


@dataclass(frozen=True, eq=False)
class Model:
    """Weights in one flat array, where a predicate's weights for the classes lie side by side.

    With `keys`, the i-th of those predicates owns the i-th run of weights, and all others share a
    last run of zeros. Without, the model is hashed: a predicate's key decides where its run begins.
    """

    context: Context
    classes: tuple[str, ...]
    weights: Floats
    keys: Ints | None = None

    @cached_property
    def _index(self) -> tuple[Ints, Ints]:
        if self.keys is None:
            return np.empty(0, np.uint64), np.empty(0, np.uint32)
        floors = np.arange(1 << BUCKET_BITS, dtype=np.uint64) << np.uint64(64 - BUCKET_BITS)
        with_sentinel = np.append(self.keys, ~np.uint64(0))
        return with_sentinel, np.searchsorted(self.keys, floors).astype(np.uint32)

    def scorer(self) -> Scorer:
        """This model for one thread's kernels."""
        plan = self.context.plan
        starts = np.zeros(len(plan.outputs), np.uint64)
        scores = np.zeros(len(self.classes), np.float32)
        return Scorer(plan, self.weights, *self._index, key_space(plan), starts, scores)

    def probabilities(self, events: Events, chosen: Ints | slice = slice(None)) -> Floats:
        """P(y | x) for the chosen events, as events × classes."""
        places = events.places[chosen]
        logs = np.empty((len(places), len(self.classes)), np.float32)
        _fill_log_probabilities(self.scorer(), events.table, places, logs)
        probabilities: Floats = np.exp(logs, dtype=float)
        return probabilities

    def predict(self, events: Events) -> Ints:
        """The most probable class of each event. A tie goes to the earlier class."""
        step = max(1, _BLOCK_CELLS // len(self.classes))
        blocks = [slice(start, start + step) for start in range(0, max(1, len(events)), step)]
        return np.concatenate(parallel(lambda b: self.probabilities(events, b).argmax(1), blocks))

    def explain(self, events: Events, event: int) -> "pd.DataFrame":
        """Each template's value in one event, and its weight for each class."""
        import pandas as pd  # slow to import, and parsing does not need it

        scorer, templates = self.scorer(), self.context.templates
        find_weights(scorer, events.table, events.places[event])
        cells = scorer.starts.astype(int)[:, None] + np.arange(len(self.classes))
        values = [events.values(template, np.array([event]))[0] for template in templates]
        index = pd.MultiIndex.from_arrays([templates, values], names=["template", "value"])
        return pd.DataFrame(self.weights[cells].astype(float), index, list(self.classes))


@kernel
def find_weights(scorer: Scorer, table: Ints, places: Ints) -> None:
    """Set `scorer.starts` for one event."""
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
            room = np.uint64(len(scorer.weights)) - width
            scorer.starts[template] = (key >> np.uint64(32)) * room >> np.uint64(32)


@kernel
def score(scorer: Scorer, table: Ints, places: Ints) -> None:
    """Set `scorer.scores[y]` to w · f(y, x) for one event."""
    find_weights(scorer, table, places)
    weights, scores = scorer.weights, scorer.scores
    # The same sum either way: the inner loop should be the long one.
    if len(scores) <= FEW_CLASSES:
        for y in range(len(scores)):
            total = np.float32(0)
            for start in scorer.starts:
                total += weights[start + np.uint64(y)]
            scores[y] = total
    else:
        for y in range(len(scores)):
            scores[y] = 0
        for start in scorer.starts:
            for y in range(len(scores)):
                scores[y] += weights[start + np.uint64(y)]


@kernel
def normalise(scores: Floats) -> None:
    """Turn scores into log probabilities."""
    top = scores[0]
    for value in scores:
        top = max(top, value)
    total = np.float32(0)
    for value in scores:
        if value > top - 20:  # anything lower is lost in rounding, and exp is slow
            total += np.exp(value - top)
    log_total = np.log(total)
    for y in range(len(scores)):
        scores[y] = scores[y] - top - log_total


@kernel
def _fill_log_probabilities(scorer: Scorer, table: Ints, places: Ints, logs: Floats) -> None:
    for event in range(len(places)):
        score(scorer, table, places[event])
        normalise(scorer.scores)
        for y in range(len(scorer.scores)):
            logs[event, y] = scorer.scores[y]
