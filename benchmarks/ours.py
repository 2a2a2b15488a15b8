"""Our side of each job."""

import pickle
import statistics
from itertools import pairwise
from pathlib import Path

import numpy as np
from worker import TOLERANCE, WARM_UP_SENTENCES, assess, lists, timed

import hw4
from hw4 import assignment
from hw4.beyond import pipeline, presets
from hw4.beyond.words import tags
from hw4.corpora import conllu
from hw4.corpora.corpus import Corpus
from hw4.features import indicators
from hw4.maxent import optimisers


def as_lists(corpus, names=("form", "upos", "xpos", "head", "label")):
    bounds = list(pairwise(corpus.offsets.tolist()))
    flat = {
        n: (corpus.heads if n == "head" else corpus.column(n).strings()).tolist() for n in names
    }
    return {name: [values[first:end] for first, end in bounds] for name, values in flat.items()}


def _warmed(function):
    """The time of `function` on the training lists, and its result, once its code is loaded."""
    function({name: column[:WARM_UP_SENTENCES] for name, column in lists("dev").items()})
    return timed(function, lists("train"))


def _corpus(columns):
    return Corpus.of(columns["form"], columns["head"], xpos=columns["xpos"])


def optimum(cutoff, penalty):
    """The least Q, and our first iteration near enough to it. The matrix is kept for the peer."""
    design = assignment.design(_corpus(lists("train")), cutoff=cutoff)
    matrix = indicators(design.rows, len(design.kept))[:, :-1]
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    Path("matrix.pickle").write_bytes(pickle.dumps((matrix, design.events.outcomes)))
    values = optimisers.fit(design, penalty, tolerance=1e-10).history.objective
    enough = (values <= values.min() * (1 + TOLERANCE)).idxmax()
    return {"optimum": values.min(), "iterations": int(enough)}


def fit(cutoff, penalty, iterations, from_matrix=False):
    def solve(design):
        return optimisers.fit(design, penalty, tolerance=0, iterations=iterations)

    def design(columns):
        return assignment.design(_corpus(columns), cutoff=cutoff)

    clock, fitted = _warmed(lambda columns: solve(design(columns)))
    if from_matrix:
        clock, fitted = timed(solve, design(lists("train")))
    return clock | {"iterations": iterations, "scores": {"Q": fitted.final.objective}}


def refit(penalty=assignment.PENALTY, templates=()):
    corpus = hw4.read("train.conllu")
    assignment.train(corpus)
    changed = (*assignment.TEMPLATES, *templates), assignment.CUTOFF, penalty
    return timed(assignment.train, corpus, *changed)[0]


def train_tagger():
    def learn(columns):
        corpus = Corpus.of(columns["form"], upos=columns["upos"], xpos=columns["xpos"])
        return tags.train(corpus, pipeline.joint_tags(corpus, presets.BOTH))

    def annotate(sentences):
        words = Corpus.of(sentences)
        return as_lists(pipeline.with_tags(words, presets.BOTH, tagger.tag(words).tags), ["xpos"])

    clock, tagger = _warmed(learn)
    return clock | {"scores": assess(annotate)["scores"]}


def tag(model):
    loaded = hw4.load(model)
    return assess(lambda sentences: as_lists(loaded.tag(Corpus.of(sentences)), ["upos", "xpos"]))


def parse(model):
    loaded, names = hw4.load(model), ["upos", "xpos", "head", "label"]
    return assess(lambda sentences: as_lists(loaded.parse(Corpus.of(sentences)), names))


def parse_treebank(model, source):
    loaded, gold = hw4.load(model), hw4.read(source)
    loaded.parse(gold[:1])
    clock, parsed = timed(loaded.parse, gold)
    needs = {"upos": "upos", "xpos": "xpos", "uas": "form", "las": "label"}
    found = hw4.evaluate(gold, parsed)
    scores = {name.upper(): 100 * found[name] for name in found if gold.has(needs[name])}
    return clock | {"words": gold.size, "scores": scores}


def official_scores():
    from udtools import udeval

    found = udeval.evaluate(*map(udeval.load_conllu_file, ["test.conllu", "parsed.conllu"]))
    names = "Words", "Sentences", "UPOS", "XPOS", "UAS", "LAS"
    return {"scores": {name: 100 * found[name].f1 for name in names}}


def parse_singly(model, length=None):
    """The median time for a test sentence, or for `length` words of the test set as a sentence."""
    loaded, sentences = hw4.load(model), lists("test")["form"]
    if length:
        words = [word for sentence in sentences for word in sentence]
        sentences = [words[first : first + length] for first in range(0, 5 * length, length)]
    hw4.parse(loaded, lists("dev")["form"][:WARM_UP_SENTENCES])
    clocks = [timed(hw4.parse, loaded, [sentence])[0] for sentence in sentences]
    return {key: statistics.median(clock[key] for clock in clocks) for key in clocks[0]}


def load(model):
    return timed(hw4.load, model)[0]


def read():
    conllu.read("one.conllu")
    clock, corpus = timed(conllu.read, "train.conllu")
    return clock | {"words": corpus.size}
