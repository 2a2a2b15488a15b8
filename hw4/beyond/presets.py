"""Training a whole pipeline: `homework`, `fast` or `best`."""

from dataclasses import replace
from functools import partial

from hw4 import oracle, transitions
from hw4.beyond import templates
from hw4.beyond.pipeline import JOINT, TAG_COLUMNS, Pipeline, bare, joint_tags, with_tags
from hw4.beyond.text import segmenter
from hw4.beyond.trees import committee, labeller
from hw4.beyond.trees.projective import projectivise
from hw4.beyond.words import tags
from hw4.corpora.corpus import NO_HEAD, Column, Corpus
from hw4.corpora.folds import jackknife
from hw4.maxent.templates import Extractor, columns_of
from hw4.parser import Parser
from hw4.system.arrays import Bools
from hw4.system.errors import Hw4Error
from hw4.system.threads import together
from hw4.tagging import ratnaparkhi
from hw4.tagging.tagger import Tagger

PRESETS = ("best", "fast", "homework")
BOTH = JOINT.join(TAG_COLUMNS)


def train(
    corpus: Corpus, preset: str = "best", *, gold_tags: bool = False, seed: int = 0
) -> Pipeline:
    """A pipeline learned from a treebank.

    The parser learns from jack-knifed tags, or with `gold_tags` from the treebank's own.
    """
    if preset not in PRESETS:
        raise Hw4Error(f"there is no preset {preset!r}; the presets are {', '.join(PRESETS)}")
    if not len(corpus) or (corpus.heads == NO_HEAD).any():
        raise Hw4Error("training needs sentences, and a head for every word")
    if seed < 0:
        raise Hw4Error(f"the seed must be 0 or more, not {seed}")
    words = replace(bare(corpus), heads=corpus.heads).with_columns(
        **{name: corpus.column(name) for name in [*TAG_COLUMNS, "label"]}
    )
    if preset == "homework":
        return Pipeline(preset, segmenter.train(corpus, seed), *_homework(words, gold_tags), None)

    tagger, guesses = tags.train_with_guesses(words, joint_tags(words, BOTH), seed)
    trees = projectivise(words)
    trees = trees if gold_tags else with_tags(trees, BOTH, guesses)
    values = known_values(trees)
    greedy = [partial(_greedy_parser, trees, values, seed)] if preset == "fast" else []
    arc_labeller, text_segmenter, *trained = together(
        "training",
        partial(labeller.train, trees, values, seed),
        partial(segmenter.train, corpus, seed),
        *greedy,
    )
    parser = trained[0] if greedy else committee.train(trees, values, seed)
    return Pipeline(preset, text_segmenter, {BOTH: tagger}, parser, arc_labeller)


def _greedy_parser(corpus: Corpus, values: dict[str, list[str]], seed: int) -> Parser:
    extractor = Extractor.with_values(templates.PARSER, transitions.PLACES, values)
    return committee.train_parser(oracle.events(corpus, extractor), seed)


def known_values(corpus: Corpus) -> dict[str, list[str]]:
    """The values of every column that the parsers, the arbiter or the labeller read."""
    names = columns_of(templates.PARSER + templates.ARBITER + templates.LABELLER)
    return {name: sorted(corpus.column(name).counts()) for name in names}


def _homework(corpus: Corpus, gold_tags: bool) -> tuple[dict[str, Tagger], Parser]:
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
    return taggers, Parser(assignment.train(corpus).model)
