"""One tree from the weighted arcs of many parses."""

import numpy as np

from hw4.corpus import NO_HEAD, Floats, Ints
from hw4.jit import kernel


def vote(offsets: Ints, heads: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """Each word's head and that arc's total weight, from (parses × words) heads and weights.

    Arcs are taken heaviest first, unless they would give a second head, a second root or a cycle.
    """
    size, span = heads.shape[1], heads.max(initial=0) + 1
    parses, words = np.nonzero(weights)
    arcs, which = np.unique(words * span + heads[parses, words], return_inverse=True)
    totals = np.bincount(which, weights[parses, words]).astype(float)
    order = np.argsort(-totals, kind="stable")
    chosen, shares = np.full(size, NO_HEAD, np.int32), np.zeros(size)
    firsts = np.repeat(offsets[:-1], np.diff(offsets))
    dependents, proposed = np.divmod(arcs[order], span)
    _grow(
        dependents,
        proposed,
        totals[order],
        firsts,
        np.arange(size),
        np.full(size, -1),
        chosen,
        shares,
    )
    return chosen, shares


@kernel
def _grow(
    words: Ints,
    heads: Ints,
    totals: Floats,
    firsts: Ints,
    above: Ints,
    roots: Ints,
    chosen: Ints,
    shares: Floats,
) -> None:
    for arc in range(len(words)):
        word, first = words[arc], firsts[words[arc]]
        if chosen[word] != NO_HEAD:
            continue
        if heads[arc] == 0:
            if roots[first] >= 0:
                continue
            roots[first] = word
        else:
            top = first + heads[arc] - 1
            while above[top] != top:  # the top of the head's tree, halving the path for next time
                above[top] = above[above[top]]
                top = above[top]
            if top == word:
                continue
            above[word] = top
        chosen[word], shares[word] = heads[arc], totals[arc]
    for word in range(len(chosen)):
        first = firsts[word]
        if chosen[word] == NO_HEAD:  # every arc proposed for it was ruled out
            chosen[word] = roots[first] - first + 1 if roots[first] >= 0 else 0
            roots[first] = roots[first] if roots[first] >= 0 else word
