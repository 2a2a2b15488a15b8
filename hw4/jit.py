"""Compilation of the inner loops, cached on disk."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from hw4.files import PACKAGE, cache_folder, digest

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba misses an edit to a function that a cached function in another file calls,
# so the cache's folder is named after every module that holds compiled code.
_COMPILED = [path for path in PACKAGE.rglob("*.py") if b"@kernel" in path.read_bytes()]
_FOLDER = cache_folder() / "compiled" / digest(_COMPILED)

# A kernel is compiled anew for each literal or width of integer that it is called with.
wide = cast(Callable[[Any], int], np.int64)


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
