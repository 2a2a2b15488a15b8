import threading
import time
from itertools import pairwise

import numpy as np
import pytest

from hw4 import assignment
from hw4.parser import Parser
from hw4.system import threads
from hw4.system.errors import Hw4Error
from hw4.tagging import ratnaparkhi


def test_results_come_in_order_although_they_finish_in_reverse(monkeypatch):
    monkeypatch.setenv("HW4_THREADS", "3")
    done = [threading.Event() for _ in range(4)]
    done[3].set()

    def after_the_next(item):
        assert done[item + 1].wait(10)
        done[item].set()
        return item

    assert threads.parallel(after_the_next, range(3)) == [0, 1, 2]


def test_nested_work_does_not_wait_for_a_free_thread(monkeypatch):
    monkeypatch.setenv("HW4_THREADS", "1")
    table = threads.parallel(lambda a: threads.parallel(lambda b: a * b, [1, 2]), [3, 5])
    assert table == [[3, 6], [5, 10]]


def test_a_failure_reaches_the_caller_and_stops_the_other_workers(monkeypatch):
    monkeypatch.setenv("HW4_THREADS", "2")
    started, ended, steps = threading.Event(), threading.Event(), []

    def work(fails):
        if fails:
            started.wait(10)
            raise KeyError("on purpose")
        started.set()
        try:
            for step in range(5_000):
                threads.stop_if_abandoned()
                steps.append(step)
                time.sleep(0.001)
        finally:
            ended.set()

    with pytest.raises(KeyError, match="on purpose"):
        threads.parallel(work, [True, False])
    assert ended.wait(30)
    assert len(steps) < 5_000


@pytest.mark.parametrize("lengths", [[], [1], [7] * 2_000, [9_000, 1, 1], [1, 9_000]])
def test_runs_hold_each_sentence_once(lengths):
    offsets = np.cumsum([0, *lengths])
    runs = threads.over_sentences(lambda run: list(pairwise(run)), offsets)
    assert all(runs)
    assert [sentence for run in runs for sentence in run] == list(pairwise(offsets))


@pytest.mark.parametrize("setting", ["0", "-1", "1.5", "many"])
def test_a_bad_thread_count_is_refused(setting, monkeypatch):
    monkeypatch.setenv("HW4_THREADS", setting)
    with pytest.raises(Hw4Error, match="HW4_THREADS"):
        threads.thread_count()


def test_results_do_not_depend_on_the_number_of_threads(twt, monkeypatch):
    def results(count):
        monkeypatch.setenv("HW4_THREADS", count)
        fit, tagger = assignment.train(twt.train), ratnaparkhi.train(twt.train[:400])
        tags, probabilities = tagger.tag(twt.dev)
        heads = Parser(fit.model, 3).parse(twt.dev).heads
        return fit.weights, heads, tagger.fit.weights, tags.strings(), probabilities

    for one, three in zip(results("1"), results("3"), strict=True):
        np.testing.assert_array_equal(one, three)
