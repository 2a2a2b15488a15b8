"""The parser: form the context x, take the legal action y with the highest P(y | x), and repeat.

That is a beam search of width 1. A wider beam also keeps the next most probable derivations, in
case one of them wins in the end. Chapter 4 writes the greedy loop on Python lists.
"""

from dataclasses import dataclass, replace

import numpy as np

from hw4.corpora.corpus import BLANK, Column, Corpus
from hw4.maxent.beam import offer
from hw4.maxent.model import Model, Scorer, normalise, score
from hw4.parsing.places import fill_places
from hw4.parsing.search import Hypotheses, Search, trace
from hw4.parsing.states import START
from hw4.system.arrays import Floats, Ints
from hw4.system.jit import int64, kernel
from hw4.system.threads import over_sentences
from hw4.transitions import ACTIONS, LEFT, RIGHT, SHIFT, apply, begin, is_legal


@dataclass(frozen=True, eq=False)
class Parser:
    """A model of actions, and a search that keeps the `width` most probable derivations.

    It drops any whose log probability trails the best one's by more than `margin`.
    """

    model: Model
    width: int = 1
    margin: float = np.inf

    def parse(self, corpus: Corpus) -> Corpus:
        """The corpus with the parser's heads, and no labels."""
        heads, _ = self.attach(corpus, self.model.extractor.table(corpus))
        unlabelled = Column.repeated(BLANK, corpus.size)
        return replace(corpus, heads=heads).with_columns(label=unlabelled)

    def actions(self, corpus: Corpus) -> Ints:
        """The actions that the parser takes, in the form of `oracle.derivations`."""
        return self.hypotheses(self.model.extractor.table(corpus), corpus.offsets).actions

    def attach(self, corpus: Corpus, table: Ints) -> tuple[Ints, Floats]:
        """Each word's head, and the probability of the actions that decided it."""
        found = self.hypotheses(table, corpus.offsets)
        return found.heads[0], np.exp(found.sureness)

    def hypotheses(self, table: Ints, offsets: Ints) -> Hypotheses:
        """The final beams, for sentences whose words and tags are the rows of `table`."""
        found = Hypotheses.empty(self.width, offsets[-1])

        def parse_some(some: Ints) -> None:
            _parse(
                self.model.scorer(), Search.of(self.width, self.margin, some), table, some, found
            )

        over_sentences(parse_some, offsets)
        return found


@kernel
def _parse(scorer: Scorer, search: Search, table: Ints, offsets: Ints, found: Hypotheses) -> None:
    for sentence in range(len(offsets) - 1):
        first, end = offsets[sentence], offsets[sentence + 1]
        begin(search.states, first)
        low, high = int64(START), int64(START + 1)  # the beam is the states from low to high
        for _ in range(2 * (end - first)):
            low, high = high, _step(scorer, search, table, end, low, high)
        trace(search.states, low, high, first, end, found)


@kernel
def _step(scorer: Scorer, search: Search, table: Ints, end: int, low: int, high: int) -> int:
    """Write the best successors of the beam's states from row `high` on, and return their end."""
    states, best, log_p = search.states, search.beam, scorer.scores
    size = int64(0)
    for state in range(low, high):
        if is_legal(states, state, int64(LEFT), end):
            fill_places(states, state, end, search.places)  # x
            score(scorer, table, search.places)  # w · f(y, x), for each y
            normalise(log_p)  # log P(y | x)
        else:  # only one action is legal, so it is certain
            log_p[SHIFT] = log_p[RIGHT] = 0
        for y in range(len(ACTIONS)):
            if is_legal(states, state, y, end):
                size = offer(best, size, search.margin, state, states[state].score, y, log_p[y])
    for rank in range(size):
        new = high + rank
        apply(states, int64(best[rank].previous), int64(best[rank].move), new)
        states[new].score, states[new].move_score = best[rank].score, best[rank].move_score
    return high + size
