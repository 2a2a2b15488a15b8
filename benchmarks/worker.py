"""What every measured process shares. It needs only the standard library, as spaCy's Python does.

python worker.py MODULE.FUNCTION ARGUMENTS_AS_JSON RESULT_FILE
"""

import gc
import importlib
import json
import sys
import time
from itertools import chain
from pathlib import Path

TOLERANCE = 1e-5  # of Q, relatively
WARM_UP_SENTENCES = 300
SCORES = {"upos": "UPOS", "xpos": "XPOS", "feats": "FEATS", "lemma": "Lemmas"}
SCORES |= {"head": "UAS", "label": "LAS"}


def lists(split):
    """A split as a list of sentences for each column."""
    return json.loads(Path(f"{split}.json").read_bytes())


def timed(function, *arguments):
    """A call's seconds, on the clock and of the CPU, and its result."""
    gc.disable()  # as in timeit: collections would mostly slow the peers
    start, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    clock = {"seconds": time.perf_counter() - start, "cpu": time.process_time() - cpu}
    gc.enable()
    return clock, result


def assess(annotate, split="test", count=None):
    """The time and accuracy of a function from sentences to columns, on text that it never saw."""
    gold = {name: column[:count] for name, column in lists(split).items()}
    annotate(lists("dev")["form"][: count // 10 if count else WARM_UP_SENTENCES])
    clock, found = timed(annotate, gold["form"])
    words = sum(map(len, gold["form"]))
    right = {name: _agreements(name, gold[name], found[name]) for name in found if name in gold}
    if "label" in right:
        right["label"] = list(map(min, right["label"], right["head"]))
    scores = {SCORES[name]: 100 * sum(each) / words for name, each in right.items()}
    return clock | {"words": words, "scores": scores}


def _agreements(name, gold, found):
    pairs = zip(chain(*gold), chain(*found), strict=True)
    if name == "label":  # Universal Dependencies scores labels without their subtypes
        pairs = ((one.split(":")[0], other.split(":")[0]) for one, other in pairs)
    return [one == other for one, other in pairs]


if __name__ == "__main__":
    module, function = sys.argv[1].split(".")
    try:
        result = getattr(importlib.import_module(module), function)(**json.loads(sys.argv[2]))
    except ModuleNotFoundError as error:
        if module != "peers":
            raise
        result = {"skipped": f"{error.name} is not installed"}
    Path(sys.argv[3]).write_text(json.dumps(result), "utf-8")
