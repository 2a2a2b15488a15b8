import runpy
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / ".ci" / "check_notebooks.py"
differences = runpy.run_path(str(SCRIPT))["differences"]


@pytest.mark.parametrize(
    ("key", "committed", "near", "far"),
    [
        ("features", 25540, 25540, 25541),
        ("evaluations", 113, 120, 200),
        ("objective", 143260.56, 143260.54, 143262.0),
        ("regularizer", 12108.4, 12115.0, 12200.0),
        ("dev_uas", 0.6488, 0.6492, 0.6502),
        ("dev_uas", 0.6488, 0.6488, None),
    ],
)
def test_rounding_passes_and_a_real_change_fails(key, committed, near, far):
    old, same, new = ({"assignment": {key: value}} for value in (committed, near, far))
    assert not list(differences(old, same))
    assert [line.partition(":")[0] for line in differences(old, new)] == [
        f"results.assignment.{key}"
    ]


def test_times_may_differ_but_keys_may_not():
    assert not list(differences({"fit_seconds": 1.0}, {"fit_seconds": 9.0}))
    assert len(list(differences({"old": 1}, {"new": 1}))) == 2
