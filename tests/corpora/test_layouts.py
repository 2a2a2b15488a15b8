import csv
import io
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hw4.corpora import conllu, layouts, sentences
from hw4.corpora.corpus import Corpus
from hw4.system.errors import Hw4Error

DOGS = "1\tDogs\t_\t_\t_\t_\t2\tnsubj\t_\t_\n2\tbark\t_\t_\t_\t_\t0\troot\t_\t_\n\n"
PLAIN = "Dogs\t_\t2\tnsubj\nbark\t_\t0\troot\n"


def tidied(text):
    return conllu.dumps(conllu.loads(text)).decode()


@pytest.fixture(params=[50, sentences.BATCH_BYTES])
def any_batches(request, monkeypatch):
    monkeypatch.setattr(sentences, "BATCH_BYTES", request.param)
    monkeypatch.setattr(conllu.files, "PIECE_CHARACTERS", 30)


@pytest.mark.parametrize(
    ("name", "copies"),
    [
        ("quoted.tsv", 1),
        ("quoted.txt", 1),
        ("quoted-no-comments.tsv", 1),
        ("header.tsv", 1),
        ("trailing-tab.conllu", 1),
        ("joined-boms.conllu", 2),
    ],
)
def test_a_sheet_gives_the_clean_file(inputs, any_batches, name, copies):
    clean = (inputs / "sheets" / "clean.conllu").read_bytes().splitlines(keepends=True)
    expected = [line for line in clean if not ("no-comments" in name and line.startswith(b"#"))]
    assert conllu.dumps(conllu.read(inputs / "sheets" / name)) == b"".join(expected) * copies


def test_a_title_is_not_a_sentence(inputs, any_batches):
    corpus = conllu.read(inputs / "sheets" / "title-row.tsv")
    assert conllu.words_of(corpus) == [["Dogs", "bark", "loudly"], ["Cats", "sleep"]]


@pytest.mark.parametrize(
    "text",
    [
        "Homework 4\nby Kim\n" + DOGS,
        "Nr\tWort\tLemma\tWortart\tSTTS\tMerkmale\tKopf\tRelation\tKanten\tRest\n" + DOGS,
        "Homework 4\t\t\t\n\t\t\t\n" + PLAIN,
        "My trees\nword\ttag\thead\tlabel\n" + PLAIN,
        "#ID\tFORM\tHEAD\tDEPREL\n1\tDogs\t2\tnsubj\n2\tbark\t0\troot\n",
        "Head\tWord\tDeprel\n2\tDogs\tnsubj\n0\tbark\troot\n",
        "# global.columns = FORM DEPREL HEAD\nDogs\tnsubj\t2\nbark\troot\t0\n",
        DOGS.replace("_", ""),
        DOGS.replace("\t", " \t "),
    ],
)
def test_titles_headers_empty_cells_and_padding(any_batches, text):
    assert tidied(text) == DOGS


def test_global_columns_are_obeyed(inputs, any_batches):
    assert conllu.dumps(conllu.read(inputs / "formats" / "four-columns.conllup")).decode() == DOGS
    usual = f"# global.columns = {' '.join(layouts.CONLLU)}\n"
    assert tidied(usual + DOGS) == usual + DOGS
    swapped = usual.replace("FORM LEMMA", "LEMMA FORM") + DOGS.replace("\t_\t_\t_", "\tw\t_\t_")
    assert conllu.words_of(conllu.loads(DOGS + swapped)) == [["Dogs", "bark"], ["w", "w"]]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("eleven-columns.conllup", "CoNLL-U Plus.*PARSEME:MWE"),
        ("conll-2009.conll", "CoNLL-2009"),
        ("penn.mrg", "Penn Treebank"),
    ],
)
def test_other_formats_are_named(inputs, name, message):
    with pytest.raises(Hw4Error, match=f"{name}:1: .*{message}"):
        conllu.read(inputs / "formats" / name)


def test_right_to_left_words_keep_their_order(inputs):
    path = inputs / "formats" / "right-to-left.conllu"
    assert conllu.dumps(conllu.read(path)) == path.read_bytes()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DOGS.replace("\t", ","), "1: .*commas"),
        ("Title\n" + DOGS.replace("\t", ";"), "2: .*semicolons"),
        ("Dogs NNS 2\nbark VBP 0\n\n" + PLAIN, "1: .*spaces"),
        ("Dogs\n" + PLAIN, "1: expected 4 columns"),
        ("Dogs\tNNS\t2.0\nbark\tVBP\t0.0\n", "1: the head '2.0'"),
        ("Wort\tTag\tKopf\n" + PLAIN, "1: the head 'Kopf'"),
        ('"\t``\t2\nGo\tVB\t0\n"\n', "3: .*has a spreadsheet joined"),
        (DOGS + "Total\t2\n", "4: expected 10 columns.* found 2 in 'Total"),
        ("Dogs\tNNS\nbark\tVBP\n", "1: expected .* found 2"),
        (DOGS.replace("_\n", "_\tnote\n"), "1: expected 10 columns.* found 11"),
        ("word\ttag\thead\tnotes\n" + PLAIN, "1: this is a header.*'NOTES'"),
        ("# global.columns = ID LEMMA\n1\tdog\n", "1: this is CoNLL-U Plus.*no FORM"),
        ('<?xml version="1.0"?>\n<s/>\n', "1: .*XML"),
        ('[\n {"form": "Dogs"}\n]\n', "1: .*JSON"),
    ],
)
def test_a_refusal_names_the_cause(text, message):
    with pytest.raises(Hw4Error, match=f"^<text>:{message}") as caught:
        conllu.loads(text)
    assert not isinstance(caught.value, layouts.RunningTextError)


@pytest.mark.parametrize(
    "text",
    [
        "Dogs bark.",
        "Dogs bark.\n" * 50,
        "(Dogs bark.)\n",
        "# Notes\n\n1 in 5 dogs barks at the moon every night.\n",
        '"Yes," he said.\n',
        "Chapter 1\n\nIt was 1,000,000 years ago.\n",
    ],
)
def test_running_text_is_known_as_such_and_no_option_is_named(text):
    assert not layouts.holds_columns(text)
    with pytest.raises(layouts.RunningTextError, match=r"this seems to be running text$"):
        conllu.loads(text)


def test_columns_are_known_as_such_but_indented_prose_is_not(inputs):
    paths = [*inputs.glob("sheets/*"), *inputs.glob("formats/*.conll*"), *inputs.glob("*.dp")]
    assert [p.name for p in paths if not layouts.holds_columns(p.read_text("utf-8"))] == []
    assert not layouts.holds_columns("\t\tDogs bark.\nName:\tKim\tLee\n")


@pytest.mark.parametrize("forms", [['"yes"'], ['""', "a"], ['"', '"loans,_credits"']])
def test_quotes_that_no_spreadsheet_wrote_are_kept(forms):
    assert conllu.words_of(conllu.loads(conllu.dumps(Corpus.of([forms])))) == [forms]


def test_a_quotation_mark_that_a_spreadsheet_took_for_quoting(inputs, any_batches):
    clean = (inputs / "sheets" / "quoted-no-comments.tsv").read_text("utf-8")
    saved = clean.replace('""""', '"').replace("\t,", '\t","')
    assert tidied(saved) == tidied(clean)


def test_a_sentences_text_tells_whose_the_quotes_are(inputs):
    clean = (inputs / "sheets" / "clean.conllu").read_text("utf-8")
    assert tidied(clean.replace('\t"', '\t""""')) == clean
    written = conllu.dumps(Corpus.of([['""""', '"a,b"']]), parsed=True).decode()
    assert tidied(written) == written


def test_once_a_file_is_known_to_be_quoted_so_is_every_cell():
    corpus = conllu.loads('","\t","\t0\n"a,b"\tNN\t1\n#b\tNN\t1\n')
    assert conllu.words_of(corpus) == [[",", "a,b", "#b"]]


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.text("a\"#,;'1_", min_size=1, max_size=4), min_size=1, max_size=4),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(10, 12),
)
def test_whatever_the_csv_module_writes_is_read_back(forms, quoting, width):
    clean, sheet = conllu.dumps(Corpus.of([forms] * 2), parsed=True).decode(), io.StringIO()
    rows = [(line.split("\t") + [""] * width)[:width] for line in clean.splitlines()]
    csv.writer(sheet, "excel-tab", quoting=quoting).writerows(rows)
    assert tidied(sheet.getvalue()) == clean


def test_memory_does_not_grow_with_blank_lines(monkeypatch):
    monkeypatch.setattr(sentences, "BATCH_BYTES", 20_000)
    assert tidied(DOGS) == DOGS  # compiles first
    data = DOGS.encode() + b"\n" * 4_000_000 + DOGS.encode()
    tracemalloc.start()
    try:
        assert len(conllu.loads(data)) == 2
        assert tracemalloc.get_traced_memory()[1] < len(data)
    finally:
        tracemalloc.stop()
