"""The best tagger: greedy, with a lexicon that lets it look ahead, and UPOS and XPOS as one class."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hw4 import tagger
from hw4.beyond import online, templates
from hw4.beyond.folds import NO_FOLD, folds
from hw4.beyond.lexicon import Lexicon, held_out_columns, style
from hw4.corpus import Column, Corpus, Ints
from hw4.features import Context, Events
from hw4.model import Model
from hw4.tagger import Tagger
from hw4.threads import parallel

SCHEDULE = online.Schedule(epochs=4, rate=0.2, damping=2, margin=7)
WEIGHTS_PER_WORD = 40
CALIBRATION_WORDS = 4_000


@dataclass(frozen=True, eq=False, repr=False)
class LexiconTagger(Tagger):
    """A tagger whose templates may use the columns of its lexicon, and "style"."""

    lexicon: Lexicon = field(kw_only=True)

    def prepare(self, corpus: Corpus) -> Corpus:
        """The corpus with the columns that the model reads."""
        return corpus.with_columns(style=style(corpus), **self.lexicon.columns(corpus))


def events(corpus: Corpus, tags: Column, chosen: Sequence[str] = templates.TAGGER) -> Events:
    """The training events, for the `chosen` templates."""
    prepared = corpus.with_columns(style=style(corpus), **held_out_columns(corpus, tags))
    return tagger.events(prepared, Context.of(chosen, tagger.PLACES, prepared), tags)


def train(
    corpus: Corpus, tags: Column, seed: int = 0, chosen: Sequence[str] = templates.TAGGER
) -> LexiconTagger:
    """A tagger for these tags. Its choices are final, but its probabilities are too sure."""
    model = online.fit(events(corpus, tags, chosen), WEIGHTS_PER_WORD * corpus.size, SCHEDULE, seed)
    return LexiconTagger(model, lexicon=Lexicon.of(corpus, tags))


def jackknife(corpus: Corpus, tags: Column, seed: int = 0) -> tuple[LexiconTagger, Column]:
    """That tagger with its probabilities calibrated, and each fold's tags from the other folds."""
    all_events, fold = events(corpus, tags), folds(corpus)[corpus.sentence_ids]

    def without(held: int) -> Model:
        size = WEIGHTS_PER_WORD * corpus.size
        return online.fit(all_events, size, SCHEDULE, seed, np.flatnonzero(fold != held))

    model, *others = parallel(without, [NO_FOLD, *np.unique(fold).tolist()])
    guesses = np.choose(fold, [Tagger(m).tag(corpus, all_events.table).tags.ids for m in others])
    factor = _cooling(others[0], all_events, np.flatnonzero(fold == 0))
    calibrated = replace(model, unit=model.unit * factor)
    return LexiconTagger(calibrated, lexicon=Lexicon.of(corpus, tags)), Column(
        guesses, model.classes
    )


def _cooling(model: Model, events: Events, unseen: Ints) -> float:
    """The factor on all weights under which the model is as sure as it is right on unseen events."""
    sample = unseen[:: 1 + len(unseen) // CALIBRATION_WORDS]
    odds = model.probabilities(events, sample)
    accuracy = np.mean(odds.argmax(axis=1) == events.outcomes[sample])
    odds /= odds.max(axis=1, keepdims=True)
    factors = np.linspace(1, 0.1, 46)
    sureness = np.array([np.mean(1 / (odds**factor).sum(axis=1)) for factor in factors])
    return float(factors[abs(sureness - accuracy).argmin()])
