"""Where the package keeps things, and how it writes them without risking what was there."""

import atexit
import hashlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

import platformdirs

PACKAGE = Path(__file__).parent
CHECKOUT = PACKAGE.parent if (PACKAGE.parent / ".ci" / "run").exists() else None


@cache
def cache_folder() -> Path:
    """A writable folder for compiled code and fitted models: HW4_CACHE, or the user's cache."""
    folder = Path(os.environ.get("HW4_CACHE") or platformdirs.user_cache_dir("hw4")).absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        # A read-only home. The cache holds code, so it must not be a name that others can guess.
        folder = Path(tempfile.mkdtemp(prefix="hw4-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        os.environ["HW4_CACHE"] = str(folder)
    return folder


def digest(paths: Iterable[Path]) -> str:
    """A short hash of the files' contents."""
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in sorted(paths))).hexdigest()[:16]


@contextmanager
def atomic_write(path: str | Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    if Path(path).exists() and not Path(path).is_file():  # /dev/null or a pipe: never replace it
        with Path(path).open("wb") as file:
            yield file
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
