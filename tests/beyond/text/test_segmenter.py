import io
import subprocess
import sys
import textwrap
import tracemalloc
import unicodedata
from dataclasses import replace
from itertools import islice, pairwise, product, repeat

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from udtools import udeval

from hw4.beyond.text import layout, segmenter
from hw4.beyond.text.segmenter import train
from hw4.beyond.text.surface import raw_text
from hw4.corpora import conllu
from hw4.corpora.corpus import Corpus
from hw4.system.errors import Hw4Error

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
AWKWARD = [
    *" \n\r\t\f\xa0\u2028\u200b\u200d\ufeff\x01\x1c\u0301#_.,'é한字👍🏽",
    "\n\n",
    "Ana",
    "dél",
]
texts = st.lists(
    st.sampled_from(AWKWARD) | st.characters(codec="utf-8", min_codepoint=1), max_size=40
).map("".join)


def words(corpus):
    return [sentence.column("form").strings().tolist() for sentence in corpus]


def visible(text):
    """All but white space, controls, and the hyphens that a line break may take with it."""
    return "".join(c for c in "".join(text).replace("-", "") if c.isprintable() and c != " ")


def official(corpus):
    flat = replace(corpus, heads=(corpus.positions > 1).astype(np.int32))
    return udeval.load_conllu(io.StringIO(conllu.dumps(flat, parsed=True).decode()), "test", {})


def f1(gold, system):
    scores = udeval.evaluate(official(gold), official(system))
    return scores["Words"].f1, scores["Sentences"].f1


@pytest.fixture(scope="module")
def turkish(twt):
    return train(twt.train[:800])


def test_writes_comments_ranges_and_spacing(invented):
    corpus = invented.segment("  Dr. Bo, ve dél  río\xa0sur. Cy's da un sol.\r\n\r\nDél\n")
    assert conllu.dumps(corpus).decode().replace("\t_", "").split("\n\n") == [
        "# newpar\n# sent_id = 1\n# text = Dr. Bo, ve dél río sur.\n1\tDr.\n2\tBo\tSpaceAfter=No\n"
        "3\t,\n4\tve\n5-6\tdél\n5\tdé\n6\tel\n7\trío sur\tSpaceAfter=No\n8\t.",
        "# sent_id = 2\n# text = Cy's da un sol.\n1-2\tCy's\n1\tCy\n2\t's\n3\tda\n4\tun\n"
        "5\tsol\tSpaceAfter=No\n6\t.",
        "# newpar\n# sent_id = 3\n# text = Dél\n1-2\tDél\n1\tDé\n2\tel",
        "",
    ]


def test_english_by_the_official_scorer(english, ewt):
    word_f1, sentence_f1 = f1(ewt.dev[:600], english.segment(raw_text(ewt.dev[:600])))
    assert word_f1 > 0.99 and sentence_f1 > 0.85


def test_pieces_of_words_by_the_official_scorer(turkish, twt):
    assert min(f1(twt.dev, turkish.segment(raw_text(twt.dev)))) > 0.88


def test_a_script_without_spaces(treebank):
    parts = ["我们", "他", "学生"], ["喜欢", "看"], ["音乐", "书", "电影"]
    corpus = treebank(*["~".join(choice) + "~。" for choice in product(*parts)] * 3)
    found = train(corpus).segment("学生看电影。他喜欢书。")
    assert words(found) == [["学生", "看", "电影", "。"], ["他", "喜欢", "书", "。"]]


@pytest.mark.parametrize("forms", [["Go"], ["Go", "home"], ["Yes", ",", "go", "home", "."]])
def test_punctuation_comes_off_though_the_treebank_shows_no_spacing(forms):
    found = train(Corpus.of([forms])).segment("Hello, world.")
    assert words(found) == [["Hello", ",", "world", "."]]


@pytest.mark.parametrize("forms", [[], [["."]], [[" "]], [["\u0301", "_", "a b"]]])
def test_any_treebank_will_do(forms):
    assert (
        "".join(train(Corpus.of(forms)).segment("Go on.").column("form").strings()).count("o") == 2
    )


def test_the_text_comment_gives_the_spacing():
    nodes = "".join(f"{n}\t{form}" + "\t_" * 8 + "\n" for n, form in enumerate("a-b", 1))
    corpus = conllu.loads(f"# text = a- b\n{nodes}\n# text = a-b\n{nodes}\n# newpar\n{nodes}")
    assert raw_text(corpus) == "a- b a-b\n\na - b\n\n"


def test_only_full_lines_run_on(invented):
    text = "Ana ve un sol da un sol ve un sol da un sol. " * 9
    wrapped = invented.segment(textwrap.fill(text, 60))
    assert wrapped.blocks == invented.segment(text).blocks
    lines = ["Ana ve", "Ana ve" + " un sol" * 9, "Ana da", "Ana"]
    assert conllu.comments(invented.segment("\n".join(lines)), "text") == lines


@pytest.mark.parametrize("text", ["", " \n\n\t\u2028"])
def test_no_text_gives_no_sentences(invented, text):
    assert len(invented.segment(text)) == 0


def test_half_a_character_is_refused(invented):
    with pytest.raises(Hw4Error, match="not a character"):
        invented.segment("a\ud800")


@pytest.mark.parametrize("piece", ["sol ", "a", "\u0301", "-"])
def test_endless_text_still_gives_sentences(invented, monkeypatch, piece):
    monkeypatch.setattr(segmenter, "LONGEST_SENTENCE", 20)
    monkeypatch.setattr(layout, "WINDOW", 5_000)
    pieces = repeat(piece * 100, 1_000)
    assert all(batch.lengths.max() <= 20 for batch in islice(invented.stream(pieces), 2))
    assert next(pieces)


@quick
@given(texts, st.integers(1, 60), st.booleans())
@example("a\r\nb\r\n\r\nc", 1, False)
def test_output_reads_back_and_loses_nothing(invented, turkish, text, window, by_letter):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layout, "WINDOW", window)
        corpus = (turkish if by_letter else invented).segment(text)
    assert words(conllu.loads(conllu.dumps(corpus))) == words(corpus)
    assert visible(official(corpus).characters) == visible(text)
    assert visible("".join(conllu.comments(corpus, "text"))) == visible(text)
    assert all(visible(form) for form in corpus.column("form").strings() if set(form) <= {*AWKWARD})
    assert conllu.comments(corpus, "sent_id") == [str(n + 1) for n in range(len(corpus))]


@quick
@given(texts, st.lists(st.integers(0, 60)), st.integers(5, 60))
def test_chunks_do_not_matter(invented, text, cuts, window):
    pieces = [text[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layout, "WINDOW", window)
        assert conllu.concatenate(invented.stream(pieces)).blocks == invented.segment(text).blocks


@quick
@given(texts, st.booleans())
def test_accents_may_be_composed_or_not(invented, turkish, text, by_letter):
    segment = (turkish if by_letter else invented).segment
    composed, decomposed = (segment(unicodedata.normalize(form, text)) for form in ("NFC", "NFD"))
    assert conllu.dumps(composed).decode() == unicodedata.normalize(
        "NFC", conllu.dumps(decomposed).decode()
    )


def test_wrapping_does_not_depend_on_how_accents_are_encoded(invented):
    text = textwrap.fill("Ana ve un " + "éé " * 200, 100)
    decomposed = invented.segment(unicodedata.normalize("NFD", text))
    assert decomposed.lengths.tolist() == invented.segment(text).lengths.tolist()


def test_threads_do_not_matter(turkish, twt, monkeypatch):
    text, found = raw_text(twt.dev[:100]), []
    for threads in "13":
        monkeypatch.setenv("HW4_THREADS", threads)
        found.append(turkish.segment(text).blocks)
    assert found[0] == found[1]


def test_importing_is_light():
    code = "import sys, hw4.beyond.text.segmenter\n"
    code += "assert not {'pandas', 'scipy.sparse'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_each_line_is_one_sentence_and_keeps_its_number(invented):
    corpus = invented.segment("Ana ve un sol. Ana da\u2028dél sol.\r\n\n \nAna ve\nun sol", "lines")
    assert conllu.comments(corpus, "sent_id") == ["1", "4", "5"]
    assert " ".join(words(corpus)[0]) == "Ana ve un sol . Ana da dé el sol ."


def test_given_tokens_are_kept(invented):
    assert words(invented.segment("Cy's dél\tsol. -X-\nrío sur", "tokens")) == [
        ["Cy's", "dél", "sol.", "-X-"],
        ["río", "sur"],
    ]


def test_a_line_that_is_too_long_is_refused_by_its_number(invented):
    for line in ["sol " * 20_001, "a" * 900_000]:
        with pytest.raises(Hw4Error, match="line 3 is too long"):
            invented.segment(f"Ana\n\n{line}\nAna", "tokens")


@quick
@given(st.lists(texts, max_size=5), st.sampled_from(["lines", "tokens"]), st.integers(70, 200))
def test_lines_stay_aligned(invented, lines, mode, window):
    lines = [f"x{line}".replace("\r", "").replace("\n", "") for line in lines]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layout, "WINDOW", window * 2)
        corpus = invented.segment("\r\n".join(lines), mode)
    assert [*map(visible, conllu.comments(corpus, "text"))] == [*map(visible, lines)]


@pytest.mark.parametrize("mode", segmenter.MODES)
def test_blank_lines_take_no_memory(invented, monkeypatch, mode):
    monkeypatch.setattr(layout, "WINDOW", 5_000)
    invented.segment("Ana ve.", mode)
    tracemalloc.start()
    found = list(invented.stream(["Ana ve.", *repeat(" \n" * 1_000, 300), "Ana da."], mode))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sum(map(len, found)) == 2 and peak < 300_000
