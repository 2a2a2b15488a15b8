"""A trained tagger, parser and labeller, applied one after the other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np

from hw4.beyond.encoder import Encoder
from hw4.beyond.text.segmenter import Segmenter
from hw4.beyond.trees.committee import Calibration, Committee
from hw4.beyond.trees.labeller import Labeller
from hw4.beyond.trees.projective import deprojectivise
from hw4.beyond.words.lemmas import Lemmatiser
from hw4.beyond.words.morphology import Morphology, features_given
from hw4.beyond.words.tagged import JOINT, Tagged
from hw4.corpora.corpus import ANNOTATIONS, BLANK, NO_HEAD, Column, Corpus
from hw4.corpora.spelling import plain
from hw4.parser import Parser
from hw4.system.arrays import Ints
from hw4.system.errors import Hw4Error
from hw4.tagging.tagger import Tagger

TAG_COLUMNS = ("upos", "xpos")
SHARED = ("lower", "shape", "suffix3")  # several models read these, so they are made once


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
    morphology: Morphology | None = None
    lemmatiser: Lemmatiser | None = None
    encoder: Encoder | None = None
    calibration: Calibration | None = None  # a lone parser's sureness, and how often it is right

    def __repr__(self) -> str:
        encoder = f", encoder {self.encoder.name!r}" if self.encoder else ""
        return f"<a tagger and parser, preset {self.preset!r}{encoder}>"

    def tag(self, corpus: Corpus) -> Corpus:
        """The corpus with the tagger's tags alone, and their probability as "tag"."""
        if not len(corpus):
            return corpus
        tagged, _ = self._tagged(self._bare(corpus, []))
        return _annotated(corpus, tagged, TAG_COLUMNS)

    def analyse(self, corpus: Corpus, *, keep_tags: bool = False) -> Corpus:
        """The words as the parser reads them: with tags, features, lemmas and any vectors."""
        words = self._bare(corpus, SHARED)
        if keep_tags:
            given = self.morphology.with_upos(corpus) if self.morphology else corpus
            words, table = self._completed(words, given), None
        else:
            words, table = self._tagged(words)
        if not (self.morphology or self.lemmatiser):
            return words
        [(names, tagger)] = self.taggers.items()
        table = tagger.table(words) if table is None else table
        tagged = Tagged.of(words, joint_tags(words, names), tagger.model.extractor, table)
        if self.morphology:
            columns, bundles = self.morphology.columns, self.morphology.predict(tagged)
            if keep_tags:
                known = joint_tags(corpus, columns)
                bundles = self.morphology.agreeing(tagged.tags, bundles, known)
            words = with_tags(words, columns, bundles)
            if keep_tags:
                words = _kept(words, corpus, columns.split(JOINT))
            words = words.with_columns(tag=self.morphology.fine_tags(words))
        if self.lemmatiser:
            words = words.with_columns(lemma=self.lemmatiser.predict(words, tagged))
            words = _kept(words, corpus, ["lemma"]) if keep_tags else words
        return words

    def parse(self, corpus: Corpus, *, keep_tags: bool = False) -> Corpus:
        """The corpus with all that the model predicts, and the probabilities of tags and heads.

        Only the words are read, and with `keep_tags` the tags, features and lemmas, of which those
        that are blank are filled in. Lemmas and features that the model did not learn stay.
        """
        if not len(corpus):
            return corpus
        words = self.analyse(corpus, keep_tags=keep_tags)
        table = self.parser.model.extractor.table(words)
        heads, chances = self.parser.attach(words, table)
        if self.calibration and isinstance(self.parser, Parser):
            chances = np.interp(chances, *self.calibration)
        parsed = replace(words, heads=heads, probabilities={**words.probabilities, "head": chances})
        if self.labeller:
            parsed = deprojectivise(parsed.with_columns(label=self.labeller.label(parsed, table)))
        changed = [*(self._tag_sets if keep_tags else TAG_COLUMNS), "label"]
        changed += self.morphology.learned if self.morphology else []
        changed += ["lemma"] if self.lemmatiser else []
        return replace(_annotated(corpus, parsed, changed), heads=parsed.heads)

    def _bare(self, corpus: Corpus, spellings: Sequence[str]) -> Corpus:
        """The words alone, with their vectors, which the corpus may have from `encoder.encode`."""
        if self.encoder and corpus.vectors is None:
            corpus = self.encoder.encode(corpus)
        return replace(bare(corpus, spellings), vectors=corpus.vectors)

    def _tagged(self, words: Corpus) -> tuple[Corpus, Ints | None]:
        """The words with their tags, and the last tagger's table."""
        table = None
        for names, tagger in self.taggers.items():
            tags, chances = tagger.tag(words, table := tagger.table(words))
            words = replace(with_tags(words, names, tags), probabilities={"tag": chances})
        return words, table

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
    """The corpus's words, spelt plainly, with none of its annotation."""
    blank = Column.repeated(BLANK, corpus.size)
    columns = dict.fromkeys(ANNOTATIONS, blank) | {"form": corpus.column("form")}
    words = Corpus(corpus.offsets, columns, np.full(corpus.size, NO_HEAD, np.int32))
    words = words.with_columns(word=words.column("form").map(plain))
    for name in spellings:
        words = words.with_columns(**{name: words.column(name)})
    return words


def joint_tags(corpus: Corpus, names: str) -> Column:
    """The columns that `names` joins, as one."""
    return reduce(partial(Column.paired, between=JOINT), map(corpus.column, names.split(JOINT)))


def with_tags(corpus: Corpus, names: str, tags: Column) -> Corpus:
    """The corpus with the columns that `names` joins taken from joint tags."""
    parts = zip(*(tag.split(JOINT) for tag in tags.values), strict=True)
    columns = zip(names.split(JOINT), parts, strict=True)
    return corpus.with_columns(**{name: Column(tags.ids, values) for name, values in columns})


def _kept(words: Corpus, given: Corpus, names: Sequence[str]) -> Corpus:
    """The words with the given values, where there are any. One word's FEATS may well be blank."""
    for name in names:
        has = ~given.column(name).isin([BLANK])
        if name == "feats" and has.any():
            has = features_given(given)
        words = words.with_columns(**{name: given.column(name).where(has, words.column(name))})
    return words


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
