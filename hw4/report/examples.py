"""What the chapters share: their example sentences, and what they must say of a treebank."""

from itertools import pairwise

import numpy as np

from hw4 import oracle
from hw4.corpora.corpus import Corpus
from hw4.maxent.templates import BIAS, RESERVED, ROOT_CODE, atoms_of
from hw4.report.wording import percent
from hw4.treebanks import Treebank

IDEAL_LENGTH = 6
MOST = 50
MOST_FOREIGN_TAGS = 0.05

# Word/tag/head. With no prepositions, auxiliaries or conjunctions, on whose heads the English
# treebanks disagree, each has the same tree under the conventions of both.
_OUR_OWN = [
    "The/DT/2 dog/NN/3 chased/VBD/0 a/DT/5 cat/NN/3 ././3",
    "She/PRP/2 gave/VBD/0 the/DT/4 dog/NN/2 fresh/JJ/6 water/NN/2 ././2",
    "The/DT/2 man/NN/5 we/PRP/4 met/VBD/2 sells/VBZ/0 old/JJ/7 books/NNS/5 ././5",
]


def sentences(treebank: Treebank) -> Corpus:
    """Short sentences that the oracle can derive. The first is the worked example.

    They are our own on an English treebank, and otherwise the dev sentences nearest to six words.
    """
    if treebank.english:
        rows = [[word.split("/") for word in line.split()] for line in _OUR_OWN]
        return Corpus.of(
            [[word[0] for word in row] for row in rows],
            [[int(word[-1]) for word in row] for row in rows],
            xpos=[[word[1] for word in row] for row in rows],
        )
    corpus = treebank.dev if oracle.has_derivation(treebank.dev).any() else treebank.train
    corpus = corpus[oracle.has_derivation(corpus)]
    return corpus[np.argsort(abs(corpus.lengths - IDEAL_LENGTH), kind="stable")[:MOST]]


def as_lists(corpus: Corpus) -> list[tuple[list[tuple[str, str]], dict[int, int]]]:
    """Each sentence's (word, tag) pairs, with ROOT's first, and each word's head by number."""
    words = list(zip(corpus.column("word").strings(), corpus.column("tag").strings(), strict=True))
    root, heads = (RESERVED[ROOT_CODE],) * 2, corpus.heads.tolist()
    return [
        ([root, *words[first:end]], dict(enumerate(heads[first:end], 1)))
        for first, end in pairwise(corpus.offsets)
    ]


def is_tagged(treebank: Treebank) -> bool:
    """Whether the training set has tags to tell apart."""
    return len(treebank.train.column("tag").counts()) > 1


def caution(treebank: Treebank) -> str:
    """A warning, in Markdown, if the treebank's tags are not what the report takes them for."""
    if not is_tagged(treebank):
        return (
            "**Caution:** this treebank has no part-of-speech tags to tell apart, so a tag "
            "component says only whether its place holds a word."
        )
    foreign = np.mean(~treebank.dev.column("tag").isin(treebank.train.column("tag").counts()))
    if foreign > MOST_FOREIGN_TAGS:
        return (
            f"**Caution:** {percent(float(foreign))} of dev words have a gold tag that training "
            "lacks, so the dev figures partly measure a mismatch between two sets of tags."
        )
    return ""


def component(template: str) -> str:
    """A template as the report names it: "s0 word" for "s0.word"."""
    if template == BIAS:
        return "action alone"
    return " and ".join(atom.replace(".", " ") for atom in atoms_of(template))
