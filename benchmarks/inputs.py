"""The files that the jobs read, written to the working folder."""

import json
import re
import zlib
from dataclasses import replace
from pathlib import Path

from ours import as_lists
from worker import SCORES

from hw4 import treebanks
from hw4.beyond.pipeline import bare
from hw4.beyond.text.surface import raw_text
from hw4.corpora import conllu
from hw4.treebanks.folders import read_splits


def treebank(name, source, quick):
    """A folder with the train and test files, and the test set's words with nothing else.

    A quick trial cuts both from the training set.
    """
    splits = vars(treebanks.load(name)) if name == "ewt" else read_splits(Path(source), "test")
    train, test = splits["train"], splits["test"]
    if quick:
        train, test = train[:300], train[300:400]
    Path(name).mkdir(exist_ok=True)
    conllu.write(train, f"{name}/train.conllu")
    conllu.write(test, f"{name}/test.conllu")
    words = re.sub(rb"(?m)^(\d+\t[^\t]+)(\t[^\t]+){7}", rb"\1" + rb"\t_" * 7, conllu.dumps(test))
    Path(name, "words.conllu").write_bytes(words)
    if name == "ewt":
        _english(train, splits["dev"], test)
    return {"words": train.size}


def _english(train, dev, test):
    for name, corpus in {"train": train, "dev": dev, "test": test}.items():
        columns = as_lists(corpus, ["form", *SCORES])
        Path(f"{name}.json").write_text(json.dumps(columns), "utf-8")
    conllu.write(train[:100], "small.conllu")
    conllu.write(bare(test[1]), "one.conllu")
    Path("ewt/paragraphs.txt").write_text(text := raw_text(test), "utf-8")
    Path("ewt/line.txt").write_text(text.replace("\n\n", " "), "utf-8")


def copies(count, step, target):
    """Every so many training sentences, and copies that each respell half of the rare words.

    The vocabulary then grows with the text, as a larger treebank's would.
    """
    train = conllu.read("ewt/train.conllu")[::step]
    counts = train.column("form").counts()
    rare = [word for word, times in counts.items() if times <= 2 and word.isalpha()]

    def copy(number):
        def respelt(word):
            return word[:1] + chr(ord("a") + number) + word[1:]

        chosen = (w for w in rare if number and zlib.crc32(f"{w}{number}".encode()) % 1_000 < 500)
        new = train.column("form").isin(chosen)
        columns = {name: train.column(name) for name in ("form", "lemma")}
        columns = {name: old.map(respelt).where(new, old) for name, old in columns.items()}
        return replace(train.with_columns(**columns), blocks=None)

    corpus = conllu.concatenate(map(copy, range(count)))
    conllu.write(corpus, target)
    return {"words": corpus.size, "vocabulary": len(corpus.column("form").counts())}
