"""The jobs. Each takes the options and returns its rows; docs/benchmarks.md has the method."""

import json
import shutil
from functools import partial
from pathlib import Path

from measure import Contender, call, hw4, run

PRESETS = ("fast", "best")
TREEBANKS = ("french", "galician", "czech", "uyghur", "wolof", "vietnamese")
ASSIGNMENT = {"cutoff": 5, "penalty": 10.0}
ENCODED_SENTENCES = 150
PEER, UNLISTED = {"peer": True}, {"unlisted": True}  # the page leaves out what is unlisted


def kept(name, make, afresh=False):
    """What `make` returned, in this run or an earlier one. Its files are then there too."""
    path = Path(f"{name}.kept.json")
    if afresh or not path.exists():
        path.unlink(missing_ok=True)
        if "skipped" in (made := make()):
            return made
        path.write_text(json.dumps(made), "utf-8")
    return json.loads(path.read_bytes())


def once(name, command):
    return kept(name, partial(run, command, threads=1))


def prepared(options, treebank):
    source = str(options.treebanks / treebank)
    return once(
        treebank, call("inputs.treebank", name=treebank, source=source, quick=options.quick)
    )


def peer(name, command, **others):
    return Contender(name, command, facts=PEER, **others)


def udpipe(*models):
    missing = None if all(models) else "its models were not given"
    command = call("peers.udpipe_annotate", models=list(map(str, models)))
    return peer("UDPipe 1", command, missing=missing)


def typed(name, *arguments, **others):
    """A whole command, on two cores."""
    return Contender(name, hw4(*arguments), threads=2, **others)


def training(options, name, source, preset, encoder, model, facts):
    """The row for `hw4 train`, with its code compiled and none of its vectors cached."""
    once(f"compiled-{preset}", hw4("train", "small.conllu", "--preset", preset, "-o", "small.hw4"))
    once(f"compiled-{preset}-parse", hw4("parse", "small.hw4", "ewt/line.txt"))
    shutil.rmtree("cache/vectors", ignore_errors=True)
    flags = ["--preset", preset, *(["--encoder", vars(options)[encoder]] if encoder else [])]
    (row,) = options.measure(typed(name, "train", source, *flags, "-o", model, facts=facts))
    return row | {"model": model, "file_megabytes": Path(model).stat().st_size / 1e6}


def trained(options, preset="best", encoder=None, treebank="ewt", afresh=False):
    """The row for training on a whole treebank. Its model is kept for the other jobs."""
    key = "-".join(filter(None, [treebank, preset, encoder]))
    facts = {
        "treebank": treebank,
        "encoder": encoder,
        "words": prepared(options, treebank)["words"],
    }
    name = f"train `{preset}` on {treebank.replace('ewt', 'EWT')}" + f", {encoder}" * bool(encoder)
    arguments = name, f"{treebank}/train.conllu", preset, encoder, f"{key}.hw4", facts
    return kept(key, partial(training, options, *arguments), afresh)


def model(*arguments):
    return trained(*arguments)["model"]


def accuracy(options, treebanks, encoder):
    rows = []
    for treebank in treebanks:
        row = trained(options, "best", encoder, treebank)
        inputs = {"gold tokens": "words.conllu"}
        if treebank == "ewt":
            inputs |= {"running text": "paragraphs.txt"}
            inputs |= {} if encoder else {"one line": "line.txt"}
        for name, source in inputs.items():
            run(hw4("parse", row["model"], f"{treebank}/{source}", "-o", "parsed.conllu"))
            files = {"gold": f"{treebank}/test.conllu", "system": "parsed.conllu"}
            scores = run(call("ours.official_scores", **files))["scores"]
            print(f"  {treebank}, {name}:", *(f"{n} {score:.2f}" for n, score in scores.items()))
            rows.append(row | {"input": name, "scores": scores})
    return rows


def fit(options):
    best = run(call("ours.optimum", **ASSIGNMENT))
    theirs = partial(call, "peers.crfsuite_fit", optimum=best["optimum"], **ASSIGNMENT)
    iterations = once("crfsuite-fit", theirs()).get("iterations")
    ours = call("ours.fit", iterations=best["iterations"], **ASSIGNMENT)
    return options.measure(
        Contender("fit the assignment's model", ours, runs=3),
        peer("CRFsuite", theirs(iterations=iterations)),
    )


def matrix(options):
    problem, penalty = ASSIGNMENT | {"cutoff": 0}, ASSIGNMENT["penalty"]
    best = run(call("ours.optimum", **problem))
    trial = call("peers.sklearn_iterations", optimum=best["optimum"], penalty=penalty)
    iterations = once("sklearn-fit", trial).get("iterations")
    ours = call("ours.fit", iterations=best["iterations"], from_matrix=True, **problem)
    return options.measure(
        Contender("fit it from a design matrix", ours, runs=2),
        peer("scikit-learn", call("peers.sklearn_fit", penalty=penalty, iterations=iterations)),
    )


def train_tagger(options):
    theirs = call("peers.crfsuite_train")
    reached = once("crfsuite-tagger", theirs).get("scores", {"XPOS": 0})["XPOS"]
    alone = call("ours.train_lone_tagger", accuracy=reached)
    return options.measure(
        Contender("train a tagger to CRFsuite's accuracy", alone, runs=2),
        Contender("train the presets' tagger", call("ours.train_tagger_as_presets")),
        peer("CRFsuite", theirs, runs=2),
    )


def train(options):
    return [trained(options, preset, afresh=True) for preset in PRESETS]


def tag(options):
    once("crfsuite-tagger", call("peers.crfsuite_train"))
    once("nltk-tagger", call("peers.nltk_train"))
    return options.measure(
        Contender("tag", call("ours.tag", model=model(options, "fast")), runs=7),
        peer("CRFsuite", call("peers.crfsuite_tag"), runs=7),
        peer("NLTK", call("peers.nltk_tag")),
        udpipe(options.udpipe_tagger),
    )


def parse(options):
    contenders = [udpipe(options.udpipe_tagger, options.udpipe_parser)]
    for threads, runs in (1, 5), (2, 2):
        spacy = call("peers.spacy_parse", options.spacy, processes=threads)
        contenders.insert(0, peer("spaCy", spacy, threads=threads, runs=runs))
        for preset in PRESETS:
            ours = call("ours.parse", model=model(options, preset))
            contenders.append(Contender(f"tag and parse, `{preset}`", ours, threads, runs))
    for name, wider in ("the assignment's parser", False), ("its wider context", True):
        ours = call("ours.parse_with_gold_tags", wider=wider)
        contenders.append(Contender(f"{name}, given the tags", ours, 1, 3, facts=UNLISTED))
    return options.measure(*contenders)


def encoder(options):
    file, count = model(options, "best", "roberta-base"), ENCODED_SENTENCES
    ours = partial(call, "ours.parse_with_encoder", model=file, count=count)
    theirs = partial(call, "peers.transformers_call", encoder=vars(options)["roberta-base"])
    return options.measure(
        Contender("`best` with `roberta-base`", ours(halved=True)),
        Contender("the same, with bfloat16 off", ours(halved=False)),
        peer("`transformers`", theirs(count=count, by_length=False)),
        peer("the same on sorted batches", theirs(count=count, by_length=True)),
    )


def read(options):
    return options.measure(
        Contender("read CoNLL-U", call("ours.read"), runs=3),
        peer("`conllu`", call("peers.conllu_read"), runs=3),
    )


def start(options):
    parsing = "parse", model(options), "one.conllu"
    learning = "train", "small.conllu", "-o", "small.hw4"
    singly = call("ours.parse_singly", model=model(options))
    return options.measure(
        typed("parse one sentence", *parsing, runs=3),
        typed("the same, from an empty cache", *parsing, cold=True),
        typed("train on 100 sentences", *learning),
        typed("the same, from an empty cache", *learning, cold=True),
        Contender("one sentence by `hw4.parse`", singly, facts=UNLISTED),
    )


def report(options):
    command = "report", "--treebank", "ewt/train.conllu" if options.quick else "ewt", "--out", "out"
    return options.measure(
        typed("`make homework`, from an empty cache", *command, "--homework", cold=True),
        typed("`make report`, from an empty cache", *command, cold=True),
    )


def scale(options, encoder=None, step=1):
    rows = []
    for count in 1, 10:
        size = f"{count} × EWT" + f"/{step}" * (step > 1) + f" ({encoder})" * bool(encoder)
        made = run(call("inputs.copies", count=count, step=step, target="copies.conllu"))
        facts = {name: made[name] for name in ("words", "vocabulary")}
        facts |= UNLISTED if count == 1 or encoder else {}
        if encoder or count > 1:  # the job `train` has EWT itself
            learning = "copies.conllu", "fast", encoder, f"copies-{count}.hw4", facts
            rows.append(training(options, f"train `fast` on {size}", *learning))
        preset, file = ("fast", "copies-1.hw4") if encoder else ("best", model(options))
        parsing = "parse", file, "copies.conllu", "-o", "parsed.conllu"
        rows += options.measure(typed(f"parse {size} with `{preset}`", *parsing, facts=facts))
    return rows


GROUPS = {
    "accuracy": {
        f"{name}-{encoder}" if encoder else name: partial(accuracy, treebanks=some, encoder=encoder)
        for name, some, encoders in [
            ("ewt", ["ewt"], [None, "roberta-base", "xlm-roberta-base"]),
            ("treebanks", TREEBANKS, [None, "xlm-roberta-base"]),
        ]
        for encoder in encoders
    },
    "speed": {
        job.__name__.replace("_", "-"): job
        for job in (
            train,
            fit,
            matrix,
            train_tagger,
            tag,
            parse,
            encoder,
            read,
            start,
            report,
            scale,
        )
    }
    | {"scale-encoder": partial(scale, encoder="minilm", step=20)},
}
JOBS = GROUPS["accuracy"] | GROUPS["speed"]
