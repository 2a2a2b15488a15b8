"""Our side of each job."""

import pickle
import statistics
from itertools import pairwise
from pathlib import Path

import numpy as np
from worker import SCORES, TOLERANCE, WARM_UP_SENTENCES, assess, lists, timed

import hw4
from hw4 import assignment
from hw4.beyond import network, pipeline, presets
from hw4.beyond.words import tags
from hw4.corpora import conllu
from hw4.corpora.corpus import Corpus
from hw4.maxent import optimisers
from hw4.maxent.expectations import indicators
from hw4.parser import Parser


def as_lists(corpus, names=tuple(SCORES)):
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


def _tagger_trained(learn):
    """The time of `learn`, from a corpus to a tagger and its columns, and the accuracy on dev."""

    def from_lists(columns):
        given = {name: columns[name] for name in ("upos", "xpos", "feats")}
        corpus = Corpus.of(columns["form"], **given)
        return learn(pipeline.bare(corpus).with_columns(**corpus.columns))

    def annotate(sentences):
        words = pipeline.bare(Corpus.of(sentences))
        return as_lists(pipeline.with_tags(words, names, tagger.tag(words).tags), ["xpos"])

    clock, (tagger, names) = _warmed(from_lists)
    return clock | {"scores": assess(annotate, "dev")["scores"]}


def train_tagger_as_presets():
    def learn(corpus):
        right = pipeline.joint_tags(corpus, presets.BOTH)
        corpus = corpus.with_columns(bundle=corpus.column("feats"))
        return tags.train_with_guesses(corpus, right)[0], presets.BOTH

    return _tagger_trained(learn)


def train_lone_tagger(accuracy):
    """The fewest passes that reach this accuracy on dev, and the time of that training alone."""
    for passes in range(1, 11):
        tags.SCHEDULE = tags.SCHEDULE._replace(epochs=passes)
        found = _tagger_trained(lambda corpus: (tags.train(corpus, corpus.column("xpos")), "xpos"))
        if found["scores"]["XPOS"] >= accuracy:
            return found | {"passes": passes}
    raise SystemExit(f"the tagger does not reach {accuracy:.2f} on dev")


def tag(model):
    loaded = hw4.load(model)
    return assess(lambda sentences: as_lists(loaded.tag(Corpus.of(sentences)), ["upos", "xpos"]))


def parse(model, count=None):
    loaded = hw4.load(model)
    return assess(lambda sentences: as_lists(loaded.parse(Corpus.of(sentences))), count=count)


def parse_with_gold_tags(wider):
    added = [template for step in assignment.WIDER.values() for template in step] if wider else []
    templates = assignment.extended(assignment.TEMPLATES, added)
    parser, gold = (
        Parser(assignment.train(hw4.read("ewt/train.conllu"), templates).model),
        lists("test"),
    )

    def annotate():
        return as_lists(
            parser.parse(Corpus.of(gold["form"], upos=gold["upos"], xpos=gold["xpos"])), ["head"]
        )

    parser.parse(hw4.read("small.conllu"))
    return timed(annotate)[0] | {"words": sum(map(len, gold["form"]))}


def parse_with_encoder(model, count, halved):
    import torch

    if not halved:
        torch.cpu.get_capabilities = dict  # as on a processor that lacks bfloat16
    found = parse(model, count)
    precision = network.opened(hw4.load(model).encoder.name)._model.dtype
    return found | {"note": str(precision).removeprefix("torch.")}


def parse_singly(model):
    """The median time for a test sentence."""
    loaded = hw4.load(model)
    hw4.parse(loaded, lists("dev")["form"][:WARM_UP_SENTENCES])
    clocks = [timed(hw4.parse, loaded, [sentence])[0] for sentence in lists("test")["form"]]
    return {key: statistics.median(clock[key] for clock in clocks) for key in clocks[0]}


def read():
    conllu.read("one.conllu")
    clock, corpus = timed(conllu.read, "ewt/train.conllu")
    return clock | {"words": corpus.size}


def official_scores(gold, system):
    from udtools import udeval

    found, truth = udeval.evaluate(*map(udeval.load_conllu_file, [gold, system])), hw4.read(gold)
    needs = {"UPOS": "upos", "XPOS": "xpos", "UFeats": "feats", "Lemmas": "lemma"}
    names = [name for name, column in needs.items() if truth.has(column)]
    names = "Words", "Sentences", *names, "UAS", "LAS"
    return {"scores": {name: 100 * found[name].f1 for name in names}}
