"""Decisions among a few options out of very many, where an option is a set of the model's classes.

An option's score is the sum of its classes' scores, so options that have a class in common share
its weights: all that is learned of Case=Gen serves every bundle of features that holds it. Only
an event's own options are scored, so time does not grow with the number of all options.

`options` has a row of classes for each option, filled up with −1. An event's last three places are
the first of its rows, the end of its rows, and the outcome of the event before it.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import zip_longest

import numpy as np

from hw4.maxent import online
from hw4.maxent.model import Model, Scorer, find_weights, normalise
from hw4.maxent.online import Learner, descend
from hw4.maxent.templates import Events
from hw4.maxent.vectors import vector_score
from hw4.system.arrays import Floats, Ints
from hw4.system.jit import int64, kernel
from hw4.system.threads import over_sentences

FIRST, END, BEFORE = range(-3, 0)
NUMBERS = ("first_option", "end_of_options", "before")


def rows(options: Sequence[Sequence[str]], numbers: Mapping[str, int]) -> Ints:
    """The options as rows of the classes' numbers."""
    distinct = {option: row for row, option in enumerate(dict.fromkeys(map(tuple, options)))}
    numbered = ([numbers[name] for name in option] for option in distinct)
    found = np.array([*zip_longest(*numbered, fillvalue=-1)] or [()], np.int32).T
    return found.take([distinct[tuple(option)] for option in options], axis=0)


def fit(
    events: Events, options: Ints, size: int, schedule: online.Schedule, seed: int, chosen: Ints
) -> Model:
    """A model of the chosen events, whose outcomes are rows of `options`."""
    contested = chosen[events.places[chosen, END] - events.places[chosen, FIRST] > 1]
    learn = partial(_learn, options, np.empty(len(options), np.float32))
    return online.fit(events, size, schedule, seed, contested, learn)


def choose(model: Model, options: Ints, table: Ints, places: Ints, offsets: Ints) -> Ints:
    """The row of each event's best option. The events between two offsets are a sequence."""
    chosen = np.empty(len(places), np.int32)

    def choose_some(some: Ints) -> None:
        logs = np.empty(len(options), np.float32)
        _choose(options, logs, model.scorer(), table, places, some, chosen)

    over_sentences(choose_some, offsets)
    return chosen


@kernel
def _score(options: Ints, logs: Floats, scorer: Scorer, table: Ints, places: Ints) -> None:
    """Set `logs` to the scores of the event's options. Each class is scored once."""
    find_weights(scorer, table, places)
    for option in range(places[FIRST], places[END]):
        for y in options[option]:
            scorer.scores[y] = np.nan
    for option in range(places[FIRST], places[END]):
        logs[option] = 0
        for y in options[option]:
            if y < 0:
                break
            if np.isnan(scorer.scores[y]):
                total = vector_score(scorer.vectors, int64(y))
                for start in scorer.starts:
                    total += scorer.weights[start + np.uint64(y)]
                scorer.scores[y] = scorer.unit * total
            logs[option] += scorer.scores[y]


@kernel
def _choose(
    options: Ints,
    logs: Floats,
    scorer: Scorer,
    table: Ints,
    places: Ints,
    offsets: Ints,
    chosen: Ints,
) -> None:
    for sequence in range(len(offsets) - 1):
        best = -1
        for event in range(offsets[sequence], offsets[sequence + 1]):
            own = places[event]
            own[BEFORE], best = best, own[FIRST]
            if own[END] > best + 1:
                _score(options, logs, scorer, table, own)
                for option in range(own[FIRST], own[END]):
                    best = option if logs[option] > logs[best] else best
            chosen[event] = best


@kernel
def _learn(
    options: Ints,
    logs: Floats,
    scorer: Scorer,
    learner: Learner,
    table: Ints,
    places: Ints,
    outcomes: Ints,
) -> None:
    gradients = scorer.scores
    for event in range(len(places)):
        first, end = places[event, FIRST], places[event, END]
        _score(options, logs, scorer, table, places[event])
        logs[outcomes[event]] -= learner.margin
        normalise(logs[first:end])
        for option in range(first, end):
            for y in options[option]:
                gradients[y] = 0
        for option in range(first, end):
            gradient = np.exp(logs[option]) - np.float32(option == outcomes[event])
            for y in options[option]:
                if y >= 0:
                    gradients[y] += gradient
        for option in range(first, end):
            for y in options[option]:
                if y >= 0:
                    descend(scorer, learner, int64(y), gradients[y])
                    gradients[y] = 0
