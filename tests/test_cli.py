import gzip
import io
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
import unicodedata
from itertools import product
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from udtools import udeval

import hw4
from hw4 import cli
from hw4.corpora.corpus import MAX_SENTENCE_WORDS
from hw4.corpora.sentences import DEPREL, DEPS, FEATS, FORM, HEAD, ID, LEMMA, MISC, UPOS, XPOS

MANUAL = Path(__file__).parents[1] / "docs" / "command-line.md"
PROGRAM = [sys.executable, "-c", "from hw4.cli import main; main()"]
PERFECT = {"upos": 1, "xpos": 1, "ufeats": 1, "lemmas": 1, "uas": 1, "las": 1}
STORY = "The dog sees a café. A cat doesn't sleep.\n"

# The numbers of sentences and words in each readable file, and the fault in each of the others.
READABLE = {
    "clean.conllu": (2, 6),
    "windows.conllu": (2, 6),
    "blank-lines.conllu": (2, 6),
    "word-tag-head.dp": (2, 5),
    "conll-x.conll": (1, 2),
    "odd-words.conllu": (1, 7),
    "ranges-and-empty-nodes.conllu": (1, 6),
    "unannotated.conllu": (1, 2),
}
FAULTY = {
    "spaces-for-tabs.conllu": "separated by tabs",
    "bad-columns.conllu": "expected 10",
    "bad-head.conllu": "the head",
    "bad-cycle.conllu": "cycle",
    "bad-latin1.conllu": "not UTF-8",
}

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes and signals")


def invented():
    """The sentences of a toy grammar, as CoNLL-U."""
    nouns = ["dog", "cat", "café", "bird"]
    for n, (article, noun, other) in enumerate(product(["The", "A"], nouns, [*nouns, None]), 1):
        rows = [f"1 {article} {article.lower()} DET DT _ 2 det _ _"]
        if other:
            text = f"{article} {noun} sees a {other}."
            rows += [
                f"2 {noun} {noun} NOUN NN Number=Sing 3 nsubj _ _",
                "3 sees see VERB VBZ _ 0 root _ _",
                "4 a a DET DT _ 5 det _ _",
                f"5 {other} {other} NOUN NN Number=Sing 3 obj _ SpaceAfter=No",
                "6 . . PUNCT . _ 3 punct _ _",
            ]
        else:
            text = f"{article} {noun} doesn't sleep."
            rows += [
                f"2 {noun} {noun} NOUN NN Number=Sing 5 nsubj _ _",
                "3-4 doesn't _ _ _ _ _ _ _ _",
                "3 does do AUX VBZ _ 5 aux _ _",
                "4 n't not PART RB _ 5 advmod _ _",
                "5 sleep sleep VERB VB _ 0 root _ SpaceAfter=No",
                "6 . . PUNCT . _ 5 punct _ _",
            ]
        yield f"# sent_id = {n}\n# text = {text}\n" + "\n".join(rows).replace(" ", "\t") + "\n\n"


SENTENCES = list(invented())
GOLD = "".join(SENTENCES)


def run(*arguments, stdin=None, code=0):
    result = CliRunner().invoke(cli.main, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code == code, result.stderr
    return result


def without_notice(errors):
    return re.sub(r"(?m)^Compiling .*\n", "", errors)


def refusal(*arguments, stdin=None):
    """The one line of a command that fails, and leaves the working folder as it was."""
    before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
    result = run(*arguments, stdin=stdin, code=1)
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before
    assert not result.stdout
    (message,) = without_notice(result.stderr).splitlines()
    return message


def saved(name, text):
    Path(name).write_bytes(text.encode())
    return name


def words(text):
    return [line.split("\t") for line in text.split("\n") if re.match(r"\d+\t", line)]


def columns(text, *indices):
    return [[word[index] for index in indices] for word in words(text)]


def analysis(text):
    return columns(text, UPOS, XPOS, HEAD, DEPREL)


def changed(text, values):
    """The text with a new value, for every word, in each of the given columns."""

    def change(line):
        return "\t".join(values.get(n, field) for n, field in enumerate(line[0].split("\t")))

    return re.sub(r"(?m)^\d+\t.*", change, text)


def official(gold, system):
    """The official scorer's F1 scores. It refuses cycles, several roots and changed text."""
    options = {"multiple_roots_okay": False}
    trees = [udeval.load_conllu(io.StringIO(text), "file", options) for text in (gold, system)]
    return {name.lower(): score.f1 for name, score in udeval.evaluate(*trees).items()}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.hw4"
    run("train", "-", "--preset", "fast", "-o", path, stdin=GOLD)
    return path


@pytest.fixture
def parse(model):
    return lambda text, *options: run("parse", model, *options, stdin=text).stdout


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved("gold.conllu", GOLD)


def test_every_input_file_has_an_expected_result(inputs):
    assert {path.name for path in inputs.glob("[!.]*.*")} == {*READABLE, *FAULTY}


@pytest.mark.parametrize("name", READABLE)
def test_a_readable_file_parses_from_a_path_or_standard_input(model, parse, inputs, name):
    output = run("parse", model, inputs / name).stdout
    assert (output.count("\n\n"), len(words(output))) == READABLE[name]
    assert official(output, output)["las"] == 1
    assert parse((inputs / name).read_bytes()) == output


@pytest.mark.parametrize("name", [name for name in READABLE if name != "unannotated.conllu"])
def test_an_annotated_file_trains_and_scores(inputs, name):
    path = inputs / name
    run("train", path, "--preset", "fast", "-o", "new.hw4")
    run("parse", "new.hw4", path, "-o", "parsed.conllu")
    assert json.loads(run("evaluate", path, "parsed.conllu", "--json").stdout)["upos"] > 0
    assert json.loads(run("evaluate", path, path, "--json").stdout) == PERFECT


@pytest.mark.parametrize("name", ["windows.conllu", "blank-lines.conllu"])
def test_line_endings_and_blank_lines_make_no_difference(parse, inputs, name):
    assert parse((inputs / name).read_bytes()) == parse((inputs / "clean.conllu").read_bytes())


@pytest.mark.parametrize("name", FAULTY)
def test_every_command_names_a_faulty_file_its_line_and_the_cause(model, inputs, name):
    Path("treebank").mkdir()
    path = shutil.copy(inputs / name, Path("treebank", "train.conllu"))
    shutil.copy("gold.conllu", "treebank/dev.conllu")
    for command in [
        ("train", path, "-o", "out"),
        ("train", "gold.conllu", "--dev", path, "-o", "out"),
        ("parse", model, path, "-o", "out"),
        ("evaluate", path, "gold.conllu"),
        ("evaluate", "gold.conllu", path),
        ("report", "--treebank", "treebank"),
    ]:
        assert re.search(rf"train\.conllu:\d+: .*{FAULTY[name]}", refusal(*command))


def test_an_unannotated_file_cannot_be_learned_from_or_scored_against(inputs):
    path = inputs / "unannotated.conllu"
    assert "has no annotation" in refusal("train", path, "-o", "out")
    assert "has no annotation" in refusal("evaluate", path, path)


def test_an_empty_file_parses_to_nothing_and_is_no_treebank(model, parse):
    assert parse("") == parse("", "--text") == parse(" \n\n", "--text") == ""
    run("parse", model, saved("empty", ""), "-o", "out")
    assert Path("out").read_bytes() == b""
    assert "no sentences" in refusal("train", "empty", "-o", "out")
    assert "no sentences" in refusal("evaluate", "empty", "empty")


def test_missing_and_mistaken_files_are_named(model):
    assert "absent" in refusal("train", "absent", "-o", "out")
    assert "absent" in refusal("parse", "absent", "gold.conllu")
    assert "absent" in refusal("parse", model, "absent", "-o", "out")
    assert "absent" in refusal("evaluate", "gold.conllu", "absent")
    assert "cannot write to absent/out" in refusal("train", "gold.conllu", "-o", "absent/out")
    assert "standard output" in refusal("train", "gold.conllu", "-o", "-")
    assert "not an hw4 model" in refusal("parse", "gold.conllu", model)
    Path("half.hw4").write_bytes(model.read_bytes()[: model.stat().st_size // 2])
    assert "truncated" in refusal("parse", "half.hw4", "gold.conllu")


def test_a_name_may_begin_with_a_tilde():
    run("train", saved("~$gold", GOLD), "--preset", "fast", "-o", "new.hw4")
    run("parse", "new.hw4", "~$gold", "-o", "~$parsed")
    assert Path("~$parsed").read_text("utf-8") == GOLD


def test_standard_input_cannot_be_both_gold_and_system():
    assert "standard input" in refusal("evaluate", "-", "-", stdin=GOLD)


def test_a_wrong_option_has_its_own_exit_code():
    assert "--preset" in run("train", "gold.conllu", "--preset", "x", "-o", "out", code=2).stderr


def test_no_gold_column_influences_the_result(parse):
    blank = dict.fromkeys([LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC], "_")
    wrong = dict.fromkeys(blank, "x") | {UPOS: "VERB", XPOS: "VBZ", HEAD: "0", DEPREL: "obj"}
    for values in {}, blank, wrong:
        assert analysis(parse(changed(GOLD, values))) == analysis(GOLD)


def test_comments_multiword_tokens_and_other_columns_are_kept(parse):
    stale = changed(GOLD, {UPOS: "X", XPOS: "X", HEAD: "0", DEPREL: "dep", DEPS: "0:dep"})
    assert parse("# newdoc\n#remark\n" + stale) == "# newdoc\n#remark\n" + GOLD


def test_the_old_enhanced_graph_is_dropped(parse, inputs):
    text = (inputs / "ranges-and-empty-nodes.conllu").read_text("utf-8")
    predicted = dict.fromkeys([LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL], "_")
    expected = changed(re.sub(r"6\.1\t.*\n", "", text), predicted | {DEPS: "_"})
    assert changed(parse(text), predicted) == expected


def test_odd_words_are_kept_exactly(parse, inputs):
    text = (inputs / "odd-words.conllu").read_text("utf-8")
    assert columns(parse(text), ID, FORM) == columns(text, ID, FORM)


def test_decomposed_accents_are_kept_and_change_nothing(parse):
    decomposed = unicodedata.normalize("NFD", GOLD)
    assert decomposed != GOLD
    story = unicodedata.normalize("NFD", STORY)
    for output, plain in (
        (parse(decomposed), GOLD),
        (parse(story, "--text"), parse(STORY, "--text")),
    ):
        assert unicodedata.normalize("NFC", output) == plain
        assert ["cafe\u0301"] in columns(output, FORM)
    scores = run("evaluate", "gold.conllu", "-", "--json", stdin=decomposed).stdout
    assert json.loads(scores) == PERFECT


def test_scores_are_those_of_the_official_scorer(parse, inputs):
    names = ["clean.conllu", "ranges-and-empty-nodes.conllu"]
    gold = SENTENCES[0] + "".join((inputs / name).read_text("utf-8") for name in names)
    paths = saved("gold.conllu", gold), saved("system.conllu", parse(gold))
    theirs = official(gold, parse(gold))
    assert 0 < theirs["las"] < 1
    assert json.loads(run("evaluate", *paths, "--json").stdout) == {n: theirs[n] for n in PERFECT}
    table = [line.split() for line in run("evaluate", *paths).stdout.splitlines()]
    assert table == [[name.upper(), f"{100 * theirs[name]:.2f}"] for name in PERFECT]


@pytest.mark.parametrize(
    ("system", "place"),
    [
        (GOLD.replace("\tcat\t", "\tcow\t"), "sentence 2 (sent_id 2), word 5: gold has 'cat'"),
        ("".join(SENTENCES[:3]), "sentence 4 (sent_id 4), word 1"),
        (GOLD + SENTENCES[0], f"sentence {len(SENTENCES) + 1}, word 1"),
    ],
    ids=["word", "shorter", "longer"],
)
def test_files_that_do_not_line_up_are_refused_at_the_first_place(system, place):
    assert place in refusal("evaluate", "gold.conllu", "-", stdin=system)


def test_relations_are_scored_one_by_one():
    saved("system", GOLD.replace("\tobj\t", "\tnsubj:pass\t"))
    command = "evaluate", "gold.conllu", "system", "--by-relation"
    found = json.loads(run(*command, "--json").stdout)["relations"]
    assert found["nsubj"] == {"gold": 40, "system": 72, "precision": 40 / 72, "recall": 1}
    assert found["obj"] == {"gold": 32, "system": 0, "precision": None, "recall": 0}
    rows = [line.split() for line in run(*command).stdout.splitlines()]
    assert ["nsubj", "40", "72", "55.56", "100.00"] in rows
    assert ["obj", "32", "0", "-", "0.00"] in rows


def test_a_second_system_is_compared_with_the_first():
    worse = saved("worse", GOLD.replace("\tobj\t", "\tiobj\t"))
    command = "evaluate", "gold.conllu", worse, "-", "--by-relation"
    found = json.loads(run(*command, "--json", stdin=GOLD).stdout)
    las = found["las"]
    assert (las["second"], las["difference"]) == pytest.approx((1, 32 / len(words(GOLD))))
    assert 0 < las["low"] < las["difference"] < las["high"]
    assert found["uas"] == {"first": 1, "second": 1, "difference": 0, "low": 0, "high": 0}
    assert (found["relations"]["obj"]["recall"], found["second_relations"]["obj"]["recall"]) == (
        0,
        1,
    )
    rows = [line.split() for line in run(*command, stdin=GOLD).stdout.splitlines()]
    assert ["LAS", *(f"{100 * value:.2f}" for value in las.values())] in rows
    assert "the second has no more sentences" in refusal(*command, stdin=SENTENCES[0])


def test_kept_tags_are_written_and_steer_the_parser(parse):
    nouns = changed(GOLD, {UPOS: "NOUN", XPOS: "NN"})
    assert columns(parse(nouns, "--keep-tags"), UPOS, XPOS) == columns(nouns, UPOS, XPOS)
    unknown = changed(GOLD, {FORM: "blick"})
    assert analysis(parse(unknown, "--keep-tags")) == analysis(GOLD) != analysis(parse(unknown))


def test_lemmas_and_features_are_predicted_unless_kept_or_not_learned(parse):
    odd = changed(GOLD, {LEMMA: "odd", FEATS: "Case=Nom"})
    assert parse(odd) == GOLD
    assert columns(parse(odd, "--keep-tags"), LEMMA, FEATS) == columns(odd, LEMMA, FEATS)
    run("train", "-", "--preset", "fast", "-o", "m", stdin=changed(GOLD, {LEMMA: "_", FEATS: "_"}))
    assert run("parse", "m", stdin=odd).stdout == odd


def test_a_blank_tag_is_filled_in_beside_a_kept_one(parse):
    assert parse(changed(GOLD, {XPOS: "_"}), "--keep-tags") == GOLD


def test_foreign_or_absent_tags_cannot_be_kept(model):
    command = "parse", model, "--keep-tags", "-o", "out"
    assert "XPOS is from another tag set" in refusal(*command, stdin=changed(GOLD, {XPOS: "Nc"}))
    assert "no tags" in refusal(*command, stdin=changed(GOLD, {UPOS: "_", XPOS: "_"}))
    assert "no tags" in refusal(*command, "--text", stdin=STORY)


def test_running_text_is_split_as_the_treebank_is(model, parse):
    output = parse(STORY, "--text")
    scores = official(SENTENCES[2] + SENTENCES[29], output)
    assert scores["sentences"] == scores["words"] == scores["las"] == 1
    assert "3-4\tdoesn't\t" in output
    assert run("parse", model, saved("story.txt", STORY)).stdout == output


def test_each_line_may_be_one_sentence_and_its_tokens_may_be_given(model, parse):
    text = "The dog sees a cat. A cat doesn't sleep.\nthe dog\n"
    by_lines, by_tokens = parse(text, "--lines"), parse(text, "--tokens")
    for output in by_lines, by_tokens:
        assert re.findall(r"(?m)^# text = (.*)", output) == text.splitlines()
    assert ["n't"] in columns(by_lines, FORM)
    assert [form for (form,) in columns(by_tokens, FORM)] == text.split()
    long = saved("long", "dog\n" + "dog " * (MAX_SENTENCE_WORDS + 1))
    assert "long: line 2" in refusal("parse", model, long, "--tokens", "-o", "out")
    assert "--no-text" in run("parse", model, "--lines", "--no-text", code=2).stderr


def test_several_files_are_documents_with_distinct_ids(model):
    Path("other").mkdir()
    paths = saved("story.txt", STORY), "gold.conllu", saved("other/story.txt", STORY)
    output = run("parse", model, *paths).stdout
    assert len(set(re.findall(r"(?m)^# newdoc id = (.*)", output))) == 3
    assert len(set(re.findall(r"(?m)^# sent_id = (.*)", output))) == 2 + len(SENTENCES) + 2
    assert analysis(output) == [w for p in paths for w in analysis(run("parse", model, p).stdout)]
    assert "absent.txt" in refusal("parse", model, *paths, "absent.txt")
    assert "would overwrite" in refusal("parse", model, *paths, "-o", paths[-1])


def test_confidence_is_that_of_the_python_api(model, parse):
    output = parse(STORY, "--text", "--confidence")
    expected = hw4.parse(hw4.load(model), STORY).to_frame()
    for name, column in {"TagProb": "p_tag", "HeadProb": "p_head"}.items():
        written = [float(p) for p in re.findall(rf"{name}=([\d.]+)", output)]
        assert written == pytest.approx(expected[column].tolist(), abs=1e-3)
    assert "Prob=" not in parse(output)


def test_a_treebank_may_be_named_like_running_text(model):
    assert run("parse", model, saved("test.txt", GOLD), "--no-text").stdout == GOLD
    for columns in GOLD, "Dogs\tNNS\t2\nbark\tVBP\t0\n":
        assert "use --no-text" in refusal("parse", model, saved("test.txt", columns))


def test_running_text_in_place_of_columns_gets_a_hint(model):
    assert "use --text" in refusal("parse", model, stdin=STORY)
    for command in ("train", "-", "-o", "out"), ("evaluate", "gold.conllu", "-"):
        assert re.search("running text(?!.*--)", refusal(*command, stdin=STORY))


def test_running_text_loses_no_character(parse):
    text = (
        "# A <b>title</b>\r\n\r\nThe\tcafe\u0301 doesn't_cost 10\xa0000 €… 👩‍🔬 猫!\n_\n"
        + "z" * 500
    )
    output = parse(text, "--text")
    texts = re.findall(r"(?m)^# text = (.*)", output)
    assert "".join("".join(texts).split()) == "".join(text.split())
    assert "".join(form for (form,) in columns(output, FORM)) == "".join(text.split())
    assert official(output, output)["las"] == 1


def test_a_heading_ends_a_sentence_and_a_wrapped_line_does_not(parse):
    text = "A bird\nThe dog sees a cat. The bird sees a\ncafé. A cat sees a dog.\n"
    assert re.findall(r"(?m)^# text = (.*)", parse(text, "--text")) == [
        *("A bird", "The dog sees a cat.", "The bird sees a café.", "A cat sees a dog.")
    ]


def test_gzipped_files_are_read_and_written(model, parse):
    Path("gold.conllu.gz").write_bytes(gzip.compress(GOLD.encode()))
    Path("story.txt.gz").write_bytes(gzip.compress(STORY.encode()))
    run("train", "gold.conllu.gz", "--preset", "fast", "-o", "new.hw4")
    assert Path("new.hw4").read_bytes() == model.read_bytes()
    run("parse", model, "gold.conllu.gz", "-o", "out.gz")
    assert gzip.decompress(Path("out.gz").read_bytes()).decode() == GOLD
    assert json.loads(run("evaluate", "gold.conllu.gz", "out.gz", "--json").stdout) == PERFECT
    assert run("parse", model, "story.txt.gz").stdout == parse(STORY, "--text")


def test_a_long_sentence_parses_and_one_past_the_limit_is_refused(model, parse):
    output = parse("dog\tNN\t_\n" * 5_000)
    assert len(words(output)) == 5_000
    assert columns(output, HEAD).count(["0"]) == 1
    message = refusal("parse", model, stdin="dog\tNN\t_\n" * (MAX_SENTENCE_WORDS + 1))
    assert f"over {MAX_SENTENCE_WORDS:,} words" in message
    assert f"at most {MAX_SENTENCE_WORDS:,} words" in MANUAL.read_text("utf-8")


@pytest.mark.parametrize("preset", ["best", "fast", "homework"])
def test_one_sentence_is_a_treebank(preset):
    run("train", "-", "--preset", preset, "-o", "new.hw4", stdin=SENTENCES[1])
    output = run("parse", "new.hw4", "gold.conllu").stdout
    assert official(GOLD, output)["words"] == 1
    assert {tag for (tag,) in columns(output, XPOS)} <= {"DT", "NN", "VBZ", "."}


@pytest.mark.parametrize("preset", ["fast", "homework"])
@pytest.mark.parametrize("missing", [[UPOS], [XPOS], [UPOS, XPOS]], ids=["upos", "xpos", "both"])
def test_a_tag_column_that_the_treebank_lacks_stays_blank(preset, missing):
    treebank = changed(GOLD, dict.fromkeys(missing, "_"))
    run("train", "-", "--preset", preset, "-o", "new.hw4", stdin=treebank)
    output = run("parse", "new.hw4", "gold.conllu").stdout
    assert columns(output, UPOS, XPOS) == columns(treebank, UPOS, XPOS)
    assert official(treebank, output)["uas"] > 0.5


def test_dev_is_scored_on_standard_output_and_does_not_change_the_model(model):
    result = run("train", "gold.conllu", "--dev", "gold.conllu", "--preset", "fast", "-o", "new")
    scores = dict(map(str.split, result.stdout.splitlines()))
    assert [scores[name] for name in ("UPOS", "XPOS", "UAS", "LAS")] == ["100.00"] * 4
    assert Path("new").read_bytes() == model.read_bytes()


def test_a_dev_set_with_typeset_words_is_scored_as_its_plain_form():
    gold = Path("gold.conllu").read_text(encoding="utf-8")
    Path("curly.conllu").write_text(gold.replace("n't", "n’t"), encoding="utf-8")
    plain, curly = (
        run("train", "gold.conllu", "--dev", dev, "--preset", "fast", "-o", "new")
        for dev in ("gold.conllu", "curly.conllu")
    )
    assert (curly.exit_code, curly.stdout) == (0, plain.stdout)


def test_dev_s_own_lemmas_and_features_are_not_scored_as_the_model_s():
    treebank = changed(GOLD, {LEMMA: "_", FEATS: "_"})
    result = run(
        "train", "-", "--dev", "gold.conllu", "--preset", "fast", "-o", "m", stdin=treebank
    )
    assert result.stdout.split()[::2] == ["UPOS", "XPOS", "UAS", "LAS"]


def test_training_checks_its_data():
    assert "placeholders" in refusal("train", "-", "-o", "out", stdin=changed(GOLD, {HEAD: "0"}))
    result = run("train", "gold.conllu", "--dev", "gold.conllu", "--preset", "fast", "-o", "new")
    assert re.search("Warning: .* 40 of the 40 dev sentences", result.stderr)


def test_the_report_s_options_reach_the_build(monkeypatch):
    asked = {}
    monkeypatch.setattr("hw4.report.build.build", asked.update)
    run("report", "--treebank", "gold.conllu", "--settings", "mine.toml", "--encoder", "folder")
    assert asked.items() >= {"settings": Path("mine.toml"), "encoder": "folder"}.items()


def test_an_encoder_is_refused_where_it_has_no_use(model):
    assert "without an encoder" in refusal("parse", model, "gold.conllu", "--encoder", ".")
    command = "train", "gold.conllu", "--preset", "homework", "--encoder", ".", "-o", "out"
    assert "best and fast" in run(*command, code=1).stderr


@posix
def test_a_model_may_be_thrown_away_for_the_sake_of_its_scores():
    command = "train", "gold.conllu", "--dev", "gold.conllu", "--preset", "fast", "-o", os.devnull
    assert "LAS" in run(*command).stdout


def test_the_seed_changes_the_model(model):
    run("train", "gold.conllu", "--preset", "fast", "--seed", 1, "-o", "new.hw4")
    assert Path("new.hw4").read_bytes() != model.read_bytes()


def test_no_input_is_overwritten(model):
    shutil.copy(model, "model.hw4")
    shutil.copy("gold.conllu", "train.conllu")
    os.link("gold.conllu", "link.conllu")
    for command in [
        "parse model.hw4 gold.conllu -o gold.conllu",
        "parse model.hw4 gold.conllu -o link.conllu",
        "parse model.hw4 gold.conllu -o model.hw4",
        "train gold.conllu -o ./gold.conllu",
        "train train.conllu --dev gold.conllu -o gold.conllu",
        "train . -o train.conllu",
    ]:
        assert "would overwrite" in refusal(*command.split())


def test_the_manual_s_examples_run():
    Path("treebank").mkdir()
    for split in "train", "dev", "test":
        saved(f"treebank/{split}.conllu", GOLD)
    saved("story.txt", STORY)
    saved("sequel.txt", STORY)
    blocks = re.findall(r"(?s)```sh\n(.*?)```", MANUAL.read_text("utf-8"))
    examples = re.findall(r"(?m)^hw4 ((?:train|parse|evaluate) .*?)(?: < (\S+))?$", "".join(blocks))
    assert {example.split()[0] for example, _ in examples} == {"train", "parse", "evaluate"}
    for example, source in examples:
        arguments = shlex.split(example)
        result = run(*arguments, stdin=Path(source).read_bytes() if source else None)
        assert Path(arguments[-1]).stat().st_size if "-o" in arguments else result.stdout


@pytest.mark.parametrize("name", cli.main.commands)
def test_the_manual_covers_every_option(name):
    section = MANUAL.read_text("utf-8").split(f"\n## `hw4 {name}")[1].split("\n## ")[0]
    for option in cli.main.commands[name].params:
        if option.param_type_name == "option":
            assert re.search(f"[` ]{option.opts[0]}[` ]", section), option.name


def test_help_imports_no_numpy():
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], "--help"]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert "evaluate" in result.stdout
    assert "click" in result.stderr
    assert "numpy" not in result.stderr


@posix
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_ends_quietly(model, monkeypatch, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    command = [*PROGRAM, "parse", model, saved("long.conllu", GOLD * 100)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"# sent_id")
        process.stdout.close()
        assert without_notice(process.stderr.read().decode()) == ""
    assert process.returncode == 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_leaves_nothing_to_flush_at_exit(model, monkeypatch):
    with Path("/dev/full").open("w", encoding="utf-8") as full:
        monkeypatch.setattr("sys.stdout", full)
        with pytest.raises(click.ClickException, match="No space"):
            cli.main(["parse", str(model), saved("one", SENTENCES[0])], standalone_mode=False)
        assert full.closed


@posix
def test_sigterm_leaves_no_partial_output(model):
    command = [*PROGRAM, "parse", model, "-o", "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while not any(Path().glob(".out.*")):
            assert process.poll() is None
            time.sleep(0.02)
        process.terminate()
    assert process.returncode == 143
    assert [path.name for path in Path().iterdir()] == ["gold.conllu"]


@posix
@pytest.mark.parametrize(
    ("shell", "message"),
    [
        ('"$@" <&-', "<stdin> is closed"),
        ('"$@" gold.conllu >&-', "<stdout> is closed"),
        ('ulimit -f 1; "$@" gold.conllu -o out', "out: File too large"),
    ],
)
def test_what_the_shell_forbids_is_named(model, shell, message):
    done = subprocess.run(["sh", "-c", shell, "sh", *PROGRAM, "parse", model], capture_output=True)
    assert (done.returncode, without_notice(done.stderr.decode())) == (1, f"Error: {message}\n")
    assert [path.name for path in Path().iterdir()] == ["gold.conllu"]


@posix
def test_ctrl_c_leaves_no_partial_model():
    command = [*PROGRAM, "train", saved("gold.conllu", GOLD * 500), "-o", saved("old.hw4", "old")]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        # Tests that run in the background would pass on their deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any(line.startswith(b"Training") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        errors = process.stderr.read().decode()
    assert process.returncode == 130
    assert errors.endswith("Interrupted.\n")
    assert "Traceback" not in errors
    assert sorted(path.name for path in Path().iterdir()) == ["gold.conllu", "old.hw4"]
    assert Path("old.hw4").read_text("utf-8") == "old"


def test_ctrl_c_while_saving_leaves_no_partial_model(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("zipfile.ZipFile.writestr", interrupt)
    run("train", "gold.conllu", "--preset", "fast", "-o", "new.hw4", code=130)
    assert [path.name for path in Path().iterdir()] == ["gold.conllu"]
