"""The best tagger. It is greedy, but its lexicon lets it look ahead."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from hw4.beyond import templates
from hw4.beyond.words.lexicon import Lexicon, held_out_columns, style
from hw4.corpora.corpus import Column, Corpus
from hw4.corpora.folds import jackknife
from hw4.maxent import online
from hw4.maxent.model import Model
from hw4.maxent.templates import NO_WORD, ROOT, UNSEEN_CODE, Events, Extractor
from hw4.system.arrays import Bools, Ints
from hw4.tagging import tagger
from hw4.tagging.tagger import Tagger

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
        return cls(model, lexicon=lexicon, rows=_rows(model.extractor, lexicon, lexicon.words))

    @cached_property
    def _row_numbers(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.lexicon.words)}

    def table(self, corpus: Corpus) -> Ints:
        """Any corpus as the model reads it."""
        extractor, words = self.model.extractor, corpus.column("word")
        numbers = Column(np.arange(len(words.values)), words.values).coded(self._row_numbers)
        rows, new = self.rows[np.append(numbers, [ROOT, NO_WORD])], np.flatnonzero(numbers < 0)
        if len(new):
            unknown = [words.values[at] for at in new.tolist()]
            rows[new] = _rows(extractor, self.lexicon, unknown)[:ROOT]
        table: Ints = rows[np.append(words.ids, [ROOT, NO_WORD])]
        if "style" in extractor.codes:
            styles = style(corpus).coded(extractor.codes["style"], UNSEEN_CODE)
            table[:ROOT, list(extractor.codes).index("style")] = styles
        return table


def _rows(extractor: Extractor, lexicon: Lexicon, words: list[str]) -> Ints:
    """The table of these words, each by itself, with the style still to be filled in."""
    spelt = Column(np.arange(len(words)), words)
    alone = Corpus(
        np.arange(len(words) + 1), {"word": spelt, "style": spelt}, np.zeros(len(words), int)
    )
    alone = alone.with_columns(lower=alone.column("lower"), shape=alone.column("shape"))
    return extractor.table(alone.with_columns(**lexicon.columns(alone)))


def events(corpus: Corpus, tags: Column, chosen: Sequence[str] = templates.TAGGER) -> Events:
    """The training events, for the `chosen` templates."""
    prepared = corpus.with_columns(style=style(corpus), **held_out_columns(corpus, tags))
    return tagger.events(prepared, Extractor.of(chosen, tagger.PLACES, prepared), tags)


def train(
    corpus: Corpus, tags: Column, seed: int = 0, chosen: Sequence[str] = templates.TAGGER
) -> LexiconTagger:
    """A tagger for these tags. Its choices are final, but its probabilities are too sure."""
    model = online.fit(events(corpus, tags, chosen), online.size_for(corpus.size), SCHEDULE, seed)
    return LexiconTagger.of(model, Lexicon.of(corpus, tags))


def train_with_guesses(corpus: Corpus, tags: Column, seed: int = 0) -> tuple[LexiconTagger, Column]:
    """That tagger with its probabilities calibrated, and the corpus's jack-knifed tags."""
    all_events, factors = events(corpus, tags), []
    fit = partial(online.fit, all_events, online.size_for(corpus.size), SCHEDULE, seed)

    def tag_fold(held: Bools) -> dict[str, Column]:
        words = held[corpus.sentence_ids]
        model = fit(np.flatnonzero(~words))
        factors.append(_calibration_factor(model, all_events, np.flatnonzero(words)))
        table = all_events.table[np.append(words, [True, True])]
        return {"tags": Tagger(model).tag(corpus[held], table).tags}

    guessed, model, lexicon = jackknife(
        corpus, tag_fold, fit, partial(Lexicon.of, corpus, tags), task="training the tagger"
    )
    calibrated = replace(model, unit=model.unit * float(np.mean(sorted(factors))))
    return LexiconTagger.of(calibrated, lexicon), guessed["tags"]


def _calibration_factor(model: Model, events: Events, unseen: Ints) -> float:
    """The factor on all weights that makes the model as sure as it is right on unseen events."""
    sample = unseen[:: 1 + len(unseen) // CALIBRATION_WORDS]
    odds = model.probabilities(events, sample)
    accuracy = np.mean(odds.argmax(axis=1) == events.outcomes[sample])
    odds /= odds.max(axis=1, keepdims=True)
    factors = np.linspace(0.1, 1, 10)
    sureness = [np.mean(1 / (odds**factor).sum(axis=1)) for factor in factors]
    return float(np.interp(accuracy, sureness, factors))
