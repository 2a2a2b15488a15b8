import errno
import gzip
import io
import os
import stat

import pytest

from hw4.system import files
from hw4.system.errors import Hw4Error

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, pipes and permissions")


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "model"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), files.atomic_write(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [(each, each.read_bytes()) for each in tmp_path.iterdir()] == [(path, b"old")]


@posix
def test_writing_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "private", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    with files.atomic_write(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o600)


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with files.atomic_write(path) as file:
            file.write(b"through")
        assert reader.read() == b"through"
    assert path.is_fifo()


def test_an_error_names_the_users_path(tmp_path):
    path = tmp_path / "missing" / "out"
    with pytest.raises(FileNotFoundError) as caught, files.atomic_write(path):
        pass
    assert caught.value.filename == str(path)


def test_a_failed_write_names_the_file(tmp_path):
    with pytest.raises(OSError) as caught, files.atomic_write(tmp_path / "out"):
        raise OSError(errno.EFBIG, "File too large")
    assert caught.value.filename == str(tmp_path / "out")


@posix
def test_a_loop_of_links_cannot_be_written(tmp_path):
    loop = tmp_path / "loop"
    loop.symlink_to(loop)
    with pytest.raises(Hw4Error, match=r"cannot write to .*loop: Too many"):
        files.check_output(loop, [])
    with pytest.raises(OSError, match="Too many"):
        files.write_pieces([b"new"], loop)


def test_closed_standard_streams_are_named(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    with pytest.raises(Hw4Error, match="<stdin> is closed"):
        next(files.read_utf8("-"))
    monkeypatch.setattr("sys.stdout", None)
    with pytest.raises(Hw4Error, match="<stdout> is closed"):
        files.check_output("-", [])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"Dogs bark.\nCats do\0 not.\n", "2: .* has a NUL byte"),
        ("Dogs bark.".encode("utf-16-le"), "1: .*UTF-16"),
        ("Dogs\ncafé".encode("latin-1"), "2: .*not UTF-8 .byte 0xE9"),
        (gzip.compress(b"Dogs bark.", mtime=0), "1: .*gzipped"),
        (b"PK\3\4\24\0", "1: .*zip file"),
    ],
    ids=["nul", "utf-16", "latin-1", "gzip", "zip"],
)
def test_what_is_not_text_is_called_what_it_is(data, message):
    with pytest.raises(Hw4Error, match=f"name:{message}"):
        list(files.utf8_pieces(io.BytesIO(data), "name"))


def test_the_digest_follows_contents_and_not_order(tmp_path):
    one, two = tmp_path / "one", tmp_path / "two"
    one.write_bytes(b"a")
    two.write_bytes(b"b")
    before = files.digest([one, two])
    assert files.digest([two, one]) == before
    two.write_bytes(b"c")
    assert files.digest([one, two]) != before


@posix
def test_an_unusable_cache_gives_way_to_a_private_one(tmp_path, monkeypatch):
    find = files.cache_folder.__wrapped__
    monkeypatch.setenv("HW4_CACHE", str(tmp_path / "cache"))
    assert find() == tmp_path / "cache"
    (tmp_path / "file").touch()
    monkeypatch.setenv("HW4_CACHE", str(tmp_path / "file" / "cache"))
    folder = find()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert os.environ["HW4_CACHE"] == str(folder)


def test_an_unusable_part_of_the_cache_leaves_the_rest_in_use(tmp_path, monkeypatch):
    find = files.cache_folder.__wrapped__
    monkeypatch.setattr(files, "cache_folder", find)
    monkeypatch.setenv("HW4_CACHE", str(tmp_path))
    (tmp_path / "compiled").touch()
    assert not find("compiled", "version").is_relative_to(tmp_path)
    assert find("models") == tmp_path / "models"
