import html
import json
import re
import shutil
from pathlib import Path

import nbformat
import pytest
import typst

from hw4.report import build as builder
from hw4.report.build import build
from hw4.system import files
from hw4.system.errors import Hw4Error

ODD = ["PRP$", "<b>$x$", "*a*", "_", "``", "@a", "#b", "= h", "- x", "1. x", "a|b", "//", "--", '"']
FOLDER = "my $bank$ *1* <i>"
OPENING = """
from hw4 import treebanks
from hw4.report import show
show.answer()
size = treebanks.load(TREEBANK).train.size
show.record(sizes={"train": size})
"""
EVIDENCE = f"""
import sys
import pandas as pd
print("progress-bar".upper(), file=sys.stderr)
odd = {ODD!r}
show.table(pd.DataFrame({{"word": odd}}), "Odd words.", label="odd")
show.say("Said: " + " ".join(map(show.text, odd)))
show.say("Coded: " + " ".join(map(show.code, odd)))
show.record(sizes={{"odd": len(odd)}})
show.answer(f"There are {{size}} words.")
"""


def write_notebook(path, *sources, prose="# Data\n\nHow many?"):
    cells = [
        nbformat.v4.new_markdown_cell(prose),
        nbformat.v4.new_code_cell("TREEBANK = None", metadata={"tags": ["parameters"]}),
        *map(nbformat.v4.new_code_cell, sources),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), Path("notebooks", path))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def project(tmp_path, monkeypatch, inputs):
    """A working folder with a small treebank, no notebooks, and a cache of its own."""
    for name in FOLDER, "notebooks", "cache":
        (tmp_path / name).mkdir()
    for split in "train", "dev":
        shutil.copy(inputs / "clean.conllu", tmp_path / FOLDER / f"{split}.conllu")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(builder, "NOTEBOOKS", tmp_path / "notebooks")
    monkeypatch.setattr(files, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path


def test_text_stays_text_and_the_answer_comes_first(project, monkeypatch):
    typeset, compile_pdf = [], typst.compile

    def compile_and_read(source, **options):
        # Ask Typst for each string that it sets, which spares the tests a PDF reader.
        probe = source.with_name("probe.typ")
        probe.write_bytes(b"#show text: it => it + [#metadata(it.text)<s>]\n" + source.read_bytes())
        typeset.extend(json.loads(typst.query(probe, "<s>", field="value")))
        return compile_pdf(source, **options)

    monkeypatch.setattr(typst, "compile", compile_and_read)
    write_notebook("01-data.ipynb", OPENING, EVIDENCE, prose="# Data\n\nSee [this](#odd).")
    out = build(FOLDER).parent

    page = (out / "report.html").read_text()
    unfolded = re.sub("<details.*?</details>", "", page, flags=re.DOTALL)
    for text in html.unescape(re.sub("<[^>]*>", "", unfolded)), "".join(typeset):
        text = "".join(text.split())
        expected = ["See Table 1.1.", "There are 6 words.", "Table 1.1. Odd words.", FOLDER]
        expected += [f"{start} {' '.join(ODD)}" for start in ("word", "Said:", "Coded:")]
        places = [text.index("".join(words.split())) for words in expected]
        assert places[:3] == sorted(places[:3])
        assert "pandas as pd".replace(" ", "") not in text
    assert "PROGRESS-BAR" not in page
    assert json.loads((out / "results.json").read_text())["sizes"] == {"train": 6, "odd": len(ODD)}


def test_outputs_are_reused_until_code_or_data_change(project, capsys):
    def rebuilt(code, prose="# Data"):
        write_notebook("01-data.ipynb", code, prose=prose)
        made = contents(build(FOLDER).parent)
        return "unchanged" not in capsys.readouterr().err, made

    ran, first = rebuilt("1")
    assert ran
    assert rebuilt("1") == (False, first)
    ran, reworded = rebuilt("1", prose="# Other words")
    assert not ran
    assert b"Other words" in reworded["report.html"]
    assert rebuilt("2")[0]
    train = project / FOLDER / "train.conllu"
    train.write_bytes(train.read_bytes().replace(b"\troot\t", b"\tmain\t"))
    assert rebuilt("2")[0]


def test_a_failure_names_its_cell_and_leaves_the_last_report(project):
    out = project / "out"
    out.mkdir()
    (out / "notes.txt").write_text("mine")
    write_notebook("01-data.ipynb")
    build(FOLDER, out)
    before = contents(out)
    assert before["notes.txt"] == b"mine"

    write_notebook("06-more.ipynb", "x = 0", "1 / x")
    with pytest.raises(Hw4Error, match=r"06-more.ipynb, cell 4 \(1 / x\) .* ZeroDivisionError"):
        build(FOLDER, out)
    with pytest.raises(Hw4Error, match="holds a full report"):
        build(FOLDER, out, homework=True)
    assert contents(out) == before
    assert build(FOLDER, homework=True).parent.name == "homework"


def test_a_chapter_that_does_not_apply_says_why_and_ends(project):
    write_notebook("01-data.ipynb", OPENING, "show.not_applicable('Too' + ' small.')", "1 / 0")
    page = build(FOLDER).with_suffix(".html").read_text()
    assert re.search(r'class="answer">\s*<p>Too small', page)
    assert "1 / 0" not in re.sub("<[^>]*>", "", page)
    assert "NotApplicable" not in page


def test_publishing_stores_outputs_and_keeps_the_source(project, monkeypatch):
    small = builder.treebanks.load(FOLDER)
    monkeypatch.setattr(builder.treebanks, "load", lambda name: small)
    monkeypatch.setattr(files, "CHECKOUT", project)
    write_notebook("01-data.ipynb", "6 * 7")
    write_notebook("playground.ipynb", "6 * 7", prose="# Playground")
    assert build(publish=True) == project / "report" / "report.pdf"
    cells = nbformat.read(project / "notebooks" / "01-data.ipynb", 4).cells
    assert cells[1].source == "TREEBANK = None"
    assert cells[2].outputs[0].data["text/plain"] == "42"
    assert not nbformat.read(project / "notebooks" / "playground.ipynb", 4).cells[2].outputs
    assert "Playground" not in (project / "report" / "report.html").read_text()

    write_notebook("01-data.ipynb", "import os; os.getcwd()")
    with pytest.raises(Hw4Error, match="shows a path"):
        build(publish=True)
