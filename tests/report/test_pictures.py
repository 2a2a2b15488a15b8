import io
from xml.etree import ElementTree

import pandas as pd
import pytest

from hw4.corpora import conllu
from hw4.corpora.corpus import Corpus
from hw4.report import plots, trees


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_a_tree_keeps_each_word(inputs):
    sentence = conllu.read(inputs / "odd-words.conllu")
    assert set(sentence.column("form").strings()) <= set(texts(trees.svg(sentence)))


def test_a_control_character_leaves_the_tree_valid_xml():
    assert "a␁" in texts(trees.svg(Corpus.of([["a\x01"]], [[0]])))


def test_only_wrong_arcs_are_dashed():
    gold, parsed = (Corpus.of([["a", "b", "c"]], [heads]) for heads in ([2, 0, 2], [3, 0, 2]))
    assert trees.svg(parsed, gold).count("dasharray") == 1
    assert "dasharray" not in trees.svg(gold, gold)


def test_a_long_sentence_wraps_and_keeps_every_arc():
    svg = trees.svg(Corpus.of([["word"] * 200], [range(200)], label=[["dep"] * 200]))
    assert float(ElementTree.fromstring(svg).get("width")) < 1.1 * trees.LINE_WIDTH
    assert texts(svg).count("word") == texts(svg).count("dep") == 200


@pytest.mark.parametrize("draw", [plots.lines, plots.dots, plots.heatmap])
def test_a_plot_keeps_its_names_as_text(draw):
    frame = pd.DataFrame([[1, 2], [3, 4]], ["<b>$x$", r"\$"], ["_", "$a$"])
    svg = io.StringIO()
    draw(frame, "count").figure.savefig(svg, format="svg")
    assert {*frame.index, *frame.columns} <= set(texts(svg.getvalue()))
