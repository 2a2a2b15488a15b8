"""The best tagger. It is greedy, but its lexicon lets it look ahead."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from hw4 import tagger
from hw4.beyond import online, templates
from hw4.beyond.folds import folds
from hw4.beyond.lexicon import Lexicon, held_out_columns, style
from hw4.corpus import Column, Corpus, Ints
from hw4.features import Context, Events
from hw4.model import Model
from hw4.tagger import Tagger
from hw4.threads import together

SCHEDULE = online.Schedule(epochs=4, rate=0.2, damping=2, margin=7)
WEIGHTS_PER_WORD = 40
CALIBRATION_WORDS = 2_000  # in each fold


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
    fit = partial(online.fit, all_events, WEIGHTS_PER_WORD * corpus.size, SCHEDULE, seed)

    def tag_fold(held: int) -> tuple[Ints, float]:
        model = fit(np.flatnonzero(fold != held))
        guesses = Tagger(model).tag(corpus, all_events.table).tags.ids
        return guesses, _cooling(model, all_events, np.flatnonzero(fold == held))

    model, lexicon, *parts = together(
        "training the tagger",
        fit,
        partial(Lexicon.of, corpus, tags),
        *(partial(tag_fold, held) for held in np.unique(fold)),
    )
    guesses, factors = zip(*parts, strict=True)
    calibrated = replace(model, unit=model.unit * float(np.mean(factors)))
    return LexiconTagger(calibrated, lexicon=lexicon), Column(
        np.choose(fold, guesses), model.classes
    )


def _cooling(model: Model, events: Events, unseen: Ints) -> float:
    """The factor on all weights that makes the model as sure as it is right on unseen events."""
    sample = unseen[:: 1 + len(unseen) // CALIBRATION_WORDS]
    odds = model.probabilities(events, sample)
    accuracy = np.mean(odds.argmax(axis=1) == events.outcomes[sample])
    odds /= odds.max(axis=1, keepdims=True)
    factors = np.linspace(0.1, 1, 10)
    sureness = [np.mean(1 / (odds**factor).sum(axis=1)) for factor in factors]
    return float(np.interp(accuracy, sureness, factors))
