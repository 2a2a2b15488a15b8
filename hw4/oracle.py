"""The moves that build a gold tree, and the training events that they give."""

import numpy as np

from hw4.corpus import Bools, Corpus, Ints
from hw4.features import ROOT, Context, Events
from hw4.jit import kernel, wide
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
    begin,
    fill_places,
    is_legal,
)

NO_ACTION = -1


@kernel
def oracle(states: States, state: int, head: Ints, dependents: Ints) -> int:
    """The right move, given each word's gold head and its number of gold dependents."""
    s0 = states[state]
    s1 = states[s0.below]
    if s1.top >= 0 and head[s1.top] == s0.top:
        return LEFT
    if s0.top >= 0 and head[s0.top] == s1.top and s0.n_left + s0.n_right == dependents[s0.top]:
        return RIGHT
    return SHIFT


def head_words(corpus: Corpus) -> Ints:
    """Each word's head as a word's number in the whole corpus, or ROOT."""
    words = np.arange(corpus.size) - corpus.positions + corpus.heads
    return np.where(corpus.heads > 0, words, ROOT).astype(np.int32)


def derivations(corpus: Corpus, *, right_first: bool = False) -> Ints:
    """Two moves for each word. A sentence with no derivation ends in NO_ACTION.

    `right_first` builds the same trees in another order: a word's right dependents before its left.
    """
    head = head_words(corpus)
    dependents = np.bincount(head[head >= 0], minlength=corpus.size)
    actions = np.full(2 * corpus.size, NO_ACTION, np.int32)
    awaited = head[(head >= 0) & (head < np.arange(corpus.size)) & right_first]
    waits = np.bincount(awaited, minlength=corpus.size)
    _derive(corpus.offsets, head, dependents, waits, _room(corpus), actions)
    return actions


def has_derivation(corpus: Corpus) -> Bools:
    """Whether the oracle can build each sentence: it has one root and no crossing arcs."""
    found: Bools = derivations(corpus)[2 * corpus.offsets[1:] - 1] != NO_ACTION
    return found


def events(corpus: Corpus, context: Context, actions: Ints | None = None) -> Events:
    """One event for each move of each complete derivation: the oracle's, or those given."""
    actions = derivations(corpus) if actions is None else actions
    sentences = np.flatnonzero(actions[2 * corpus.offsets[1:] - 1] != NO_ACTION)
    sentence_ids = np.repeat(sentences, 2 * corpus.lengths[sentences])
    places = np.empty((len(sentence_ids), len(PLACES.words + PLACES.numbers)), np.int32)
    outcomes = np.empty(len(sentence_ids), np.int32)
    _replay(corpus.offsets, sentences, actions, _room(corpus), places, outcomes)
    return Events(context, ACTIONS, context.table(corpus), places, outcomes, sentence_ids)


def _room(corpus: Corpus) -> States:
    return np.empty(START + 1 + 2 * corpus.lengths.max(initial=0), STATE)


@kernel
def _derive(
    offsets: Ints, head: Ints, dependents: Ints, waits: Ints, states: States, actions: Ints
) -> None:
    for sentence in range(len(offsets) - 1):
        first, end = offsets[sentence], offsets[sentence + 1]
        begin(states, first)
        for step in range(2 * (end - first)):
            action = oracle(states, START + step, head, dependents)
            if action == LEFT and states[START + step].n_right < waits[states[START + step].top]:
                action = SHIFT
            if not is_legal(states, START + step, action, end):
                break
            apply(states, START + step, action, START + step + 1)
            actions[2 * first + step] = action


@kernel
def _replay(
    offsets: Ints, sentences: Ints, actions: Ints, states: States, places: Ints, outcomes: Ints
) -> None:
    event = wide(0)
    for sentence in sentences:
        first, end = offsets[sentence], offsets[sentence + 1]
        begin(states, first)
        for step in range(2 * (end - first)):
            fill_places(states, START + step, end, places[event])
            outcomes[event] = actions[2 * first + step]
            apply(states, START + step, wide(outcomes[event]), START + step + 1)
            event += 1
