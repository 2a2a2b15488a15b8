"""The assignment's own notebooks, built on a small treebank with awkward words."""

import html
import json
import re
import shutil

import nbformat
import pytest

from hw4 import assignment, treebanks
from hw4.corpora import conllu
from hw4.report.build import build
from hw4.report.settings import NOTEBOOKS

PLAIN_LINES = ["moves", "oracle", "context", "events", "parser"]
UNTAGGED = ["s1.word", "s0.word", "b0.word", "b1.word", "s1.word+s0.word", "s0.shape", "distance"]
TAGGED = ["s1.tag", "s0.tag", "b0.upos", "s0.tag+s1.tag", "s0.word+b0.coarse", "s0l.xpos"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, twt, inputs):
    folder = tmp_path_factory.mktemp("small")
    odd = conllu.read(inputs / "odd-words.conllu")
    conllu.write(conllu.concatenate([twt.train[:40], *[odd] * 10]), folder / "train.conllu")
    dev = twt.dev[twt.dev.lengths > 12][:5]
    conllu.write(conllu.concatenate([odd, dev]), folder / "dev.conllu")
    return folder


def homework(folder, out, notebooks=None, **settings):
    """The results of a build, and the text that a reader sees."""
    file = out / "settings.toml"
    file.write_text("".join(f"{key} = {value!r}\n" for key, value in settings.items()), "utf-8")
    build(str(folder), out, homework=True, settings=file, notebooks=notebooks)
    body = (out / "report.html").read_text("utf-8").partition("<main")[2]
    assert body.count('class="answer"') == 5
    body = re.sub("<details.*?</details>|<pre.*?</pre>", "", body, flags=re.DOTALL)
    text = " ".join(html.unescape(re.sub("<[^>]*>", "", body)).split())
    assert not re.search(r"\b(nan|None|False|np\.\w+)\b|95% interval −?\d", text)
    return json.loads((out / "results.json").read_bytes()), text


def figures(folder, *settings):
    """What the package gives, with no notebook."""
    treebank = treebanks.load(folder)
    fit = assignment.train(treebank.train, *settings)
    train, dev = (assignment.assess(fit.model, each) for each in (treebank.train, treebank.dev))
    return {
        "events": len(train.events),
        "features": len(fit.weights),
        **fit.final[["evaluations", "objective", "neg_log_likelihood", "regularizer"]],
        "train_action_accuracy": train.right_actions.mean(),
        "dev_action_accuracy": dev.right_actions.mean(),
        "train_uas": train.right_heads.mean(),
        "dev_uas": dev.right_heads.mean(),
    }


def test_with_the_handouts_settings(folder, tmp_path):
    handout = {"templates": list(assignment.TEMPLATES), "cutoff": 5, "penalty": 10}
    results, text = homework(folder, tmp_path, **handout)
    wider = assignment.extended(assignment.TEMPLATES, *assignment.WIDER.values())
    assert results["assignment"] == pytest.approx(figures(folder))
    assert results["wider_context"] == pytest.approx(figures(folder, wider))
    keys = [set(each) for each in results["unknown_words"].values()]
    assert keys == [{"dev_action_accuracy", "dev_uas"}] * 4
    assert "Ours has no iteration 50" in text
    assert "We keep the handout’s values" in text
    assert "<b>$x$" in text
    assert "Chapter 8" not in text


def test_with_thirteen_components_and_a_remedy_of_ones_own(folder, tmp_path):
    (tmp_path / "notebooks").mkdir()
    chapters = [
        tmp_path / shutil.copy(path, tmp_path / "notebooks")
        for path in sorted(NOTEBOOKS.glob("0[0-5]-*.ipynb"))
    ]
    last = nbformat.read(chapters[-1], 4)
    [cell] = [cell for cell in last.cells if "# Add your own here" in cell.source]
    cell.source = cell.source.replace("# remedies[", "remedies[")
    cell.source += '\nremedies = {name: remedies[name] for name in ["first letter", "lower case"]}'
    nbformat.write(last, chapters[-1])

    settings = {"templates": TAGGED + UNTAGGED, "cutoff": 1, "penalty": 1}
    results, text = homework(folder, tmp_path, chapters, **settings)
    assert results["assignment"] == pytest.approx(figures(folder, *settings.values()))
    assert set(results["unknown_words"]) == {"first_letter", "lower_case"}
    assert results["best_remedy"]["name"] in text.partition("The handout leaves")[0]
    control = figures(folder, UNTAGGED, 1, 1, 1e-3)
    assert results["best_remedy"]["no tags"]["before"] == pytest.approx(
        {key: control[key] for key in ("dev_action_accuracy", "dev_uas")}
    )
    assert "a context of 13 components" in text
    assert "leave out the first kind of feature" in text
    assert not re.search("We keep the handout|Our answers use these|pruning silences", text)


def test_with_no_words_no_penalty_and_nothing_to_widen(folder, tmp_path):
    templates = assignment.extended(["bias"], *assignment.WIDER.values())
    results, text = homework(folder, tmp_path, templates=list(templates), cutoff=20, penalty=0)
    assert results["assignment"]["regularizer"] == 0
    assert results["wider_context"] == pytest.approx(results["assignment"])
    assert "so there is no bound" in text
    assert text.count("once s0’s word is in the context") == 2
    assert not re.search("provably|a tenth as strong|A wider one|takes these to", text)


@pytest.mark.parametrize("tag", PLAIN_LINES)
def test_every_copy_of_the_plain_lines_is_the_printed_one(tag):
    printed, copies = [], []
    for path in sorted(NOTEBOOKS.glob("[!.]*.ipynb")):
        cells = [c for c in nbformat.read(path, 4).cells if tag in c.metadata.get("tags", [])]
        if cells:
            is_printed = path.name[0].isdigit() and "show" in cells[0].metadata.tags
            lines = [line for cell in cells for line in cell.source.splitlines() if line]
            (printed if is_printed else copies).append(lines)
    [original] = printed
    assert copies == [original] * len(copies)
