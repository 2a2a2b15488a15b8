"""The examples of docs/make-it-yours.md, and the playground that some of them continue."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tomllib
from pathlib import Path

import nbformat
import pytest

import hw4
from hw4 import assignment, oracle
from hw4.corpora import conllu
from hw4.report import examples, settings, show
from hw4.system.errors import Hw4Error

PAGE = Path(__file__).parents[2] / "docs" / "make-it-yours.md"
UTF8 = os.environ | {"PYTHONUTF8": "1"}


def blocks(language, section=""):
    sections = PAGE.read_text("utf-8").split("\n## ")
    text = "".join(each for each in sections if each.startswith(section))
    found = re.findall(rf"```{language}\n(.*?)```", text, flags=re.DOTALL)
    assert found
    return found


def cells(name):
    notebook = nbformat.read(settings.NOTEBOOKS / name, 4)
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


def run(sources, names, **values):
    """Run cells, in which these values replace those that the lines in capitals give."""
    for source in sources:
        for name, value in values.items():
            source = re.sub(rf"(?m)^{name} = .*", lambda _, line=f"{name} = {value}": line, source)
        exec(source, names)
    return names


@pytest.fixture(scope="module")
def folder(tmp_path_factory, twt):
    folder = tmp_path_factory.mktemp("small")
    conllu.write(twt.train[:150], folder / "train.conllu")
    conllu.write(twt.dev[:30], folder / "dev.conllu")
    return str(folder)


@pytest.fixture(scope="module")
def playground(folder):
    return run(cells("playground.ipynb"), {}, TREEBANK=repr(folder))


@pytest.fixture
def shown(monkeypatch):
    found = []
    monkeypatch.setattr(show, "table", lambda frame, *_, **__: found.append(frame))
    monkeypatch.setattr(show, "say", found.append)
    return found


def test_the_settings_are_accepted(tmp_path):
    text = "".join(blocks("toml"))
    (tmp_path / "mine.toml").write_text(text, "utf-8")
    chosen, wanted = settings.current(tmp_path / "mine.toml"), tomllib.loads(text)
    assert vars(chosen) == wanted | {"templates": tuple(wanted["templates"])}


def test_the_playgrounds_plain_parser_is_the_packages(playground):
    chosen = settings.current()
    fit = assignment.train(playground["train"], assignment.TEMPLATES, chosen.cutoff, chosen.penalty)
    right = assignment.assess(fit.model, playground["dev"]).right_heads
    assert (playground["baseline"] == right).mean() > 0.99


def test_a_feature_is_trained_and_compared(playground, shown):
    names = run(blocks("python", "A feature"), dict(playground))
    words = [(word, "") for word in ["ROOT", "a", ",", "b", "c"]]
    commas = [names["with_comma"](stack, [], {}, words)[-1] for stack in ([0, 1, 3], [0, 3, 4])]
    assert commas == [True, False]
    assert list(shown[0].index) == ["six values", "and a comma between"]


@pytest.mark.parametrize("system", ["ARC_EAGER", "ARC_HYBRID"])
def test_each_systems_oracle_builds_every_tree_that_arc_standard_can(playground, system):
    names = run(blocks("python", "Another transition"), dict(playground))
    legal, move, advise = names[system]
    train = names["train"]
    for words, gold in examples.as_lists(train[oracle.has_derivation(train)]):
        state = names["start"](words)
        while allowed := legal(*state):
            y = advise(*state, gold)
            assert y in allowed
            move(y, *state)
        assert state[2] == gold


def test_a_remedy_reaches_the_table(folder, shown):
    sources = cells("05-unknown-words.ipynb")
    [at] = [n for n, source in enumerate(sources) if re.search("(?m)^remedies = ", source)]
    sources[at] += "\n" + blocks("python", "A remedy")[0]
    run(sources, {}, TREEBANK=repr(folder))
    tables = [each for each in shown if not isinstance(each, str)]
    assert any({"last letter", "lower case"} < set(each.index) for each in tables)


def test_the_chapter_shows_its_table(folder, shown):
    run(blocks("python", "A chapter"), {}, TREEBANK=repr(folder))
    assert shown[0].between(0.2, 1).to_dict() == {1: True, 5: True, 25: True}


def test_udapy_draws_what_the_parser_writes(playground, tmp_path):
    hw4.write(hw4.parse(playground["model"], ["Kedi", "uyudu"]), tmp_path / "parsed.conllu")
    udapy = shutil.which("udapy", path=sysconfig.get_path("scripts"))
    for line, mark in zip(blocks("sh")[0].splitlines(), ["╰", r"\depedge"], strict=True):
        command, source = (shlex.split(part) for part in line.split("<"))
        with (tmp_path / source[0]).open("rb") as file:
            drawn = subprocess.check_output([udapy, *command[1:]], stdin=file, env=UTF8).decode()
        assert mark in drawn
        assert "Kedi" in drawn


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ('["s0.tga"]', "nearest .* 's0.tag'"),
        ('"s0.tag+b0.tag"', "must be a list"),
        ('["s0.tag b0.tag"]', r"'s0.tag\+b0.tag'"),
        ("[len]", "for a function"),
        ("len", "must be a list"),
        ('["s0.label"]', "part of the answer"),
    ],
)
def test_a_mistaken_template_is_explained(playground, mistake, message):
    [source] = [each for each in cells("playground.ipynb") if each.startswith("EXTRA")]
    with pytest.raises(Hw4Error, match=message):
        run([source], dict(playground), EXTRA=mistake)


@pytest.mark.parametrize("mistake", ['("obl", "nmd")', '"obl"', '("obl", "obl")'])
def test_a_cell_without_errors_is_explained(playground, shown, mistake):
    [source] = [each for each in cells("playground.ipynb") if each.startswith("CELL")]
    run([source], dict(playground), CELL=mistake)
    assert "is not a mistake that the model makes" in shown[0]
    assert show.code(playground["confusions"][0]) in shown[0]
