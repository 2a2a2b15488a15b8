import gzip
import io
import re
import subprocess
import sys
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from udtools import udeval

from hw4 import treebanks
from hw4.corpora import conllu, sentences
from hw4.corpora.corpus import MAX_SENTENCE_WORDS, NO_HEAD, Column, Corpus
from hw4.system import files
from hw4.system.errors import Hw4Error

fuzz = settings(max_examples=300, derandomize=True, deadline=None, database=None)


def line(node, head=0, form="w", rest="_\t_"):
    return f"{node}\t{form}\t_\tX\tx\t_\t{head}\tdep\t{rest}\n"


def strings(corpus, name):
    return corpus.column(name).strings().tolist()


def official(data, **options):
    return udeval.load_conllu(io.StringIO(data.decode()), "test", options)


def outcome(data):
    try:
        return conllu.dumps(conllu.loads(data))
    except Hw4Error:
        return None


def test_clean_file(inputs):
    corpus = conllu.read(inputs / "clean.conllu")
    assert corpus.offsets.tolist() == [0, 4, 6]
    assert strings(corpus, "form") == ["The", "café", "closed", ".", "Birds", "sing"]
    assert strings(corpus, "upos") == ["DET", "NOUN", "VERB", "PUNCT", "NOUN", "VERB"]
    assert strings(corpus, "xpos") == ["DT", "NN", "VBD", ".", "NNS", "VBP"]
    assert strings(corpus, "label") == ["det", "nsubj", "root", "punct", "nsubj", "root"]
    assert corpus.heads.tolist() == [2, 3, 0, 3, 2, 0]


@pytest.mark.parametrize("name", ["clean", "odd-words", "ranges-and-empty-nodes", "unannotated"])
def test_read_then_written_gives_the_same_bytes(inputs, name):
    path = inputs / f"{name}.conllu"
    assert conllu.dumps(conllu.read(path)) == path.read_bytes()


@pytest.mark.parametrize("name", ["windows", "blank-lines"])
def test_untidy_files_read_as_clean(inputs, name, monkeypatch):
    path, clean = inputs / f"{name}.conllu", (inputs / "clean.conllu").read_bytes()
    assert conllu.dumps(conllu.read(path)) == clean
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes()), "utf-8"))
    assert conllu.dumps(conllu.read("-")) == clean
    assert not sys.stdin.closed


@pytest.mark.parametrize(
    ("old", "new"),
    [(b"\n\n", b"\n"), (b"\n", b"\r"), (b"\n\n", b"\n\t\t\t\n"), (b"= 2\n", b"= 2\n\n")],
)
def test_other_ways_to_end_lines_and_sentences(inputs, old, new):
    clean = (inputs / "clean.conllu").read_bytes()
    assert outcome(clean.replace(old, new)) == clean


def test_a_sentence_without_its_blank_line_may_open_with_a_range():
    text = line(1) + line("1-2", "_") + line(1) + line(2, 1)
    assert conllu.loads(text).lengths.tolist() == [1, 2]


def test_word_tag_head(inputs):
    corpus = conllu.read(inputs / "word-tag-head.dp")
    assert strings(corpus, "form") == ["#", "5", "won", "Birds", "sing"]
    assert strings(corpus, "xpos") == ["#", "CD", "VBD", "NNS", "VBP"]
    assert corpus.heads.tolist() == [2, 3, 0, 2, 0]
    assert conllu.dumps(corpus[1]) == (
        b"1\tBirds\t_\t_\tNNS\t_\t2\t_\t_\t_\n2\tsing\t_\t_\tVBP\t_\t0\t_\t_\t_\n\n"
    )
    assert len(official(conllu.dumps(corpus, parsed=True)).words) == 5
    assert strings(conllu.loads("# note\nGo\tVB\t0\troot\n"), "label") == ["root"]


def test_conll_x(inputs):
    assert conllu.read(inputs / "conll-x.conll").heads.tolist() == [0, 0]
    expected = (line(1) + "\n").encode()
    assert outcome(line(1, rest="0\tROOT")) == expected
    assert outcome(line(1).replace("\t_\t_\n", "\n")) == expected


def test_odd_words_are_kept_exactly(inputs):
    forms = strings(conllu.read(inputs / "odd-words.conllu"), "form")
    assert forms == ["#", "_", "NA", '"', "10 000", "a\u2028b", "<b>$x$"]
    assert strings(conllu.loads(line(1, form="e\u0301")), "form") == ["e\u0301"]


def test_unannotated_and_empty_files(inputs):
    assert conllu.read(inputs / "unannotated.conllu").heads.tolist() == [NO_HEAD, NO_HEAD]
    assert [outcome(text) for text in ("", "\n \n", "# only a comment")] == [b""] * 3


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("bad-columns", "4: .*expected 10 columns.* found 7"),
        ("bad-head", "3: the head 9 is outside"),
        ("bad-cycle", "3: .*cycle"),
        ("bad-latin1", "2: .*not UTF-8 .byte 0xE9"),
        ("spaces-for-tabs", "3: it has spaces for tabs.* separated by tabs"),
        ("missing", " No such file"),
    ],
)
def test_bad_files(inputs, name, message):
    with pytest.raises(Hw4Error, match=f"{name}.conllu:{message}"):
        conllu.read(inputs / f"{name}.conllu")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (line(1) + line(3), "2: expected word 2, found the ID '3'"),
        (line(1) + "\n" + line(2), "3: expected word 1"),
        (line("one"), "1: expected word 1"),
        (line("1-3") + line(1) + line(2, 1), "1: .*not there"),
        (line("0.1"), "1: .*not there"),
        (line(1, "-1"), "1: the head '-1'"),
        (line(1, "9" * 30), "1: the head '999"),
        (line(1) + line(2, "_"), "2: this word has no head"),
        (line(1) + line(2, 3) + line(3, 3), "3: .*cycle"),
        (line(1, form=""), "1: the word is empty"),
        (line(1) + "\nGo\tVB\t0\n", "3: .*expected 10 columns.* found 3"),
        (line(1).encode("utf-16"), "1: .*not UTF-8"),
        (line(1).encode("utf-16-le"), "1: .*not UTF-8"),
    ],
)
def test_mistakes_are_named_with_their_line(data, message):
    with pytest.raises(Hw4Error, match=f"^<text>:{message}"):
        conllu.loads(data)


def test_the_longest_sentence_and_one_word_more():
    chain = "".join(f"w\tx\t{head}\n" for head in range(MAX_SENTENCE_WORDS))
    assert conllu.loads(chain).size == MAX_SENTENCE_WORDS
    with pytest.raises(Hw4Error, match=":1: this sentence has over 20,000 words"):
        conllu.loads(chain + "w\tx\t1\n")


@pytest.mark.parametrize("unit", [b"w\tx\t0\n", b"w", b"# comment\n"])
def test_an_endless_sentence_is_refused_early(unit, monkeypatch):
    monkeypatch.setattr(sentences, "BATCH_BYTES", 100_000)
    monkeypatch.setattr(sentences, "MAX_SENTENCE_BYTES", 300_000)
    source = io.BytesIO(unit * 1_000_000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(source, "utf-8"))
    with pytest.raises(Hw4Error, match=r"<stdin>:1: .*sentence"):
        conllu.read("-")
    assert source.tell() < 500_000


def test_batches_hold_whole_sentences_and_count_lines(inputs, tmp_path, monkeypatch):
    monkeypatch.setattr(sentences, "BATCH_BYTES", 101)
    monkeypatch.setattr(files, "PIECE_CHARACTERS", 37)
    clean, path = (inputs / "clean.conllu").read_bytes(), tmp_path / "long.conllu"
    path.write_bytes((inputs / "windows.conllu").read_bytes() + clean * 9)
    batches = list(conllu.stream(path))
    assert len(batches) > 10
    assert b"".join(map(conllu.dumps, batches)) == clean * 10
    for name, number in ("bad-head", 123), ("bad-latin1", 122):
        with pytest.raises(Hw4Error, match=f":{number}: "):
            conllu.loads(clean * 10 + (inputs / f"{name}.conllu").read_bytes())


def test_gzip(inputs, tmp_path):
    corpus, path = conllu.read(inputs / "clean.conllu"), tmp_path / "out.conllu.gz"
    conllu.write(corpus, path)
    assert gzip.decompress(path.read_bytes()) == (inputs / "clean.conllu").read_bytes()
    assert conllu.read(path).blocks == corpus.blocks
    for damaged in path.read_bytes()[:-12], b"plain text":
        path.write_bytes(damaged)
        with pytest.raises(Hw4Error, match="truncated, damaged or not a gzip"):
            conllu.read(path)


def test_a_stream_may_be_written_over_its_own_file_and_a_bad_one_writes_nothing(inputs, tmp_path):
    path = tmp_path / "in.conllu"
    path.write_bytes((inputs / "windows.conllu").read_bytes())
    conllu.write(conllu.stream(path), path)
    assert path.read_bytes() == (inputs / "clean.conllu").read_bytes()
    with pytest.raises(Hw4Error):
        conllu.write(conllu.stream(inputs / "bad-head.conllu"), tmp_path / "out.conllu")
    assert list(tmp_path.iterdir()) == [path]


def test_parser_output_keeps_comments_and_ranges_and_drops_the_old_graph(inputs):
    gold = conllu.read(inputs / "ranges-and-empty-nodes.conllu")
    tags = {name: Column.of([value] * 6) for name, value in [("upos", "Ü"), ("label", "_")]}
    data = conllu.dumps(replace(gold, heads=np.arange(6)).with_columns(**tags), parsed=True)
    lines = data.decode().split("\n")
    assert lines[:5] == [
        "# sent_id = 4",
        "# text = I don't, Kim does",
        "1\tI\t_\tÜ\tPRP\t_\t0\t_\t_\t_",
        "2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No",
        "2\tdo\t_\tÜ\tVBP\t_\t1\t_\t_\t_",
    ]
    assert lines[-3:] == ["6\tdoes\t_\tÜ\tVBZ\t_\t5\t_\t_\t_", "", ""]
    assert len(official(data, no_empty_nodes=True).words) == 6


@pytest.mark.parametrize("form", ["a\tb", "a\nb", ""])
def test_a_word_that_would_break_the_file_is_refused(form):
    with pytest.raises(Hw4Error, match="cannot be written"):
        conllu.dumps(Corpus.of([[form]]))


def test_comments(inputs):
    corpus = conllu.concatenate(
        conllu.read(inputs / name) for name in ["odd-words.conllu", "word-tag-head.dp"]
    )
    assert conllu.comments(corpus, "text") == ['# _ NA " 10 000 a\u2028b <b>$x$', None, None]
    assert conllu.comments(corpus, "newpar") == ["", None, None]
    assert conllu.comments(corpus, "sent") == [None] * 3
    assert conllu.comments(Corpus.of([["Go"]]), "text") == [None]
    assert conllu.comments(conllu.loads("#\xa0text\xa0=\xa0w\t\n" + line(1)), "text") == ["w"]


def test_concatenation_keeps_probabilities():
    one = replace(Corpus.of([["a", "b"]]), probabilities={"tag": np.array([0.5, 0.25])})
    two = replace(Corpus.of([["b"]]), probabilities={"tag": np.array([1.0])})
    both = conllu.concatenate([one, Corpus.of([]), two])
    assert (strings(both, "form"), both.offsets.tolist()) == (["a", "b", "b"], [0, 2, 3])
    assert both.probabilities["tag"].tolist() == [0.5, 0.25, 1.0]


def test_ewt_agrees_with_a_plain_reading(ewt):
    data = treebanks.EWT.on_disk()[0].read_bytes()
    rows = [row.split("\t") for row in re.findall(r"^\d+\t.*", data.decode(), re.MULTILINE)]
    for name, index in {"form": 1, "upos": 3, "xpos": 4, "label": 7}.items():
        assert strings(ewt.train, name) == [row[index] for row in rows]
    assert ewt.train.heads.tolist() == [int(row[6]) for row in rows]
    assert conllu.dumps(ewt.train) == data


def test_reading_needs_no_slow_import():
    code = "import sys, hw4.scores, hw4.treebanks; print({'pandas', 'pooch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], encoding="utf-8") == "set()\n"


@fuzz
@given(st.lists(st.integers(0, 6), min_size=6, max_size=6))
def test_exactly_the_heads_that_lead_to_root_are_accepted(heads):
    reached = set(range(1, 7))
    for _ in heads:
        reached = {heads[word - 1] for word in reached} - {0}
    text = "".join(line(word, head) for word, head in enumerate(heads, 1))
    assert (outcome(text) is None) == bool(reached)


PIECES = [b"\t", b"\n", b"\r", b" ", b"#", b"_", b"-", b".", b"0", b"1", b"2", b"\xc2\xa0", b""]
EDITS = st.tuples(st.integers(0, 700), st.integers(0, 3), st.sampled_from(PIECES) | st.binary())


@fuzz
@given(st.data(), st.lists(EDITS, max_size=3), st.integers(20, 200))
def test_damage_gives_a_result_or_our_error_whatever_the_batches(inputs, choices, edits, batch):
    data = choices.draw(st.sampled_from(sorted(inputs.rglob("[!.]*.*")))).read_bytes() * 2
    for place, removed, added in edits:
        place %= len(data)
        data = data[:place] + added + data[place + removed :]
    written = outcome(data)
    with (
        mock.patch.object(sentences, "BATCH_BYTES", batch),
        mock.patch.object(files, "PIECE_CHARACTERS", batch // 2),
    ):
        assert outcome(data) == written
    if written is not None:
        assert outcome(written) == written
        parsed = conllu.loads(conllu.dumps(conllu.loads(data), parsed=True))
        assert strings(parsed, "form") == strings(conllu.loads(data), "form")


def without_comments(corpus):
    return conllu.loads(re.sub(rb"(?m)^#.*\n", b"", conllu.dumps(corpus)))


def validated(path):
    code = "import sys; from udtools.cli import main; sys.exit(main())"
    options = ["--lang", "ud", "--level", "2", str(path)]
    result = subprocess.run([sys.executable, "-c", code, *options], capture_output=True)
    return result.returncode == 0 or result.stderr.decode(errors="replace")


def test_parsed_sentences_get_ids_across_batches_and_their_text(inputs, tmp_path):
    names = ["clean.conllu", "ranges-and-empty-nodes.conllu", "sheets/clean.conllu"]
    gold = [conllu.read(inputs / name) for name in names]
    conllu.write(map(without_comments, gold), tmp_path / "out", parsed=True)
    written = conllu.read(tmp_path / "out")
    assert conllu.comments(written, "sent_id") == list("12345")
    assert conllu.comments(written, "text") == conllu.comments(conllu.concatenate(gold), "text")
    assert validated(tmp_path / "out") is True
    assert conllu.dumps(Corpus.of([["Go", "!"]]), parsed=True).startswith(
        b"# sent_id = 1\n# text = Go !\n1\tGo\t"
    )


def test_the_text_that_we_write_for_ewt_is_its_own(ewt):
    written = conllu.loads(conllu.dumps(without_comments(ewt.dev), parsed=True))
    texts = [[text.split() for text in conllu.comments(c, "text")] for c in (written, ewt.dev)]
    assert texts[0] == texts[1]


def test_several_files_become_documents_with_distinct_ids(inputs, tmp_path):
    clean = conllu.read(inputs / "clean.conllu")
    glued = conllu.loads("# newdoc id = own\n" + line(1, rest="_\tA=b|SpaceAfter=No"))
    glued = glued.with_columns(label=Column.of(["root"]))
    sources = [
        ("a/my story.conllu.gz", [clean[0], clean[1]]),
        ("empty", []),
        ("glued.conllu", [glued]),
        ("b/my story.txt", [without_comments(clean[0]), without_comments(clean[1])]),
    ]
    conllu.write(conllu.documents(sources), tmp_path / "out", parsed=True)
    written = conllu.read(tmp_path / "out")
    assert conllu.comments(written, "newdoc id") == ["my-story", None, "own", "my-story~2", None]
    ids = ["my-story:1", "my-story:2", "glued:1", "my-story~2:1", "my-story~2:2"]
    assert conllu.comments(written, "sent_id") == ids
    assert written.blocks[2].endswith(b"\tA=b\n")
    assert validated(tmp_path / "out") is True


def test_confidence_joins_the_rest_of_misc_and_replaces_what_is_stale():
    old = ["_", "SpaceAfter=No|HeadProb=0.1|A=b", "TagProb=0.2"]
    corpus = conllu.loads("".join(line(n + 1, n, rest=f"_\t{m}") for n, m in enumerate(old)))
    chances = {"tag": np.array([1, 0.5, 0.0004]), "head": np.array([0.25, 0.9876, 0])}

    def misc(probabilities, confidence):
        sure = replace(corpus, probabilities=probabilities)
        return re.findall(
            r"\t([^\t\n]*)\n", conllu.dumps(sure, parsed=True, confidence=confidence).decode()
        )

    assert misc(chances, True) == [
        "TagProb=1.000|HeadProb=0.250",
        "SpaceAfter=No|A=b|TagProb=0.500|HeadProb=0.988",
        "TagProb=0.000|HeadProb=0.000",
    ]
    assert misc({"head": chances["head"]}, True)[::2] == ["HeadProb=0.250", "HeadProb=0.000"]
    assert misc(chances, False) == ["_", "SpaceAfter=No|A=b", "_"]
