"""Work spread over the cores, with progress bars. Results never depend on the number of threads."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from tqdm import tqdm

from hw4.system import notices
from hw4.system.arrays import Ints
from hw4.system.errors import Hw4Error

Item = TypeVar("Item")
Result = TypeVar("Result")

WORDS_PER_TASK = 2_000
BAR_DELAY = 2  # seconds

_worker = threading.local()
_pool = cache(ThreadPoolExecutor)
if os.name == "posix":  # a forked process has none of its parent's threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


def thread_count() -> int:
    """HW4_THREADS, or the number of cores, up to 8."""
    setting = os.environ.get("HW4_THREADS") or str(min(os.cpu_count() or 1, 8))
    if not setting.isdecimal() or int(setting) < 1:
        raise Hw4Error(f"HW4_THREADS must be a whole number from 1 up, not {setting!r}")
    return int(setting)


def parallel(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`function` of each item, in order. A call from inside another runs in its own thread."""
    if len(items) < 2 or thread_count() == 1 or hasattr(_worker, "abandoned"):
        return [function(item) for item in items]
    abandoned = threading.Event()

    def work(item: Item) -> Result:
        _worker.abandoned = abandoned
        return function(item)

    try:
        return list(_pool(thread_count()).map(work, items))
    finally:
        abandoned.set()


def stop_if_abandoned() -> None:
    """End a worker's long loop once its caller has gone, as after Ctrl-C."""
    if hasattr(_worker, "abandoned") and _worker.abandoned.is_set():
        raise CancelledError


def over_sentences(function: Callable[[Ints], Result], offsets: Ints) -> list[Result]:
    """`function` of the offsets of each run of sentences, in parallel."""
    cuts = np.searchsorted(offsets, range(0, offsets[-1], WORDS_PER_TASK)).tolist()
    runs = pairwise(dict.fromkeys([*cuts, len(offsets) - 1]))
    return parallel(function, [offsets[first : last + 1] for first, last in runs])


@contextmanager
def progress(task: str, total: int | None = None) -> Iterator[Callable[[], object]]:
    """A function to call after each step. Slow work gets a bar, where one can be seen."""
    file = notices.line()
    # Bars share the first line: tqdm would reach another by codes that a notebook cannot follow.
    place = {"file": file, "disable": not file.isatty(), "position": 0, "leave": False}
    with tqdm(desc=task, total=total, delay=BAR_DELAY, mininterval=0.5, **place) as bar:

        def step() -> None:
            stop_if_abandoned()
            bar.update()

        yield step


def together(task: str, *jobs: Callable[[], Any]) -> list[Any]:
    """The results of long jobs, run in parallel under one progress bar."""
    with progress(task, len(jobs)) as step:
        return parallel(lambda job: (job(), step())[0], jobs)
