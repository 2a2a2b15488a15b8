import pytest

from hw4.report.settings import Settings, current
from hw4.system.errors import Hw4Error


def test_a_file_overrides_only_its_keys(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes('\ufeffauthor = "Zoë"\r\ndate = 2027-01-04\r\npenalty = 0\r\n'.encode())
    mine = current(path)
    assert (mine.author, mine.date, mine.penalty) == ("Zoë", "2027-01-04", 0.0)
    assert (mine.templates, mine.cutoff) == (current().templates, current().cutoff)


def test_settings_survive_being_written(tmp_path):
    odd = Settings('"A" \\ #1 🌳', "Zoë", templates=("s1.tag+s0.tag",), cutoff=1, penalty=1e20)
    (tmp_path / "odd.toml").write_text(odd.toml(), "utf-8")
    assert current(tmp_path / "odd.toml") == odd


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("penality = 1", "no setting 'penality'; did you mean penalty"),
        ("[xyz]", "no setting 'xyz'; there are title, author"),
        ("penalty = nan", "penalty must be a number"),
        ("penalty = inf", "penalty must be a number"),
        ("penalty = '1'", "penalty must be a number"),
        ("cutoff = 0", "cutoff must be a whole number"),
        ("cutoff = 2.5", "cutoff must be a whole number"),
        ("cutoff = true", "cutoff must be a whole number"),
        ("templates = 's0.word'", "templates must be a list"),
        ("templates = []", "templates must be a list"),
        ("templates = ['s0.wrod']", "'s0.word'"),
        ("templates = ['s0.label']", "part of the answer"),
        ("course = 168", "course must be text in quotes"),
        ("\nauthor = Zoe", "line 2"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, line, message):
    (tmp_path / "mine.toml").write_text(line, "utf-8")
    with pytest.raises(Hw4Error, match=rf"mine\.toml: .*{message}"):
        current(tmp_path / "mine.toml")


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(Hw4Error, match=r"none\.toml: No such file"):
        current(tmp_path / "none.toml")
