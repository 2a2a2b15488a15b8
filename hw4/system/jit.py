"""Compilation of the inner loops, cached on disk."""

import gc
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from pickle import UnpicklingError
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import intrinsic

from hw4.system import notices
from hw4.system.files import PACKAGE, cache_folder, digest

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(r"^from hw4([\w.]*) import (\([^)]*|.*)", re.MULTILINE)

# A kernel is compiled anew for each literal or width of integer that it is called with.
int64 = cast(Callable[[Any], int], np.int64)


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        cell = builder.gep(context.make_array(array)(context, builder, values[0]).data, values[1:])
        address = builder.bitcast(cell, ir.IntType(8).as_pointer())
        given = [address, *map(ir.IntType(32), (0, 3, 1))]  # to read, into every cache, as data
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in given])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), given)

    return numba.void(array, index), generate


# In a kernel, this asks for an array's cell from memory, and does not wait for it.
prefetch = cast(Callable[[Any, Any], None], _prefetch)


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
_FOLDER = cache_folder("compiled", digest(_sources()))


def _skip(*_: object) -> int:
    return 0


class _Part(JITCodeLibrary):  # type: ignore[misc]
    """The code of a kernel as other kernels call it. It never runs by itself.

    Each caller optimises and assembles its own copy, so to do that here would only take time.
    """

    codegen = SimpleNamespace(set_env=_skip)
    _optimize_final_module = get_pointer_to_function = _skip

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Whole(JITCodeLibrary):  # type: ignore[misc]
    """The code of a kernel as Python calls it. What unpacks its arguments is left unoptimised."""

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if module.name == "wrapper" and not function.is_declaration:
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)


class _PartCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Part(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _WholeCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        _announce()
        self.state.library = _Whole(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        collecting = gc.isenabled()
        gc.disable()  # a sixth of the time would go on looking for garbage
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, in which an entry that is damaged or cannot be written is just absent."""

    def load_overload(self, types: Any, context: Any) -> Any:
        try:
            found = super().load_overload(types, context)
        except (OSError, EOFError, UnpicklingError):
            with suppress(OSError):
                self.flush()
            return None
        # Two processes that save at once can give their entries the same file.
        return found if found and found.signature.args == tuple(types) else None

    def save_overload(self, types: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(types, compiled)


@cache
def _announce() -> None:
    print("Compiling the inner loops, which later runs will reuse.", file=notices.line())


def kernel(function: Function) -> Function:
    """`function` compiled, and free to run beside other threads.

    A kernel cannot allocate: its caller passes the arrays to fill. That spares the reference
    counting which otherwise takes more time than the small functions here.
    """
    whole = _compiled(function, pipeline_class=_WholeCompiler, nogil=True)
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_FOLDER)
    try:
        whole._cache = _Cache(function)
    finally:
        numba.config.CACHE_DIR = theirs
    call: Any = wraps(function)(lambda *args, **kwargs: whole(*args, **kwargs))
    # A real call would copy all the arrays of a Scorer, for every event.
    call.part = _compiled(
        function, pipeline_class=_PartCompiler, no_cpython_wrapper=True, forceinline=True
    )
    call._numba_type_ = numba.typeof(call.part)  # what other kernels see
    return cast(Function, call)


def _compiled(function: Any, **options: Any) -> Any:
    # "reassoc" lets a sum be taken several terms at a time.
    arithmetic = {"error_model": "numpy", "fastmath": {"reassoc"}}
    return numba.njit(_nrt=False, no_cfunc_wrapper=True, **arithmetic, **options)(function)
