"""The files that the jobs read, written to the working folder."""

import json
import zlib
from dataclasses import replace
from pathlib import Path

from ours import as_lists

from hw4 import treebanks
from hw4.beyond.pipeline import bare
from hw4.beyond.text.surface import raw_text
from hw4.corpora import conllu
from hw4.corpora.corpus import Column


def ewt(sentences):
    treebank = treebanks.load("ewt")
    splits = {"train": treebank.train[:sentences], "dev": treebank.dev, "test": treebank.test}
    for name, corpus in splits.items():
        conllu.write(corpus, f"{name}.conllu")
        Path(f"{name}.json").write_text(json.dumps(as_lists(corpus)))
    Path("small").mkdir()
    for name, corpus in splits.items():
        conllu.write(corpus[:100], f"small/{name}.conllu")
    conllu.write(bare(treebank.test[1]), "one.conllu")
    return {"data": str(treebanks.EWT.paths()[0].parents[1].absolute())}


def copies(count, target, annotated):
    """The training set and copies of it, each with its own spelling of half of the rare words.

    The vocabulary then grows with the text, as a larger treebank's would.
    """
    train = conllu.read("train.conllu")
    counts = train.column("form").counts()

    def copy(number):
        def respelt(form):
            rare = number and counts[form] <= 2 and form.isalpha()
            if not rare or zlib.crc32(f"{form}{number}".encode()) % 1_000 < 500:
                return form
            return form[:1] + chr(ord("a") + number) + form[1:]

        words = train.with_columns(form=train.column("form").map(respelt))
        return replace(words, blocks=None) if annotated else bare(words)

    corpus = conllu.concatenate(map(copy, range(count)))
    conllu.write(corpus, target)
    growth = len(corpus.column("form").counts()) / len(counts)
    return {"file": target, "words": corpus.size, "growth": growth}


def running_text(one_line):
    text = raw_text(conllu.read("test.conllu"))
    Path("text.txt").write_text(text.replace("\n\n", " ") if one_line else text, "utf-8")
    return {}


def other_treebank(source):
    treebank = treebanks.load(source)
    return _written(treebank.name, treebank.train, treebank.test or treebank.dev)


def many_tags(kinds):
    """A quarter of EWT, each XPOS split into at most so many kinds by the last two letters."""

    def split(corpus):
        pairs = zip(corpus.column("xpos").strings(), corpus.column("lower").strings(), strict=True)
        tags = (f"{tag}-{zlib.crc32(word[-2:].encode()) % kinds}" for tag, word in pairs)
        return corpus.with_columns(xpos=Column.of(tags))

    train, test = split(conllu.read("train.conllu")[::4]), split(conllu.read("test.conllu"))
    return _written(
        f"a quarter of EWT with {len(train.column('xpos').counts()):,} tags", train, test
    )


def _written(name, train, test):
    conllu.write(train, "other-train.conllu")
    conllu.write(test, "other-test.conllu")
    return {"name": name, "words": train.size}
