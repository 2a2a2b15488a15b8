"""Run every notebook and, on EWT, check that the committed results are what the code now gives."""

import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path

from hw4.report.build import build
from hw4.report.settings import NOTEBOOKS


def differences(committed: object, fresh: object, key: str = "results") -> Iterator[str]:
    """Where two results differ by more than another machine's rounding would explain."""
    if key.endswith("seconds"):
        return
    if isinstance(committed, dict) and isinstance(fresh, dict):
        for name in sorted(committed.keys() | fresh.keys()):
            yield from differences(committed.get(name), fresh.get(name), f"{key}.{name}")
    elif isinstance(committed, list) and isinstance(fresh, list) and len(committed) == len(fresh):
        for old, new in zip(committed, fresh, strict=True):
            yield from differences(old, new, key)
    elif not agree(committed, fresh, key):
        yield f"{key}: committed {committed}, now {fresh}"


def agree(committed: object, fresh: object, key: str) -> bool:
    """Counts must match, and Q nearly. Its terms and the accuracies are less well pinned down."""
    if not isinstance(committed, int | float) or not isinstance(fresh, int | float):
        return committed == fresh
    if "evaluations" in key or "iterations" in key:  # rounding moves the point where a search stops
        return math.isclose(committed, fresh, rel_tol=0.25)
    if isinstance(committed, int) and isinstance(fresh, int):
        return committed == fresh
    if key == "results.assignment.objective":  # each run ends provably within 1e-6 of the minimum
        return math.isclose(committed, fresh, rel_tol=2e-6)
    slack = 0.001 if key.startswith(("results.assignment.", "results.unknown_words.")) else 0.002
    return math.isclose(committed, fresh, rel_tol=0.002 if abs(fresh) > 1 else 0, abs_tol=slack)


def main(out: Path) -> None:
    build(None, out, notebooks=sorted(NOTEBOOKS.glob("[!.]*.ipynb")))
    fresh = json.loads((out / "results.json").read_bytes())
    if fresh["treebank"] != "ewt":
        print("EWT is absent, so the committed results were not compared.")
        return
    published = NOTEBOOKS.parent / "report" / "results.json"
    if not published.exists():
        sys.exit("report/results.json is missing; run `make publish`.")
    committed = json.loads(published.read_bytes())
    committed.pop("encoder", None)  # too slow to repeat here; check_encoder.py tries a small one
    if stale := list(differences(committed, fresh)):
        sys.exit("\n".join(["report/results.json is out of date; run `make publish`.", *stale]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
