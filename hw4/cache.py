"""Fitted models kept on disk, under a hash of the data, the settings and the code."""

import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from typing import ParamSpec, TypeVar

import joblib

from hw4.system.files import PACKAGE, atomic_write, cache_folder, digest

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

MAX_BYTES = 500_000_000

_CODE = (
    digest(path for path in PACKAGE.rglob("*.py") if path.parent != PACKAGE / "report"),
    [sys.version, *map(version, ["numba", "numpy", "scipy"])],
)


def _is_ours(function: object) -> bool:
    return getattr(function, "__module__", "").startswith("hw4.")


def _leaves(values: Iterable[object]) -> Iterator[object]:
    for value in values:
        yield from _leaves(value) if isinstance(value, list | tuple) else [value]


def _trim(folder: Path, most: int) -> None:
    """Remove the results used longest ago until the rest fit in `most` bytes. The latest stays."""
    found = []
    for path in folder.glob("*.pickle"):
        with suppress(FileNotFoundError):  # another process is trimming too
            status = path.stat()
            found.append((status.st_mtime_ns, status.st_size, path))
    total = sum(size for _, size, _ in found)
    for _, size, path in sorted(found)[:-1]:
        if total > most:
            path.unlink(missing_ok=True)
            total -= size


def cached(
    function: Callable[Arguments, Result], folder: str = "models", most: int = MAX_BYTES
) -> Callable[Arguments, Result]:
    """`function`, computed once for the same arguments and the same version of this package.

    Code from outside the package could change unseen, so a call that involves any is not cached.
    Each `folder` of the cache is trimmed by itself, to `most` bytes.
    """

    @wraps(function)
    def lookup(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if not all(
            map(_is_ours, filter(callable, [function, *_leaves([*args, *kwargs.values()])]))
        ):
            return function(*args, **kwargs)
        key = joblib.hash((_CODE, function, args, kwargs))
        path = cache_folder(folder) / f"{key}.pickle"
        # An entry that is empty or cut short is as good as absent.
        with suppress(OSError, EOFError, pickle.UnpicklingError), path.open("rb") as stored:
            result: Result = pickle.load(stored)
            os.utime(path)
            return result
        result = function(*args, **kwargs)
        with suppress(OSError):  # a full disk must not cost the result
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as file:
                pickle.dump(result, file, protocol=5)  # which makes no copy of an array
            _trim(path.parent, most)
        return result

    return lookup
