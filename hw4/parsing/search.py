"""The bookkeeping of the parser's search: its scratch space, and the parses in its final beam."""

from typing import NamedTuple

import numpy as np

from hw4.maxent.beam import Beam, empty_beam
from hw4.parsing.places import PLACES
from hw4.parsing.states import States, empty_states
from hw4.system.arrays import Floats, Ints
from hw4.system.jit import int64, kernel
from hw4.transitions import SHIFT, arc


class Search(NamedTuple):
    """A parser's settings as kernels take them, with one thread's scratch space."""

    margin: float
    beam: Beam
    states: States
    places: Ints

    @classmethod
    def of(cls, width: int, margin: float, offsets: Ints) -> "Search":
        """The space to search these sentences."""
        beam, places = empty_beam(width), np.empty(PLACES.size, np.int32)
        return cls(float(margin), beam, empty_states(offsets, width), places)


class Hypotheses(NamedTuple):
    """What is in the beam at the end of each sentence, best first."""

    heads: Ints  # width × words
    scores: Floats  # width × words: a parse's log probability less the best's, or −∞ for none
    actions: Ints  # the best parse's moves, two for each word
    sureness: Floats  # for each word, the log probability of the moves that decided its head

    @classmethod
    def empty(cls, width: int, words: int) -> "Hypotheses":
        """The arrays for `trace` to fill."""
        return cls(
            np.zeros((width, words), np.int32),
            np.full((width, words), -np.inf, np.float32),
            np.empty(2 * words, np.int32),
            np.zeros(words, np.float32),
        )


@kernel
def trace(states: States, low: int, high: int, first: int, end: int, found: Hypotheses) -> None:
    """Follow the final states `low` to `high` back to the start, and note the arcs on the way."""
    for rank in range(high - low):
        state = low + rank
        for step in range(2 * end - 1, 2 * first - 1, -1):
            decided = states[states[state].previous].top
            if states[state].action != SHIFT:
                head, decided = arc(states, state)
                found.heads[rank, decided] = head - first + 1 if head >= 0 else 0
                found.scores[rank, decided] = states[low + rank].score - states[low].score
            if rank == 0:
                found.actions[step] = states[state].action
                if decided >= 0:
                    found.sureness[decided] += states[state].move_score
            state = int64(states[state].previous)
