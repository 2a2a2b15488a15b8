"""A tiny encoder with random weights, made on the spot. Nothing is fetched."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import hw4
from hw4.beyond import network, presets
from hw4.beyond.encoder import Encoder
from hw4.beyond.trees import committee
from hw4.corpora.corpus import MAX_SENTENCE_WORDS, Column, Corpus
from hw4.maxent.vectors import VECTOR_STEP

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

POSITIONS = 44


def make_encoder(folder, seed):
    letters = "abcdefghijklmnopqrstuvwxyzı.,[]"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    transformers.BertTokenizer({p: n for n, p in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(seed)
    sizes = {"hidden_size": 18, "intermediate_size": 20, "max_position_embeddings": POSITIONS}
    config = transformers.BertConfig(
        vocab_size=len(pieces), num_hidden_layers=3, num_attention_heads=2, **sizes
    )
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp("encoder"), 0)


@pytest.fixture(scope="module")
def stored(folder, twt, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.hw4"
    hw4.save(hw4.train(twt.train[:60], "best", encoder=folder), path)
    return path


def states(folder, words):
    found = network.opened(str(folder))
    return found.states(Column.of(words), np.array([0, len(words)]), [[1], [1, 2]])


def test_a_word_has_the_mean_of_its_pieces_in_a_plain_call(folder):
    words = ["a", "dog", "barks", "."]
    given = transformers.AutoTokenizer.from_pretrained(folder)(
        words, is_split_into_words=True, return_tensors="pt"
    )
    model = transformers.AutoModel.from_pretrained(folder)
    _, one, two, _ = (
        h[0].detach() for h in model(**given, output_hidden_states=True).hidden_states
    )
    pieces, owners = np.hstack([one, (one + two) / 2]), np.array(given.word_ids())
    expected = [pieces[owners == word].mean(axis=0) for word in range(len(words))]
    np.testing.assert_allclose(states(folder, words), expected, atol=0.03)  # 16 bits may be used


@pytest.mark.parametrize("length", [0, 1, 39, 40, 41, 500])
def test_windows_give_each_piece_once_and_fit_the_encoder(length):
    windows = sorted(w for batch in network._batches([3, 3 + length], 40) for w in batch)
    kept = [piece for _, start, end, _ in windows for piece in range(start, end)]
    assert kept == list(range(3, 3 + length))
    assert all(3 <= a <= b < c <= d <= min(a + 40, 3 + length) for a, b, c, d in windows)


def test_nothing_is_cut_off_a_long_word_or_sentence(folder):
    for long in ["a."] * 300, ["a." * 300]:
        changed = [*long[:-1], long[-1] + "z"]
        before, after = states(folder, long), states(folder, changed)
        assert np.isfinite(before).all()
        assert (before[-1] != after[-1]).any()


def test_a_word_spelt_like_a_special_token_is_text(folder):
    np.testing.assert_array_equal(states(folder, ["[SEP]"]), states(folder, ["[sep]"]))


def test_vectors_are_standardised_and_cached(folder, twt, monkeypatch):
    encoder, encoded = Encoder.fitted(folder, twt.train[:80])
    values = encoded.vectors * VECTOR_STEP
    assert abs(values.mean(axis=0)).max() < 0.1
    assert abs(values.std(axis=0) - 1).max() < 0.1
    assert not encoder.encode(Corpus.of([["a", "\x01"]])).vectors[1].any()  # it has no pieces
    monkeypatch.delattr(network.Network, "states")
    np.testing.assert_array_equal(
        Encoder.fitted(folder, twt.train[:80])[1].vectors, encoded.vectors
    )


def test_every_decision_reads_the_vectors(stored, twt, are_trees):
    model, dev = hw4.load(stored), twt.dev[:60]
    parsed, encoded = model.parse(dev), model.encoder.encode(dev)
    confused = model.parse(replace(encoded, vectors=-encoded.vectors))
    assert are_trees(parsed)
    assert all(score < 1 for score in hw4.evaluate(parsed, confused).values())
    why = hw4.explain(model, dev[dev.lengths > 5][0])
    assert why.features(3, top=None).loc["s0.vector", "support"].item() != 0


def test_vectors_that_are_only_noise_are_turned_down(folder, stored, twt):
    model, (fitted, encoded) = hw4.load(stored), Encoder.fitted(folder, twt.train[:60])
    np.testing.assert_allclose(model.encoder.spread, 3 * fitted.spread)
    telling = np.int8(32) * ((encoded.heads - encoded.positions)[:, None] == np.arange(-4, 4))
    assert committee.gain_from_vectors(replace(encoded, vectors=telling)) > presets.LEAST_GAIN


def test_the_longest_sentence_gets_one_tree(stored, are_trees):
    assert are_trees(hw4.load(stored).parse(Corpus.of([["ev", "."] * (MAX_SENTENCE_WORDS // 2)])))


def test_a_moved_encoder_can_be_named_and_another_is_refused(folder, stored, twt, tmp_path):
    dev, moved = twt.dev[:5], shutil.copytree(folder, tmp_path / "moved")
    same = hw4.evaluate(*(hw4.load(stored, encoder=each).parse(dev) for each in (None, moved)))
    assert set(same.values()) == {1}
    with pytest.raises(hw4.Hw4Error, match="other weights"):
        hw4.load(stored, encoder=make_encoder(moved, 1)).parse(dev)  # under the name just used
    with pytest.raises(hw4.Hw4Error, match="name its new folder"):
        hw4.load(stored, encoder=tmp_path / "gone").parse(dev)


def test_pickled_weights_and_remote_code_are_never_run(folder, tmp_path):
    pickled = shutil.copytree(
        folder, tmp_path / "pickled", ignore=shutil.ignore_patterns("model.*")
    )
    torch.save(
        transformers.AutoModel.from_pretrained(folder).state_dict(), pickled / "pytorch_model.bin"
    )
    with pytest.raises(hw4.Hw4Error, match="safetensors"):
        Encoder.open(pickled)
    custom = shutil.copytree(folder, tmp_path / "custom")
    (custom / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')", "utf-8")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    (custom / "config.json").write_text(json.dumps(config), "utf-8")
    with pytest.raises(hw4.Hw4Error, match="custom code"):
        Encoder.open(custom)
    assert not (tmp_path / "ran").exists()


def test_with_no_network_one_line_says_so(tmp_path):
    offline = {"HF_ENDPOINT": os.environ["HW4_MIRROR"], "HF_HOME": str(tmp_path)}
    program = "from hw4.beyond import network; network._folder('someone/encoder')"
    done = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | offline, capture_output=True, timeout=60
    )
    assert b"must be fetched, and huggingface.co does not answer" in done.stderr.splitlines()[-1]
