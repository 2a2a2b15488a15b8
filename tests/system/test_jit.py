import gc

import numba
import pytest

from hw4.system import jit


def double(x):
    return 2 * x


def one_more(x):
    return doubled(x) + 1


doubled = jit.kernel(double)


@pytest.fixture
def compilations(tmp_path, monkeypatch):
    """An item for each time that a kernel is not found in a cache that begins empty."""
    announced = []
    monkeypatch.setattr(jit, "_FOLDER", tmp_path)
    monkeypatch.setattr(jit, "_announce", lambda: announced.append(True))
    return announced


def test_a_kernel_serves_python_and_other_kernels_and_is_compiled_once(compilations):
    assert jit.kernel(one_more)(3) == jit.kernel(one_more)(x=3) == 7
    assert len(compilations) == 1
    assert doubled(3) == 6
    assert gc.isenabled()
    assert str(jit._FOLDER) != numba.config.CACHE_DIR


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_an_empty_or_cut_entry_heals(compilations, tmp_path, pattern, share):
    jit.kernel(double)(1)
    [entry] = tmp_path.rglob(pattern)
    entry.write_bytes(entry.read_bytes()[: int(share * entry.stat().st_size)])
    assert jit.kernel(double)(2) == jit.kernel(double)(2) == 4
    assert len(compilations) == 2


def test_an_entry_for_other_types_is_not_run(compilations, tmp_path):
    kernel = jit.kernel(double)
    assert (kernel(1), kernel(0.25)) == (2, 0.5)
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())
    assert jit.kernel(double)(0.25) == 0.5
