"""Text as people bring it, cut by segmenters of real treebanks. The files are invented."""

import os
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from hw4 import treebanks
from hw4.beyond.text.segmenter import train
from hw4.corpora import conllu
from hw4.corpora.corpus import Column
from hw4.corpora.spelling import plain

INPUTS = Path(__file__).parent / "inputs"
FOLDERS = {"fr": "french", "gl": "galician", "zh": "chinese-sample"}
MODES = {"never-split": "lines", "tokenised": "tokens"}
EXPECTED = {
    "abbreviations": [
        "Prof. Lind teaches the course .",
        "The shop opens on Jan. 3 at noon .",
        "The novel by J. K. Moss sold well .",
        "It weighs approx. 40 grams .",
        "Read pp. 20 - 22 for details .",
        "Gen. Marsh and Sen. Lind spoke .",
        "The court decided Brook v. Harbour last year .",
    ],
    "addresses-en": [
        "Visit shop1.com , shop2.net and shop3.com.br for prices .",
        "The file is at https://en.example.org/wiki/Tree_(graph_theory) , I think .",
    ],
    "addresses-fr": [
        "Le guide est sur https://docs.example.org/guide/index.html depuis hier .",
        "Écrivez à jean.exemple@courrier.example.fr ce soir .",
    ],
    "clitics-gl": ["Quero usar lo hoxe .", "Xuntaron se en a praza ."],
    "curly-en": ["“ We ’ll see , ” she said .", '" We \'ll see , " she said .'],
    "curly-fr": [
        "J’ ai vu l’ oiseau qu’ elle n’ a pas pris près d’ ici .",
        "J' ai vu l' oiseau qu' elle n' a pas pris près d' ici .",
        "Elle a dit : « Venez demain . »",
        "Nous sommes partis .",
    ],
    "des-fr": ["Il mange des pommes .", "Elle parle de les voisins ."],
    "from-pdf": [
        "The committee found that the ofﬁce had enough people and capabilities to ﬁnish the work , "
        "although several members had questioned whether the plan was sound and whether it was "
        "well - known to the public ."
    ],
    "from-word": [
        "He said “ it ’s fine ” — twice …",
        "Then he left .",
        "The co\xadoperation was well \u2011 known .",
        "A ﬁne day\u200b .",
        "• First item",
        "New page here now .",
    ],
    "invisible": [
        "They will in\xadves\xadti\xadgate every\xadthing be\xadfore Mon\xadday .",
        "The cat sat on the mat and\u200b slept .",
    ],
    "joined-boms": ["Dogs bark .", "The cat sleeps ."],
    "line-per-sentence": [
        "Two dogs run across a green field",
        "A man rides a red bike downhill",
        "Children play football in the park",
        "A woman reads a book on the train",
    ],
    "never-split": ["The parcel came late . I was out .", "Prof. Lind signed for it ."],
    "tokenised": [
        "I do n't think it 's John 's .",
        "He said `` no '' -LRB- twice -RRB- .",
        "The U.S. e-mail cost $ 3.50 , did n't it ?",
    ],
}


def text_of(name):
    return (INPUTS / f"{name}.txt").read_bytes().decode()


@cache
def trained(folder):
    path = Path(os.environ.get("HW4_DATA", "data")) / folder
    if not path.is_dir():
        pytest.skip(f"HW4_DATA has no {folder}")
    return train(treebanks.training_data(path)[0])


@pytest.mark.parametrize("name", EXPECTED)
def test_each_file_gives_its_words(name, cut, request):
    folder = FOLDERS.get(name.rpartition("-")[2])
    model = trained(folder) if folder else request.getfixturevalue("english")
    assert cut(model, text_of(name), MODES.get(name, "text")) == EXPECTED[name]


def test_wrapped_chinese_is_as_if_not_wrapped():
    model, text = trained(FOLDERS["zh"]), text_of("wrapped-zh")
    unwrapped = "\n\n".join(paragraph.replace("\n", "") for paragraph in text.split("\n\n"))
    assert len(model.segment(text)) == 2
    assert model.segment(text).blocks == model.segment(unwrapped).blocks


def test_typography_changes_no_cut(english, ewt):
    text = " ".join(map(plain, conllu.comments(ewt.dev[:400], "text")))
    typeset = text.replace("'", "’").replace("...", "…").replace("--", "—").replace("-", "\u2011")
    typeset = typeset.replace(' "', " “").replace('" ', "” ").replace("fi", "ﬁ")
    typeset = typeset.replace("tion ", "\xadtion ")
    straight, found = english.segment(text), english.segment(typeset)
    assert found.lengths.tolist() == straight.lengths.tolist()
    assert [*found.column("form").map(plain).strings()] == [*straight.column("form").strings()]


@pytest.mark.parametrize("mode", ["text", "lines", "tokens"])
def test_the_output_is_valid(invented, mode, tmp_path):
    text = "\n".join(text_of(path.stem) for path in sorted(INPUTS.glob("*.txt")))
    corpus = invented.segment(text + "Cy’s ve dél río sur.", mode)
    below = corpus.positions > 1
    flat = replace(corpus, heads=below.astype("int32")).with_columns(
        upos=Column.repeated("X", corpus.size), label=Column(below.astype("int32"), ["root", "dep"])
    )
    conllu.write(flat, path := tmp_path / "out.conllu")
    code = "from udtools.cli import main; raise SystemExit(main())"
    command = [sys.executable, "-X", "utf8", "-c", code, "--lang", "ud", "--level", "2", path]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert "PASSED" in done.stderr, done.stderr
