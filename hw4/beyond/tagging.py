"""The best tagger. It is greedy, but its lexicon lets it look ahead."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from hw4 import tagger
from hw4.beyond import online, templates
from hw4.beyond.folds import folds
from hw4.beyond.lexicon import Lexicon, held_out_columns, style
from hw4.corpus import Column, Corpus, Ints
from hw4.features import NO_WORD, ROOT, UNSEEN_CODE, Context, Events
from hw4.model import Model
from hw4.tagger import Tagger
from hw4.threads import together

SCHEDULE = online.Schedule(epochs=6, rate=0.2, damping=2, margin=7)
CALIBRATION_WORDS = 2_000  # in each fold


@dataclass(frozen=True, eq=False, repr=False)
class LexiconTagger(Tagger):
    """A tagger whose templates may use the columns of its lexicon, and "style".

    `rows` is the table of the lexicon's own words, which would take longer to make than to tag.
    """

    lexicon: Lexicon = field(kw_only=True)
    rows: Ints = field(kw_only=True)

    @classmethod
    def of(cls, model: Model, lexicon: Lexicon) -> "LexiconTagger":
        """The tagger with this model and lexicon."""
        return cls(model, lexicon=lexicon, rows=_rows(model.context, lexicon, lexicon.words))

    @cached_property
    def _row_numbers(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.lexicon.words)}

    def table(self, corpus: Corpus) -> Ints:
        """Any corpus as the model reads it."""
        context, words = self.model.context, corpus.column("word")
        numbers = Column(np.arange(len(words.values)), words.values).coded(self._row_numbers)
        rows, new = self.rows[np.append(numbers, [ROOT, NO_WORD])], np.flatnonzero(numbers < 0)
        if len(new):
            unknown = [words.values[at] for at in new.tolist()]
            rows[new] = _rows(context, self.lexicon, unknown)[:ROOT]
        table: Ints = rows[np.append(words.ids, [ROOT, NO_WORD])]
        if "style" in context.codes:
            styles = style(corpus).coded(context.codes["style"], UNSEEN_CODE)
            table[:ROOT, list(context.codes).index("style")] = styles
        return table


def _rows(context: Context, lexicon: Lexicon, words: list[str]) -> Ints:
    """The table of these words, each by itself, with the style still to be filled in."""
    spelt = Column(np.arange(len(words)), words)
    alone = Corpus(
        np.arange(len(words) + 1), {"word": spelt, "style": spelt}, np.zeros(len(words), int)
    )
    alone = alone.with_columns(lower=alone.column("lower"), shape=alone.column("shape"))
    return context.table(alone.with_columns(**lexicon.columns(alone)))


def events(corpus: Corpus, tags: Column, chosen: Sequence[str] = templates.TAGGER) -> Events:
    """The training events, for the `chosen` templates."""
    prepared = corpus.with_columns(style=style(corpus), **held_out_columns(corpus, tags))
    return tagger.events(prepared, Context.of(chosen, tagger.PLACES, prepared), tags)


def train(
    corpus: Corpus, tags: Column, seed: int = 0, chosen: Sequence[str] = templates.TAGGER
) -> LexiconTagger:
    """A tagger for these tags. Its choices are final, but its probabilities are too sure."""
    model = online.fit(events(corpus, tags, chosen), online.room(corpus.size), SCHEDULE, seed)
    return LexiconTagger.of(model, Lexicon.of(corpus, tags))


def jackknife(corpus: Corpus, tags: Column, seed: int = 0) -> tuple[LexiconTagger, Column]:
    """That tagger with its probabilities calibrated, and each fold's tags from the other folds."""
    all_events, fold = events(corpus, tags), folds(corpus)[corpus.sentence_ids]
    fit = partial(online.fit, all_events, online.room(corpus.size), SCHEDULE, seed)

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
    return LexiconTagger.of(calibrated, lexicon), Column(np.choose(fold, guesses), model.classes)


def _cooling(model: Model, events: Events, unseen: Ints) -> float:
    """The factor on all weights that makes the model as sure as it is right on unseen events."""
    sample = unseen[:: 1 + len(unseen) // CALIBRATION_WORDS]
    odds = model.probabilities(events, sample)
    accuracy = np.mean(odds.argmax(axis=1) == events.outcomes[sample])
    odds /= odds.max(axis=1, keepdims=True)
    factors = np.linspace(0.1, 1, 10)
    sureness = [np.mean(1 / (odds**factor).sum(axis=1)) for factor in factors]
    return float(np.interp(accuracy, sureness, factors))
