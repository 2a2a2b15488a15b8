"""The functions that `import hw4` offers. docs/python.md shows them in use."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from hw4 import scores
from hw4.beyond.pipeline import Pipeline
from hw4.beyond.storage import load as load
from hw4.beyond.storage import save as save
from hw4.corpora import conllu, layouts
from hw4.corpora.corpus import Column, Corpus
from hw4.report.viewing import Trees
from hw4.system import files
from hw4.system.errors import Hw4Error

if TYPE_CHECKING:
    import pandas as pd

    from hw4.report.explanation import Explanation

Annotated: TypeAlias = Corpus | str | Path
Source: TypeAlias = str | Path | Iterable[str] | Iterable[Path] | Iterable[Iterable[str]] | Corpus

COLUMNS = "columns"  # a file's mode, beside the segmenter's
SAMPLE = 1_000  # strings that decide whether a list holds texts or words
_PHRASE = re.compile(r"\S +\S|\w[.!?。！？؟।]$")
_SENTENCE = re.compile(r"\S+ +\S+ .*\w\w[.!?؟।]")


class ColumnsError(Hw4Error):
    """A file of columns was about to be read as running text."""


def read(path: str | Path) -> Trees:
    """The sentences of a CoNLL-U, CoNLL-X or word/tag/head file, which may be gzipped."""
    return Trees.viewing(conllu.read(path))


def write(corpus: Corpus, path: str | Path, confidence: bool = False) -> None:
    """Write sentences as CoNLL-U, gzipped if the name ends in .gz; `confidence` goes in MISC."""
    if not isinstance(corpus, Corpus):
        kind = type(corpus).__name__
        raise Hw4Error(f"sentences are needed first, from hw4.read or hw4.parse, not {kind}")
    conllu.write(corpus, path, parsed="head" in corpus.probabilities, confidence=confidence)


def train(
    treebank: Annotated,
    preset: str = "best",
    gold_tags: bool = False,
    seed: int = 0,
    encoder: str | Path | None = None,
) -> Pipeline:
    """A model learned from sentences, a file, a folder or the name of a treebank.

    `preset` is "best", "fast" or "homework". With `gold_tags` the parser learns from the
    treebank's tags, and not from a tagger's: choose that if you will parse with `keep_tags`.
    `encoder` is the name or folder of a pretrained encoder, whose vectors then are features.
    """
    from hw4 import treebanks  # parsing needs neither
    from hw4.beyond import presets

    corpus = treebank if isinstance(treebank, Corpus) else treebanks.training_data(treebank)[0]
    for warning in treebanks.check(corpus):
        warnings.warn(warning, stacklevel=2)
    return presets.train(corpus, preset, gold_tags=gold_tags, seed=seed, encoder=encoder)


def parse(
    model: Pipeline,
    source: Source,
    keep_tags: bool = False,
    *,
    lines: bool = False,
    tokens: bool = False,
) -> Trees:
    """Tags and trees for running text, a list of texts, words or lists of words, or a corpus.

    A string is always text; a `Path` is a file. With `keep_tags` the source's own tags are used.
    With `lines`, each line or text in a list is one sentence; `tokens` also splits it at spaces.
    """
    if not isinstance(model, Pipeline):
        kind = type(model).__name__
        raise Hw4Error(f"a model is needed first, from hw4.train or hw4.load, not {kind}")
    mode = "tokens" if tokens else "lines" if lines else None
    return Trees.viewing(model.parse(_corpus(model, source, mode), keep_tags=keep_tags))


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


def batches(model: Pipeline, paths: Sequence[str | Path], mode: str | None) -> Iterator[Corpus]:
    """The files' sentences, some at a time. With no mode, only .txt or .txt.gz is running text."""
    if len(paths) == 1:
        return _file(model, paths[0], mode)
    return conllu.documents((files.name_of(path), _file(model, path, mode)) for path in paths)


def _file(model: Pipeline, path: str | Path, mode: str | None) -> Iterator[Corpus]:
    if mode == COLUMNS or not (mode or str(path).lower().endswith((".txt", ".txt.gz"))):
        yield from conllu.stream(path)
        return
    pieces, name = map(bytes.decode, files.read_utf8(path)), files.name_of(path)
    start = next(pieces, "")
    if not mode and layouts.holds_columns(start):
        raise ColumnsError(f"{name} is named like running text, but holds a treebank's columns")
    try:
        yield from model.segmenter.stream(chain([start], pieces), mode or "text")
    except Hw4Error as error:  # the segmenter knows only the line
        raise Hw4Error(error if str(error).startswith(name) else f"{name}: {error}") from None


def _corpus(model: Pipeline, source: Source, mode: str | None) -> Corpus:
    if isinstance(source, Corpus):
        return source
    if isinstance(source, str):
        return _segmented(model, source, mode)
    items: list[Any] = [source] if isinstance(source, Path) else _items(source)
    if all(isinstance(item, Path) for item in items):
        try:
            return conllu.concatenate(batches(model, items, mode))
        except ColumnsError as error:
            raise Hw4Error(f"{error}; read them with hw4.read") from None
    is_flat = any(isinstance(item, str) for item in items)
    if is_flat and (mode or _are_texts(model, items)):
        texts = ((str(n), [_document(model, text, n, mode)]) for n, text in enumerate(items))
        return conllu.concatenate(conllu.documents(texts))
    sentences = [items] if is_flat else list(map(_items, items))
    for word in (word for sentence in sentences for word in sentence):
        if not isinstance(word, str) or not word.strip() or not set(word).isdisjoint("\t\n\r\0"):
            raise Hw4Error(f"{word!r} is not a word: a string with no tab or line break is needed")
    return Corpus.of(sentences)


def _are_texts(model: Pipeline, items: list[Any]) -> bool:
    """Whether strings are no sentence's words: one is a sentence, or they average two words.

    The model counts the words, as a Vietnamese one holds spaces and a Chinese text has none.
    """
    sample = [item.strip()[:SAMPLE] for item in items[:SAMPLE] if isinstance(item, str)]
    phrases = [item for item in sample if model.segmenter.by_letter or _PHRASE.search(item)]
    if not phrases or any(map(_SENTENCE.match, phrases)):
        return bool(phrases)
    words = _segmented(model, "\n".join(" ".join(each.split()) for each in phrases), "lines").size
    return words - len(phrases) >= len(sample)


def _document(model: Pipeline, text: object, number: int, mode: str | None) -> Corpus:
    if not isinstance(text, str):
        raise Hw4Error(f"text {number} is {text!r}, and not a string; an empty one would do")
    corpus = _segmented(model, " ".join(text.splitlines()) if mode else text, mode)
    return corpus.with_columns(document=Column.repeated(str(number), corpus.size))


def _segmented(model: Pipeline, text: str, mode: str | None) -> Corpus:
    # Path.read_text leaves a file's byte-order mark in the string.
    checked = next(files.encoded([text], "<text>")).decode("utf-8-sig")
    return model.segmenter.segment(checked, mode or "text")


def _items(source: object) -> list[Any]:
    if isinstance(source, str | bytes) or not isinstance(source, Iterable):
        raise Hw4Error(f"expected a list of words, not {type(source).__name__}")
    if hasattr(source, "columns") or isinstance(source, Mapping):  # it would give its headings
        raise Hw4Error("expected one column of texts or words, not a whole table")
    return list(source)
