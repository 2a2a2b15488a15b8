"""Any tree made one that the transition system can build, and back (Nivre and Nilsson 2005).

A crossing arc is lifted to the head's head until it crosses nothing. Its label then also names what
kind of word it really hangs from, and after parsing the nearest such word takes it back.
"""

from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np

from hw4.corpora.corpus import BLANK, Column, Corpus
from hw4.oracle import has_derivation

LIFTED = "\t"  # between a label and its head's kind; no label can hold a tab
EXTRA_ROOT_LABEL = "dep"
MAX_VISITS = 200  # words examined to place one lifted arc, so that time stays linear


def _kinds(corpus: Corpus) -> list[str]:
    return list(corpus.column("label" if corpus.has("label") else "tag").strings())


def _lift(heads: list[int]) -> list[int]:
    """Heads with one root and no crossing arcs. Both lists have a place for ROOT at 0."""
    roots = (word for word, head in enumerate(heads) if word and not head)
    root = max(roots, key=Counter(heads).__getitem__)
    heads = [head or root for head in heads]
    heads[0] = heads[root] = 0
    children: list[list[int]] = [[] for _ in heads]
    for word, head in enumerate(heads[1:], 1):
        children[head].append(word)
    downwards = [root]
    for word in downwards:
        downwards += children[word]
    spans = [(word, word) for word in range(len(heads))]
    for head in reversed(downwards):
        # A head keeps the subtrees that extend its span without a gap, and passes up the others.
        first = last = head
        outwards = sorted(children[head], key=lambda child: abs(child - head))
        for child in outwards:
            if spans[child][1] == first - 1:
                first = spans[child][0]
            elif spans[child][0] == last + 1:
                last = spans[child][1]
            else:
                heads[child] = heads[head]
                children[heads[head]].append(child)
        spans[head] = first, last
    return heads


def projectivise(corpus: Corpus) -> Corpus:
    """The corpus with a derivation for every sentence. The root with most dependents stays one."""
    heads, labels, kinds = corpus.heads.copy(), corpus.column("label").strings(), _kinds(corpus)
    for sentence in np.flatnonzero(~has_derivation(corpus)):
        first, end = corpus.offsets[sentence : sentence + 2]
        heads[first:end] = _lift([0, *heads[first:end].tolist()])[1:]
        root_label = labels[first + heads[first:end].argmin()]
        for word in first + np.flatnonzero(heads[first:end] != corpus.heads[first:end]):
            if corpus.heads[word]:
                labels[word] += LIFTED + kinds[first + corpus.heads[word] - 1]
            elif labels[word] == root_label != BLANK:
                labels[word] = EXTRA_ROOT_LABEL
    return replace(corpus, heads=heads).with_columns(label=Column.of(labels))


def deprojectivise(corpus: Corpus) -> Corpus:
    """The corpus with each lifted arc moved down to the nearest word of the kind that it names."""
    marked = corpus.column("label")
    plain = corpus.with_columns(label=marked.map(lambda label: label.partition(LIFTED)[0]))
    lifted = np.flatnonzero(marked.isin(label for label in marked.values if LIFTED in label))
    if not len(lifted):
        return plain
    heads, kinds, sentence_ids = corpus.heads.copy(), _kinds(plain), corpus.sentence_ids
    children: dict[int, dict[int, None]] = {}
    for sentence in np.unique(sentence_ids[lifted]):
        first, end = corpus.offsets[sentence : sentence + 2].tolist()
        children |= {word: {} for word in range(first, end)}
        for word, head in enumerate(heads[first:end].tolist(), first):
            if head:
                children[first + head - 1][word] = None
    for word in lifted[heads[lifted] > 0].tolist():
        before_first = int(corpus.offsets[sentence_ids[word]]) - 1
        head = before_first + int(heads[word])
        wanted = marked.values[marked.ids[word]].partition(LIFTED)[2]
        queue = [head]
        for candidate in islice(queue, MAX_VISITS):
            if candidate != head and kinds[candidate] == wanted:
                heads[word] = candidate - before_first
                children[candidate][word] = children[head].pop(word)
                break
            below = (child for child in islice(children[candidate], MAX_VISITS) if child != word)
            queue += sorted(below, key=lambda child: abs(child - word))
    return replace(plain, heads=heads)
