"""Why the parser did what it did: its moves for one sentence, and the features behind each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hw4 import oracle
from hw4.beyond.pipeline import Pipeline
from hw4.beyond.trees.committee import Committee
from hw4.corpora.corpus import Corpus
from hw4.maxent.model import Model
from hw4.maxent.templates import Events
from hw4.report.examples import legal, steps
from hw4.system.errors import Hw4Error
from hw4.transitions import ACTIONS

MOST_WORDS = 1_000  # each row of the table spells out the whole buffer


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """`moves` has a row for each step, with the probability of each legal move."""

    moves: pd.DataFrame
    _model: Model
    _events: Events

    @classmethod
    def of(cls, pipeline: Pipeline, sentence: Corpus) -> "Explanation":
        """The moves for a tagged sentence. Of a committee, they are its first member's."""
        if len(sentence) != 1 or sentence.size > MOST_WORDS:
            raise Hw4Error(
                f"one sentence of up to {MOST_WORDS:,} words can be explained, not {sentence!r}; "
                "pick one with hw4.parse(model, text)[0], or give a list of words"
            )
        parser = pipeline.parser
        parser = parser.members[0].parser if isinstance(parser, Committee) else parser
        actions = parser.actions(sentence)
        events = oracle.events(sentence, parser.model.extractor, actions)
        chances = parser.model.probabilities(events)
        allowed = legal(sentence, actions)
        chances[allowed.sum(axis=1) == 1] = 1  # the only legal move, so the model is not asked
        chances[~allowed] = np.nan
        moves = steps(sentence, actions)
        moves[list(ACTIONS)] = chances
        return cls(moves, parser.model, events)

    def features(self, step: int, top: int | None = 10) -> pd.DataFrame:
        """The strongest features at a step, with their weights. A forced move has none.

        "support" is a feature's weight for the move made, less that for its likeliest legal rival.
        """
        if step not in self.moves.index:
            raise Hw4Error(f"there is no step {step!r}; the steps are 1 to {len(self.moves)}")
        row = self.moves.iloc[step - 1]
        rivals = row[list(ACTIONS)].drop(row["action"]).dropna().astype(float)
        weights = self._model.explain(self._events, step - 1)
        if rivals.empty:
            return weights.assign(support=0.0).iloc[:0]
        weights["support"] = weights[row["action"]] - weights[rivals.idxmax()]
        return weights.sort_values("support", key=abs, ascending=False, kind="stable").iloc[:top]

    def __repr__(self) -> str:
        return self.moves.to_string(na_rep="", float_format="{:.3f}".format)

    def _repr_html_(self) -> str:
        # Without these classes, a notebook would read the words between two dollars as maths.
        plain = ["tex2jax_ignore", "mathjax_ignore"]
        return self.moves.to_html(na_rep="", float_format="{:.3f}".format, classes=plain)
