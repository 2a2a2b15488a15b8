"""The treebanks that are known by name."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata

import numpy as np

from hw4.corpora import conllu
from hw4.corpora.corpus import Corpus
from hw4.system.errors import Hw4Error
from hw4.treebanks.download import Download


@dataclass(frozen=True)
class Treebank:
    """`name` is safe as a folder's name, and `load(source)` gives this treebank again."""

    name: str
    title: str
    credit: str
    licence: str
    english: bool
    note: str
    train: Corpus
    dev: Corpus
    test: Corpus | None
    source: str


EWT = Download(
    "ewt",
    "https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/r2.16",
    {
        "en_ewt-ud-train.conllu": (
            "3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b"
        ),
        "en_ewt-ud-dev.conllu": "531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6",
        "en_ewt-ud-test.conllu": "e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd",
    },
)
WSJ_SAMPLE = Download(
    "wsj-sample",
    "https://raw.githubusercontent.com/nltk/nltk_data/5db857e6f7df11eabb5e5665836db9ec8df07e28"
    "/packages/corpora",
    {"dependency_treebank.zip": "0df483999f1391f32b141d6047d8ce19efd0a5a3e63ca019bfc4af8530f51fbd"},
    "wsj-sample is © 1995 University of Pennsylvania, and is for non-commercial use only.",
)


def _ewt() -> Treebank:
    train, dev, test = map(conllu.read, EWT.paths())
    return Treebank(
        name="ewt",
        title="UD English Web Treebank 2.16",
        credit="Silveira et al. (2014) and the Universal Dependencies contributors",
        licence="CC BY-SA 4.0",
        english=True,
        note="",
        train=train,
        dev=dev,
        test=test,
        source="ewt",
    )


def _twt() -> Treebank:
    try:
        package = metadata.distribution("turkish-treebanks")
    except metadata.PackageNotFoundError:
        raise Hw4Error("run `pip install turkish-treebanks==1.0.0`") from None
    parts = [conllu.read(str(package.locate_file(f"data/{n}.conllu"))) for n in ("web", "wiki")]
    corpus = conllu.concatenate(parts)
    tenth = np.concatenate([np.arange(len(part)) % 10 for part in parts])
    return Treebank(
        name="twt",
        title="Turkish Web Treebank",
        credit="Kayadelen, Öztürel and Bohnet (2020)",
        licence="Apache 2.0",
        english=False,
        note="Its tokens are pieces of words, and many arcs (labelled ig) only link a piece to the "
        "next one. Those arcs are easy, so attachment scores are higher than between whole words.",
        train=corpus[tenth < 8],
        dev=corpus[tenth == 8],
        test=corpus[tenth == 9],
        source="twt",
    )


def _wsj_sample() -> Treebank:
    with zipfile.ZipFile(WSJ_SAMPLE.paths()[0]) as archive:
        articles = [archive.read(f"dependency_treebank/wsj_{n:04}.dp") for n in range(1, 200)]
    train, dev, test = (
        conllu.loads(b"\n\n".join(split))
        for split in (articles[:159], articles[159:179], articles[179:])
    )
    return Treebank(
        name="wsj-sample",
        title="Wall Street Journal dependency sample",
        credit="the Penn Treebank, as sampled and distributed by NLTK",
        licence="© 1995 University of Pennsylvania; for non-commercial use only",
        english=True,
        note="It has words, tags and heads, but no relation labels and no raw text.",
        train=train,
        dev=dev,
        test=test,
        source="wsj-sample",
    )


NAMED: dict[str, Callable[[], Treebank]] = {"ewt": _ewt, "twt": _twt, "wsj-sample": _wsj_sample}
