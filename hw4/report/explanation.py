"""Why the parser did what it did: its moves for one sentence, and the features behind each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hw4 import oracle
from hw4.beyond.pipeline import Pipeline
from hw4.beyond.trees.committee import Committee
from hw4.corpora.corpus import Corpus
from hw4.maxent.model import Model
from hw4.maxent.templates import ROOT, Events
from hw4.parsing.states import FLOOR, START, States, empty_states
from hw4.report.wording import isolated
from hw4.system.arrays import Floats, Ints
from hw4.system.errors import Hw4Error
from hw4.transitions import ACTIONS, SHIFT, apply, arc, begin, is_legal

MOST_WORDS = 1_000  # each row of the table spells out the whole buffer


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """`moves` has a row for each step, with the probability of each legal move.

    Any last rows give a word a new head: OUTVOTE where the committee overrules its first member,
    and RESTORE where an arc is moved to cross others, as no move can draw it.
    """

    moves: pd.DataFrame
    _model: Model
    _events: Events

    @classmethod
    def of(cls, pipeline: Pipeline, sentence: Corpus) -> "Explanation":
        """The moves behind the pipeline's own parse. Of a committee, its first member's."""
        if len(sentence) != 1 or sentence.size > MOST_WORDS:
            raise Hw4Error(
                f"one sentence of up to {MOST_WORDS:,} words can be explained, not {sentence!r}; "
                "pick one with hw4.parse(model, text)[0], or give a list of words"
            )
        # Only tags that the model chose itself have a probability.
        read = pipeline.analyse(sentence, keep_tags="tag" not in sentence.probabilities)
        parser = pipeline.parser
        elected, _ = parser.attach(read, parser.model.extractor.table(read))
        parser = parser.members[0].parser if isinstance(parser, Committee) else parser
        actions = parser.actions(read)
        events = oracle.events(read, parser.model.extractor, actions)
        words = ["ROOT", *map(isolated, sentence.column("word").strings())]
        rows = list(_steps(sentence, words, actions, parser.model.probabilities(events)))
        heads = parser.parse(read).heads
        for name, later in {"OUTVOTE": elected, "RESTORE": sentence.heads}.items():
            for word in np.flatnonzero(later != heads):
                new_arc = f"{words[later[word]]} → {words[word + 1]}"
                rows.append(["", "", name, new_arc, *[np.nan] * len(ACTIONS)])
            heads = later
        numbers = pd.RangeIndex(1, len(rows) + 1, name="step")
        moves = pd.DataFrame(rows, numbers, ["stack", "buffer", "action", "new arc", *ACTIONS])
        return cls(moves, parser.model, events)

    def features(self, step: int, top: int | None = 10) -> pd.DataFrame:
        """The strongest features at a step, with their weights. Only a real choice has any.

        "support" is a feature's weight for the move made, less that for its likeliest legal rival.
        """
        if step not in self.moves.index:
            raise Hw4Error(f"there is no step {step!r}; the steps are 1 to {len(self.moves)}")
        row = self.moves.iloc[step - 1]
        rivals = row[[y for y in ACTIONS if y != row["action"]]].dropna().astype(float)
        weights = self._model.explain(self._events, min(step, len(self._events)) - 1)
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


def _steps(
    sentence: Corpus, words: list[str], actions: Ints, chances: Floats
) -> Iterator[list[Any]]:
    """For each action, the state before it, the arc that it adds, and the legal moves' chances."""
    states, names = empty_states(sentence.offsets), {ROOT: words[0], **dict(enumerate(words[1:]))}
    begin(states, 0)
    for state, (action, row) in enumerate(zip(actions.tolist(), chances, strict=True), START):
        legal = [is_legal(states, state, y, sentence.size) for y in range(len(ACTIONS))]
        apply(states, state, action, state + 1)
        yield [
            " ".join([names[word] for word in _stack(states, state)][::-1]),
            " ".join(words[states[state]["next"] + 1 :]),
            ACTIONS[action],
            "" if action == SHIFT else " → ".join(names[word] for word in arc(states, state + 1)),
            *np.where(legal, row if sum(legal) > 1 else 1, np.nan),  # a forced move is certain
        ]


def _stack(states: States, state: int) -> Iterator[int]:
    """The words on the stack, from the top down."""
    while state != FLOOR:
        yield int(states[state]["top"])
        state = states[state]["below"]
