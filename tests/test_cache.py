import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from hw4 import assignment, cache
from hw4.cache import cached
from hw4.corpora import spelling
from hw4.corpora.corpus import Corpus
from hw4.maxent import optimisers
from hw4.system import files
from hw4.system.errors import Hw4Error


def sentence(verb="bark", tag="V"):
    return Corpus.of([["big", "dogs", verb]], [[2, 3, 0]], xpos=[["A", "N", tag]])


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A function that counts the results in an empty cache."""
    monkeypatch.setattr(cache, "cache_folder", tmp_path.joinpath)
    return lambda: len(list(tmp_path.glob("models/*")))


@pytest.fixture
def copy(tmp_path):
    """A copy of the package, to edit."""
    junk = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(files.PACKAGE, tmp_path / "hw4", ignore=junk)


def run(copy, program):
    """What a program prints when it imports the copy. All runs share one cache."""
    folder = copy.parent
    ours = {"PYTHONPATH": str(folder), "HW4_CACHE": str(folder / "cache")}
    command = [sys.executable, "-c", program]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | ours, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def append(path, text):
    path.write_text(f"{path.read_text('utf-8')}\n{text}\n", "utf-8")


def test_equal_data_and_settings_are_fitted_once(stored):
    first, second = (cached(assignment.train)(sentence(), cutoff=1) for _ in range(2))
    assert stored() == 1
    assert second.history.equals(first.history)  # down to its times
    np.testing.assert_array_equal(second.weights, assignment.train(sentence(), cutoff=1).weights)


def test_any_change_of_data_or_settings_is_fitted_anew(stored):
    calls = [
        (sentence(), {}),
        (sentence(verb="bite"), {}),
        (sentence(tag="N"), {}),
        (replace(sentence(), heads=np.array([3, 3, 0], np.int32)), {}),
        (sentence(), {"cutoff": 1}),
        (sentence(), {"cutoff": 1, "penalty": 1.0}),
        (sentence(), {"cutoff": 1, "templates": ["s0.tag"]}),
    ]
    for count, (corpus, settings) in enumerate(calls, 1):
        found = cached(assignment.train)(corpus, **settings)
        assert stored() == count
        np.testing.assert_array_equal(found.weights, assignment.train(corpus, **settings).weights)


def test_the_optimiser_is_one_of_the_settings(stored):
    design = assignment.design(sentence(), cutoff=1)
    for optimiser in optimisers.lbfgs, optimisers.conjugate_gradient, optimisers.lbfgs:
        cached(optimisers.fit)(design, 1.0, optimiser)
    assert stored() == 2


def test_a_readers_own_code_is_never_cached(stored):
    design, calls = assignment.design(sentence(), cutoff=1), []
    for _ in range(2):
        cached(lambda: calls.append("function"))()
        cached(optimisers.fit)(design, 1.0, lambda objective: calls.append("argument"))
    assert calls == ["function", "argument"] * 2
    assert stored() == 0


@pytest.mark.parametrize("size", [0, 10])
def test_an_empty_or_cut_entry_heals(stored, tmp_path, size):
    cached(spelling.shape)("Covid")
    [entry] = tmp_path.glob("models/*")
    whole = entry.read_bytes()
    entry.write_bytes(whole[:size])
    assert cached(spelling.shape)("Covid") == spelling.shape("Covid")
    assert entry.read_bytes() == whole


def test_a_failure_is_not_stored(stored):
    with pytest.raises(Hw4Error):
        cached(assignment.train)(sentence(), penalty=-1.0)
    assert stored() == 0


def test_a_full_cache_drops_what_was_used_longest_ago(stored, tmp_path):
    def store(word, most=cache.MAX_BYTES):
        before = set(tmp_path.glob("models/*"))
        cached(spelling.shape, most=most)(word)
        return set(tmp_path.glob("models/*")) - before

    [first], [second] = store("one"), store("two")
    os.utime(first, (1, 1))
    os.utime(second, (2, 2))
    assert not store("one")
    [third] = store("six", 2 * first.stat().st_size)
    cached(spelling.shape, "elsewhere", 0)("ten")
    assert set(tmp_path.glob("models/*")) == {first, third}


def test_editing_the_package_misses_but_editing_the_plots_does_not(copy):
    program = (
        "from hw4 import cache\nfrom hw4.corpora import spelling\nfrom hw4.system import files\n"
        "shape = cache.cached(spelling.shape)('Covid')\n"
        "print(shape, len(list(files.cache_folder().glob('models/*'))))"
    )
    assert run(copy, program) == "Aa 1"
    append(copy / "report" / "plots.py", "GREY = 'black'")
    assert run(copy, program) == "Aa 1"
    append(copy / "corpora" / "spelling.py", "def shape(word): return word.upper()")
    assert run(copy, program) == "COVID 2"


def test_editing_the_transition_system_changes_the_next_parse(copy):
    design = assignment.design(sentence(), cutoff=1)
    undecided = design.model(np.zeros(design.size))
    (copy.parent / "inputs").write_bytes(pickle.dumps((undecided, sentence())))
    program = (
        "import pickle\n"
        "from hw4.parser import Parser\n"
        "model, corpus = pickle.load(open('inputs', 'rb'))\n"
        "print(*Parser(model).parse(corpus).heads)"
    )
    assert run(copy, program) == "3 3 0"
    assert any((copy.parent / "cache").rglob("parser.*.nbi")), "nothing was there to go stale"
    append(
        copy / "transitions.py",
        "_was_legal = is_legal\n"
        "@kernel\n"
        "def is_legal(states, state, action, end):\n"
        "    return action != LEFT and _was_legal(states, state, action, end)",
    )
    assert run(copy, program) == "0 1 2"


def test_editing_a_constant_that_a_kernel_imports_renews_the_compiled_code(copy):
    program = "from hw4.system import jit; print(jit._FOLDER.name)"
    before = run(copy, program)
    append(copy / "cli.py", "SIGNALLED = 2")
    assert run(copy, program) == before
    append(copy / "corpora" / "corpus.py", "NO_HEAD = -7")  # read by voting._grow
    assert run(copy, program) != before
