"""From gold trees to training events: a context x and the right action y at each step."""

import numpy as np

from hw4.corpora.corpus import Corpus
from hw4.maxent.templates import ROOT, Events, Extractor
from hw4.parsing.places import PLACES, fill_places
from hw4.parsing.states import START, States, empty_states, top_two
from hw4.system.arrays import Bools, Ints
from hw4.system.jit import int64, kernel
from hw4.transitions import ACTIONS, LEFT, RIGHT, SHIFT, apply, begin, is_legal, is_word

NO_ACTION = -1


@kernel
def oracle(states: States, state: int, head: Ints, dependents: Ints) -> int:
    """The right action, given each word's gold head and its number of gold dependents."""
    s1, s0 = top_two(states, state)
    collected = states[state].n_left + states[state].n_right
    if is_word(s1) and head[s1] == s0:
        return LEFT
    if is_word(s0) and head[s0] == s1 and collected == dependents[s0]:
        return RIGHT
    return SHIFT


def head_words(corpus: Corpus) -> Ints:
    """Each word's head as a word's number in the whole corpus, or ROOT."""
    words = np.arange(corpus.size) - corpus.positions + corpus.heads
    return np.where(corpus.heads > 0, words, ROOT).astype(np.int32)


def derivations(corpus: Corpus) -> Ints:
    """The oracle's actions, two for each word. A sentence that has none ends in NO_ACTION."""
    head = head_words(corpus)
    dependents = np.bincount(head[head >= 0], minlength=corpus.size)
    actions = np.full(2 * corpus.size, NO_ACTION, np.int32)
    _derive(corpus.offsets, head, dependents, empty_states(corpus.offsets), actions)
    return actions


@kernel
def _derive(offsets: Ints, head: Ints, dependents: Ints, states: States, actions: Ints) -> None:
    for sentence in range(len(offsets) - 1):
        first, end = offsets[sentence], offsets[sentence + 1]
        begin(states, first)
        for step in range(2 * (end - first)):
            state = START + step
            action = oracle(states, state, head, dependents)
            if not is_legal(states, state, action, end):
                break
            apply(states, state, action, state + 1)
            actions[2 * first + step] = action


def has_derivation(corpus: Corpus) -> Bools:
    """Whether the oracle can build each sentence: it has one root and no crossing arcs."""
    found: Bools = derivations(corpus)[2 * corpus.offsets[1:] - 1] != NO_ACTION
    return found


def events(corpus: Corpus, extractor: Extractor, actions: Ints | None = None) -> Events:
    """One event for each step of each complete derivation: the oracle's, or the one given."""
    actions = derivations(corpus) if actions is None else actions
    complete = actions[2 * corpus.offsets[1:] - 1] != NO_ACTION
    sentences = np.flatnonzero(complete)
    y = actions[complete.repeat(2 * corpus.lengths)]
    places = np.empty((len(y), PLACES.size), np.int32)  # the word at s0, s1, b0 … in each event
    _replay(corpus.offsets, sentences, y, empty_states(corpus.offsets), places)
    sentence_ids = sentences.repeat(2 * corpus.lengths[sentences])
    return Events(extractor, ACTIONS, extractor.table(corpus), places, y, sentence_ids)


@kernel
def _replay(offsets: Ints, sentences: Ints, y: Ints, states: States, places: Ints) -> None:
    event = int64(0)
    for sentence in sentences:
        first, end = offsets[sentence], offsets[sentence + 1]
        begin(states, first)
        for state in range(START, START + 2 * (end - first)):
            fill_places(states, state, end, places[event])
            apply(states, state, int64(y[event]), state + 1)
            event += 1
