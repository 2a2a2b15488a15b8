"""Measure hw4 beside its peers, and rewrite the tables in docs/benchmarks.md."""

import argparse
import hashlib
import json
import os
import platform
import re
import subprocess
import sys
import time
from functools import partial
from importlib import metadata
from pathlib import Path

import page
from jobs import GROUPS, JOBS, TREEBANKS, prepared
from measure import CHECKOUT, Failure, side_by_side

RESULTS = CHECKOUT / "benchmarks" / "results.json"
PAGE = CHECKOUT / "docs" / "benchmarks.md"
LIBRARIES = "numpy scipy numba conllu nltk python-crfsuite scikit-learn ufal.udpipe"
LIBRARIES += " torch transformers"
ENCODERS = {
    "roberta-base": "FacebookAI/roberta-base",
    "xlm-roberta-base": "FacebookAI/xlm-roberta-base",
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
}


def existing(name):
    if not Path(name).exists():
        raise argparse.ArgumentTypeError(f"{name} does not exist")
    return Path(name).absolute()  # not resolved: a link to Python must stay in its environment


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    listed = "; ".join(f"{group}, or one of {', '.join(jobs)}" for group, jobs in GROUPS.items())
    add("jobs", nargs="*", metavar="JOB", help=f"by default all: {listed}")
    add("--udpipe-tagger", type=existing, metavar="MODEL")
    add("--udpipe-parser", type=existing, metavar="MODEL")
    add("--spacy", type=existing, default=sys.executable, metavar="PYTHON", help="one with spaCy")
    holds = f"it holds the folders {', '.join(TREEBANKS)}; by default HW4_DATA"
    add("--treebanks", type=existing, default=os.environ.get("HW4_DATA", "."), help=holds)
    for short, name in ENCODERS.items():
        add(f"--{short}", dest=short, type=existing, metavar="FOLDER", help=f"in place of {name}")
    add("--dry", action="store_true", help="print the tables, and record nothing")
    add("--quick", action="store_true", help="a dry trial, once each, on 400 training sentences")
    add("--tables", action="store_true", help="only rewrite the tables from the recorded results")
    options = parser.parse_args()
    if unknown := [name for name in options.jobs if name not in JOBS | GROUPS]:
        parser.error(f"there is no job {unknown[0]!r}; the jobs are {listed}")
    options.jobs = [job for name in options.jobs or GROUPS for job in GROUPS.get(name, [name])]
    vars(options).update(
        {short: str(vars(options)[short] or ENCODERS[short]) for short in ENCODERS}
    )
    options.dry |= options.quick
    options.measure = partial(side_by_side, most_runs=1 if options.quick else None)
    return options


def circumstances():
    """The date, the commit, marked if the package has been edited since, and the machine."""

    def git(*arguments):
        done = subprocess.run(["git", *arguments], cwd=CHECKOUT, capture_output=True, text=True)
        return done.stdout.strip()

    edited = " (edited)" * bool(git("status", "--porcelain", "hw4", "notebooks"))
    cpus = Path("/proc/cpuinfo")
    named = cpus.exists() and re.search(r"model name\s*: (.*)", cpus.read_text("utf-8"))
    installed = {each.name.lower(): each.version for each in metadata.distributions()}
    return {
        "date": time.strftime("%Y-%m-%d"),
        "commit": git("rev-parse", "--short", "HEAD") + edited,
        "setup": f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, "
        f"{platform.system()}, Python {platform.python_version()}",
        "versions": ", ".join(f"{n} {installed[n]}" for n in LIBRARIES.split() if n in installed),
    }


def working_folder(quick):
    """Where inputs and models are kept. Any change to the code that made them gives a new one."""
    package = CHECKOUT / "hw4"
    sources = sorted(path for path in package.rglob("*.py") if path.parent != package / "report")
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:12]
    folder = CHECKOUT / "build" / "benchmarks" / (digest + "-quick" * quick)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def record(new):
    """Whole jobs replace their earlier results, so no ratio ever mixes two runs."""
    merged = json.loads(RESULTS.read_bytes()) | new
    results = {name: merged[name] for name in JOBS if name in merged}
    RESULTS.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n", "utf-8")
    page.rewrite(PAGE, results)


def main():
    options = read_options()
    if options.tables:
        return record({})
    sys.stdout.reconfigure(line_buffering=True)
    if data := os.environ.get("HW4_DATA"):
        os.environ["HW4_DATA"] = str(Path(data).expanduser().absolute())
    os.chdir(working_folder(options.quick))
    results, facts = {}, circumstances()
    for name in options.jobs:
        print(name)
        start = time.perf_counter()
        try:
            prepared(options, "ewt")
            rows = JOBS[name](options)
        except Failure as failure:
            print(f"{name} failed:\n{failure}", file=sys.stderr)
            continue
        results[name] = facts | {"seconds": time.perf_counter() - start, "rows": rows}
        print(f"  {name} took {results[name]['seconds']:.0f} s")
        if not options.dry:
            record({name: results[name]})
    print(f"\n{page.markdown(results)}")
    failed = [name for name in options.jobs if name not in results]
    return f"Failed: {', '.join(failed)}." if failed else None


if __name__ == "__main__":
    sys.exit(main())
