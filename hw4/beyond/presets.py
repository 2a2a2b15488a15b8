"""Training a whole pipeline: `homework`, `fast` or `best`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hw4.beyond import templates
from hw4.beyond.encoder import Encoder
from hw4.beyond.pipeline import TAG_COLUMNS, Pipeline, bare, joint_tags, with_tags
from hw4.beyond.text import segmenter
from hw4.beyond.trees import committee, labeller
from hw4.beyond.trees.labeller import Labeller
from hw4.beyond.trees.projective import projectivise
from hw4.beyond.words import lemmas, morphology, tags
from hw4.beyond.words.lemmas import Lemmatiser
from hw4.beyond.words.morphology import Morphology
from hw4.beyond.words.tagged import JOINT, Tagged
from hw4.corpora.corpus import ANNOTATIONS, NO_HEAD, Column, Corpus
from hw4.corpora.folds import jackknife
from hw4.maxent.templates import columns_of
from hw4.parser import Parser
from hw4.system.arrays import Bools
from hw4.system.errors import Hw4Error
from hw4.system.threads import together
from hw4.tagging import ratnaparkhi
from hw4.tagging.tagger import Tagger

PRESETS = ("best", "fast", "homework")
BOTH = JOINT.join(TAG_COLUMNS)
MOST_JOINT_TAGS = 150  # more are too sparse to learn whole, so XPOS then goes with the features
LEAST_GAIN = 0.01  # in UAS; an encoder that brings less has probably never read the language


class Words(NamedTuple):
    """The models of words, and the training trees with gold and with jack-knifed annotations."""

    taggers: dict[str, Tagger]
    morphology: Morphology | None
    lemmatiser: Lemmatiser | None
    encoder: Encoder | None
    gold: Corpus
    guessed: Corpus


def train(
    corpus: Corpus,
    preset: str = "best",
    *,
    gold_tags: bool = False,
    seed: int = 0,
    encoder: str | Path | None = None,
    words: Words | None = None,
) -> Pipeline:
    """A pipeline learned from a treebank, whose `words` may have been trained before.

    The parser learns from jack-knifed tags and features, or with `gold_tags` from the treebank's.
    """
    if preset not in PRESETS:
        raise Hw4Error(f"there is no preset {preset!r}; the presets are {', '.join(PRESETS)}")
    if preset == "homework":
        if encoder:
            raise Hw4Error("an encoder goes with the presets best and fast, and not with homework")
        prepared = _prepared(corpus, seed)
        return Pipeline(preset, segmenter.train(corpus, seed), *_homework(prepared, gold_tags))

    words = words or train_words(corpus, seed, encoder)
    trees = words.gold if gold_tags else words.guessed
    names = columns_of(templates.PARSER + templates.ARBITER + templates.LABELLER)
    values = {name: sorted(trees.column(name).counts()) for name in names}
    labels, cuts = together(
        "training",
        partial(labeller.train, trees, values, seed),
        partial(segmenter.train, corpus, seed),
    )
    parser, calibration = (
        committee.train_alone(trees, values, seed)
        if preset == "fast"
        else (committee.train(trees, values, seed), None)
    )
    later = words.morphology, words.lemmatiser, words.encoder, calibration
    return Pipeline(preset, cuts, words.taggers, parser, labels, *later)


def train_words(corpus: Corpus, seed: int = 0, encoder: str | Path | None = None) -> Words:
    """The first half of training `best` or `fast`: tags, features and lemmas."""
    gold = _prepared(corpus, seed)
    opened, gold = Encoder.fitted(encoder, gold) if encoder else (None, gold)
    if opened and committee.gain_from_vectors(gold, seed) < LEAST_GAIN:
        opened, gold = opened.turned_down(gold)
    many = len(joint_tags(gold, BOTH).counts()) > MOST_JOINT_TAGS and gold.has("upos")
    tag_names, bundle_names = ("upos", f"xpos{JOINT}feats") if many else (BOTH, "feats")
    gold = gold.with_columns(bundle=joint_tags(gold, bundle_names))
    right = joint_tags(gold, tag_names)
    tagger, guesses, table = tags.train_with_guesses(gold, right, seed)
    tagged = partial(Tagged.of, gold, extractor=tagger.model.extractor, table=table)
    lemmatiser = lemmas.train(gold, rightly := tagged(right), seed)
    trees, as_guessed = projectivise(gold), tagged(guesses)
    guessed, features = with_tags(trees, tag_names, guesses), None
    if many or gold.has("feats"):
        features, bundles = morphology.train(gold, rightly, as_guessed, bundle_names, seed)
        guessed = with_tags(guessed, bundle_names, bundles)
        trees, guessed = (c.with_columns(tag=features.fine_tags(c)) for c in (trees, guessed))
    if lemmatiser:
        guessed = guessed.with_columns(lemma=lemmatiser.predict(guessed, as_guessed))
    return Words({tag_names: tagger}, features, lemmatiser, opened, trees, guessed)


def _prepared(corpus: Corpus, seed: int) -> Corpus:
    """The words as a pipeline reads them, with the treebank's annotations."""
    if not len(corpus) or (corpus.heads == NO_HEAD).any():
        raise Hw4Error("training needs sentences, and a head for every word")
    if seed < 0:
        raise Hw4Error(f"the seed must be 0 or more, not {seed}")
    words = replace(bare(corpus), heads=corpus.heads)
    given = {name: corpus.column(name) for name in ANNOTATIONS}
    given["feats"] = given["feats"].map(morphology.ordered)
    return tags.with_gaps_filled(words.with_columns(**given), seed)


def _homework(corpus: Corpus, gold_tags: bool) -> tuple[dict[str, Tagger], Parser, Labeller | None]:
    from hw4 import assignment  # slow to import, and the other presets do not need it

    columns = [name for name in TAG_COLUMNS if corpus.has(name)] or ["xpos"]
    taggers: dict[str, Tagger] = {
        name: replace(ratnaparkhi.train(corpus, name), fit=None) for name in columns
    }
    if not gold_tags and len(corpus) > 1:

        def tag_fold(held: Bools) -> dict[str, Column]:
            tagger = ratnaparkhi.train(corpus[~held], columns[-1])
            return {columns[-1]: tagger.tag(corpus[held]).tags}

        corpus = corpus.with_columns(**jackknife(corpus, tag_fold)[0])
    parser = Parser(assignment.train(corpus).model)
    if not corpus.has("label"):
        return taggers, parser, None
    # The assignment has no labels, but valid CoNLL-U needs these two.
    labels = Column((corpus.heads > 0).astype(np.int32), ["root", "dep"])
    values = parser.model.extractor.known
    return taggers, parser, labeller.train(corpus.with_columns(label=labels), values, 0, ["bias"])
