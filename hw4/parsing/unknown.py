"""Ways to give the assignment's classifier evidence about words that it has never seen."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hw4.assignment import extended
from hw4.corpora.corpus import Corpus
from hw4.corpora.spelling import shape
from hw4.maxent.templates import atoms_of

RARE_BELOW = 5


class Remedy(NamedTuple):
    """The corpora and the templates to use in place of the original ones."""

    train: Corpus
    dev: Corpus
    templates: tuple[str, ...]


def rename_rare(rename: Callable[[str], str], given: Remedy) -> Remedy:
    """Both corpora with a new name for each word that is rare, or missing, in training."""
    counts = given.train.column("word").counts()

    def renamed(corpus: Corpus) -> Corpus:
        words = corpus.column("word").map(lambda w: w if counts[w] >= RARE_BELOW else rename(w))
        return corpus.with_columns(word=words)

    return Remedy(renamed(given.train), renamed(given.dev), given.templates)


def spelling_class(word: str) -> str:
    """The start of the word's shape, and its last two letters: "⟨Aa-ng⟩" for "Wugging"."""
    ending = word[-2:].lower() if word[-2:].isalpha() else ""
    return f"⟨{shape(word)[:3]}-{ending}⟩"


def with_spelling(templates: Sequence[str]) -> tuple[str, ...]:
    """The templates, and three more for each word that they read."""
    words = [atom for each in templates for atom in atoms_of(each) if ".word" in atom]
    parts = ["prefix2", "suffix3", "shape"]
    return extended(templates, [w.replace("word", p) for w in words for p in parts])


def usual_case(train: Corpus) -> Callable[[str], str]:
    """A function that gives a word the capitals that it most often has in training."""
    rarest_first = reversed(train.column("word").counts().most_common())
    usual = {word.casefold(): word for word, _ in rarest_first}
    return lambda word: usual.get(word.casefold(), word)


def remedies(train: Corpus, dev: Corpus, templates: Sequence[str]) -> dict[str, Remedy]:
    """Each remedy by name, simplest first."""
    given = Remedy(train, dev, tuple(templates))
    spelt = Remedy(train, dev, with_spelling(templates))
    return {
        "one UNK": rename_rare(lambda word: "⟨UNK⟩", given),
        "spelling classes": rename_rare(spelling_class, given),
        "spelling components": spelt,
        "spelling and case": rename_rare(usual_case(train), spelt),
    }
