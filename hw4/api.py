"""The functions that `import hw4` offers. docs/python.md shows them in use."""

import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from hw4 import scores
from hw4.beyond.pipeline import Pipeline
from hw4.beyond.storage import load, save
from hw4.corpora import conllu
from hw4.corpora.corpus import Corpus
from hw4.report.viewing import Trees
from hw4.system import files
from hw4.system.errors import Hw4Error

if TYPE_CHECKING:
    import pandas as pd

    from hw4.report.explanation import Explanation

__all__ = [
    "by_relation",
    "compare",
    "evaluate",
    "explain",
    "load",
    "parse",
    "read",
    "save",
    "train",
    "write",
]

Annotated: TypeAlias = Corpus | str | Path
Source: TypeAlias = str | Path | Iterable[str] | Iterable[Iterable[str]] | Corpus

# After any comments, a line of CoNLL columns or of word, tag and head.
_COLUMNS = re.compile(r"(#.*\n| *\n)*+(1(-\d+)?(\t[^\t\n]*){7}|[^\t\n]+\t\S+\t\d+[\t\n])")


def read(path: str | Path) -> Trees:
    """The sentences of a CoNLL-U, CoNLL-X or word/tag/head file, which may be gzipped."""
    return Trees.viewing(conllu.read(path))


def write(corpus: Corpus, path: str | Path) -> None:
    """Write sentences as CoNLL-U. A name that ends in .gz is gzipped."""
    if not isinstance(corpus, Corpus):
        kind = type(corpus).__name__
        raise Hw4Error(f"sentences are needed first, from hw4.read or hw4.parse, not {kind}")
    conllu.write(corpus, path, parsed="head" in corpus.probabilities)


def train(
    treebank: Annotated, preset: str = "best", gold_tags: bool = False, seed: int = 0
) -> Pipeline:
    """A model learned from sentences, a file, a folder or the name of a treebank.

    `preset` is "best", "fast" or "homework". With `gold_tags` the parser learns from the
    treebank's tags, and not from a tagger's: choose that if you will parse with `keep_tags`.
    """
    from hw4 import treebanks  # parsing needs neither
    from hw4.beyond import presets

    corpus = treebank if isinstance(treebank, Corpus) else treebanks.training_data(treebank)[0]
    for warning in treebanks.check(corpus):
        warnings.warn(warning, stacklevel=2)
    return presets.train(corpus, preset, gold_tags=gold_tags, seed=seed)


def parse(model: Pipeline, source: Source, keep_tags: bool = False) -> Trees:
    """Tags and trees for running text, a list of words, a list of such lists, or a corpus.

    A string is always text; a `Path` is a file. With `keep_tags` the source's own tags are used.
    """
    if not isinstance(model, Pipeline):
        kind = type(model).__name__
        raise Hw4Error(f"a model is needed first, from hw4.train or hw4.load, not {kind}")
    return Trees.viewing(model.parse(_corpus(model, source), keep_tags=keep_tags))


def evaluate(gold: Annotated, system: Annotated) -> dict[str, float]:
    """The shares of words that are right: upos, xpos, ufeats, lemmas, uas and las."""
    return scores.evaluate(*to_score(gold, system))


def by_relation(gold: Annotated, system: Annotated) -> "pd.DataFrame":
    """Each relation's counts, precision and recall."""
    return scores.by_relation(*to_score(gold, system))


def compare(gold: Annotated, first: Annotated, second: Annotated) -> "pd.DataFrame":
    """Two systems' scores, and the second's minus the first's, with its paired 95% interval."""
    return scores.compare(*to_score(gold, first, second))


def explain(model: Pipeline, sentence: Source, keep_tags: bool = False) -> "Explanation":
    """The parser's `moves` for one sentence, and the `features(step)` behind each, as tables."""
    from hw4.report.explanation import Explanation  # it imports pandas

    return Explanation.of(model, parse(model, sentence, keep_tags))


def to_score(gold: Annotated, *systems: Annotated) -> list[Corpus]:
    """Gold and then the systems, with those that are files read."""
    from hw4.treebanks import read_annotated

    first = gold if isinstance(gold, Corpus) else read_annotated(gold)
    return [first, *(each if isinstance(each, Corpus) else conllu.read(each) for each in systems)]


def batches(model: Pipeline, path: str | Path, is_text: bool | None = None) -> Iterator[Corpus]:
    """A file's sentences, some at a time. By default a .txt or .txt.gz file is running text."""
    is_named_text = is_text is None and str(path).lower().endswith((".txt", ".txt.gz"))
    if not (is_text or is_named_text):
        return conllu.stream(path)
    pieces = map(bytes.decode, files.read_utf8(path))
    start = next(pieces, "")
    if is_named_text and _COLUMNS.match(start):
        raise Hw4Error(
            f"{path} is named like running text, but holds a treebank's columns; "
            "use --no-text (in Python, hw4.read) to read them, or else --text"
        )
    return model.segmenter.stream(chain([start], pieces))


def _corpus(model: Pipeline, source: Source) -> Corpus:
    if isinstance(source, Corpus):
        return source
    if isinstance(source, Path):
        return conllu.concatenate(batches(model, source))
    if isinstance(source, str):
        # Path.read_text leaves a file's byte-order mark in the string.
        return model.segmenter.segment(next(files.encoded([source], "<text>")).decode("utf-8-sig"))
    items = _items(source)
    sentences = [items] if items and isinstance(items[0], str) else list(map(_items, items))
    for word in (word for sentence in sentences for word in sentence):
        if not isinstance(word, str) or not word.strip() or not set(word).isdisjoint("\t\n\r\0"):
            raise Hw4Error(f"{word!r} is not a word: a string with no tab or line break is needed")
    return Corpus.of(sentences)


def _items(source: object) -> list[Any]:
    if isinstance(source, str | bytes) or not isinstance(source, Iterable):
        raise Hw4Error(f"expected a list of words, not {type(source).__name__}")
    return list(source)
