"""The shift-reduce parser: a classifier chooses the moves. Greedy parsing is a beam of width 1."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hw4.beam import Beam, empty_beam, offer
from hw4.corpus import BLANK, Column, Corpus, Floats, Ints
from hw4.jit import kernel, wide
from hw4.model import Model, Scorer, normalise, score
from hw4.threads import over_sentences
from hw4.transitions import (
    ACTIONS,
    LEFT,
    PLACES,
    RIGHT,
    SHIFT,
    START,
    STATE,
    States,
    apply,
    arc,
    begin,
    fill_places,
    is_legal,
)


class _Search(NamedTuple):
    """A parser's settings as kernels take them, with one thread's scratch space."""

    margin: float
    beam: Beam
    states: States
    places: Ints


class Hypotheses(NamedTuple):
    """What is in the beam at the end of each sentence, best first."""

    heads: Ints  # width × words
    scores: Floats  # width × words: a parse's log probability less the best's, or −∞ for none
    actions: Ints  # the best parse's moves, two for each word
    sureness: Floats  # for each word, the log probability of the moves that decided its head


@dataclass(frozen=True, eq=False)
class Parser:
    """A model of moves and a way to search with it.

    The search keeps `width` hypotheses, less those whose log probability trails the best one's by
    more than `margin`.
    """

    model: Model
    width: int = 1
    margin: float = np.inf

    def _search(self, offsets: Ints) -> _Search:
        beam = empty_beam(self.width)
        states = np.empty(START + 1 + 2 * np.diff(offsets).max() * self.width, STATE)
        places = np.empty(len(PLACES.words + PLACES.numbers), np.int32)
        return _Search(float(self.margin), beam, states, places)

    def hypotheses(self, table: Ints, offsets: Ints) -> Hypotheses:
        """The final beams for the sentences of a `Context.table`."""
        size = offsets[-1]
        found = Hypotheses(
            np.zeros((self.width, size), np.int32),
            np.full((self.width, size), -np.inf, np.float32),
            np.empty(2 * size, np.int32),
            np.zeros(size, np.float32),
        )
        over_sentences(
            lambda run: _parse(self.model.scorer(), self._search(run), table, run, found), offsets
        )
        return found

    def attach(self, corpus: Corpus, table: Ints) -> tuple[Ints, Floats]:
        """Each word's head, and the probability of the moves that decided it."""
        found = self.hypotheses(table, corpus.offsets)
        return found.heads[0], np.exp(found.sureness)

    def actions(self, corpus: Corpus) -> Ints:
        """The moves that the parser makes, in the form of `oracle.derivations`."""
        return self.hypotheses(self.model.context.table(corpus), corpus.offsets).actions

    def parse(self, corpus: Corpus) -> Corpus:
        """The corpus with the parser's heads, and no labels."""
        heads, _ = self.attach(corpus, self.model.context.table(corpus))
        unlabelled = Column.repeated(BLANK, corpus.size)
        return replace(corpus, heads=heads).with_columns(label=unlabelled)


@kernel
def _advance(scorer: Scorer, search: _Search, table: Ints, end: int, low: int, high: int) -> int:
    """Write the best successors of states `low` to `high` from `high` on, and return their end."""
    states, beam, logs = search.states, search.beam, scorer.scores
    size = wide(0)
    for state in range(low, high):
        if is_legal(states, state, LEFT, end):
            fill_places(states, state, end, search.places)
            score(scorer, table, search.places)
            normalise(logs)
        else:  # only one move is legal, so it is certain
            logs[SHIFT] = logs[RIGHT] = 0
        for action in range(len(ACTIONS)):
            if is_legal(states, state, action, end):
                so_far = states[state].score
                size = offer(beam, size, search.margin, state, so_far, action, logs[action])
    for rank in range(size):
        apply(states, wide(beam[rank].previous), wide(beam[rank].move), high + rank)
        states[high + rank].score = beam[rank].score
        states[high + rank].move_score = beam[rank].move_score
    return high + size


@kernel
def _parse(scorer: Scorer, search: _Search, table: Ints, offsets: Ints, found: Hypotheses) -> None:
    states = search.states
    for sentence in range(len(offsets) - 1):
        first, end = offsets[sentence], offsets[sentence + 1]
        begin(states, first)
        low, high = wide(START), wide(START + 1)
        for _ in range(2 * (end - first)):
            low, high = high, _advance(scorer, search, table, end, low, high)
        for rank in range(high - low):
            state = low + rank
            for step in range(2 * end - 1, 2 * first - 1, -1):
                before = states[states[state].previous]
                decided = before.top
                if states[state].action != SHIFT:
                    head, decided = arc(states, state)
                    found.heads[rank, decided] = head - first + 1 if head >= 0 else 0
                    found.scores[rank, decided] = states[low + rank].score - states[low].score
                if rank == 0:
                    found.actions[step] = states[state].action
                    if decided >= 0:
                        found.sureness[decided] += states[state].move_score
                state = wide(states[state].previous)
