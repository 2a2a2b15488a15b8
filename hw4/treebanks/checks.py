"""What makes annotated data useless, and what makes scores on it misleading."""

from collections.abc import Iterator

import numpy as np

from hw4.corpora.conllu import words_of
from hw4.corpora.corpus import BLANK, NO_HEAD, Corpus
from hw4.system.arrays import Bools
from hw4.system.errors import Hw4Error

SHORT = 5  # sentences of up to this many words recur by chance


def check(train: Corpus, dev: Corpus | None = None, test: Corpus | None = None) -> list[str]:
    """Warnings for the user, each a sentence. Data that can only give nonsense is refused."""
    warnings = flaws(train, "the training set")
    for name, corpus in {"dev": dev, "test": test}.items():
        if corpus is not None:
            warnings += flaws(corpus, f"the {name} set")
            warnings += [*_leak(train, corpus, name), *_other_tags(train, corpus, name)]
    return warnings


def require_trees(corpus: Corpus, name: str) -> None:
    """Refuse a corpus unless it has sentences, and each has its heads."""
    if not len(corpus):
        raise Hw4Error(f"{name} has no sentences")
    bare = np.logical_or.reduceat(corpus.heads == NO_HEAD, corpus.offsets[:-1])
    if bare.any():
        where = "" if bare.all() else f" in {_count(bare)}"
        raise Hw4Error(f"{name} has no annotation{where}: every word needs a head, not _")


def flaws(corpus: Corpus, name: str) -> list[str]:
    """A warning for each flaw in a few of the words. One in many of them is refused."""
    require_trees(corpus, name)
    starts, lengths = corpus.offsets[:-1], corpus.lengths
    roots = np.add.reduceat(corpus.heads == 0, starts)
    hidden = np.logical_and.reduceat(corpus.column("form").isin([BLANK]), starts) & (lengths > 1)
    unattached = (roots > 2) & (2 * roots > lengths)
    # Where sentences have run together, the later ones' heads all point into the first.
    tail = lengths - np.maximum.reduceat(corpus.heads, starts)
    joined = (roots > 1) & ~unattached & (tail > 3) & (3 * tail > lengths)
    warnings = []
    for flawed, bearable, flaw in [
        (hidden, 0.5, "the words are missing (every one is _)"),
        (unattached, 0.1, "most heads are 0, which marks a root, and seem to be placeholders"),
        (joined, 0.1, "there are several roots, and the blank rows between sentences seem lost"),
    ]:
        if lengths[flawed].sum() > bearable * corpus.size:
            raise Hw4Error(f"{name}: in {_count(flawed)}, {flaw}")
        if flawed.any():
            warnings.append(f"In {name}, in {_count(flawed)}, {flaw}.")
    if (others := (roots > 1) & ~unattached & ~joined).any():
        warnings.append(f"In {name}, there are several roots in {_count(others)}.")
    return warnings


def _count(chosen: Bools) -> str:
    return f"{chosen.sum():,} of {len(chosen):,} sentences (first in number {chosen.argmax() + 1})"


def _leak(train: Corpus, corpus: Corpus, name: str) -> Iterator[str]:
    seen = set(map(tuple, words_of(train, "lower")))
    repeated = np.array([tuple(words) in seen for words in words_of(corpus, "lower")])
    long = corpus.lengths[repeated & (corpus.lengths > SHORT)]
    if long.sum() > 0.01 * corpus.size or repeated.mean() > 0.5:
        yield (
            f"The training set also holds {repeated.sum():,} of the {len(corpus):,} {name} "
            f"sentences, so scores on {name} are too high."
        )


def _other_tags(train: Corpus, corpus: Corpus, name: str) -> Iterator[str]:
    for column, title in {"upos": "UPOS", "xpos": "XPOS", "label": "DEPREL"}.items():
        known, counts = train.column(column).counts(), corpus.column(column).counts()
        new = [tag for tag, _ in counts.most_common() if tag not in known]
        words = sum(counts[tag] for tag in new)
        # The share of tags seen just once estimates the chance of a new one (Good and Turing).
        if words / corpus.size > 0.1 + 2 * list(known.values()).count(1) / train.size:
            yield (
                f"The {name} set seems to use another tag set: {words:,} of its {corpus.size:,} "
                f"words have a value of {title} that training lacks, such as "
                f"{', '.join(new[:3])}, so scores that rest on {title} are too low."
            )
