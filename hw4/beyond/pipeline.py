"""A trained tagger, parser and labeller, applied one after the other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hw4.beyond.text.segmenter import Segmenter
from hw4.beyond.trees.committee import Committee
from hw4.beyond.trees.labeller import Labeller
from hw4.beyond.trees.projective import deprojectivise
from hw4.corpora.corpus import ANNOTATIONS, BLANK, NO_HEAD, Column, Corpus
from hw4.parser import Parser
from hw4.system.errors import Hw4Error
from hw4.tagging.tagger import Tagger

TAG_COLUMNS = ("upos", "xpos")
JOINT = "\t"  # between the parts of a class that stands for several columns; no tag holds a tab
SHARED = ("word", "lower", "shape", "suffix3")  # several models read these, so they are made once


@dataclass(frozen=True, eq=False, repr=False)
class Pipeline:
    """A trained model. Each of the `taggers` fills the columns that its key names, joined by tabs.

    The parser and the labeller read one table. Without a labeller, arcs have no labels.
    """

    preset: str
    segmenter: Segmenter
    taggers: dict[str, Tagger]
    parser: Parser | Committee
    labeller: Labeller | None

    def __repr__(self) -> str:
        return f"<a tagger and parser, preset {self.preset!r}>"

    def tag(self, corpus: Corpus) -> Corpus:
        """The corpus with the model's UPOS and XPOS, and their probability as "tag"."""
        if not len(corpus):
            return corpus
        return _annotated(corpus, self._tagged(bare(corpus, ["word"])), TAG_COLUMNS)

    def parse(self, corpus: Corpus, *, keep_tags: bool = False) -> Corpus:
        """The corpus with the model's tags, heads and labels, and their probabilities.

        Only the words are read, and with `keep_tags` the tags. Tags that are blank are filled in.
        """
        if not len(corpus):
            return corpus
        words = bare(corpus)
        tagged = self._completed(words, corpus) if keep_tags else self._tagged(words)
        table = self.parser.model.extractor.table(tagged)
        heads, chances = self.parser.attach(tagged, table)
        probabilities = {**tagged.probabilities, "head": chances}
        parsed = replace(tagged, heads=heads, probabilities=probabilities)
        if self.labeller:
            parsed = deprojectivise(parsed.with_columns(label=self.labeller.label(parsed, table)))
        changed = [*(self._tag_sets if keep_tags else TAG_COLUMNS), "label"]
        return replace(_annotated(corpus, parsed, changed), heads=parsed.heads)

    def _tagged(self, words: Corpus) -> Corpus:
        for names, tagger in self.taggers.items():
            tags, chances = tagger.tag(words)
            words = replace(with_tags(words, names, tags), probabilities={"tag": chances})
        return words

    @cached_property
    def _tag_sets(self) -> dict[str, set[str]]:
        """The tags of each column that had any in training."""
        found = {
            name: {tag.split(JOINT)[at] for tag in tagger.model.classes}
            for names, tagger in self.taggers.items()
            for at, name in enumerate(names.split(JOINT))
        }
        return {name: tags for name, tags in found.items() if tags != {BLANK}}

    def _completed(self, words: Corpus, given: Corpus) -> Corpus:
        """The words with the given tags. A blank gets a tag that goes with the other column.

        A column that training lacked stays blank, as its tags would mislead the parser.
        """
        if not given.has("tag"):
            raise Hw4Error("the input has no tags to keep")
        if not any(map(given.has, self._tag_sets)):
            names = " or ".join(name.upper() for name in TAG_COLUMNS if given.has(name))
            raise Hw4Error(
                f"the model was trained without {names}, and the input has no other tags; "
                "let the model tag the words instead"
            )
        kept, gaps = {name: given.column(name) for name in self._tag_sets}, {}
        for name, known in self._tag_sets.items():
            _check_tag_set(name, kept[name], known)
            gaps[name] = kept[name].isin([BLANK])
            if BLANK in known:  # it is then a tag like any other, unless a sentence has no other
                untagged = np.logical_and.reduceat(gaps[name], given.offsets[:-1])
                gaps[name] = untagged.repeat(given.lengths)
        for names, tagger in self.taggers.items():
            if columns := [n for n in names.split(JOINT) if n in gaps and gaps[n].any()]:
                clues = joint_tags(words.with_columns(**kept), names)
                agreeing = _completions(tagger.model.classes)
                narrowed = replace(tagger, dictionary=agreeing, key="given")
                tags = narrowed.tag(words.with_columns(given=clues)).tags
                guessed = with_tags(words, names, tags).columns
                kept |= {name: guessed[name].where(gaps[name], kept[name]) for name in columns}
        return words.with_columns(**kept)


def bare(corpus: Corpus, spellings: Sequence[str] = SHARED) -> Corpus:
    """The corpus's words and their spellings, with none of its annotation."""
    blank = Column.repeated(BLANK, corpus.size)
    columns = dict.fromkeys(ANNOTATIONS, blank) | {"form": corpus.column("form")}
    words = Corpus(corpus.offsets, columns, np.full(corpus.size, NO_HEAD, np.int32))
    for name in spellings:
        words = words.with_columns(**{name: words.column(name)})
    return words


def joint_tags(corpus: Corpus, names: str) -> Column:
    """The columns that `names` joins, as one."""
    columns = [corpus.column(name).strings() for name in names.split(JOINT)]
    return Column.of(map(JOINT.join, zip(*columns, strict=True)))


def with_tags(corpus: Corpus, names: str, tags: Column) -> Corpus:
    """The corpus with the columns that `names` joins taken from joint tags."""
    parts = zip(*(tag.split(JOINT) for tag in tags.values), strict=True)
    columns = zip(names.split(JOINT), parts, strict=True)
    return corpus.with_columns(**{name: Column(tags.ids, values) for name, values in columns})


def _annotated(corpus: Corpus, source: Corpus, names: Sequence[str]) -> Corpus:
    columns = {name: source.columns[name] for name in names}
    return replace(corpus.with_columns(**columns), probabilities=source.probabilities)


def _completions(classes: Sequence[str]) -> dict[str, list[str]]:
    """The joint tags that agree with each joint tag, whole or with one part blank."""
    agreeing = defaultdict(list)
    for tag in classes:
        parts = tag.split(JOINT)
        for hidden in range(-1, len(parts)):
            shown = (BLANK if at == hidden else part for at, part in enumerate(parts))
            agreeing[JOINT.join(shown)].append(tag)
    return agreeing


def _check_tag_set(name: str, given: Column, known: set[str]) -> None:
    counts = given.counts()
    del counts[BLANK]
    strange = [tag for tag, _ in counts.most_common() if tag not in known]
    if 2 * sum(counts[tag] for tag in strange) > counts.total():
        raise Hw4Error(
            f"the input's {name.upper()} is from another tag set: the model never saw "
            f"{', '.join(map(repr, strange[:3]))}; let the model tag the words instead"
        )
