"""Three ways to give the assignment's classifier evidence about words that it has never seen."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hw4.corpora.corpus import Corpus
from hw4.corpora.spelling import shape

RARE_BELOW = 5


class Remedy(NamedTuple):
    """The corpora and the templates to use in place of the original ones."""

    train: Corpus
    dev: Corpus
    templates: tuple[str, ...]


def rename_rare(corpus: Corpus, train: Corpus, rename: Callable[[str], str]) -> Corpus:
    """The corpus with a new name for each word that is rare, or missing, in training."""
    counts = train.column("word").counts()
    words = corpus.column("word").map(lambda w: w if counts[w] >= RARE_BELOW else rename(w))
    return corpus.with_columns(word=words)


def one_class(word: str) -> str:
    """The same name for every word."""
    return "⟨UNK⟩"


def spelling_class(word: str) -> str:
    """The start of the word's shape, and its last two letters: "⟨Aa-ng⟩" for "Wugging"."""
    ending = word[-2:].lower() if word[-2:].isalpha() else ""
    return f"⟨{shape(word)[:3]}-{ending}⟩"


def with_spelling(templates: Sequence[str]) -> tuple[str, ...]:
    """The templates, and three more for each word that they look at."""
    places = [place for place in ("s1", "s0", "b0") if f"{place}.word" in templates]
    parts = ["prefix2", "suffix3", "shape"]
    return (*templates, *(f"{place}.{part}" for place in places for part in parts))


def remedies(train: Corpus, dev: Corpus, templates: Sequence[str]) -> dict[str, Remedy]:
    """Each remedy by name, simplest first. Only `train` decides which words are rare."""

    def renaming(rename: Callable[[str], str]) -> Remedy:
        new_train, new_dev = (rename_rare(corpus, train, rename) for corpus in (train, dev))
        return Remedy(new_train, new_dev, tuple(templates))

    return {
        "one UNK": renaming(one_class),
        "spelling classes": renaming(spelling_class),
        "spelling components": Remedy(train, dev, with_spelling(templates)),
    }
