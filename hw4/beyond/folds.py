"""Jack-knifing: each part of the training data is annotated by a model that has not seen it.

A later model then learns from input as imperfect as the input that it will meet in use.
"""

import numpy as np

from hw4.corpus import Corpus, Ints

FOLDS = 4
RUNS_PER_FOLD = 5


def folds(corpus: Corpus, count: int = FOLDS) -> Ints:
    """Each sentence's fold.

    Folds are dealt long runs of sentences: a document's own words stay unseen, its genre does not.
    """
    runs = min(len(corpus), count * RUNS_PER_FOLD)
    return np.arange(len(corpus)) * runs // len(corpus) % count


def restoring(corpus: Corpus, fold: Ints) -> Ints:
    """The index that puts words back in order, after the folds were laid end to end."""
    return np.argsort(np.argsort(fold[corpus.sentence_ids], kind="stable"))
