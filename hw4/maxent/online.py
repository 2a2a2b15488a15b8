"""Hashed models trained an event at a time: AdaGrad on the log loss, with the weights averaged.

Millions of conjunctions make an exact index, and a pass over the data for each step, too slow.
There is no cutoff and no penalty: few passes and averaging keep the weights from fitting noise.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hw4.maxent.model import Model, Scorer, normalise, score
from hw4.maxent.templates import BLOCKS, Events
from hw4.maxent.vectors import descend_vectors
from hw4.system.arrays import Floats, Ints
from hw4.system.jit import kernel
from hw4.system.threads import stop_if_abandoned

NEGLIGIBLE = 0.01  # a smaller gradient is not worth the time of an update
EVENTS_PER_CALL = 4_000
MIN_WEIGHTS, MAX_WEIGHTS = 1 << 16, 1 << 25


class Schedule(NamedTuple):
    """How long and how fast to learn. The right class must win by `margin` before it is left be.

    `vector_rate` is shared out among all the dimensions of an event's vectors.
    """

    epochs: int
    rate: float
    damping: float = 1.0
    margin: float = 0.0
    vector_rate: float = 0.0


class Learner(NamedTuple):
    """A schedule as kernels take it, with AdaGrad's sums of squared gradients."""

    rate: np.float32
    vector_rate: np.float32
    margin: np.float32
    squares: Floats
    vector_squares: Floats


def size_for(events: int) -> int:
    """A model's size. New features come ever more slowly, and a smaller array is a faster one."""
    return round(10_000 * math.sqrt(events))


def fit(
    events: Events,
    size: int,
    schedule: Schedule,
    seed: int,
    chosen: Ints | None = None,
    learn: Callable[..., None] | None = None,
) -> Model:
    """A hashed model of about `size` weights, trained on the chosen events or on all.

    `learn` takes the place of `_learn`, for a decision that is not simply among the classes.
    """
    extractor, classes = events.extractor, len(events.classes)
    weights = np.zeros(min(max(size, MIN_WEIGHTS), MAX_WEIGHTS) + classes, np.float32)
    plan, cells = extractor.vector_plan, events.table.shape[1] - len(extractor.codes)
    real = np.zeros((plan[:, BLOCKS].sum(), classes, 4 * cells), np.float32)
    model = Model(extractor, events.classes, weights, vector_weights=real if len(plan) else None)
    vector_rate = schedule.vector_rate / max(1, len(plan) * real.shape[2])
    learner = Learner(
        np.float32(schedule.rate),
        np.float32(vector_rate),
        np.float32(schedule.margin),
        np.full_like(weights, schedule.damping),
        np.full(real.shape[:2], schedule.damping, np.float32),
    )
    scorer = model.scorer()
    total, real_total = np.zeros_like(weights), np.zeros_like(real)
    random, skipped = np.random.default_rng(seed), schedule.epochs // 3
    for epoch in range(schedule.epochs):
        order = random.permutation(len(events) if chosen is None else chosen)
        for start in range(0, len(order), EVENTS_PER_CALL):
            stop_if_abandoned()
            batch = order[start : start + EVENTS_PER_CALL]
            places, outcomes = events.places[batch], events.outcomes[batch]
            (learn or _learn)(scorer, learner, events.table, places, outcomes)
        if epoch >= skipped:
            total += weights
            real_total += real
    # One byte a weight loses no accuracy, and scoring mostly waits for memory.
    step = float(max(total.max(), -total.min())) / 127 or 1.0
    total /= step
    return replace(
        model,
        weights=np.rint(total, out=total).astype(np.int8),
        unit=step / (schedule.epochs - skipped),
        vector_weights=real_total / np.float32(step) if len(plan) else None,
    )


@kernel
def _learn(scorer: Scorer, learner: Learner, table: Ints, places: Ints, outcomes: Ints) -> None:
    logs = scorer.scores
    for event in range(len(places)):
        score(scorer, table, places[event])
        logs[outcomes[event]] -= learner.margin
        normalise(logs)
        for y in range(len(logs)):
            if y == outcomes[event] or logs[y] >= np.log(NEGLIGIBLE):
                descend(scorer, learner, y, np.exp(logs[y]) - np.float32(y == outcomes[event]))


@kernel
def descend(scorer: Scorer, learner: Learner, y: int, gradient: np.float32) -> None:
    """Take a step for the features of class y in the event that was scored last."""
    if abs(gradient) <= NEGLIGIBLE:
        return
    for start in scorer.starts:
        cell = start + np.uint64(y)
        learner.squares[cell] += gradient * gradient
        scorer.weights[cell] -= learner.rate * gradient / np.sqrt(learner.squares[cell])
    descend_vectors(scorer.vectors, learner.vector_squares, learner.vector_rate, y, gradient)
