import gzip
import hashlib
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from hw4 import treebanks
from hw4.system.errors import Hw4Error
from hw4.treebanks import download, named


def sentence(word):
    return f"{word}\tNN\t0\n\n".encode()


def words(corpus):
    return corpus.column("form").strings().tolist()


def folder_of(folder, *names):
    """A treebank in which each file holds one word: the file's name."""
    folder.mkdir(exist_ok=True)
    for name in names:
        data = sentence(name)
        (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return folder


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    """An empty download folder, and a three-word EWT."""
    sums = {name: hashlib.sha256(sentence(name)).hexdigest() for name in treebanks.EWT.checksums}
    monkeypatch.setattr(named, "EWT", replace(named.EWT, checksums=sums))
    monkeypatch.setattr(download, "download_folder", lambda: tmp_path / "data")
    monkeypatch.setattr(download, "PAUSES", (0, 0))
    monkeypatch.delenv("HW4_DATA", raising=False)
    return tmp_path / "data"


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault in ("silent", "dropped"):
            time.sleep(0.5 * (fault == "silent"))
            return
        body = sentence("forged" if fault == "forged" else self.path.rsplit("/", 1)[1])
        self.send_response({"missing": 404, "busy": 503}.get(fault, 200))
        self.send_header("Content-Length", str(len(body) + 100 * (fault in ("broken", "stalled"))))
        self.end_headers()
        self.wfile.write(body)
        time.sleep(0.5 * (fault == "stalled"))

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.requests, server.faults = [], []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HW4_MIRROR", f"http://127.0.0.1:{server.server_port}/base/")
        yield server
        server.shutdown()


def test_twt_is_split_by_position_in_each_file(twt):
    assert [len(twt.train), len(twt.dev), len(twt.test)] == [3881, 485, 485]
    assert twt.train.column("label").isin(["ig"]).mean() == pytest.approx(0.18, abs=0.01)
    assert not twt.english


def test_ewt_has_its_published_sizes(ewt):
    assert [len(ewt.train), len(ewt.dev), len(ewt.test)] == [12544, 2001, 2077]


def test_wsj_sample():
    if not treebanks.WSJ_SAMPLE.on_disk():
        pytest.skip("wsj-sample is neither in HW4_DATA nor in data/")
    wsj = treebanks.load("wsj-sample")
    assert len(wsj.train) + len(wsj.dev) + len(wsj.test) == 3914
    assert not wsj.train.has("label")


def test_the_default_is_downloaded_once(downloads, mirror):
    for _ in range(2):
        assert words(treebanks.load().dev) == ["en_ewt-ud-dev.conllu"]
    assert mirror.requests == [f"/base/{name}" for name in treebanks.EWT.checksums]
    assert len(list((downloads / "ewt").iterdir())) == 3


def test_a_licence_notice_is_given_when_fetching(downloads, mirror, capsys):
    sample = replace(named.WSJ_SAMPLE, checksums=named.EWT.checksums)
    assert sample.paths() == sample.paths()
    assert capsys.readouterr().err.count("non-commercial") == 1


@pytest.mark.parametrize(
    ("fault", "message", "attempts"),
    [
        ("forged", "wrong checksum", 1),
        ("missing", "HTTP 404", 1),
        ("broken", "broke off", 3),
        ("busy", "HTTP 503", 3),
        ("dropped", "no answer", 3),
    ],
)
def test_a_failed_download_says_why_and_leaves_nothing(downloads, mirror, fault, message, attempts):
    mirror.faults = [fault] * attempts
    with pytest.raises(Hw4Error, match=message):
        treebanks.load("ewt")
    assert len(mirror.requests) == attempts
    assert not list((downloads / "ewt").iterdir())
    assert treebanks.load("ewt").name == "ewt"


@pytest.mark.parametrize("fault", ["busy", "broken", "dropped", "silent", "stalled"])
def test_a_passing_fault_does_not_change_the_default(downloads, mirror, monkeypatch, capsys, fault):
    monkeypatch.setattr(download, "TIMEOUTS", (5, 0.3))
    mirror.faults = [fault, None, None, fault]
    assert words(treebanks.load().test) == ["en_ewt-ud-test.conllu"]
    assert "Trying en_ewt-ud-train.conllu again" in capsys.readouterr().err


def test_with_no_network_only_the_default_falls_back_to_twt_and_at_once(downloads, capsys):
    assert treebanks.load().name == "twt"
    (message,) = capsys.readouterr().err.splitlines()
    assert all(part in message for part in ["twt", "no answer", "HW4_DATA"])
    for name in "ewt", "wsj-sample":
        with pytest.raises(Hw4Error, match=f"{name} is not available"):
            treebanks.load(name)


def test_hw4_data_is_checked_and_never_written(downloads, tmp_path, monkeypatch, capsys):
    folder = folder_of(tmp_path / "ewt", *treebanks.EWT.checksums)
    monkeypatch.setenv("HW4_DATA", str(tmp_path))
    assert words(treebanks.load().test) == ["en_ewt-ud-test.conllu"]
    (folder / "en_ewt-ud-dev.conllu").write_bytes(b"edited")
    assert treebanks.load().name == "twt"
    assert "en_ewt-ud-dev.conllu has the wrong checksum" in capsys.readouterr().err
    assert (folder / "en_ewt-ud-dev.conllu").read_bytes() == b"edited"
    assert not downloads.exists()


@pytest.mark.parametrize(
    ("train", "dev", "ignored"),
    [
        (["x-ud-train.conllu"], "x-ud-dev.conllu", ["x-ud-train.txt", "x-ud-dev.txt", "README"]),
        (["Train.conll.gz"], "valid.conll", [".train.conll", "train.conll~", "train.log"]),
        (["wsj.train"], "wsj.dev", ["README-train.txt", "constraints.tsv", "latest.conllu"]),
        (["train.txt"], "dev.txt", ["LICENSE.txt"]),
        (["test_train.conllu"], "test_dev.conllu", []),
        (["cs-train-a.conllu", "cs-train-b-1.conllu"], "cs-dev.conllu", []),
        (["train2.dp", "train10.dp"], "dev.dp", []),
    ],
)
def test_a_folders_files_are_found_by_name(tmp_path, train, dev, ignored):
    treebank = treebanks.load(folder_of(tmp_path, *train, dev, *ignored))
    assert (words(treebank.train), words(treebank.dev), treebank.test) == (train, [dev], None)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["dev.conllu"], "no train file"),
        (["train.conllu", "test.conllu"], "needs 10 sentences, not 1"),
        (["train.conllu", "train.conllu.gz", "dev.conllu"], "several train files"),
        (["train.conllu", "train-old.conllu", "dev.conllu"], "several train files"),
        (["a-train-1.conllu", "b-train-2.conllu", "dev.conllu"], "several train files"),
    ],
)
def test_missing_and_ambiguous_splits(tmp_path, names, message):
    with pytest.raises(Hw4Error, match=message):
        treebanks.load(folder_of(tmp_path, *names))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file has no sentences"),
        ("a\t_\t_\n", "the file has no annotation"),
        (
            "a\tX\t0\n\nb\t_\t_\n",
            "the file has no annotation in 1 of 2 sentences .first in number 2",
        ),
    ],
)
def test_empty_and_unannotated_splits(tmp_path, text, message):
    (folder_of(tmp_path, "train.dp") / "dev.dp").write_text(text, "utf-8")
    with pytest.raises(Hw4Error, match=f"dev.dp: {message}"):
        treebanks.load(tmp_path)


@pytest.mark.parametrize(
    ("folder", "name"),
    [("ewt", "ewt-folder"), ("TWT", "TWT-folder"), ("my $ bank", "my-bank"), ("...", "treebank")],
)
def test_a_folders_name_is_safe_and_its_own(tmp_path, monkeypatch, folder, name):
    folder_of(tmp_path / folder, "train.dp", "dev.dp")
    monkeypatch.chdir(tmp_path)
    treebank = treebanks.load(f"./{folder}")
    assert treebank.name == treebanks.load(Path(folder)).name == name
    monkeypatch.chdir("/")
    assert words(treebanks.load(treebank.source).train) == ["train.dp"]


def numbered(count):
    return b"".join(map(sentence, range(count)))


@pytest.mark.parametrize("count", [10, 19, 57, 1000])
def test_one_file_is_split_and_the_note_says_how(tmp_path, monkeypatch, count):
    (tmp_path / "my bank.tsv.gz").write_bytes(gzip.compress(numbered(count)))
    monkeypatch.chdir(tmp_path)
    treebank = treebanks.load("my bank.tsv.gz")
    train, dev, test = map(words, [treebank.train, treebank.dev, treebank.test])
    assert sorted(map(int, train + dev + test)) == list(range(count))
    assert all(0.05 <= len(held) / count <= 0.15 for held in (dev, test))
    assert f"dev ({len(dev)} in all), and another tenth as test ({len(test)})." in treebank.note
    assert (treebank.name, treebank.title) == ("my-bank", "my bank")
    monkeypatch.chdir("/")
    assert words(treebanks.load(treebank.source).dev) == dev


def test_a_folder_without_dev_keeps_its_test_file_and_gives_runs_from_all_of_train(tmp_path):
    (folder_of(tmp_path, "test.dp") / "train.dp").write_bytes(numbered(100))
    treebank = treebanks.load(tmp_path)
    assert list(map(int, words(treebank.dev))) == [8, 9, 28, 29, 48, 49, 68, 69, 88, 89]
    assert (len(treebank.train), words(treebank.test)) == (90, ["test.dp"])
    assert treebank.note.endswith("as dev (10 in all).")
    assert len(treebanks.training_data(tmp_path)[0]) == 100


def test_the_note_tells_of_a_leak(tmp_path):
    (tmp_path / "train.dp").write_bytes(numbered(20))
    (tmp_path / "dev.dp").write_bytes(numbered(24))
    assert "also holds 20 of the 24 dev sentences" in treebanks.load(tmp_path).note


def test_training_data(tmp_path, inputs, twt):
    assert treebanks.training_data("twt")[1].blocks == twt.dev.blocks
    train, dev = treebanks.training_data(inputs / "clean.conllu")
    assert (len(train), dev) == (2, None)
    train, dev = treebanks.training_data(folder_of(tmp_path, "train.dp"))
    assert (words(train), dev) == (["train.dp"], None)
    with pytest.raises(Hw4Error, match="no annotation"):
        treebanks.training_data(inputs / "unannotated.conllu")
    for function in treebanks.training_data, treebanks.load:
        with pytest.raises(Hw4Error, match="one of ewt, twt, wsj-sample"):
            function("ewr")
