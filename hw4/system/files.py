"""Where the package keeps things, how it reads text, and how it writes without risking a file."""

import atexit
import gzip
import hashlib
import io
import os
import secrets
import shutil
import stat
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import platformdirs

from hw4.system.errors import Hw4Error

STANDARD = "-"  # in place of a path: standard input or output
PIECE_CHARACTERS = 16_000  # small pieces stay in the processor's cache
# How files that are not text begin, as `utf8_pieces` decodes them.
_NOT_TEXT = {
    "\x1f\udc8b": "the data is gzipped; unpack it, or give it as a file whose name ends in .gz",
    "PK\x03\x04": "this is a zip file, as are .docx, .xlsx and models; plain text is needed",
    "%PDF-": "this is a PDF; plain text is needed",
}

PACKAGE = Path(__file__).parents[1]
CHECKOUT = PACKAGE.parent if (PACKAGE.parent / ".ci" / "run").exists() else None


@cache
def cache_folder(*inside: str) -> Path:
    """A writable folder for compiled code and fitted models: HW4_CACHE, or the user's cache."""
    top = cache_folder() if inside else os.environ.get("HW4_CACHE")
    folder = Path(top or platformdirs.user_cache_dir("hw4"), *inside).absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        # A read-only home. The cache holds code, so it must not be a name that others can guess.
        folder = Path(tempfile.mkdtemp(prefix="hw4-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        if not inside:
            os.environ["HW4_CACHE"] = str(folder)
    return folder


def digest(paths: Iterable[Path]) -> str:
    """A short hash of the files' contents."""
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in sorted(paths))).hexdigest()[:16]


def expanded(path: str | Path) -> Path:
    """The path with ~ as the home folder. Unlike `Path.expanduser`, this lets "~draft.txt" be."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def name_of(path: str | Path) -> str:
    """What messages call an input."""
    return "<stdin>" if str(path) == STANDARD else str(path)


def read_utf8(path: str | Path) -> Iterator[bytes]:
    """A text file, which may be gzipped, in pieces of whole characters and with plain newlines."""
    try:
        if str(path) == STANDARD:
            yield from utf8_pieces(_standard("stdin").buffer, name_of(path))
        else:
            with (gzip.open if _is_gzip(path) else open)(expanded(path), "rb") as file:
                yield from utf8_pieces(file, name_of(path))
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise Hw4Error(f"{path}: truncated, damaged or not a gzip file ({error})") from None
    except OSError as error:
        raise Hw4Error(f"{path}: {error.strerror or error}") from None


def utf8_pieces(file: Any, name: str) -> Iterator[bytes]:
    """What `read_utf8` gives, for an open binary file."""
    # Undecodable bytes are let through here so that `encoded` can say where they are.
    reader = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape")
    try:
        yield from encoded(iter(partial(reader.read, PIECE_CHARACTERS), ""), name)
    finally:
        if not reader.closed:
            reader.detach()  # the file is the caller's to close


def encoded(pieces: Iterable[str], name: str) -> Iterator[bytes]:
    """The pieces as UTF-8, provided that they were so before and hold no NUL, as UTF-16 would."""
    line = 1
    for text in pieces:
        place = text.find("\0")
        try:
            piece = text.encode()
        except UnicodeEncodeError as error:
            place = error.start
        if place >= 0:
            line, byte = line + text.count("\n", 0, place), ord(text[place]) & 0xFF
            fault = f"is not UTF-8 (byte 0x{byte:02X})" if byte else "has a NUL byte"
            if not byte and text.count("\0") > len(text) / 10:
                fault = "is not UTF-8, but perhaps UTF-16"
            cause = f"the file {fault}; save it as plain UTF-8 text"
            cause = next((kind for s, kind in _NOT_TEXT.items() if text.startswith(s)), cause)
            raise Hw4Error(f"{name}:{line}: {cause}")
        line += piece.count(b"\n")
        yield piece


def write_pieces(pieces: Iterable[bytes], path: str | Path) -> None:
    """Write them as they come, gzipped if the name ends in .gz. A failure changes no file."""
    with ExitStack() as stack:
        # /dev/stdout may stand for a file that the shell appends to, which must not be replaced.
        is_standard = str(path) in (STANDARD, "/dev/stdout")
        opened = _naming("<stdout>") if is_standard else atomic_write(path)
        file: Any = stack.enter_context(opened) or _standard("stdout").buffer
        if _is_gzip(path):
            file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        for piece in pieces:
            while piece:  # under PYTHONUNBUFFERED a write may stop short, and not fail
                piece = piece[file.write(piece) :]
        file.flush()


def check_output(path: str | Path, inputs: Iterable[str | Path]) -> None:
    """Refuse now, rather than after the work, an output that is an input or cannot be written."""
    if (written := _identity(path, "stdout")) is not None:
        for source in inputs:
            if _identity(source, "stdin") == written:
                raise Hw4Error(f"the output would overwrite {name_of(source)}; choose another")
    if str(path) == STANDARD:
        return
    target = expanded(path)
    try:
        if str(path).endswith(os.sep) or target.is_dir():
            raise Hw4Error(f"cannot write to {path}: it is a folder, and a file's name is needed")
        if target.exists() and not os.access(target, os.W_OK):
            raise Hw4Error(f"cannot write to {path}: it is read-only")
        if not _is_special(target):
            tempfile.TemporaryFile(dir=target.resolve().parent).close()
    except OSError as error:
        raise Hw4Error(f"cannot write to {path}: {error.strerror}") from None


@contextmanager
def atomic_write(path: str | Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    target = expanded(path)
    if _is_special(target):
        with _naming(path), _Stream(io.FileIO(target, "w")) as stream:
            yield stream
        return
    target = target.resolve()
    draft = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}")
    with _naming(path, draft):
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


class _Stream(io.BufferedWriter):
    def tell(self) -> int:
        raise io.UnsupportedOperation  # /dev/null would say 0, which misleads zipfile


@contextmanager
def _naming(path: str | Path, draft: Path | None = None) -> Iterator[None]:
    """Put the user's name for a file in an error that has none, or only the draft's."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = str(path)
        raise


def _is_special(path: Path) -> bool:
    """Whether it is such as /dev/null or a pipe, never to be replaced. A loop of links fails."""
    with suppress(FileNotFoundError):
        return not stat.S_ISREG(path.stat().st_mode)
    return False


def _standard(name: str) -> TextIO:
    stream: TextIO | None = getattr(sys, name)
    if stream is None:
        raise Hw4Error(f"<{name}> is closed")
    return stream


def _is_gzip(path: str | Path) -> bool:
    return str(path).lower().endswith(".gz")


def _identity(path: str | Path, standard: str) -> tuple[int, int] | None:
    """What is the same for every name of one ordinary file, links and redirections included."""
    with suppress(OSError):
        is_standard = str(path) == STANDARD
        status = os.fstat(_standard(standard).fileno()) if is_standard else expanded(path).stat()
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None
