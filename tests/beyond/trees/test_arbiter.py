"""What the labeller and the arbiter see, against the definitions of their places."""

import numpy as np

from hw4 import oracle
from hw4.beyond.trees import arbiter, labeller, voting
from hw4.corpora.corpus import Column
from hw4.maxent.templates import NO_WORD, Extractor


def test_each_word_has_its_own_relatives(random_trees):
    places, heads = labeller.relatives(random_trees), oracle.head_words(random_trees)
    for word, head in enumerate(heads):
        seen = dict(zip(labeller.PLACES.words, places[word], strict=False))
        own = [*np.flatnonzero(heads == word)]
        assert [seen["first"], seen["second"]] == [*own, NO_WORD, NO_WORD][:2]
        assert seen["last"] == [NO_WORD, *own][-1]
        if head >= 0:
            family = [NO_WORD, *np.flatnonzero(heads == head), NO_WORD]
            at = family.index(word)
            assert [seen["elder"], seen["younger"]] == [family[at - 1], family[at + 1]]
            assert (seen["grand"], seen["head_first"]) == (heads[head], family[1])


def test_each_contested_arc_has_its_own_surroundings(random_trees):
    random = np.random.default_rng(0)
    tags = random.choice(["N", "V"], random_trees.size)
    corpus = random_trees.with_columns(upos=Column.of(tags))
    chain, sure = (corpus.positions - 1).astype(np.int32), np.zeros((1, corpus.size), np.float32)
    parses = [corpus.heads, corpus.heads, chain]
    ballot = voting.count([voting.Beams(heads[None], sure) for heads in parses])
    context = Extractor.of(["this.word"], arbiter.PLACES, corpus)
    events, _ = arbiter.events(corpus, context, context.table(corpus), ballot)
    assert len(events) == 2 * (chain != corpus.heads).sum()

    heads, names = oracle.head_words(corpus), arbiter.PLACES.words + arbiter.PLACES.numbers
    for places, outcome in zip(events.places, events.outcomes, strict=True):
        seen = dict(zip(names, places, strict=True))
        word, head = seen["this"], seen["head"]
        assert outcome == seen["winner"] == (heads[word] == head)
        if head >= 0:
            between = range(word, head, 1 if word < head else -1)[1:]
            assert seen["rivals"] == min(2, sum(tags[other] == tags[head] for other in between))
            assert seen["sibling"] == next((w for w in between if heads[w] == head), NO_WORD)
