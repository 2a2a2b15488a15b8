import os
import stat

import pytest

from hw4.system import files


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "model"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), files.atomic_write(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [(each, each.read_bytes()) for each in tmp_path.iterdir()] == [(path, b"old")]


def test_writing_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "private", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    with files.atomic_write(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o600)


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


def test_the_digest_follows_contents_and_not_order(tmp_path):
    one, two = tmp_path / "one", tmp_path / "two"
    one.write_text("a")
    two.write_text("b")
    before = files.digest([one, two])
    assert files.digest([two, one]) == before
    two.write_text("c")
    assert files.digest([one, two]) != before


def test_an_unusable_cache_gives_way_to_a_private_one(tmp_path, monkeypatch):
    find = files.cache_folder.__wrapped__
    monkeypatch.setenv("HW4_CACHE", str(tmp_path / "cache"))
    assert find() == tmp_path / "cache"
    (tmp_path / "file").touch()
    monkeypatch.setenv("HW4_CACHE", str(tmp_path / "file" / "cache"))
    folder = find()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert os.environ["HW4_CACHE"] == str(folder)
