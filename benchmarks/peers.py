"""The peers' side of each job. Each imports its library itself, since any may be missing."""

import multiprocessing
import pickle
import random
import warnings
from collections import Counter
from functools import partial
from itertools import chain
from pathlib import Path

from worker import TOLERANCE, assess, lists, timed

SPACY_BATCH = 256
ENCODER_BATCH = 32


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


def sklearn_fit(penalty, iterations=1):
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import log_loss

    matrix, outcomes = pickle.loads(Path("matrix.pickle").read_bytes())
    settings = {"fit_intercept": False, "tol": 0, "max_iter": iterations}
    model = LogisticRegression(C=1 / (2 * penalty), solver="newton-cg", **settings)
    with warnings.catch_warnings(action="ignore"):  # it warns when the count stops it
        clock, _ = timed(model.fit, matrix.astype(float), outcomes)
    loss = log_loss(outcomes, model.predict_proba(matrix), normalize=False)
    value = loss + penalty * (model.coef_**2).sum()
    return clock | {"iterations": iterations, "scores": {"Q": value}}


def sklearn_iterations(optimum, penalty):
    """The first fit that comes near enough to Q's least."""
    fits = (sklearn_fit(penalty, iterations) for iterations in range(1, 50))
    return next(fit for fit in fits if fit["scores"]["Q"] <= optimum * (1 + TOLERANCE))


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


def crfsuite_train():
    from pycrfsuite import Trainer

    def learn(train):
        trainer = Trainer("pa", {"max_iterations": 5}, False)
        for forms, tags in zip(train["form"], train["xpos"], strict=True):
            trainer.append(_word_features(forms), tags)
        trainer.train("tagger.crfsuite")

    clock, _ = timed(learn, lists("train"))
    return clock | {"scores": assess(_crfsuite_tagger(), "dev")["scores"]}


def _crfsuite_tagger():
    from pycrfsuite import Tagger

    tagger = Tagger()
    tagger.open("tagger.crfsuite")
    return lambda sentences: {"xpos": [tagger.tag(_word_features(s)) for s in sentences]}


def crfsuite_tag():
    def features_alone(sentences):
        for forms in sentences:
            _word_features(forms)

    found = assess(_crfsuite_tagger())
    clock, _ = timed(features_alone, lists("test")["form"])
    return found | {"feature_share": clock["cpu"] / found["cpu"]}


def nltk_train():
    from nltk.tag.perceptron import PerceptronTagger

    train, tagger = lists("train"), PerceptronTagger(load=False)
    random.seed(0)
    tagger.train([list(pairs) for pairs in map(zip, train["form"], train["xpos"])], nr_iter=1)
    Path("tagger.nltk").write_bytes(pickle.dumps((tagger.model.weights, tagger.tagdict)))
    return {}


def nltk_tag():
    from nltk.tag.perceptron import PerceptronTagger

    tagger = PerceptronTagger(load=False)
    tagger.model.weights, tagger.tagdict = pickle.loads(Path("tagger.nltk").read_bytes())
    tagger.model.classes = set(chain.from_iterable(tagger.model.weights.values()))
    return assess(lambda sentences: {"xpos": [[t for _, t in tagger.tag(s)] for s in sentences]})


def udpipe_annotate(models):
    from ufal.udpipe import Model, Sentence

    tagger, *parsers = map(Model.load, models)
    fields = {"upos": "upostag", "xpos": "xpostag"}
    fields |= {"head": "head", "label": "deprel"} if parsers else {}

    def annotate(sentences):
        found = {name: [] for name in fields}
        for forms in sentences:
            sentence = Sentence()
            for form in forms:
                sentence.addWord(form)
            assert tagger.tag(sentence, Model.DEFAULT)
            assert all(parser.parse(sentence, Model.DEFAULT) for parser in parsers)
            words = list(sentence.words)[1:]
            for name, field in fields.items():
                found[name].append([getattr(word, field) for word in words])
        return found

    return assess(annotate)


def _spacy_share(sentences):
    docs = _spacy_pipe([_spacy_doc(words=forms) for forms in sentences])
    return [[(w.pos_, w.tag_, str(w.morph), w.lemma_, w.head.i, w.dep_) for w in d] for d in docs]


def spacy_parse(processes):
    import en_core_web_sm
    import spacy

    global _spacy_pipe, _spacy_doc  # forked workers inherit them, so that loading is not timed
    nlp = en_core_web_sm.load(exclude=["ner", "senter"])
    _spacy_pipe = partial(nlp.pipe, batch_size=SPACY_BATCH)
    _spacy_doc = partial(spacy.tokens.Doc, nlp.vocab)
    with multiprocessing.get_context("fork").Pool(processes) as pool:
        spread = pool.map if processes > 1 else map

        def annotate(sentences):
            shares = [sentences[first::processes] for first in range(processes)]
            return {"in another scheme": list(spread(_spacy_share, shares))}

        version = f"{spacy.__version__}, en_core_web_sm {nlp.meta['version']}"
        return assess(annotate) | {"version": version, "components": nlp.pipe_names}


def transformers_call(encoder, count, by_length):
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(encoder, add_prefix_space=True)
    model = AutoModel.from_pretrained(encoder, dtype=torch.float32)

    @torch.inference_mode()
    def encode(sentences):
        sentences = sorted(sentences, key=len) if by_length else sentences
        for first in range(0, len(sentences), ENCODER_BATCH):
            batch = sentences[first : first + ENCODER_BATCH]
            model(**tokenizer(batch, is_split_into_words=True, padding=True, return_tensors="pt"))
        return {}

    return assess(encode, count=count)


def conllu_read():
    import conllu

    # We leave these columns as text, so it may too.
    plain = dict.fromkeys(["feats", "deps", "misc"], lambda line, index: line[index])

    def read():
        with Path("ewt/train.conllu").open(encoding="utf-8") as file:
            return list(conllu.parse_incr(file, field_parsers=plain))

    clock, sentences = timed(read)
    words = sum(isinstance(word["id"], int) for sentence in sentences for word in sentence)
    return clock | {"words": words}
