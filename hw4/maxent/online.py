"""Hashed models trained an event at a time: AdaGrad on the log loss, with the weights averaged.

Millions of conjunctions make an exact index, and a pass over the data for each step, too slow.
There is no cutoff and no penalty: few passes and averaging keep the weights from fitting noise.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hw4.maxent.model import Model, Scorer, normalise, score
from hw4.maxent.templates import Events
from hw4.system.arrays import Floats, Ints
from hw4.system.jit import kernel
from hw4.system.threads import stop_if_abandoned

NEGLIGIBLE = 0.01  # a smaller gradient is not worth the time of an update
EVENTS_PER_CALL = 4_000
MIN_WEIGHTS, MAX_WEIGHTS = 1 << 16, 1 << 25


class Schedule(NamedTuple):
    """How long and how fast to learn. The right class must win by `margin` before it is left be."""

    epochs: int
    rate: float
    damping: float = 1.0
    margin: float = 0.0


def size_for(events: int) -> int:
    """A model's size. New features come ever more slowly, and a smaller array is a faster one."""
    return round(10_000 * math.sqrt(events))


def fit(
    events: Events, size: int, schedule: Schedule, seed: int, chosen: Ints | None = None
) -> Model:
    """A hashed model of about `size` weights, trained on the chosen events or on all."""
    size = min(max(size, MIN_WEIGHTS), MAX_WEIGHTS)
    model = Model(
        events.extractor, events.classes, np.zeros(size + len(events.classes), np.float32)
    )
    squares, total = np.full_like(model.weights, schedule.damping), np.zeros_like(model.weights)
    random, scorer = np.random.default_rng(seed), model.scorer()
    rate, margin = np.float32(schedule.rate), np.float32(schedule.margin)
    skipped = schedule.epochs // 3
    for epoch in range(schedule.epochs):
        order = random.permutation(len(events) if chosen is None else chosen)
        for start in range(0, len(order), EVENTS_PER_CALL):
            stop_if_abandoned()
            batch = order[start : start + EVENTS_PER_CALL]
            places, outcomes = events.places[batch], events.outcomes[batch]
            _learn(scorer, squares, rate, margin, events.table, places, outcomes)
        if epoch >= skipped:
            total += model.weights
    # One byte a weight loses no accuracy, and scoring mostly waits for memory.
    step = float(max(total.max(), -total.min())) / 127 or 1.0
    total /= step
    weights = np.rint(total, out=total).astype(np.int8)
    return replace(model, weights=weights, unit=step / (schedule.epochs - skipped))


@kernel
def _learn(
    scorer: Scorer,
    squares: Floats,
    rate: np.float32,
    margin: np.float32,
    table: Ints,
    places: Ints,
    outcomes: Ints,
) -> None:
    logs = scorer.scores
    for event in range(len(places)):
        score(scorer, table, places[event])
        logs[outcomes[event]] -= margin
        normalise(logs)
        for y in range(len(logs)):
            if y != outcomes[event] and logs[y] < np.log(NEGLIGIBLE):
                continue
            gradient = np.exp(logs[y]) - np.float32(y == outcomes[event])
            if abs(gradient) > NEGLIGIBLE:
                for start in scorer.starts:
                    cell = start + np.uint64(y)
                    squares[cell] += gradient * gradient
                    scorer.weights[cell] -= rate * gradient / np.sqrt(squares[cell])
