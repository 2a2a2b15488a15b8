"""Time hw4 beside its peers, and rewrite the tables in docs/benchmarks.md."""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from functools import partial
from importlib import metadata
from pathlib import Path

import page
from jobs import JOBS
from measure import CHECKOUT, Failure, call, run, side_by_side

RESULTS = CHECKOUT / "benchmarks" / "results.json"
PAGE = CHECKOUT / "docs" / "benchmarks.md"
QUICK_SENTENCES = 300
LIBRARIES = "numpy scipy numba conllu nltk python-crfsuite scikit-learn ufal.udpipe"


def existing(name):
    if not Path(name).is_file():
        raise argparse.ArgumentTypeError(f"{name} is not a file")
    return Path(name).absolute()  # not resolved: a link to Python must stay in its environment


def treebank(name):
    return str(Path(name).absolute()) if Path(name).is_dir() else name


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", help=f"by default all: {', '.join(JOBS)}")
    add("--skip", nargs="+", default=[], choices=JOBS, metavar="JOB", help="leave these out")
    add("--udpipe-tagger", type=existing, metavar="MODEL")
    add("--udpipe-parser", type=existing, metavar="MODEL")
    add("--spacy", type=existing, default=sys.executable, metavar="PYTHON", help="one with spaCy")
    add("--treebanks", nargs="+", type=treebank, default=["twt"], metavar="NAME|FOLDER")
    add("--runs", type=int, choices=range(1, 6), help="at most so many runs of anything")
    add("--dry", action="store_true", help="print the tables, and record nothing")
    add("--quick", action="store_true", help="a dry trial, once each, on little training data")
    add("--tables", action="store_true", help="only rewrite the tables from the recorded results")
    options = parser.parse_args()
    if unknown := [name for name in options.jobs if name not in JOBS]:
        parser.error(f"there is no job {unknown[0]!r}; the jobs are {', '.join(JOBS)}")
    options.jobs = [name for name in options.jobs or JOBS if name not in options.skip]
    options.dry |= options.quick
    options.measure = partial(side_by_side, most_runs=1 if options.quick else options.runs)
    return options


def setup():
    """The hardware and the versions, in a sentence or two."""
    cpus = Path("/proc/cpuinfo")
    named = cpus.exists() and re.search(r"model name\s*: (.*)", cpus.read_text())
    gibibytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    installed = {each.name.lower(): each.version for each in metadata.distributions()}
    versions = [f"{name} {installed[name]}" for name in LIBRARIES.split() if name in installed]
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, {gibibytes:.0f} GiB,"
        f" {platform.system()}. Python {platform.python_version()}, {', '.join(versions)}."
    )


def commit():
    """The checkout's commit, marked if the package has been edited since."""

    def git(*arguments):
        done = subprocess.run(["git", *arguments], cwd=CHECKOUT, capture_output=True, text=True)
        return done.stdout.strip()

    edited = git("status", "--porcelain", "hw4", "notebooks")
    return git("rev-parse", "--short", "HEAD") + ", edited" * bool(edited)


def record(new):
    """Whole jobs replace their earlier results, so no ratio ever mixes two runs."""
    merged = (json.loads(RESULTS.read_bytes()) if RESULTS.exists() else {}) | new
    results = {name: merged[name] for name in JOBS if name in merged}
    if new:
        RESULTS.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n", "utf-8")
    page.rewrite(PAGE, results)


def run_jobs(options):
    """The results of the jobs that succeed. Each is recorded at once."""
    sentences = QUICK_SENTENCES if options.quick else None
    options.data = run(call("inputs.ewt", sentences=sentences))["data"]
    results, circumstances = {}, {"commit": commit(), "setup": setup()}
    for name in options.jobs:
        (title, function), start = JOBS[name], time.perf_counter()
        print(f"{name}: {title}")
        try:
            rows, targets = function(options)
        except Failure as failure:
            print(f"{name} failed:\n{failure}", file=sys.stderr)
            continue
        seconds = time.perf_counter() - start
        print(f"  {name} took {page.duration(seconds)}")
        results[name] = {"title": title, "date": time.strftime("%Y-%m-%d"), "seconds": seconds}
        results[name] |= {**circumstances, "targets": targets, "rows": rows}
        if not options.dry:
            record(results)
    return results


def main():
    options = read_options()
    if options.tables:
        return record({})
    sys.stdout.reconfigure(line_buffering=True)
    for name in {"HW4_DATA", "HW4_CACHE"} & {name for name, value in os.environ.items() if value}:
        os.environ[name] = str(Path(os.environ[name]).expanduser().absolute())
    with tempfile.TemporaryDirectory(prefix="hw4-bench-") as folder, chdir(folder):
        try:
            results = run_jobs(options)
        except Failure as failure:
            return f"EWT could not be prepared:\n{failure}"
    print(f"\n{page.markdown(results)}" if options.dry else f"Rewrote {PAGE}.")
    failed = [name for name in options.jobs if name not in results]
    return f"Failed: {', '.join(failed)}." if failed else None


if __name__ == "__main__":
    sys.exit(main())
