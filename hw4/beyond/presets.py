"""Training a whole pipeline: `homework`, `fast` or `best`."""

from dataclasses import replace
from functools import partial

import numpy as np

from hw4 import oracle, ratnaparkhi, transitions
from hw4.beyond import committee, labeller, segmenter, tagging, templates
from hw4.beyond.folds import folds, restoring
from hw4.beyond.pipeline import JOINT, TAG_COLUMNS, Pipeline, bare, joint_tags, with_tags
from hw4.beyond.projective import projectivise
from hw4.corpus import NO_HEAD, Column, Corpus
from hw4.errors import Hw4Error
from hw4.features import Context, columns_of
from hw4.parser import Parser
from hw4.tagger import Tagger
from hw4.threads import together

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

    tagger, guesses = tagging.jackknife(words, joint_tags(words, BOTH), seed)
    trees = projectivise(words)
    trees = trees if gold_tags else with_tags(trees, BOTH, guesses)
    values = known_values(trees)
    greedy = [partial(_greedy_parser, trees, values, seed)] if preset == "fast" else []
    namer, cutter, *trained = together(
        "training",
        partial(labeller.train, trees, values, seed),
        partial(segmenter.train, corpus, seed),
        *greedy,
    )
    parser = trained[0] if greedy else committee.train(trees, values, seed)
    return Pipeline(preset, cutter, {BOTH: tagger}, parser, namer)


def _greedy_parser(corpus: Corpus, values: dict[str, list[str]], seed: int) -> Parser:
    context = Context.with_values(templates.PARSER, transitions.PLACES, values)
    return committee.train_parser(oracle.events(corpus, context), seed)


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
        fold, finest = folds(corpus), columns[-1]
        parts = [
            ratnaparkhi.train(corpus[fold != held], finest).tag(corpus[fold == held]).tags
            for held in np.unique(fold)
        ]
        corpus = corpus.with_columns(**{finest: Column.joined(parts)[restoring(corpus, fold)]})
    return taggers, Parser(assignment.train(corpus).model)
