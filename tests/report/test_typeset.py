import base64
import io
import json
import re
import string
from pathlib import Path

import matplotlib
import nbformat
import pandas as pd
import pytest
import typst
from hypothesis import given, settings
from hypothesis import strategies as st
from nbconvert import HTMLExporter
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output
from PIL import Image

from hw4.corpora.corpus import Corpus
from hw4.report import fonts, manuscript, markup, pictures, plots, show, typeset
from hw4.report.execute import Notebook
from hw4.system.errors import Hw4Error

ODD = ["PRP$", "<b>$x$", "*a*", "_", "``", "@a", "#b", "= h", "- x", "1. x", "a|b", "//", "--", '"']
FRONT = {"title": "My *title* <i>", "treebank": "my $bank$ #1"}


@pytest.fixture
def cell(monkeypatch):
    """Makes a code cell whose outputs are what some calls of `show` display."""

    def make(source, *calls, tags=()):
        made = new_code_cell(source, metadata={"tags": list(tags)})

        def display(data, metadata=None, raw=True):
            made.outputs.append(new_output("display_data", data, metadata=metadata or {}))

        monkeypatch.setattr(show, "display", display)
        for call in calls:
            call()
        return made

    return make


def chapter(name, *cells):
    cells = [new_markdown_cell(each) if isinstance(each, str) else each for each in cells]
    return Notebook(Path(name), nbformat.v4.new_notebook(cells=cells))


def bare(source, data):
    return new_code_cell(source, outputs=[new_output("execute_result", data)])


def png():
    Image.new("RGB", (8, 8)).save(written := io.BytesIO(), "png")
    return written.getvalue()


def squeezed(text):
    return "".join(text.split())


@pytest.fixture
def export(monkeypatch):
    """Gives the page, and all the text that Typst sets, with ▣ for a picture."""
    set_text, compile_pdf = [], typst.compile
    probe = "#show text: it => it + [#metadata(it.text)<s>]\n"
    probe += '#show image: it => it + [#metadata("▣")<s>]\n'

    def compile_and_read(source, **options):
        if isinstance(source, Path):
            source.with_name("probe.typ").write_bytes(probe.encode() + source.read_bytes())
            found = typst.query(source.with_name("probe.typ"), "<s>", field="value", **options)
            set_text[:] = json.loads(found)
        return compile_pdf(source, **options)

    def run(*chapters, **front):
        made = typeset.documents(chapters, FRONT | front)
        assert made["report.pdf"].startswith(b"%PDF")
        return markup.parse(made["report.html"].decode()).body, squeezed("".join(set_text))

    monkeypatch.setattr(typst, "compile", compile_and_read)
    return run


def test_text_stays_text(export, cell):
    odd = cell(
        "hidden = 1",
        lambda: show.table(pd.DataFrame({"word": ODD}), "Odd words.", label="odd"),
        lambda: show.say("Said: " + " ".join(map(show.text, ODD))),
        lambda: show.say("Coded: " + " ".join(map(show.code, ODD))),
    )
    front = {name: f"<{name}> $_" for name in ("author", "course", "date", "note")}
    page, pdf = export(chapter("01-a.ipynb", '# A\n\nIt\'s "[this](#odd)".', odd), **front)
    expected = ["It’s “Table 1.1”.", "Table 1.1. Odd words.", *FRONT.values(), *front.values()]
    expected += [f"{start} {' '.join(ODD)}" for start in ("word", "Said:", "Coded:")]
    for words in expected:
        assert squeezed(words) in squeezed(page.text)
        assert squeezed(words) in pdf
    assert "hidden" in page.select_one(".folded").text
    assert "hidden" not in pdf


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.text(string.punctuation + "a1", min_size=1, max_size=5), min_size=1, max_size=4))
def test_any_words_survive_a_table_and_a_sentence(words):
    def read(source):
        return markup.parse(markup.Renderer(Path()).markdown(source, {}))

    frame = pd.DataFrame({"a": words, "b": words})
    cells = read(show.tables.markdown(frame, [], [], {}, bold=[0])).select("td")
    assert [each.text for each in cells] == [word for word in words for _ in "ab"]
    assert read(" ".join(map(show.text, words))).text.split() == words


def test_a_plain_chapter_shows_its_code_and_every_output(export, tmp_path):
    (tmp_path / "my picture.png").write_bytes(png())
    encoded = base64.b64encode(png()).decode()
    prose = new_markdown_cell("![linked](my%20picture.png) and ![attached](attachment:a.png)")
    prose.attachments = {"a.png": {"image/png": encoded}}
    index = pd.MultiIndex.from_tuples([("g", "r1"), ("g", "r2")], names=["group", "row"])
    frame = pd.DataFrame({"column": ["v1", "$v2$"]}, index)
    page, pdf = export(
        chapter(
            tmp_path / "09-my-idea.ipynb",
            prose,
            new_code_cell("speak()", outputs=[new_output("stream", text="<b> spoken")]),
            bare("series", {"text/plain": repr(pd.Series([7], ["seven"]))}),
            bare("frame", {"text/html": frame._repr_html_(), "text/plain": "unused"}),
            bare("plot()", {"image/png": encoded, "text/plain": "unused"}),
        )
    )
    for words in "9Myidea", "speak()<b>spoken", "seriesseven7", "gr1v1r2$v2$", "plot()":
        assert words in squeezed(page.text)
        assert words in pdf
    assert [each["src"] for each in page.select("img")] == [f"data:image/png;base64,{encoded}"] * 3
    assert pdf.count("▣") == 3
    assert not page.select(".folded")


def test_code_folds_under_what_it_makes(export, cell):
    def table():
        show.table(pd.Series([1]), "Caption.")

    cells = [cell("first", table), cell("prepare"), "Words.", cell("second", table)]
    printed = cell("printed", tags=["show"])
    page, pdf = export(
        chapter("02-a.ipynb", "# A", *cells, printed, bare("x", {"text/plain": "42"}))
    )
    folds = [each.find_next_sibling().text.split() for each in page.select("figure")]
    assert folds == [
        ["Code", "for", "Table", "2.1first"],
        ["Code", "for", "Table", "2.2prepare", "second"],
    ]
    assert "printed42" in pdf
    assert "prepare" not in pdf


def test_links_land_across_chapters(export, cell, capsys):
    links = "[a](02-b.ipynb) [b](02-b.ipynb#same) [c](#Same) [d](#t) [e](07-x.ipynb#y) [f](#lost)"
    table = cell("x", lambda: show.table(pd.Series([1]), "Caption.", label="t"))
    page, _ = export(
        chapter("01-a.ipynb", f"# A (Question 1)\n\n## Same\n\n{links}"),
        chapter("02-b.ipynb", "# B\n\n## Same", table),
    )
    landed = {a.text: page.find(id=a["href"][1:]).text.split()[:2] for a in page.select("main p a")}
    assert landed == {
        "a": ["2", "B"],
        "b": ["2.1", "Same"],
        "c": ["1.1", "Same"],
        "Table\xa02.1": ["Table", "2.1."],
    }
    assert capsys.readouterr().err == "Warning: 01-a links to a missing #lost\n"
    assert page.select_one("nav small").text == "Question 1"


def test_ordinary_latex_is_set(export):
    source = r"""
$$\begin{aligned} a &= \mathbf{w}^\top x \\ &= \left\| \frac{1}{2} \right\| \end{aligned}$$
$$\begin{cases} 11 & \text{if so} \\ 12 & \text{otherwise} \end{cases} \qquad \sqrt[3]{\hat y'}$$
\begin{align} \begin{pmatrix} 21 & 22 \\ 23 & 24 \end{pmatrix} &= \underbrace{31}_{32} \end{align}
"""
    page, pdf = export(chapter("01-a.ipynb", source))
    assert len(page.select("math[display=block]")) == 3
    assert "\\" not in page.main.text
    for words in "ifso", "otherwise", "11", "12", "21", "22", "23", "24", "31", "32":
        assert words in pdf


def test_a_formula_can_wrap_between_its_terms_only():
    html = markup.Renderer(Path()).block_math(r"a = -b + (c - d) \qquad e = f")
    terms = [[term.text for term in part] for part in markup.parse(html).math]
    assert terms == [["a", "=−b", "+(c−d)"], ["e", "=f"]]


@pytest.mark.parametrize(
    ("source", "cause"),
    [(r"$\nonsense x$", "nonsense"), (r"$$\frac{a$$", "frac"), ("![x](lost.png)", "lost.png")],
)
def test_what_cannot_be_set_names_its_cell(source, cause):
    with pytest.raises(Hw4Error, match=rf"01-a.ipynb, cell 2 .* cannot be typeset: .*{cause}"):
        typeset.documents([chapter("01-a.ipynb", "# A", source)], FRONT)


def test_a_script_with_no_font_is_named(export, monkeypatch, capsys):
    own = [Path(matplotlib.get_data_path(), "fonts", "ttf")]
    few = typst.Fonts(include_system_fonts=False, font_paths=own)
    monkeypatch.setattr(fonts, "available", lambda: few)
    assert fonts.warning("Łódź, Ελλάδα, דנה, 5 € → \u2068") == ""
    _, pdf = export(chapter("01-a.ipynb", "ภาษาไทย"))
    assert "Thai" in pdf
    assert "Thai" in capsys.readouterr().err


def test_a_figure_has_a_form_for_each_reader(export, cell):
    left, right = plots.panels("Fit", "Size")
    frame = pd.DataFrame({"one": [1, 2], "two": [2, 1]}).rename_axis("step")
    plots.lines(frame, r"$\lambda^2$", ax=left)
    plots.lines(frame, "cost", ax=right)
    sentence = Corpus.of([["Dogs", "bark"]], [[2, 0]])
    drawn = cell("x", lambda: show.figure(left, "Plot."), lambda: show.tree(sentence, "Tree."))
    notebook = chapter("03-a.ipynb", "# A", drawn)
    page, pdf = export(notebook)
    assert [each["alt"] for each in page.select("figure img")] == [
        "A chart. Fit: λ2 against step. Size: cost against step. For one; two.",
        "A dependency tree: Dogs depends on bark; bark depends on ROOT.",
    ]
    assert int(page.source["width"]) < 0.6 * int(page.img["width"])
    assert "▣Figure3.1.Plot.▣Figure3.2.Tree." in pdf
    top, bottom = pictures.narrow(left.figure).axes
    assert top.get_position().y0 > bottom.get_position().y1
    assert left.get_position().y0 == pytest.approx(right.get_position().y0)

    manuscript.lighten(notebook)
    assert len(nbformat.writes(notebook.content)) < 40_000
    plain = markup.parse(HTMLExporter().from_notebook_node(notebook.content)[0]).body
    assert [each["src"][:14] for each in plain.select("img")] == ["data:image/png"] * 2
    assert "Figure 3.2. Tree." in plain.text


def test_a_cell_that_runs_again_keeps_its_numbers(cell, monkeypatch):
    monkeypatch.setenv("JPY_SESSION_NAME", "notebooks/04-parser.ipynb")
    monkeypatch.setattr(show, "_captions", {"Table": {}})
    numbers = []
    for run, (name, tables) in enumerate([("a", 2), ("b", 1), ("a", 2), ("b", 1)]):
        request = {"metadata": {"cellId": name}, "header": {"msg_id": run}}
        monkeypatch.setattr(
            show, "get_ipython", lambda r=request: type("", (), {"parent_header": r})
        )
        made = cell("x", *[lambda: show.table(pd.Series([1]), "Caption.")] * tables)
        numbers += re.findall(r"Table (\d\.\d)", str(made.outputs))
    assert numbers == ["4.1", "4.2", "4.3"] * 2
