import errno
import io
import json
import pickle
import re
import zipfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hw4
from hw4.beyond.presets import PRESETS
from hw4.beyond.storage import VERSION

MODELS = Path(__file__).parent / "models"
FAST = MODELS / f"v{VERSION}-fast.hw4"
STORED = [*product(range(1, VERSION + 1), PRESETS), *product(range(2, VERSION + 1), ["encoder"])]


def parses(model):
    text = model.segmenter.segment((MODELS / "text.txt").read_text("utf-8"))
    if model.encoder:
        cells = np.arange(text.size * len(model.encoder.centre)).reshape(text.size, -1)
        text = replace(text, vectors=(cells * 37 % 101 - 50).astype(np.int8))
    return hw4.parse(model, text).to_frame()


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(contents):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return file.getvalue()


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def parser_weights(contents):
    parser = json.loads(contents["pipeline.json"])["Pipeline"]["parser"]["Parser"]
    return parser["model"]["Model"]["weights"]["Array"]["member"]


@pytest.fixture
def refusal(tmp_path):
    """What `load` says of a file with this content, after the file's name."""

    def message(content):
        (path := tmp_path / "model.hw4").write_bytes(content)
        with pytest.raises(hw4.Hw4Error, match=f"^{re.escape(str(path))}: ") as caught:
            hw4.load(path)
        return str(caught.value).removeprefix(f"{path}: ")

    return message


@pytest.mark.parametrize(("version", "preset"), STORED)
def test_a_stored_model_gives_its_recorded_parses(preset, version, tmp_path):
    """If this fails, users' files have changed their meaning: see docs/model-format.md."""
    path = MODELS / f"v{version}-{preset}.hw4"
    recorded = pd.read_csv(path.with_suffix(".tsv"), sep="\t")
    hw4.save(hw4.load(path), tmp_path / "again")
    for each in path, tmp_path / "again":
        found = parses(hw4.load(each)).reset_index()[recorded.columns]
        pd.testing.assert_frame_equal(found, recorded, check_dtype=False, rtol=0, atol=1e-4)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_model_comes_back_as_it_was_saved(preset, tmp_path):
    model = hw4.train(hw4.read(MODELS / "train.conllu")[list(range(6)) * 5], preset)
    hw4.save(model, tmp_path / "first")
    loaded = hw4.load(tmp_path / "first")
    hw4.save(loaded, tmp_path / "second")
    assert loaded.preset == preset
    pd.testing.assert_frame_equal(parses(loaded), parses(model), check_exact=True)
    assert (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()


def test_words_spelt_like_the_kinds_of_parts_stay_words(tmp_path):
    model = hw4.load(FAST)
    usage, expansions = {"Infinity": "NOUN"}, {"Array": ("Ar", "ray")}
    segmenter = replace(model.segmenter, usage=usage, expansions=expansions)
    hw4.save(replace(model, segmenter=segmenter), tmp_path / "model")
    loaded = hw4.load(tmp_path / "model").segmenter
    assert (loaded.usage, list(loaded.expansions["Array"])) == (usage, ["Ar", "ray"])


@pytest.mark.parametrize("preset", [*PRESETS, "encoder"])
def test_a_file_holds_only_json_and_numbers_all_documented(preset, tmp_path):
    hw4.save(hw4.load(MODELS / f"v{VERSION}-{preset}.hw4"), tmp_path / "model")
    contents = members(tmp_path / "model")
    for name, content in contents.items():
        if name.endswith(".npy"):
            assert np.load(io.BytesIO(content), allow_pickle=False).dtype.kind in "iuf"
        else:
            assert isinstance(json.loads(content), dict)
    page = (Path(__file__).parents[2] / "docs" / "model-format.md").read_text("utf-8")
    assert contents["format.json"].decode() in page
    rows = dict(re.findall(r"^\| `(\w+)` \| (.*)", page, re.MULTILINE))

    def check(stored):
        for kind, fields in stored.items():
            if kind[:1].isupper() and isinstance(fields, dict):
                assert all(f"`{field}`" in rows[kind] for field in fields), kind
        return stored

    json.loads(contents["pipeline.json"], object_hook=check)


def test_a_truncated_file_is_called_so(refusal):
    whole = FAST.read_bytes()
    for length in [2, 30, len(whole) // 2, len(whole) - 1]:
        assert refusal(whole[:length]).startswith("the model is truncated or damaged")


def test_one_changed_weight_is_noticed(refusal):
    contents = members(FAST)
    weights, whole = contents[parser_weights(contents)], bytearray(zipped(contents))
    whole[whole.index(weights) + len(weights) - 1] ^= 1
    assert "CRC" in refusal(whole)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"1\tGo\t_\tVERB\tVB\t_\t0\troot\t_\t_\n",
        pickle.dumps({"weights": [1]}),
        zipped({"weights.npy": npy(np.ones(3))}),
        zipped({"format.json": '{"format": "another", "version": 9}'}),
    ],
    ids=["empty", "treebank", "pickle", "npz", "another format"],
)
def test_a_foreign_file_is_called_so(content, refusal):
    assert refusal(content).startswith("this is not an hw4 model")


def test_a_newer_file_asks_for_a_newer_release(refusal):
    header = json.dumps({"format": "hw4 model", "version": VERSION + 1})
    message = refusal(zipped({"format.json": header}))
    assert f"format {VERSION + 1}" in message
    assert message.endswith("install a newer hw4")


def test_a_missing_file_is_not_called_damaged(tmp_path):
    with pytest.raises(hw4.Hw4Error, match="absent: No such file"):
        hw4.load(tmp_path / "absent")


@pytest.mark.parametrize(
    ("weights", "reason"),
    [
        (np.array([1, "two"], object), "allow_pickle"),
        (np.zeros(2, np.int8), "the size of the parser's weights"),
        (np.full(99_999, np.nan, np.float32), "the scale of the parser's weights"),
    ],
    ids=["pickled", "too few", "not numbers"],
)
def test_unusable_weights_are_refused(weights, reason, refusal):
    contents = members(MODELS / "v1-fast.hw4")  # it does not record its arrays' shapes
    assert reason in refusal(zipped(contents | {parser_weights(contents): npy(weights)}))


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_missing_tagger_or_row_is_refused(version, refusal):
    contents = members(MODELS / f"v{version}-fast.hw4")
    manifest = json.loads(contents["pipeline.json"])
    [tagger] = manifest["Pipeline"]["taggers"].values()
    rows = tagger["LexiconTagger"]["rows"]["Array"]["member"]
    assert "damaged" in refusal(
        zipped(contents | {rows: npy(np.load(io.BytesIO(contents[rows]))[1:])})
    )
    manifest["Pipeline"]["taggers"] = {}
    assert "the taggers" in refusal(zipped(contents | {"pipeline.json": json.dumps(manifest)}))


def test_a_missing_field_or_any_short_array_is_refused(refusal):
    contents = members(MODELS / f"v{VERSION}-encoder.hw4")
    for name in [name for name in contents if name.endswith(".npy")]:
        short = npy(np.load(io.BytesIO(contents[name]))[:-1])
        assert f"the shape of {name}" in refusal(zipped(contents | {name: short}))
    manifest = json.loads(contents["pipeline.json"])
    del manifest["Pipeline"]["lemmatiser"]
    assert "Pipeline's fields" in refusal(
        zipped(contents | {"pipeline.json": json.dumps(manifest)})
    )


def test_version_1_knows_its_words_in_any_typography(tmp_path):
    path = MODELS / "v1-fast.hw4"
    curly = {
        name: content.replace(b"n't", rb"n\u2019t") if name.endswith(".json") else content
        for name, content in members(path).items()
    }
    (tmp_path / "curly").write_bytes(zipped(curly))
    assert curly != members(path)
    pd.testing.assert_frame_equal(parses(hw4.load(tmp_path / "curly")), parses(hw4.load(path)))


@pytest.mark.parametrize("old", [{}, {"model": b"an older model"}])
def test_a_failed_save_leaves_the_folder_as_it_was(old, tmp_path, monkeypatch):
    for name, content in old.items():
        (tmp_path / name).write_bytes(content)
    write = zipfile.ZipFile.writestr

    def until_full(archive, *arguments):
        if len(archive.namelist()) == 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(archive, *arguments)

    monkeypatch.setattr(zipfile.ZipFile, "writestr", until_full)
    with pytest.raises(OSError, match="No space"):
        hw4.save(hw4.load(FAST), tmp_path / "model")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == old


def test_swapped_arguments_are_refused():
    with pytest.raises(hw4.Hw4Error, match="a model is needed"):
        hw4.save("model.hw4", hw4.load(FAST))
