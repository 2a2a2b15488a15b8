"""Accuracy as the CoNLL 2018 shared task defines it, and how sure one can be of it."""

import re
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

import numpy as np

from hw4.corpora import conllu
from hw4.corpora.corpus import BLANK, NO_HEAD, Column, Corpus
from hw4.corpora.spelling import composed
from hw4.system.arrays import Bools, Floats, Ints
from hw4.system.errors import Hw4Error

if TYPE_CHECKING:
    import pandas as pd

RESAMPLES = 1000
# The shared task scores only these features.
UNIVERSAL_FEATURE = re.compile(
    "(Abbr|Animacy|Aspect|Case|Definite|Degree|Evident|Foreign|Gender|Mood|Number|NumType|Person"
    "|Polarity|Polite|Poss|PronType|Reflex|Tense|VerbForm|Voice)(=|$)"
)


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Calibration:
    """Mean confidence, accuracy and count in each bin, with NaN for the means of an empty one.

    `error` is the expected calibration error: the gap between the two, averaged over items.
    """

    confidence: Floats
    accuracy: Floats
    count: Ints
    error: float


def evaluate(gold: Corpus, system: Corpus) -> dict[str, float]:
    """The shares of all words, punctuation included, that are right by each measure."""
    return {name: float(right.mean()) for name, right in right_words(gold, system).items()}


def right_words(gold: Corpus, system: Corpus, name: str = "the system") -> dict[str, Bools]:
    """Whether each word is right, by upos, xpos, ufeats, lemmas, uas and las."""
    _check_alignment(gold, system, name)
    if not gold.size:
        raise Hw4Error("there are no sentences to score")
    if (bare := gold.heads == NO_HEAD).any():
        raise Hw4Error(f"gold {_sentence(gold, gold.sentence_ids[bare][0])} has no annotation")
    return {
        "upos": right_tags(gold, system, "upos"),
        "xpos": right_tags(gold, system, "xpos"),
        "ufeats": right_feats(gold, system),
        "lemmas": right_lemmas(gold, system),
        "uas": right_heads(gold, system),
        "las": right_labels(gold, system),
    }


def by_relation(gold: Corpus, system: Corpus) -> "pd.DataFrame":
    """How often each relation is in gold and in the system, and the shares that LAS finds right."""
    import pandas as pd  # slow to import, and parsing does not need it

    right = right_words(gold, system)["las"]
    labels = {"gold": relations(gold), "system": relations(system), "right": relations(gold)[right]}
    table = pd.DataFrame({name: dict(each.counts()) for name, each in labels.items()})
    table = table.fillna(0).astype(int).sort_index().rename_axis("relation")
    found = table.pop("right")
    return table.assign(precision=found / table.system, recall=found / table.gold)


def compare(gold: Corpus, first: Corpus, second: Corpus) -> "pd.DataFrame":
    """Both systems' scores, and the second's minus the first's, with its paired 95% interval."""
    import pandas as pd

    old, new = right_words(gold, first, "the first system"), right_words(gold, second, "the second")
    rows = [
        (
            old[name].mean(),
            new[name].mean(),
            *astuple(gain(new[name], old[name], gold.sentence_ids)),
        )
        for name in old
    ]
    return pd.DataFrame(rows, list(old), ["first", "second", "difference", "low", "high"])


def right_heads(gold: Corpus, system: Corpus) -> Bools:
    """Whether each word has its gold head."""
    return np.equal(gold.heads, system.heads)


def right_labels(gold: Corpus, system: Corpus) -> Bools:
    """Whether each word has its gold head and relation. A subtype, as in nmod:poss, is ignored."""
    return right_heads(gold, system) & _same(relations(gold), relations(system))


def relations(corpus: Corpus) -> Column:
    """Each word's label, without its subtype."""
    return corpus.column("label").map(lambda label: label.split(":")[0])


def right_feats(gold: Corpus, system: Corpus) -> Bools:
    """Whether each word has its gold universal features, in any order, and no other such."""
    return _same(gold.column("feats").map(_universal), system.column("feats").map(_universal))


def right_lemmas(gold: Corpus, system: Corpus) -> Bools:
    """Whether each word has its gold lemma. Where gold gives none, any is right."""
    lemmas = gold.column("lemma").map(composed)
    return _same(lemmas, system.column("lemma").map(composed)) | lemmas.isin([BLANK])


def right_tags(gold: Corpus, system: Corpus, column: str = "tag") -> Bools:
    """Whether each word has its gold value in a column."""
    return _same(gold.column(column), system.column(column))


def accuracy(right: Bools, sentence_ids: Ints, where: Bools | None = None) -> Estimate:
    """The share of items that are right, among those `where` picks, resampling whole sentences."""
    return _bootstrap(np.asarray(right, np.int8), sentence_ids, where)


def gain(
    right_new: Bools, right_old: Bools, sentence_ids: Ints, where: Bools | None = None
) -> Estimate:
    """The new accuracy minus the old, with both scored on the same resampled sentences."""
    return _bootstrap(np.subtract(right_new, right_old, dtype=np.int8), sentence_ids, where)


def calibration(confidence: Floats, right: Bools, bins: int = 10) -> Calibration:
    """How often items are right, in equally wide bins of the probability claimed for them."""
    index = np.minimum((np.asarray(confidence) * bins).astype(np.int64), bins - 1)
    count = np.bincount(index, minlength=bins)
    claimed, achieved = np.bincount(index, confidence, bins), np.bincount(index, right, bins)
    with np.errstate(invalid="ignore"):
        error = float(np.abs(claimed - achieved).sum() / count.sum())
        return Calibration(claimed / count, achieved / count, count, error)


def _bootstrap(values: Ints, sentence_ids: Ints, where: Bools | None) -> Estimate:
    """The mean of `values`, with a percentile interval over the sentences that hold any."""
    if where is not None:
        values, sentence_ids = values[where], sentence_ids[where]
    if not len(values):
        return Estimate(np.nan, np.nan, np.nan)
    totals, sizes = np.bincount(sentence_ids, values), np.bincount(sentence_ids)
    # Sentences with the same total and size are interchangeable, so it is enough to draw how many
    # of each kind a resample has. Kinds grow far more slowly than the corpus.
    kinds, counts = np.unique((totals + 1j * sizes)[sizes > 0], return_counts=True)
    drawn = np.random.default_rng(0).multinomial(counts.sum(), counts / counts.sum(), RESAMPLES)
    means = (drawn * kinds.real).sum(axis=1) / (drawn * kinds.imag).sum(axis=1)
    low, high = np.quantile(means, [0.025, 0.975])
    return Estimate(float(values.mean()), float(low), float(high))


def _universal(feats: str) -> str:
    return "|".join(sorted(filter(UNIVERSAL_FEATURE.match, feats.split("|"))))


def _same(one: Column, other: Column) -> Bools:
    codes = {value: code for code, value in enumerate(one.values)}
    return np.equal(one.coded(codes), other.coded(codes))


def _check_alignment(gold: Corpus, system: Corpus, name: str) -> None:
    """Fail at the first word, or end of a sentence, that the two do not share."""
    shared = slice(min(gold.size, system.size))
    # Not "word": a pipeline may have put its own, plain spellings there.
    same = _same(*(corpus.column("form").map(composed)[shared] for corpus in (gold, system)))
    same &= gold.positions[shared] == system.positions[shared]
    if same.all() and gold.size == system.size:
        return
    first = int(np.append(same, False).argmin())
    # Where a sentence ends in only one of them, the place is in the one that goes on.
    sentence, position = min(
        (int(corpus.sentence_ids[first]), int(corpus.positions[first]))
        for corpus in (gold, system)
        if first < corpus.size
    )
    raise Hw4Error(
        f"the files do not line up at {_sentence(gold, sentence)}, word {position}: gold has "
        f"{_word(gold, sentence, position)}, and {name} has {_word(system, sentence, position)}"
        ". If the system split running text into words, score it with `udeval`, which aligns them"
        " (pip install udtools)"
    )


def _sentence(corpus: Corpus, index: int) -> str:
    names = conllu.comments(corpus[index : index + 1], "sent_id")
    return f"sentence {index + 1}" + (f" (sent_id {names[0]})" if any(names) else "")


def _word(corpus: Corpus, sentence: int, position: int) -> str:
    if sentence >= len(corpus):
        return "no more sentences"
    forms = corpus[sentence].column("form").strings()
    return repr(forms[position - 1]) if position <= len(forms) else "no more words"
