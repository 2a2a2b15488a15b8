"""The assignment's own notebooks, built on a small treebank with awkward words."""

import html
import json
import re

import pytest

from hw4 import assignment, treebanks
from hw4.corpora import conllu
from hw4.report.build import build


@pytest.fixture(scope="module")
def folder(tmp_path_factory, twt, inputs):
    folder = tmp_path_factory.mktemp("small")
    odd = conllu.read(inputs / "odd-words.conllu")
    conllu.write(conllu.concatenate([twt.train[:40], *[odd] * 10]), folder / "train.conllu")
    dev = twt.dev[twt.dev.lengths > 12][:5]
    conllu.write(conllu.concatenate([odd, dev]), folder / "dev.conllu")
    build(str(folder), folder / "out", homework=True)
    return folder


def test_the_results_are_those_of_the_package(folder):
    treebank = treebanks.load(folder)
    fit = assignment.train(treebank.train)
    train, dev = (assignment.assess(fit.model, each) for each in (treebank.train, treebank.dev))
    results = json.loads((folder / "out" / "results.json").read_bytes())
    assert results["assignment"] == pytest.approx(
        {
            "events": len(train.events),
            "features": len(fit.weights),
            **fit.final[["evaluations", "objective", "neg_log_likelihood", "regularizer"]],
            "train_action_accuracy": train.right_actions.mean(),
            "dev_action_accuracy": dev.right_actions.mean(),
            "train_uas": train.right_heads.mean(),
            "dev_uas": dev.right_heads.mean(),
        }
    )
    keys = [set(each) for each in results["unknown_words"].values()]
    assert keys == [{"dev_action_accuracy", "dev_uas"}] * 3


def test_the_page_reads_true_on_so_little_data(folder):
    page = (folder / "out" / "report.html").read_text("utf-8")
    body = re.sub("<details.*?</details>", "", page.partition("<main>")[2], flags=re.DOTALL)
    text = " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())
    assert body.count('class="answer"') == 5
    assert "Ours has no iteration 50" in text
    assert "<b>$x$PRP$" in text.replace(" ", "")
    assert not re.search(
        r"\b(nan|None|np\.\w+)\b", re.sub("<pre.*?</pre>", "", body, flags=re.DOTALL)
    )
