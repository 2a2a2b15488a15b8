"""The jobs: who runs, on what, and against which target."""

import json
import shutil
import sys
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import page
from measure import CHECKOUT, Contender, call, hw4, run, side_by_side

PRESETS = ("fast", "best")
ASSIGNMENT = {"cutoff": 5, "penalty": 10.0}
CRFSUITE_TAGGERS = {
    "L-BFGS": {"algorithm": "lbfgs", "settings": {"c2": 0.1, "max_iterations": 100}},
    "passive-aggressive": {"algorithm": "pa", "settings": {"max_iterations": 5}},
}
FLAT = 1.25  # memory that grows by no more than this, on ten times the input, counts as flat

JOBS = {}


def job(title):
    """Register a function from the options to its table's rows and its targets."""

    def register(function):
        JOBS[function.__name__.replace("_", "-")] = title, function
        return function

    return register


def ours(name, command, runs=5, **others):
    return [Contender(name, command, threads, runs, **others) for threads in (1, 2)]


def peer(name, command, runs=3, threads=1, **others):
    return Contender(name, command, threads, runs, peer=True, **others)


def udpipe(function, models, runs=3, facts=None, **arguments):
    missing = None if all(models) else "its models were not given (--udpipe-tagger and -parser)"
    command = call(function, models=list(map(str, models)), **arguments)
    return peer("UDPipe 1", command, runs, missing=missing, facts=facts or {})


def lead(what, rows, target, name="hw4", sound=True):
    """The target of being so many times as fast as the fastest peer. `sound` can veto it."""
    one, two = (page.lead(row, rows) for row in rows if row["name"] == name)
    if not one:
        return {"what": what, "target": f"≥ {target}×", "measured": "no peer ran", "met": "–"}
    met = "yes" if min(one, two) >= target else "with 2 threads" if two >= target else "no"
    rival = page.rival(rows, threads=2)["name"]
    return {
        "what": f"{what}, against {rival}",
        "target": f"≥ {target}×",
        "measured": f"{page.ratio(one)} with 1 thread, {page.ratio(two)} with 2",
        "met": met if sound else "no: less accurate",
    }


def limit(what, value, most, shown=page.duration):
    met = "yes" if value <= most else "no"
    return {"what": what, "target": f"≤ {shown(most)}", "measured": shown(value), "met": met}


def time_limit(row, seconds):
    return limit(row["name"], row["seconds"], seconds)


def training(name, source, preset, model, **facts):
    return Contender(name, hw4("train", source, "--preset", preset, "-o", model), facts=facts)


@cache
def compiled(preset):
    """Train and parse a little, so that what follows finds its compiled code."""
    run(hw4("train", "small/train.conllu", "--preset", preset, "-o", "small.model"))
    run(hw4("parse", "small.model", "small/train.conllu"))


@cache
def trained(preset):
    """The row for training PRESET.model on EWT."""
    compiled(preset)
    name, words = f"train `{preset}` on EWT", copies(1, annotated=True)["words"]
    return side_by_side(training(name, "train.conllu", preset, f"{preset}.model", words=words))[0]


def model(preset):
    trained(preset)
    return f"{preset}.model"


@cache
def copies(count, annotated=False):
    """The `file` that holds so many copies of the training set, its `words` and its `growth`."""
    file = f"{'trees' if annotated else 'words'}-{count}.conllu"
    return run(call("inputs.copies", count=count, target=file, annotated=annotated))


def file_parse(preset, source):
    return hw4("parse", model(preset), source, "-o", "parsed.conllu")


@job("The assignment's fit")
def fit(options):
    best = run(call("ours.optimum", **ASSIGNMENT))
    goal = {"optimum": best["optimum"], **ASSIGNMENT}
    theirs = run(call("peers.crfsuite_fit", **goal), threads=1)
    rows = options.measure(
        *ours("hw4", call("ours.fit", iterations=best["iterations"], **ASSIGNMENT)),
        peer("CRFsuite", call("peers.crfsuite_fit", iterations=theirs.get("iterations"), **goal)),
    )
    return rows, [lead("the assignment's fit", rows, 10)]


@job("The same design matrix, with no cutoff")
def matrix(options):
    problem = ASSIGNMENT | {"cutoff": 0}
    best = run(call("ours.optimum", **problem))
    search = call("peers.sklearn_search", optimum=best["optimum"], penalty=problem["penalty"])
    settings = run(search, threads=1).get("settings", {})
    name = "scikit-learn" + (" ({solver}, {precision})".format(**settings) if settings else "")
    theirs = peer(name, call("peers.sklearn_fit", penalty=problem["penalty"], **settings))
    solve = call("ours.fit", iterations=best["iterations"], from_matrix=True, **problem)
    rows = options.measure(*ours("hw4", solve, runs=3), theirs, replace(theirs, threads=2))
    return rows, [lead("the fit from a design matrix", rows, 3)]


@job("Training the best tagger")
def train_tagger(options):
    rows = options.measure(
        *ours("hw4", call("ours.train_tagger"), runs=3),
        *(
            peer(f"CRFsuite ({name})", call("peers.crfsuite_train", **settings), runs=3)
            for name, settings in CRFSUITE_TAGGERS.items()
        ),
    )
    us, targets = rows[:2], []
    for rival in rows[2:]:
        sound = "skipped" in rival or us[0]["scores"]["XPOS"] >= rival["scores"]["XPOS"]
        targets.append(lead("train the tagger", [*us, rival], 5, sound=sound))
    return rows, targets


@job("Training a whole model")
def train(options):
    rows = list(map(trained, PRESETS))
    best, size = rows[-1], Path(model("best")).stat().st_size / 1e6
    return rows, [
        time_limit(best, 180),
        limit(f"{best['name']}: memory", best["megabytes"], 2_000, page.memory),
        limit("the `best` model's file", size, 50, page.memory),
    ]


@job("Tagging")
def tag(options):
    run(call("peers.crfsuite_train", **CRFSUITE_TAGGERS["passive-aggressive"]))
    run(call("peers.nltk_train"))
    rows = options.measure(
        *ours("hw4", call("ours.tag", model=model("fast")), runs=15),
        peer("CRFsuite", call("peers.crfsuite_tag"), runs=15),
        peer("NLTK's perceptron", call("peers.nltk_tag")),
        udpipe("peers.udpipe_annotate", [options.udpipe_tagger]),
    )
    return rows, [lead("tag", rows, 5)]


@job("Tagging and parsing")
def parse(options):
    rows = options.measure(
        *ours("hw4 `fast`", call("ours.parse", model=model("fast"))),
        *ours("hw4 `best`", call("ours.parse", model=model("best"))),
        *(
            peer("spaCy", call("peers.spacy_parse", options.spacy, processes=n), threads=n)
            for n in (1, 2)
        ),
        udpipe("peers.udpipe_annotate", [options.udpipe_tagger, options.udpipe_parser]),
    )
    targets = {"fast": 15, "best": 3}.items()
    return rows, [lead(f"tag and parse, `{p}`", rows, n, f"hw4 `{p}`") for p, n in targets]


@job("From running text, whole process")
def text(options):
    rows = []
    for preset, layout in product(PRESETS, ["paragraphs", "one line"]):
        run(call("inputs.running_text", one_line=layout == "one line"))
        name = f"`{preset}`, {layout}"
        (row,) = options.measure(Contender(name, file_parse(preset, "text.txt"), runs=3))
        rows.append(row | {"scores": run(call("ours.official_scores"))["scores"]})
    reached = rows[-2]["scores"]
    return rows, [
        {"what": f"`best` from running text: {name}", "target": f"≥ {least}"}
        | {"measured": f"{reached[name]:.2f}", "met": "yes" if reached[name] >= least else "no"}
        for name, least in {"Words": 98.9, "Sentences": 80, "LAS": 79}.items()
    ]


@job("Reading CoNLL-U")
def read(options):
    rows = options.measure(
        *ours("hw4", call("ours.read")), peer("`conllu`", call("peers.conllu_read"))
    )
    return rows, [lead("read CoNLL-U", rows, 10)]


@job("A million words, file to file, whole process")
def million(options):
    text, models = copies(5), [options.udpipe_tagger, options.udpipe_parser]
    facts = {"words": text["words"]}
    rows = options.measure(
        *ours("hw4", file_parse("fast", text["file"]), runs=3, facts=facts),
        udpipe("peers.udpipe_file", models, runs=1, facts=facts, source=text["file"]),
    )
    return rows, [lead("`hw4 parse`, `fast`, on a million words", rows, 10)]


@job("Waiting: refits, single sentences and loading")
def latency(options):
    refits = {"a new penalty": {"penalty": 1.0}, "a new template": {"templates": ["s1.tag+s0.tag"]}}
    timings = [
        (Contender(f"refit with {change}", call("ours.refit", **settings), runs=3), 3)
        for change, settings in refits.items()
    ]
    for preset in PRESETS:
        file = model(preset)
        whole, singly = file_parse(preset, "one.conllu"), call("ours.parse_singly", model=file)
        size = {"note": f"the file has {page.memory(Path(file).stat().st_size / 1e6)}"}
        timings += [
            (Contender(f"one sentence by `hw4 parse`, `{preset}`", whole, runs=5), 1.5),
            (Contender(f"one sentence by `hw4.parse`, `{preset}`", singly), 0.002),
            (Contender(f"load `{preset}`", call("ours.load", model=file), runs=3, facts=size), 1),
        ]
    contenders, limits = zip(*timings, strict=True)
    rows = options.measure(*contenders)
    return rows, list(map(time_limit, rows, limits))


@job("Very long sentences")
def long(options):
    contenders = (
        Contender(
            f"`{preset}`, one sentence of {length:,} words",
            call("ours.parse_singly", model=model(preset), length=length),
            facts={"words": length},
        )
        for preset in PRESETS
        for length in (50, 500, 5_000)
    )
    return options.measure(*contenders), []


@job("Other treebanks, and a large tag set")
def treebanks(options):
    sources = [call("inputs.other_treebank", source=source) for source in options.treebanks]
    rows = []
    for source in [*sources, call("inputs.many_tags", kinds=40)]:
        data = run(source)
        for preset in PRESETS:
            compiled(preset)
            name = f"{data['name']}, `{preset}`"
            parsing = call("ours.parse_treebank", model="other.model", source="other-test.conllu")
            learning = "other-train.conllu", preset, "other.model"
            rows += options.measure(
                training(f"{name}: train", *learning, words=data["words"]),
                Contender(f"{name}: parse", parsing),
            )
    return rows, []


def _scale(options, preset):
    large, once = copies(10, annotated=True), trained(preset)
    facts = {"words": large["words"], "note": f"{page.ratio(large['growth'])} the vocabulary"}
    tenfold, few, many = options.measure(
        training(f"train `{preset}` on ten copies", large["file"], preset, "large.model", **facts),
        *(
            Contender(name, file_parse(preset, text["file"]), facts={"words": text["words"]})
            for name, text in {"parse one copy": copies(1), "parse ten copies": copies(10)}.items()
        ),
    )
    what = f"`{preset}` on ten times EWT"
    return [once, tenfold, few, many], [
        limit(f"{what}: training time", tenfold["seconds"] / once["seconds"], 12, page.ratio),
        limit(f"{what}: training memory", tenfold["megabytes"], 6_000, page.memory),
        limit(f"{what}: parsing memory", many["megabytes"] / few["megabytes"], FLAT, page.ratio),
    ]


@job("Ten times EWT, `fast`")
def scale(options):
    return _scale(options, "fast")


@job("Ten times EWT, `best`")
def scale_best(options):
    return _scale(options, "best")


@job("Building the report")
def report(options):
    # A copy, laid out as the wheel is, so that its prose can be edited.
    shutil.copytree(CHECKOUT / "hw4", "copy/hw4")
    shutil.copytree(CHECKOUT / "notebooks", "copy/hw4/notebooks")

    def build(name, cache, *flags):
        treebank = "small" if options.quick else "ewt"
        environment = {
            "PYTHONPATH": str(Path("copy").absolute()),
            "HW4_CACHE": str(Path(cache).absolute()),
            "HW4_DATA": options.data,
        }
        command = hw4("report", "--treebank", treebank, *flags)
        return options.measure(Contender(name, command, environment=environment))

    rows = build("`make homework` from an empty cache", "homework-cache", "--homework")
    rows += build("`make report` from an empty cache", "report-cache")
    for path in Path("copy").rglob("*.ipynb"):
        notebook = json.loads(path.read_bytes())
        prose = next(cell for cell in notebook["cells"] if cell["cell_type"] == "markdown")
        prose["source"] = "".join(prose["source"]) + "\n\nThis sentence is new."
        path.write_text(json.dumps(notebook))
    rows += build("`make report` after a change of prose", "report-cache")
    return rows, list(map(time_limit, rows, [120, 600, 60]))


@job("The tests")
def tests(options):
    command = [sys.executable, "-m", "pytest", str(CHECKOUT / "tests")]
    command += ["-k", "spelling"] * options.quick
    empty = {"HW4_CACHE": str(Path("tests-cache").absolute())}
    rows = options.measure(Contender("`make test` from an empty cache", command, environment=empty))
    return rows, [time_limit(rows[0], 180)]
