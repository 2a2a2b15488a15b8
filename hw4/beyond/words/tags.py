"""The best tagger. It is greedy, but its lexicon lets it look ahead."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import filterfalse

import numpy as np

from hw4.beyond import templates
from hw4.beyond.words.lexicon import Lexicon, held_out_columns, style
from hw4.beyond.words.tagged import JOINT
from hw4.corpora.corpus import BLANK, Column, Corpus
from hw4.corpora.folds import jackknife
from hw4.maxent import online
from hw4.maxent.model import Model
from hw4.maxent.templates import NO_WORD, ROOT, UNSEEN_CODE, Events, Extractor, columns_of
from hw4.system.arrays import Bools, Ints
from hw4.tagging import tagger
from hw4.tagging.tagger import Tagger, Tagging

SCHEDULE = online.Schedule(epochs=6, rate=0.2, damping=2, margin=7, vector_rate=40)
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
        return extractor.with_vectors(table, corpus)

    def tag(self, corpus: Corpus, table: Ints | None = None) -> Tagging:
        """The best tags, where a sign that training never saw has one of its Unicode class's."""
        table = self.table(corpus) if table is None else table
        others = filterfalse(str.isalnum, corpus.column("word").values)
        kinds = {word: _kind_of_sign(word) for word in others if word not in self._row_numbers}
        signs = {word: tags for word, kind in kinds.items() if (tags := self._sign_tags.get(kind))}
        if self.dictionary or not signs:
            return super().tag(corpus, table)
        return Tagger(self.model, self.width, self.margin, signs).tag(corpus, table)

    @cached_property
    def _sign_tags(self) -> dict[str, list[str]]:
        """The tags for punctuation and for symbols: the universal ones, or else the usual ones."""
        by_coarse, usual = defaultdict(list), defaultdict[str, Counter[str]](Counter)
        for tag in self.model.classes:
            by_coarse[tag.partition(JOINT)[0]].append(tag)
        for word, tag in self.lexicon.by_word["usual"].items():
            usual[_kind_of_sign(word)][tag.partition(JOINT)[0]] += 1
        found = {}
        for kind, universal in ("P", ["PUNCT"]), ("S", ["SYM", "PUNCT"]):
            names = [*universal, *dict(usual[kind].most_common()), *dict(usual["P"].most_common())]
            found[kind] = next((by_coarse[name] for name in names if name in by_coarse), [])
        return found


def _kind_of_sign(word: str) -> str:
    """Unicode's P for punctuation or S for symbols, or nothing for any other word."""
    if word[0].isalnum():
        return ""
    kinds = [unicodedata.category(character)[0] for character in word]
    return kinds[0] if kinds[0] in "PS" and set(kinds) <= set("PSM") else ""


def _rows(extractor: Extractor, lexicon: Lexicon, words: list[str]) -> Ints:
    """The table of these words, each by itself, with the style still to be filled in."""
    spelt = Column(np.arange(len(words)), words)
    alone = Corpus(
        np.arange(len(words) + 1),
        {"word": spelt, "style": Column.repeated(BLANK, len(words))},
        np.zeros(len(words), int),
    )
    alone = alone.with_columns(lower=alone.column("lower"), shape=alone.column("shape"))
    return extractor.coded(alone.with_columns(**lexicon.columns(alone)))


def events(corpus: Corpus, tags: Column, chosen: Sequence[str] = templates.TAGGER) -> Events:
    """The training events, for the `chosen` templates. Their table also serves the later passes."""
    prepared = corpus.with_columns(style=style(corpus), **held_out_columns(corpus, tags))
    later = templates.FEATURES + templates.LEMMAS if "bundle" in corpus.columns else ()
    values = {
        name: sorted(prepared.column(name).counts()) for name in columns_of([*chosen, *later])
    }
    extractor = Extractor.with_values(templates.usable(chosen, corpus), tagger.PLACES, values)
    return tagger.events(prepared, extractor, tags, sorted({*tags.counts()} - {BLANK}) or [BLANK])


def train(
    corpus: Corpus, tags: Column, seed: int = 0, chosen: Sequence[str] = templates.TAGGER
) -> LexiconTagger:
    """A tagger for those tags that are given. Its probabilities are too sure."""
    found = events(corpus, tags, chosen)
    given = np.flatnonzero(found.outcomes >= 0)
    model = online.fit(found, online.size_for(corpus.size), SCHEDULE, seed, given)
    return LexiconTagger.of(model, Lexicon.of(corpus, tags))


def with_gaps_filled(corpus: Corpus, seed: int = 0) -> Corpus:
    """The corpus with a guess for each tag that a partly annotated column does not give."""
    for name, other in ("upos", "xpos"), ("xpos", "upos"):
        tags, clues = corpus.column(name), corpus.column(other)
        if (gaps := tags.isin([BLANK])).any() and not gaps.all():
            agreeing = defaultdict(list)
            for pair in clues.paired(tags, JOINT)[~gaps & ~clues.isin([BLANK])].counts():
                agreeing[pair.partition(JOINT)[0]].append(pair.partition(JOINT)[2])
            guesser = replace(train(corpus, tags, seed), dictionary=agreeing, key=other)
            corpus = corpus.with_columns(**{name: guesser.tag(corpus).tags.where(gaps, tags)})
    return corpus


def train_with_guesses(
    corpus: Corpus, tags: Column, seed: int = 0
) -> tuple[LexiconTagger, Column, Ints]:
    """A tagger with calibrated probabilities, the corpus's jack-knifed tags, and its table."""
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
    return LexiconTagger.of(calibrated, lexicon), guessed["tags"], all_events.table


def _calibration_factor(model: Model, events: Events, unseen: Ints) -> float:
    """The factor on all weights that makes the model as sure as it is right on unseen events."""
    sample = unseen[:: 1 + len(unseen) // CALIBRATION_WORDS]
    odds = model.probabilities(events, sample)
    accuracy = np.mean(odds.argmax(axis=1) == events.outcomes[sample])
    odds /= odds.max(axis=1, keepdims=True)
    factors = np.linspace(0.1, 1, 10)
    sureness = [np.mean(1 / (odds**factor).sum(axis=1)) for factor in factors]
    return float(np.interp(accuracy, sureness, factors))
