import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import hw4
from hw4.beyond.presets import PRESETS
from hw4.corpora import conllu
from hw4.corpora.corpus import Corpus
from hw4.transitions import ACTIONS

MODELS = Path(__file__).parent / "beyond" / "models"
PAGE = Path(__file__).parents[1] / "docs" / "python.md"
WORDS = ["The", "dog", "barks", "."]


@pytest.fixture(scope="module")
def model():
    return hw4.load(MODELS / "v2-fast.hw4")


@pytest.fixture(scope="module")
def gold():
    return hw4.read(MODELS / "train.conllu")


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    for split in "train", "dev":
        shutil.copy(MODELS / "train.conllu", tmp_path / f"{split}.conllu")
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL):
        exec(example, names)
    assert names["scores"]["uas"] > 0.8
    assert names["scores"] == hw4.evaluate("dev.conllu", "parsed.conllu")
    assert Path("tree.svg").read_text("utf-8") == names["picture"]


def test_the_manual_has_every_name():
    page = PAGE.read_text("utf-8")
    assert [name for name in dir(hw4) if not re.search(rf"`(hw4\.)?{name}[(`]", page)] == []
    assert not hasattr(hw4, "fit")


def test_importing_loads_no_numerical_library():
    code = "import hw4, sys; print({'numpy', 'numba', 'pandas'} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").strip() == "set()"
    )


def test_every_form_of_a_sentence_gives_the_same_tree(model, gold, tmp_path):
    (tmp_path / "one.txt").write_text("The dog barks.", "utf-8")
    hw4.write(gold[0], tmp_path / "one.conllu.gz")
    expected = hw4.parse(model, WORDS).to_frame()
    assert expected["head"].tolist() == [2, 3, 0, 3]
    for source in ["The dog barks.", [WORDS], iter(WORDS), gold[0], *tmp_path.iterdir()]:
        pd.testing.assert_frame_equal(hw4.parse(model, source).to_frame(), expected)


@pytest.mark.parametrize("form", [list, iter, pd.Series])
@pytest.mark.parametrize(
    "texts",
    [
        ["The dog barks.", "A cat sleeps."],
        ["The dog barks. A cat sleeps.", "", "Dogs bark"],
        ["dogs bark", "cats sleep"],
        ["Hello.", "Thanks."],
        ["Yes"] * 9 + ["The dog barks."],
    ],
)
def test_a_list_of_texts_is_read_as_each_text_would_be(model, texts, form):
    words = hw4.parse(model, form(texts)).to_frame()
    for number, text in enumerate(texts):
        found = words[words.document == number].drop(columns="document")
        assert found.to_numpy().tolist() == hw4.parse(model, text).to_frame().to_numpy().tolist()


@pytest.mark.parametrize("form", [list, pd.Series])
@pytest.mark.parametrize(
    "words",
    [
        ["Học sinh", "học", "sinh học"],
        ["Mr.", "Smith", "left", "New York", "."],
        ["well-fed", "http://a.example/b"],
        ["Apple Inc.", "rose", "10 000", "%"],
    ],
)
def test_words_may_hold_spaces_and_full_stops(model, words, form):
    assert hw4.parse(model, form(words)).to_frame().form.tolist() == words


def test_the_model_s_language_decides_between_words_and_texts():
    def model_of(words, space):
        rows = (f"{n}\t{w}\t_\tX\t_\t_\t{n - 1}\tdep\t_\t{space}\n" for n, w in enumerate(words, 1))
        return hw4.train(conllu.loads(("".join(rows) + "\n") * 30), "fast")

    vietnamese, chinese = ["sinh viên", "đại học", "Hà Nội"], ["我们", "喜欢", "北京"]
    assert hw4.parse(model_of(vietnamese, "_"), vietnamese).to_frame().form.tolist() == vietnamese
    model = model_of(chinese, "SpaceAfter=No")
    assert hw4.parse(model, chinese).lengths.tolist() == [3]
    assert hw4.parse(model, ["".join(chinese)] * 2).lengths.tolist() == [3, 3]


def test_lines_and_tokens_keep_each_sentence_whole(model, tmp_path):
    lines = ["The dog barks. A cat sleeps.", "dogs"]
    (tmp_path / "lines").write_bytes("\n".join(lines).encode())
    for source in "\n".join(lines), lines, [f"{line}\n" for line in lines], tmp_path / "lines":
        assert hw4.parse(model, source, lines=True).lengths.tolist() == [8, 1]
        assert hw4.parse(model, source, tokens=True).lengths.tolist() == [6, 1]


@pytest.mark.parametrize("source", ["", " \n", []])
def test_nothing_parses_to_nothing(model, source):
    trees = hw4.parse(model, source)
    assert trees.to_frame().empty
    assert "0 drawn" in trees._repr_html_()


@pytest.mark.parametrize("source", [7, None, b"Go", ["a", 1], ["a\tb"], [""], [[]], [["a"], "b"]])
def test_what_is_not_text_or_words_is_refused(model, source):
    with pytest.raises(hw4.Hw4Error):
        hw4.parse(model, source)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda model, gold: hw4.parse("Dogs bark.", model), "a model is needed"),
        (lambda model, gold: hw4.parse(model, WORDS, keep_tags=True), "no tags to keep"),
        (lambda model, gold: hw4.parse(model, pd.Series([None, "Dogs do bark."])), "text 0 is"),
        (lambda model, gold: hw4.parse(model, gold.to_frame()), "one column"),
        (lambda model, gold: hw4.parse(model, {"first": "Dogs do bark."}), "one column"),
        (lambda model, gold: hw4.train(gold, "homework", encoder="."), "best and fast"),
        (lambda model, gold: hw4.train(gold, "quick"), "best, fast, homework"),
        (lambda model, gold: hw4.write("out.conllu", gold), "sentences are needed"),
        (lambda model, gold: hw4.evaluate(gold, gold[:2]), "sentence 3"),
        (lambda model, gold: hw4.evaluate(Corpus.of([WORDS]), gold[0]), "no annotation"),
        (lambda model, gold: hw4.explain(model, gold), "one sentence"),
        (lambda model, gold: hw4.explain(model, WORDS).features(0), "steps are 1 to 8"),
        (lambda model, gold: gold[0].save_svg("tree.pdf"), "SVG, not .pdf"),
        (lambda model, gold: hw4.train(Corpus.of([WORDS], [[0] * 4])), "placeholders"),
        (lambda model, gold: gold.to_svg(), "one sentence"),
    ],
)
def test_misuse_is_explained(model, gold, misuse, message):
    with pytest.raises(hw4.Hw4Error, match=message):
        misuse(model, gold)


def test_training_warns_of_a_flaw_in_a_few_sentences():
    with pytest.warns(UserWarning, match="several roots"):
        hw4.train(Corpus.of([WORDS] * 2, [[2, 3, 0, 3], [2, 3, 0, 0]]), "fast")


def test_a_byte_order_mark_is_not_a_word(model):
    assert hw4.parse(model, "\ufeffThe dog barks.").to_frame().form.tolist() == WORDS


def test_tags_are_kept_only_on_request(model):
    odd = Corpus.of([WORDS], upos=[["NOUN"] * 4], xpos=[["NN"] * 4])
    kept = hw4.parse(model, odd, keep_tags=True).to_frame()
    assert kept.xpos.tolist() == ["NN"] * 4
    assert "p_tag" not in kept
    assert hw4.parse(model, odd).to_frame().xpos.tolist() == ["DT", "NN", "VBZ", "."]


def test_scores_are_shares_of_words(gold):
    system = Corpus.of(
        [WORDS],
        [[2, 3, 0, 2]],
        upos=[["DET", "NOUN", "VERB", "PUNCT"]],
        xpos=[["DT", "X", "X", "X"]],
        label=[["amod", "nsubj:pass", "root", "punct"]],
    )
    found = hw4.evaluate(gold[0], system)
    assert [found[name] for name in ("upos", "xpos", "uas", "las")] == [1, 0.25, 0.75, 0.5]


def test_writing_what_was_read_changes_nothing(gold, tmp_path):
    hw4.write(gold, tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == (MODELS / "train.conllu").read_bytes()


def test_a_frame_has_a_row_for_each_word(gold, inputs):
    assert gold.to_frame().loc[1, 2].tolist() == [
        "cat",
        "cat",
        "NOUN",
        "NN",
        "Number=Sing",
        3,
        "nsubj",
    ]
    assert hw4.read(inputs / "unannotated.conllu").to_frame()["head"].isna().all()


def test_words_are_shown_as_text(model):
    words = ["<b>", "&", "$"]
    assert set(words) <= set(texts(hw4.parse(model, words).to_svg()))
    assert "<b>" not in hw4.explain(model, words)._repr_html_()


def test_a_notebook_draws_only_the_start_of_a_long_corpus(model, gold):
    assert gold._repr_html_().count("<svg") == 5
    assert "5 drawn" in gold._repr_html_()
    assert "drawn" not in gold[:2]._repr_html_()
    assert "<svg" not in hw4.parse(model, ["dog"] * 301)._repr_html_()


def test_only_a_wrong_tree_has_dashed_arcs(gold):
    assert "dasharray" not in gold[0].to_svg(gold[0])
    assert "dasharray" in gold[0].to_svg(Corpus.of([WORDS], [[3, 3, 0, 3]]))


@pytest.mark.parametrize("preset", PRESETS)
def test_the_weights_shown_give_the_probabilities_shown(preset):
    why = hw4.explain(hw4.load(MODELS / f"v1-{preset}.hw4"), WORDS)
    chances = why.moves[list(ACTIONS)]
    assert len(chances) == 2 * len(WORDS)
    for step, row in chances.iterrows():
        features, legal = why.features(step, top=None), row.dropna()
        assert features.empty == (len(legal) == 1)
        if len(legal) > 1:
            odds = np.exp(features[list(ACTIONS)].sum())
            np.testing.assert_allclose(legal, (odds / odds.sum())[legal.index], atol=1e-4)
            made = why.moves.action[step]
            lead = np.log(legal[made] / legal.drop(made).max())
            assert features.support.sum() == pytest.approx(lead, abs=1e-3)
            assert features.support.abs().is_monotonic_decreasing


def test_the_moves_shown_build_the_tree(model):
    arcs = [arc for arc in hw4.explain(model, WORDS).moves["new arc"] if arc]
    assert arcs == ["dog → The", "barks → dog", "barks → .", "ROOT → barks"]
