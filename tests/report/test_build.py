"""The build itself, on notebooks of a few cells."""

import html
import json
import os
import re
import shutil
import tempfile
from base64 import b64encode
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from matplotlib.image import imsave

from hw4.corpora import conllu
from hw4.report import build as builder
from hw4.report.build import build
from hw4.system import files
from hw4.system.errors import Hw4Error

FOLDER = "my $bank$ 'ğ' xyz"
USES_SETTINGS = """
from hw4.report import settings, show
chosen = settings.current()
show.record(settings={{"templates": chosen.templates, "cutoff": chosen.cutoff, "penalty": {}}})
"""


def write_notebook(name, *sources, prose="# Data\n\nHow many?", parameters="TREEBANK = None"):
    cells = [
        nbformat.v4.new_markdown_cell(prose),
        *[nbformat.v4.new_code_cell(parameters, metadata={"tags": ["parameters"]})]
        * bool(parameters),
        *map(nbformat.v4.new_code_cell, sources),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), Path("notebooks", name))


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def page_of(pdf):
    return pdf.with_suffix(".html").read_text("utf-8")


@pytest.fixture
def project(tmp_path, monkeypatch, inputs):
    """A working folder with a small treebank, no notebooks, and no outputs kept."""
    for name in FOLDER, "notebooks":
        (tmp_path / name).mkdir()
    for split in "train", "dev":
        shutil.copy(inputs / "clean.conllu", tmp_path / FOLDER / f"{split}.conllu")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(builder, "NOTEBOOKS", tmp_path / "notebooks")
    return tmp_path


@pytest.fixture
def checkout(project, monkeypatch):
    """The project as one that publishes, with the small treebank for EWT."""
    small = builder.treebanks.load(FOLDER)
    monkeypatch.setattr(builder.treebanks, "load", lambda name: small)
    monkeypatch.setattr(files, "CHECKOUT", project)
    return project


def test_outputs_are_reused_until_code_data_or_settings_change(project, capsys):
    def rebuilt(code, prose="# Data", **options):
        write_notebook("01-data.ipynb", code, prose=prose)
        made = contents(build(FOLDER, **options).parent)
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
    Path("mine.toml").write_bytes(b"cutoff = 2")
    assert rebuilt("2", settings=Path("mine.toml"))[0]


def test_a_failure_names_its_cell_and_leaves_the_last_report(project):
    out = project / "out"
    out.mkdir()
    (out / "notes.txt").write_bytes(b"mine")
    write_notebook("01-data.ipynb")
    build(FOLDER, out)
    before = contents(out)
    assert before["notes.txt"] == b"mine"

    write_notebook("06-tagger.ipynb", "x = 0", "1 / x")
    with pytest.raises(Hw4Error, match=r"06-tagger.ipynb, cell 4 \(1 / x\) .* ZeroDivisionError"):
        build(FOLDER, out)
    with pytest.raises(Hw4Error, match="holds a full report"):
        build(FOLDER, out, homework=True)
    assert contents(out) == before
    assert build(FOLDER, homework=True).parent.name == "homework"


def test_a_dead_kernel_stops_the_others(project):
    write_notebook("01-data.ipynb", "import time; time.sleep(3600)")
    write_notebook("02-crash.ipynb", "import os; os._exit(1)")
    with pytest.raises(Hw4Error, match=r"02-crash.ipynb, cell 3 .* kernel died"):
        build(FOLDER)


def test_a_chapter_that_does_not_apply_says_why_and_ends(checkout):
    opening = "from hw4.report import show; show.answer()"
    write_notebook("01-data.ipynb", opening, "show.not_applicable('Too' + ' small.')", "1 / 0")
    text = re.sub("<[^>]*>", "", page_of(build(publish=True)))
    assert "1 / 0" not in text
    for shown in text, Path("notebooks", "01-data.ipynb").read_text("utf-8"):
        assert "Too small." in shown
        assert "NotApplicable" not in shown


@pytest.mark.skipif(os.name != "posix", reason="only there are sockets files")
def test_a_long_temporary_folder_works(project, monkeypatch):
    deep = project / ("d" * 110)
    deep.mkdir()
    monkeypatch.setenv("TMPDIR", str(deep))
    monkeypatch.setattr(tempfile, "tempdir", None)
    write_notebook("01-data.ipynb", "print(1234 * 1001)")
    assert "1235234" in page_of(build(FOLDER))
    assert not list(deep.iterdir())


def test_settings_reach_the_chapters_and_the_first_page(project):
    mine = 'title = "Ağaçlar"\nauthor = "Zoë <b>"\ntemplates = ["bias", "s0.tag"]\npenalty = 1e-7'
    Path("mine.toml").write_text(mine, "utf-8")
    write_notebook("01-data.ipynb", USES_SETTINGS.format("chosen.penalty"))
    pdf = build(FOLDER, settings=Path("mine.toml"))
    assert "Ağaçlar" in page_of(pdf)
    assert "Zoë &lt;b&gt;" in page_of(pdf)
    used = json.loads(pdf.with_name("results.json").read_bytes())["settings"]
    assert used == {"templates": ["bias", "s0.tag"], "cutoff": 5, "penalty": 1e-7}

    write_notebook("02-training.ipynb", USES_SETTINGS.format(0.5))
    with pytest.raises(Hw4Error, match=r"^02-training.ipynb used penalty = 0.5, .* say 1e-07; set"):
        build(FOLDER, settings=Path("mine.toml"))


def test_the_summary_is_given_what_the_chapters_record(project):
    write_notebook("00-summary.ipynb", "print(RESULTS['n'] * 1001)", parameters="RESULTS = None")
    write_notebook("01-data.ipynb", "from hw4.report import show; show.record(n=1234)")
    assert "1235234" in page_of(build(FOLDER))
    assert builder.results(FOLDER) == {"n": 1234}


def test_the_first_page_says_how_a_lone_file_was_split_and_what_leaks(project, twt):
    long = twt.train[twt.train.lengths > 10]
    conllu.write(conllu.concatenate([long[:40]] * 3), "lone.conllu")
    conllu.write(long[:40], Path(FOLDER, "train.conllu"))
    conllu.write(long[20:50], Path(FOLDER, "dev.conllu"))
    write_notebook("01-data.ipynb")
    for source, words in ("lone.conllu", "held out"), (FOLDER, "20 of"):
        note = builder.treebanks.load(source).note
        assert words in note
        assert note in html.unescape(page_of(build(source)))


def test_bad_settings_are_refused_before_anything_runs(project):
    write_notebook("01-data.ipynb", "1 / 0")
    Path("mine.toml").write_bytes(b"penalty = -1")
    with pytest.raises(Hw4Error, match=r"mine\.toml: penalty must be"):
        build(FOLDER, settings=Path("mine.toml"))
    assert not Path("build").exists()


def test_an_encoder_is_passed_on_and_other_weights_rerun_the_chapters(project, monkeypatch, capsys):
    write_notebook("08-vectors.ipynb", "print(ENCODER.upper())", parameters="ENCODER = None")
    with pytest.raises(Hw4Error, match="encoder"):
        build(FOLDER, encoder=str(project))  # a folder that holds none
    for digest, reused in ("a", False), ("a", True), ("b", False):
        opened = SimpleNamespace(name="my/model", digest=digest)
        monkeypatch.setattr(builder.Encoder, "open", {"my/model": opened}.get)
        assert "MY/MODEL" in page_of(build(FOLDER, encoder="my/model"))
        assert ("unchanged" in capsys.readouterr().err) == reused


def test_an_own_chapter_sees_the_files_beside_it_and_changes_none(project):
    folder = project / "notebooks"
    (folder / "tables").mkdir()
    (folder / "mine.py").write_bytes(b"FACTOR = 1001")
    (folder / "tables" / "counts.csv").write_bytes(b"1234")
    (folder / "log.txt").write_bytes(b"kept")
    imsave(folder / "picture.png", [[0, 1], [1, 0]])
    write_notebook(
        "7_mine.ipynb",
        "TREEBANK = None\nprint('on', TREEBANK[-3:] + 'mine')",
        "import mine\nprint(mine.FACTOR * int(open('tables/counts.csv').read()))",
        "open('log.txt', 'w').close(); open('new.txt', 'w').close()",
        prose="# Mine\n\n![A square](picture.png)",
        parameters="",
    )
    write_notebook("07-best.ipynb", "1 / 0")
    (folder / "scratch.ipynb").write_bytes(b"not a notebook")
    before = contents(folder)
    page = page_of(build(FOLDER, homework=True))
    assert "1235234" in page
    assert "on xyzmine" in page
    assert b64encode((folder / "picture.png").read_bytes()).decode() in page
    assert contents(folder) == before

    (folder / "mine.py").write_bytes(b"FACTOR = 2002")
    assert "2470468" in page_of(build(FOLDER, homework=True))
    (folder / "tables" / "counts.csv").write_bytes(b"4321")
    assert "8650642" in page_of(build(FOLDER, homework=True))


def test_publishing_stores_outputs_and_keeps_the_source(checkout):
    write_notebook("01-data.ipynb", "6 * 7")
    write_notebook("playground.ipynb", "6 * 7", prose="# Playground")
    assert build(publish=True) == checkout / "report" / "report.pdf"
    cells = nbformat.read(checkout / "notebooks" / "01-data.ipynb", 4).cells
    assert cells[1].source == "TREEBANK = None"
    assert cells[2].outputs[0].data["text/plain"] == "42"
    assert not nbformat.read(checkout / "notebooks" / "playground.ipynb", 4).cells[2].outputs
    assert "Playground" not in page_of(checkout / "report" / "report.pdf")

    write_notebook("01-data.ipynb", "import os; os.getcwd()")
    with pytest.raises(Hw4Error, match="shows a path"):
        build(publish=True)


def test_publishing_keeps_an_edit_that_was_saved_meanwhile(checkout):
    path = checkout / "notebooks" / "01-data.ipynb"
    save = (
        f"path = Path({str(path)!r}); path.write_bytes(path.read_bytes().replace(b'w m', b'w M'))"
    )
    write_notebook(path.name, f"from pathlib import Path; {save}")
    with pytest.raises(Hw4Error, match=r"01-data\.ipynb changed during the build"):
        build(publish=True)
    assert b"How Many?" in path.read_bytes()
    assert not list((checkout / "report").iterdir())
