"""What every measured process shares. It needs only the standard library, as spaCy's Python does.

python worker.py MODULE.FUNCTION ARGUMENTS_AS_JSON RESULT_FILE
"""

import gc
import importlib
import json
import sys
import time
from pathlib import Path

TOLERANCE = 1e-5  # of Q, relatively
WARM_UP_SENTENCES = 300


def lists(split):
    """A split as a list of sentences for each of form, upos, xpos, head and label."""
    return json.loads(Path(f"{split}.json").read_bytes())


def timed(function, *arguments):
    """A call's seconds, on the clock and of the CPU, and its result."""
    gc.disable()  # as in timeit: collections would mostly slow the peers
    start, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    clock = {"seconds": time.perf_counter() - start, "cpu": time.process_time() - cpu}
    gc.enable()
    return clock, result


def assess(annotate):
    """The time and accuracy of a function from sentences to columns, on text that it never saw."""
    gold = lists("test")
    annotate(lists("dev")["form"][:WARM_UP_SENTENCES])
    clock, found = timed(annotate, gold["form"])
    words = sum(map(len, gold["form"]))
    right = {name: _agreements(gold[name], found[name]) for name in found if name in gold}
    if "label" in right:
        right["label"] = list(map(min, right["label"], right["head"]))
    titles = {"upos": "UPOS", "xpos": "XPOS", "head": "UAS", "label": "LAS"}
    scores = {titles[name]: 100 * sum(each) / words for name, each in right.items()}
    return clock | {"words": words, "scores": scores}


def _agreements(gold, found):
    pairs = (pair for both in zip(gold, found, strict=True) for pair in zip(*both, strict=True))
    # Universal Dependencies scores labels without their subtypes. The tag ":" has none.
    return [str(one).split(":")[0] == str(other).split(":")[0] for one, other in pairs]


if __name__ == "__main__":
    module, function = sys.argv[1].split(".")
    try:
        result = getattr(importlib.import_module(module), function)(**json.loads(sys.argv[2]))
    except ModuleNotFoundError as error:
        if module != "peers":
            raise
        result = {"skipped": f"{error.name} is not installed"}
    Path(sys.argv[3]).write_text(json.dumps(result))
