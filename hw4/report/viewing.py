"""Sentences that show themselves in a notebook, as pictures and as tables."""

from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from hw4.corpora.corpus import NO_HEAD, Corpus
from hw4.report import trees
from hw4.system.errors import Hw4Error
from hw4.system.files import atomic_write

if TYPE_CHECKING:
    import pandas as pd

MOST_SENTENCES, MOST_WORDS = 5, 300  # that a notebook draws unasked
WORD_COLUMNS = ("form", "lemma", "upos", "xpos", "feats")


class Trees(Corpus):
    """A corpus that draws itself. `trees[0]` and `trees[2:5]` are `Trees` too."""

    @classmethod
    def viewing(cls, corpus: Corpus) -> Self:
        """The same sentences."""
        return cls(**vars(corpus))

    def to_frame(self) -> "pd.DataFrame":
        """A row for each word, with the model's probabilities for its tags and head, if any."""
        import pandas as pd  # slow to import, and parsing does not need it

        columns = {
            **{name: self.columns[name].strings() for name in WORD_COLUMNS},
            "head": pd.arrays.IntegerArray(self.heads.astype(np.int64), self.heads == NO_HEAD),
            "label": self.columns["label"].strings(),
            **{f"p_{name}": values.astype(float) for name, values in self.probabilities.items()},
        }
        if "document" in self.columns:  # the place of each word's text in a list of them
            columns["document"] = self.columns["document"].strings().astype(int)
        index = [self.sentence_ids, self.positions]
        return pd.DataFrame(columns, pd.MultiIndex.from_arrays(index, names=["sentence", "id"]))

    def to_svg(self, gold: Corpus | None = None) -> str:
        """A picture of one sentence. What differs from `gold` is dashed and orange."""
        return trees.svg(self, gold)

    def save_svg(self, path: str | Path, gold: Corpus | None = None) -> None:
        """Write that picture to a file."""
        if (kind := Path(path).suffix.lower()) not in ("", ".svg", ".xml", ".html"):
            raise Hw4Error(f"the picture is SVG, not {kind}; give {path} a name that ends in .svg")
        with atomic_write(path) as file:
            file.write(self.to_svg(gold).encode())

    def _repr_html_(self) -> str:
        shown = self[: np.count_nonzero(self.offsets[1 : MOST_SENTENCES + 1] <= MOST_WORDS)]
        parts = [sentence.to_svg() for sentence in shown]
        if not 0 < len(shown) == len(self):
            parts.append(f"{escape(repr(self))}; {len(shown)} drawn")
        return "".join(f'<div style="overflow-x: auto">{part}</div>' for part in parts)
