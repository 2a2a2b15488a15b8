import io
from xml.etree import ElementTree

import pandas as pd
import pytest

from hw4.corpora import conllu
from hw4.corpora.corpus import Corpus
from hw4.report import plots, trees
from hw4.system.errors import Hw4Error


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


def places(svg):
    """Where each text is, across the picture."""
    return {
        text.text: float(text.get("x")) + float(line.get("transform")[10:].split()[0])
        for line in ElementTree.fromstring(svg).findall("{*}g")
        for text in line.findall("{*}text")
    }


@pytest.mark.parametrize(
    ("words", "way"), [("a b c", 1), ("דנה קוראת PDF", -1), ("ئۇ كەلدى .", -1)]
)
def test_a_tree_runs_the_way_of_its_script(words, way):
    svg = trees.svg(Corpus.of([words.split()], [[2, 0, 2]]))
    across = [places(svg)[word] for word in ["ROOT", *words.split()]]
    assert across == sorted(across)[::way]
    assert min(across) > 0
    assert max(across) < float(ElementTree.fromstring(svg).get("width"))


def test_a_word_is_singled_out_and_a_wrong_tag_corrected():
    gold, parsed = (
        Corpus.of([["a", "b", "c"]], [[2, 0, 2]], xpos=[list(x)]) for x in ("DNV", "DVV")
    )
    svg = trees.svg(parsed, gold, highlight=[2])
    [shade] = ElementTree.fromstring(svg).findall("{*}g/{*}rect")
    middle = float(shade.get("x")) + float(shade.get("width")) / 2
    assert middle == pytest.approx(places(svg)["b"], abs=0.2) == places(svg)["✓ N"]
    assert (svg.count("✓"), svg.count("opacity")) == (1, 2)
    with pytest.raises(Hw4Error, match="no word 0"):
        trees.svg(parsed, highlight=[0])


@pytest.mark.parametrize("heads", [range, lambda n: [0] + [1] * (n - 1)], ids=["chain", "star"])
def test_a_picture_grows_no_faster_than_its_sentence(heads):
    small, large = (len(trees.svg(Corpus.of([["word"] * n], [heads(n)]))) for n in (300, 3000))
    assert large < 12 * small


@pytest.mark.parametrize("draw", [plots.lines, plots.dots, plots.heatmap])
def test_a_plot_keeps_its_names_as_text(draw):
    frame = pd.DataFrame([[1, 2], [3, 4]], ["<b>$x$", r"\$"], ["_", "$a$"])
    svg = io.StringIO()
    draw(frame, "count").figure.savefig(svg, format="svg")
    assert {*frame.index, *frame.columns} <= set(texts(svg.getvalue()))
