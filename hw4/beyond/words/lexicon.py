"""What the training data says about each word, as columns for the tagger's templates."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from hw4.corpora.corpus import Column, Corpus
from hw4.corpora.folds import jackknife
from hw4.corpora.spelling import shape
from hw4.system.arrays import Bools

UNKNOWN = "?"
FOLDS = 10
MIN_STEM = 3


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Columns that are looked up by a word as it is written, and by its lower case.

    usual, usual_lower  its most frequent tag
    ranking             its two most frequent tags, and roughly how frequent the word is
    options             every tag that it has at least one time in twenty
    casing              roughly how often it is in lower case, and how often capitalised
    bundle, bundle2     its two most frequent bundles of morphological features
    """

    by_word: dict[str, dict[str, str]]
    by_lower: dict[str, dict[str, str]]

    @classmethod
    def of(cls, corpus: Corpus, tags: Column) -> "Lexicon":
        """The entries of the corpus's words, which have these tags."""
        words, lower = corpus.column("word"), corpus.column("lower")
        of_word, of_lower = _ranked(words, tags), _ranked(lower, tags)
        is_lower = words.isin(word for word in words.values if word == word.lower())
        small = lower[is_lower].counts()
        capital = lower[~is_lower & (corpus.positions > 1)].counts()
        by_word = {
            "usual": {word: seen[0][0] for word, seen in of_word.items()},
            "ranking": {
                word: " ".join([*_common(seen, 0.1)[:2], _band(sum(n for _, n in seen))])
                for word, seen in of_word.items()
            },
        }
        by_lower = {
            "usual_lower": {word: seen[0][0] for word, seen in of_lower.items()},
            "options": {w: " ".join(sorted(_common(seen, 0.05))) for w, seen in of_lower.items()},
            "casing": {word: f"{_band(small[word])} {_band(capital[word])}" for word in of_lower},
        }
        if "bundle" in corpus.columns:
            bundles = _ranked(lower, corpus.column("bundle"))
            by_lower["bundle"] = {word: seen[0][0] for word, seen in bundles.items()}
            by_lower["bundle2"] = {w: seen[1][0] for w, seen in bundles.items() if len(seen) > 1}
        return cls(by_word, by_lower)

    @property
    def words(self) -> list[str]:
        """The words that have entries."""
        return list(self.by_word["usual"])

    def columns(self, corpus: Corpus) -> dict[str, Column]:
        """Those columns, and two more.

        known  the word's lower case, if the lexicon has it
        stem   an ending, and the usual tag of the known word that is left without it
        """
        word, lower = corpus.column("word"), corpus.column("lower")
        usual = self.by_lower["usual_lower"]

        def stem(word: str) -> str:
            for cut in range(len(word) - 1, max(MIN_STEM, len(word) - 4) - 1, -1):
                if word[:cut] in usual:
                    return f"{word[cut:]} {usual[word[:cut]]}"
            return UNKNOWN

        # All unknown words become one value, which is then looked up only once in each table.
        known_word, known = _known(word, self.by_word["usual"]), _known(lower, usual)
        found = {
            name: Column(keys.ids, [entries.get(key, UNKNOWN) for key in keys.values])
            for keys, tables in [(known_word, self.by_word), (known, self.by_lower)]
            for name, entries in tables.items()
        }
        # For the words on either side, an unknown word's spelling is the next best thing to a tag.
        pairs = zip(corpus.column("shape").values, lower.values, strict=True)
        looks = Column.of([UNKNOWN + runs[:3] + spelt[-1] for runs, spelt in pairs])[word.ids]
        return found | {
            "options": _first_known(found["options"], looks),
            "usual": _first_known(found["usual"], _first_known(found["usual_lower"], looks)),
            "known": known.map(lambda spelt: spelt or UNKNOWN),
            "stem": lower.map(stem),
        }


def held_out_columns(corpus: Corpus, tags: Column) -> dict[str, Column]:
    """The columns for training, where each word is looked up in a lexicon of the other folds.

    A word's own entry would give its tag away, and no word would ever be unknown.
    """

    def look_up(held: Bools) -> dict[str, Column]:
        return Lexicon.of(corpus[~held], tags[~held[corpus.sentence_ids]]).columns(corpus[held])

    columns: dict[str, Column] = jackknife(corpus, look_up, folds=FOLDS, task="looking words up")[0]
    return columns


def style(corpus: Corpus) -> Column:
    """How much of each word's sentence is capitalised, and whether the word comes first."""
    words, sentence_ids = corpus.column("word"), corpus.sentence_ids
    letters = Column.of([word[0] for word in words.values]).map(shape)
    initials = letters.coded({"A": 0, "a": 1}, 2)[words.ids]
    capital, small = (np.bincount(sentence_ids, initials == case) for case in (0, 1))
    many, most = (capital > 1) & (capital > small / 2), capital > 2 * small
    kind = (capital > 0).astype(np.int32) + many + most
    names = [f"{k} capitals{p}" for k in ("no", "few", "many", "most") for p in ("", ", first")]
    return Column(2 * kind[sentence_ids] + (corpus.positions == 1), names)


def _known(words: Column, entries: dict[str, str]) -> Column:
    return Column.of([word if word in entries else "" for word in words.values])[words.ids]


def _first_known(column: Column, other: Column) -> Column:
    return other.where(column.isin([UNKNOWN]), column)


def _ranked(words: Column, tags: Column) -> dict[str, list[tuple[str, int]]]:
    """Each word's tags with their counts, the most frequent first."""
    words, width = words.compact(), len(tags.values)
    pairs, counts = np.unique(words.ids.astype(np.int64) * width + tags.ids, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    ranked = defaultdict(list)
    for pair, count in zip(pairs[order].tolist(), counts[order].tolist(), strict=True):
        ranked[words.values[pair // width]].append((tags.values[pair % width], count))
    return ranked


def _common(seen: list[tuple[str, int]], share: float) -> list[str]:
    least = share * sum(count for _, count in seen)
    return [tag for tag, count in seen if count >= least]


def _band(count: int) -> str:
    return str(count) if count < 2 else "2+" if count < 5 else "5+" if count < 20 else "20+"
