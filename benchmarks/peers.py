"""The peers' side of each job. Each imports its library itself, since any may be missing."""

import math
import multiprocessing
import pickle
import random
import warnings
from collections import Counter
from functools import partial
from itertools import chain, product
from pathlib import Path

from worker import TOLERANCE, assess, lists, timed

SPACY_BATCH = 256
# liblinear fits another model, and newton-cholesky needs a dense Hessian of all the weights.
SKLEARN_SOLVERS = ("newton-cg", "lbfgs", "sag", "saga")
SKLEARN_MOST_ITERATIONS = 512


def _derivation(forms, tags, heads):
    """The assignment's features and action in each of the oracle's states, or none at all."""
    forms, tags = ["\troot", *forms, "\tnone"], ["\troot", *tags, "\tnone"]
    heads, awaited, end = [None, *heads, None], Counter(heads), len(heads) + 1
    stack, b0, events = [end, 0], 1, []
    while b0 < end or len(stack) > 2:
        s1, s0 = stack[-2:]
        if heads[s1] == s0:
            action, awaited[s0] = "left", awaited[s0] - 1
            del stack[-2]
        elif heads[s0] == s1 and not awaited[s0] and (s1 or b0 == end):
            action, awaited[s1] = "right", awaited[s1] - 1
            stack.pop()
        elif b0 < end:
            action = "shift"
            stack.append(b0)
        else:
            return []
        words = ["1" + forms[s1], "2" + forms[s0], "3" + forms[b0]]
        events.append((["0", *words, "4" + tags[s1], "5" + tags[s0], "6" + tags[b0]], action))
        b0 += action == "shift"
    return events


def crfsuite_fit(optimum, cutoff, penalty, iterations=1_000):
    from pycrfsuite import Trainer

    def fit(train):
        stopping = {"max_iterations": iterations, "delta": TOLERANCE / 10, "epsilon": 0}
        trainer = Trainer("lbfgs", {"feature.minfreq": cutoff, "c2": penalty, **stopping}, False)
        for sentence in zip(train["form"], train["xpos"], train["head"], strict=True):
            for features, action in _derivation(*sentence):
                trainer.append([features], [action])
        trainer.train("assignment.crfsuite")
        return trainer.logparser.iterations

    clock, log = timed(fit, lists("train"))
    enough = next(step["num"] for step in log if step["loss"] <= optimum * (1 + TOLERANCE))
    return clock | {"iterations": enough, "scores": {"Q": log[-1]["loss"]}}


def sklearn_fit(penalty, solver="lbfgs", precision="float64", iterations=100):
    import numpy as np
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import log_loss

    matrix, outcomes = pickle.loads(Path("matrix.pickle").read_bytes())
    settings = {"fit_intercept": False, "tol": 0, "max_iter": iterations, "random_state": 0}
    model = LogisticRegression(C=1 / (2 * penalty), solver=solver, **settings)
    with warnings.catch_warnings(action="ignore"):  # it warns when the count stops it
        clock, _ = timed(model.fit, matrix.astype(precision), outcomes)
    model.coef_ = model.coef_.astype(float)
    loss = log_loss(outcomes, model.predict_proba(matrix), normalize=False)
    value = loss + penalty * np.sum(model.coef_**2)
    return clock | {"iterations": iterations, "scores": {"Q": value}}


def sklearn_search(optimum, penalty):
    """The solver, precision and count of iterations that come near enough to Q's least soonest."""
    best = {"seconds": math.inf}
    for solver, precision in product(SKLEARN_SOLVERS, ["float32", "float64"]):
        too_few, enough, count = 0, math.inf, 8
        while enough > max(too_few + 1, 1.05 * too_few) and count <= SKLEARN_MOST_ITERATIONS:
            trial = sklearn_fit(penalty, solver, precision, count)
            if trial["scores"]["Q"] <= optimum * (1 + TOLERANCE):
                settings = {"solver": solver, "precision": precision, "iterations": count}
                best = min(best, trial | {"settings": settings}, key=lambda fit: fit["seconds"])
                enough = count
            elif trial["seconds"] > best["seconds"]:
                break
            else:
                too_few = count
            count = 2 * count if enough == math.inf else (too_few + enough) // 2
    return best


def _word_features(forms):
    lower = ["<s>", "<s>", *(form.lower() for form in forms), "</s>", "</s>"]
    features = []
    for at, form in enumerate(forms):
        before2, before, word, after, after2 = lower[at : at + 5]
        flags = {"title": form.istitle(), "upper": form.isupper(), "hyphen": "-" in form}
        features.append(
            [
                *("bias", "w=" + form, "l=" + word, "-2=" + before2, "+2=" + after2),
                *("-1=" + before, "+1=" + after, "-s=" + before[-3:], "+s=" + after[-3:]),
                *("p1=" + word[:1], "p2=" + word[:2], "p3=" + word[:3], "p4=" + word[:4]),
                *("s1=" + word[-1:], "s2=" + word[-2:], "s3=" + word[-3:], "s4=" + word[-4:]),
                *filter(flags.get, flags),
                *["digit"] * any(map(str.isdigit, form)),
            ]
        )
    return features


def crfsuite_train(algorithm, settings):
    from pycrfsuite import Trainer

    def learn(train):
        trainer = Trainer(algorithm, settings, False)
        for forms, tags in zip(train["form"], train["xpos"], strict=True):
            trainer.append(_word_features(forms), tags)
        trainer.train("tagger.crfsuite")

    clock, _ = timed(learn, lists("train"))
    return clock | {"scores": crfsuite_tag()["scores"]}


def crfsuite_tag():
    from pycrfsuite import Tagger

    tagger = Tagger()
    tagger.open("tagger.crfsuite")
    return assess(lambda sentences: {"xpos": [tagger.tag(_word_features(s)) for s in sentences]})


def nltk_train():
    from nltk.tag.perceptron import PerceptronTagger

    train, tagger = lists("train"), PerceptronTagger(load=False)
    random.seed(0)
    tagger.train([list(pairs) for pairs in map(zip, train["form"], train["xpos"])], nr_iter=5)
    Path("tagger.nltk").write_bytes(pickle.dumps((tagger.model.weights, tagger.tagdict)))
    return {}


def nltk_tag():
    from nltk.tag.perceptron import PerceptronTagger

    tagger = PerceptronTagger(load=False)
    tagger.model.weights, tagger.tagdict = pickle.loads(Path("tagger.nltk").read_bytes())
    tagger.model.classes = set(chain.from_iterable(tagger.model.weights.values()))
    return assess(lambda sentences: {"xpos": [[t for _, t in tagger.tag(s)] for s in sentences]})


def _udpipe(models):
    """A function that tags a UDPipe sentence and, given a second model, parses it."""
    from ufal.udpipe import Model

    tagger, *parsers = map(Model.load, models)

    def annotate(sentence):
        assert tagger.tag(sentence, Model.DEFAULT)
        assert all(parser.parse(sentence, Model.DEFAULT) for parser in parsers)

    return annotate


def udpipe_annotate(models):
    from ufal.udpipe import Sentence

    process = _udpipe(models)
    fields = {"upos": "upostag", "xpos": "xpostag"}
    fields |= {"head": "head", "label": "deprel"} if models[1:] else {}

    def annotate(sentences):
        found = {name: [] for name in fields}
        for forms in sentences:
            sentence = Sentence()
            for form in forms:
                sentence.addWord(form)
            process(sentence)
            words = list(sentence.words)[1:]
            for name, field in fields.items():
                found[name].append([getattr(word, field) for word in words])
        return found

    return assess(annotate)


def udpipe_file(models, source):
    from ufal.udpipe import InputFormat, OutputFormat, Sentence

    process, sentence = _udpipe(models), Sentence()
    reader, writer = InputFormat.newConlluInputFormat(), OutputFormat.newConlluOutputFormat()
    reader.setText(Path(source).read_text("utf-8"))
    with Path("udpipe.conllu").open("w", encoding="utf-8") as output:
        while reader.nextSentence(sentence):
            process(sentence)
            output.write(writer.writeSentence(sentence))
    return {}


def _spacy_share(sentences):
    docs = _spacy_pipe([_spacy_doc(words=forms) for forms in sentences])
    return [[(word.tag_, word.head.i, word.dep_) for word in doc] for doc in docs]


def spacy_parse(processes):
    import en_core_web_sm
    import spacy

    global _spacy_pipe, _spacy_doc  # forked workers inherit them, so that loading is not timed
    nlp = en_core_web_sm.load(exclude=["attribute_ruler", "lemmatizer", "ner", "senter"])
    _spacy_pipe = partial(nlp.pipe, batch_size=SPACY_BATCH)
    _spacy_doc = partial(spacy.tokens.Doc, nlp.vocab)
    with multiprocessing.get_context("fork").Pool(processes) as pool:
        spread = pool.map if processes > 1 else map

        def annotate(sentences):
            shares = [sentences[first::processes] for first in range(processes)]
            return {"in another scheme": list(spread(_spacy_share, shares))}

        note = f"{spacy.__version__}, `en_core_web_sm` {nlp.meta['version']}"
        return assess(annotate) | {"note": note}


def conllu_read():
    import conllu

    # We leave these columns as text, so it may too.
    plain = dict.fromkeys(["feats", "deps", "misc"], lambda line, index: line[index])

    def read():
        with Path("train.conllu").open(encoding="utf-8") as file:
            return list(conllu.parse_incr(file, field_parsers=plain))

    clock, sentences = timed(read)
    words = sum(isinstance(word["id"], int) for sentence in sentences for word in sentence)
    return clock | {"words": words}
