"""Compilation of the inner loops, cached on disk."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

from hw4.system.files import PACKAGE, cache_folder, digest

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(r"^from hw4([\w.]*) import (\([^)]*|.*)", re.MULTILINE)

# A kernel is compiled anew for each literal or width of integer that it is called with.
int64 = cast(Callable[[Any], int], np.int64)


def _sources() -> list[Path]:
    """The modules that hold kernels, and all that they import, whose constants they may read."""
    found = [path for path in PACKAGE.rglob("*.py") if b"\n@kernel" in path.read_bytes()]
    for path in found:
        for module, names in _IMPORT.findall(path.read_text("utf-8")):
            folder = PACKAGE.joinpath(*module.split("."))
            files = [folder, *(folder / name for name in ["__init__", *re.findall(r"\w+", names)])]
            sources = {file.with_suffix(".py") for file in files}.difference(found)
            found += filter(Path.is_file, sources)
    return found


# Numba notices only an edit to the file that a cached function is in.
_FOLDER = cache_folder() / "compiled" / digest(_sources())


def kernel(function: Function) -> Function:
    """`function` compiled, and free to run beside other threads.

    A kernel cannot allocate: its caller passes the arrays to fill. That spares the reference
    counting which otherwise takes more time than the small functions here.
    """
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_FOLDER)
    try:
        # "reassoc" lets a sum be taken several terms at a time.
        settings = {"error_model": "numpy", "fastmath": {"reassoc"}, "_nrt": False}
        compiler = numba.njit(cache=True, nogil=True, **settings)
        return cast(Function, compiler(function))
    finally:
        numba.config.CACHE_DIR = theirs
