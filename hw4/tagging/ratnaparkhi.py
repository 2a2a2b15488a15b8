"""Ratnaparkhi's 1996 tagger: its features, cutoffs, tag dictionary and beam."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hw4.corpora.corpus import Column, Corpus
from hw4.corpora.spelling import ABSENT
from hw4.maxent.model import Model
from hw4.maxent.templates import Events, Extractor
from hw4.system.arrays import Ints
from hw4.tagging import tagger
from hw4.tagging.tagger import Tagger

if TYPE_CHECKING:
    import pandas as pd

    from hw4.features import Design
    from hw4.maxent.optimisers import Fit

RARE_BELOW = 5
CUTOFF = 10
ITERATIONS = 100
WIDTH = 5

SPELLING = (
    *(f"{end}{length}" for end in ("prefix", "suffix") for length in (1, 2, 3, 4)),
    *("has_digit", "has_upper", "has_hyphen"),
)
SURROUNDINGS = (
    "prev_tag",
    "prev2_tag+prev_tag",
    "prev2.word",
    "prev.word",
    "next.word",
    "next2.word",
)
TEMPLATES = ("this.frequent", *(f"this.{name}" for name in SPELLING), *SURROUNDINGS)
SPECIALISED = tuple(f"this.difficult+{template}" for template in SURROUNDINGS)


def with_word_columns(
    corpus: Corpus, frequent: Collection[str], difficult: Collection[str]
) -> Corpus:
    """The corpus with an identity for each frequent word, and a spelling for each other word."""
    words = corpus.column("word")
    is_frequent, absent = words.isin(frequent), Column.repeated(ABSENT, corpus.size)
    return corpus.with_columns(
        frequent=words.where(is_frequent, absent),
        difficult=words.where(words.isin(difficult), absent),
        **{name: absent.where(is_frequent, corpus.column(name)) for name in SPELLING},
    )


def design(corpus: Corpus, column: str = "tag", difficult: Collection[str] = ()) -> "Design":
    """The paper's features for the tags in `column`, specialised for any `difficult` words."""
    from hw4.features import Design  # slow to import, and tagging does not need it

    counts = corpus.column("word").counts()
    prepared = with_word_columns(corpus, [w for w in counts if counts[w] >= RARE_BELOW], difficult)
    templates = TEMPLATES + (SPECIALISED if difficult else ())
    extractor = Extractor.of(templates, tagger.PLACES, prepared)
    # Cut like the rest, a word seen 5 to 9 times would have neither identity nor spelling.
    cutoffs = dict.fromkeys(templates, CUTOFF) | {"this.frequent": 1}
    return Design.of(tagger.events(prepared, extractor, corpus.column(column)), cutoffs)


def tag_dictionary(corpus: Corpus, column: str = "tag") -> dict[str, list[str]]:
    """The tags that each word has in the corpus."""
    pairs = zip(corpus.column("word").strings(), corpus.column(column).strings(), strict=True)
    dictionary = defaultdict(list)
    for word, tag in sorted(set(pairs)):
        dictionary[word].append(tag)
    return dict(dictionary)


def retagged(corpus: Corpus, tags: Column, train: Corpus) -> Corpus:
    """The corpus with a tagger's tags, and no gold annotation that would give the right ones away.

    UPOS, XPOS and FEATS become those that most often go with the tag in `train`.
    """
    columns = {"tag": tags, "lemma": corpus.column("word")}
    for name in ("upos", "xpos", "feats"):
        pairs = zip(train.column("tag").strings(), train.column(name).strings(), strict=True)
        usual = defaultdict(str, (pair for pair, _ in reversed(Counter(pairs).most_common())))
        columns[name] = tags.map(usual.__getitem__)
    return corpus.with_columns(**columns)


def prepare(corpus: Corpus, model: Model) -> Corpus:
    """The corpus with the columns that a model of these features reads."""
    codes = model.extractor.codes
    return with_word_columns(corpus, codes["frequent"], codes.get("difficult", ()))


@dataclass(frozen=True, eq=False, repr=False)
class RatnaparkhiTagger(Tagger):
    """A model fitted to `design`, searched with the paper's beam. `fit` is how it was reached."""

    width: int = WIDTH
    fit: "Fit | None" = None

    def __repr__(self) -> str:
        return f"<a tagger with {len(self.model.classes):,} tags and a beam of {self.width}>"

    def table(self, corpus: Corpus) -> Ints:
        """Any corpus as the model reads it."""
        return super().table(prepare(corpus, self.model))

    def events(self, corpus: Corpus, tags: Column) -> Events:
        """Each word's context when the words before it have these tags."""
        model = self.model
        return tagger.events(prepare(corpus, model), model.extractor, tags, model.classes)

    def tag_sentence(self, sentence: str | Sequence[str]) -> "pd.DataFrame":
        """Each word's tag and its likeliest rival, with their probabilities. Spaces split a string.

        The probabilities are the model's, given the tags chosen before. A rival can be the more
        probable, when the dictionary forbids it or the rest of the sentence speaks against it.
        """
        import pandas as pd  # slow to import, and tagging does not need it

        words = sentence.split() if isinstance(sentence, str) else list(sentence)
        corpus = Corpus.of([words])
        tags, probabilities = self.tag(corpus)
        events = self.events(corpus, tags)
        others = self.model.probabilities(events)
        others[np.arange(corpus.size), events.outcomes] = 0
        found = {
            "tag": tags.strings(),
            "probability": probabilities.astype(float),
            "rival": [self.model.classes[row.argmax()] if row.any() else None for row in others],
            "rival’s probability": others.max(axis=1),
        }
        return pd.DataFrame(found, pd.Index(words, name="word"))


def train(
    corpus: Corpus, column: str = "tag", difficult: Collection[str] = ()
) -> RatnaparkhiTagger:
    """The paper's tagger: fitted by GIS with no penalty, and limited by a tag dictionary."""
    from hw4.maxent.optimisers import fit, gis  # slow to import, and tagging does not need it

    fitted = fit(design(corpus, column, difficult), 0, gis, iterations=ITERATIONS)
    return RatnaparkhiTagger(fitted.model, dictionary=tag_dictionary(corpus, column), fit=fitted)
