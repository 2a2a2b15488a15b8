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


def _trim(folder: Path) -> None:
    """Remove the results used longest ago until the rest fit in MAX_BYTES. The latest stays."""
    found = []
    for path in folder.glob("*.pickle"):
        with suppress(FileNotFoundError):  # another process is trimming too
            status = path.stat()
            found.append((status.st_mtime_ns, status.st_size, path))
    total = sum(size for _, size, _ in found)
    for _, size, path in sorted(found)[:-1]:
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)
            total -= size


def cached(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """`function`, computed once for the same arguments and the same version of this package.

    Code from outside the package could change unseen, so a call that involves any is not cached.
    """

    @wraps(function)
    def lookup(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if not all(
            map(_is_ours, filter(callable, [function, *_leaves([*args, *kwargs.values()])]))
        ):
            return function(*args, **kwargs)
        key = joblib.hash((_CODE, function, args, kwargs))
        path = cache_folder("models") / f"{key}.pickle"
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # absent, empty or cut short
            result: Result = pickle.loads(path.read_bytes())
            os.utime(path)
            return result
        result = function(*args, **kwargs)
        with suppress(OSError):  # a full disk must not cost the result
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as file:
                pickle.dump(result, file)
            _trim(path.parent)
        return result

    return lookup
