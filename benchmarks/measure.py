"""Running contenders, each in a fresh process in the working folder."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
THREAD_SETTINGS = ["HW4_THREADS"]
THREAD_SETTINGS += [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "RAYON")]
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Failure(Exception):
    """A process ended badly. The message is the end of what it printed."""


@dataclass(frozen=True)
class Contender:
    """One row of the results. `missing` says why it cannot run; `facts` are copied to the row.

    A `cold` one starts each run from an empty cache.
    """

    name: str
    command: list[str]
    threads: int = 1
    runs: int = 1
    cold: bool = False
    missing: str | None = None
    facts: dict = field(default_factory=dict)


def call(function, python=sys.executable, **arguments):
    """The command for a function of inputs.py, ours.py or peers.py."""
    worker = CHECKOUT / "benchmarks" / "worker.py"
    return [str(python), str(worker), function, json.dumps(arguments), "result.json"]


def hw4(*arguments):
    """The command that a user would type."""
    return [str(Path(sys.executable).with_name("hw4")), *arguments]


def run(command, threads=2, cold=False):
    """A whole process's time and peak memory, overlaid with whatever it reports itself."""
    result, log = Path("result.json"), Path("log.txt")
    result.unlink(missing_ok=True)
    settings = dict.fromkeys(THREAD_SETTINGS, str(threads)) | {"PYTHONPATH": str(CHECKOUT)}
    shutil.rmtree("empty-cache", ignore_errors=True)
    settings["HW4_CACHE"] = str(Path("empty-cache" if cold else "cache").absolute())
    start = time.perf_counter()
    with (
        log.open("wb") as output,
        subprocess.Popen(
            command, stdout=output, stderr=output, env=os.environ | settings
        ) as process,
    ):
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        ending = f"exit code {os.waitstatus_to_exitcode(status)}"
        raise Failure("\n".join([*log.read_text("utf-8", "replace").splitlines()[-15:], ending]))
    whole = {"seconds": seconds, "cpu": usage.ru_utime + usage.ru_stime}
    whole["megabytes"] = usage.ru_maxrss * BYTES_PER_RSS_UNIT / 1e6
    return whole | (json.loads(result.read_bytes()) if result.exists() else {})


def side_by_side(*contenders, most_runs=None):
    """A row for each contender. They take turns, so that a slow spell falls on all of them."""
    samples = [[{"skipped": each.missing}] if each.missing else [] for each in contenders]
    for turn in range(most_runs or max(each.runs for each in contenders)):
        for each, taken in zip(contenders, samples, strict=True):
            if turn < each.runs and not (taken and "skipped" in taken[0]):
                taken.append(run(each.command, each.threads, each.cold))
    return list(map(_row, contenders, samples))


def _row(contender, samples):
    name = contender.name
    row = {"name": name, "threads": contender.threads} | samples[0] | contender.facts
    if reason := samples[0].get("skipped"):
        print(f"  {name}: skipped, because {reason}")
        return row
    for key in row.keys() & {"seconds", "cpu", "feature_share"}:
        row[key] = statistics.median(sample[key] for sample in samples)
    row["megabytes"] = max(sample["megabytes"] for sample in samples)
    row["times"] = [sample["seconds"] for sample in samples]
    print(f"  {name}, threads {row['threads']}: {row['seconds']:.4g} s, CPU {row['cpu']:.4g} s")
    return row
