"""Jack-knifing: each part of the training data is annotated by a model that has not seen it.

A later model then learns from input as imperfect as the input that it will meet in use.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from hw4.corpora.corpus import Column, Corpus
from hw4.system.arrays import Bools
from hw4.system.threads import together

FOLDS = 4
RUNS_PER_FOLD = 5


def jackknife(
    corpus: Corpus,
    annotate: Callable[[Bools], Mapping[str, Any]],
    *beside: Callable[[], Any],
    folds: int = FOLDS,
    task: str = "jack-knifing",
) -> list[Any]:
    """The folds' annotations in the corpus's order, then the results of the jobs `beside` them.

    `annotate(held)` learns from the sentences outside the mask `held`, and returns by name what it
    makes of the words inside: Columns, or arrays whose last axis is the words.
    """
    # Folds get long runs of sentences: a document's own words stay unseen, its genre does not.
    runs = min(len(corpus), folds * RUNS_PER_FOLD)
    fold = np.arange(len(corpus)) * runs // len(corpus) % folds
    done = together(task, *beside, *(partial(annotate, fold == held) for held in np.unique(fold)))
    parts = done[len(beside) :]
    back = np.argsort(np.argsort(fold[corpus.sentence_ids], kind="stable"))

    def joined(pieces: list[Any]) -> Any:
        if isinstance(pieces[0], Column):
            return Column.joined(pieces)[back]
        return np.concatenate(pieces, axis=-1)[..., back]

    return [
        {name: joined([part[name] for part in parts]) for name in parts[0]},
        *done[: len(beside)],
    ]
