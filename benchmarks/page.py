"""The results as Markdown tables."""

START, END = (
    "<!-- The tables below are written by benchmarks/run.py. -->",
    "<!-- End of tables. -->",
)


def duration(seconds):
    value, unit = (seconds, "s") if seconds >= 1 else (1_000 * seconds, "ms")
    return f"{_rounded(value)} {unit}"


def memory(megabytes):
    return f"{_rounded(megabytes)} MB"


def ratio(factor):
    return f"{_rounded(factor)}×"


def _rounded(value):
    """Three significant figures, with no exponent."""
    return f"{float(f'{value:.3g}'):,.10g}"


def rival(rows, threads):
    """The fastest peer that used no more than so many threads, if there is one."""
    peers = [row for row in rows if row.get("peer") and row["threads"] <= threads]
    return min(peers, key=lambda row: row["seconds"], default=None)


def lead(row, rows):
    """How many times as fast as its rival a row of ours is."""
    other = None if row["peer"] else rival(rows, row["threads"])
    return other and other["seconds"] / row["seconds"]


def markdown(results):
    """The targets of all jobs, a table for each, and where each was measured."""
    if not results:
        return "No results are recorded."
    targets = [target for job in results.values() for target in job["targets"]]
    parts = ["### Targets", _table(targets)] if targets else []
    for job in results.values():
        ran = [row for row in job["rows"] if "skipped" not in row]
        skips = {row["name"]: row["skipped"] for row in job["rows"] if "skipped" in row}
        parts += [f"### {job['title']}", _table([_cells(row, ran) for row in ran])]
        parts += [f"{name} was skipped, because {reason}." for name, reason in skips.items()]
    runs = [
        {"job": f"`{name}`", "took": duration(job["seconds"]), "date": job["date"]}
        | {"commit": job["commit"]}
        for name, job in results.items()
    ]
    parts += ["### Hardware, versions and dates", *_setups(results), _table(runs)]
    return "\n\n".join(parts)


def rewrite(path, results):
    """Replace the tables in a page, and keep its prose."""
    before, rest = path.read_text("utf-8").split(START)
    path.write_text(f"{before}{START}\n\n{markdown(results)}\n\n{END}{rest.split(END)[1]}", "utf-8")


def _cells(row, rows):
    times, factor = row["times"], lead(row, rows)
    return {
        "what": row["name"],
        "threads": str(row["threads"]),
        "time": duration(row["seconds"]),
        "runs": str(len(times)),
        "range": f"{duration(min(times))} to {duration(max(times))}" if times[1:] else "",
        "words": f"{row['words']:,}" if "words" in row else "",
        "words/s": _rounded(row["words"] / row["seconds"]) if "words" in row else "",
        "our lead": ratio(factor) if factor else "",
        **{name: f"{score:,.2f}" for name, score in row.get("scores", {}).items()},
        "iterations": str(row.get("iterations", "")),
        "peak memory": memory(row["megabytes"]),
        "note": row.get("note", ""),
    }


def _setups(results):
    """A paragraph for each machine and set of versions, naming its jobs if there are several."""
    jobs = {}
    for name, job in results.items():
        jobs.setdefault(job["setup"], []).append(f"`{name}`")
    return [f"{', '.join(names)}: " * (len(jobs) > 1) + setup for setup, names in jobs.items()]


def _table(rows):
    """The columns that have something in them, with figures aligned to the right."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: [row.get(name, "") for row in rows] for name in names}
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    words = {"what", "note", "measured", "met", "job", "date", "commit"}
    rule = ["---" if name in words else "--:" for name in columns]
    lines = [columns, rule, *zip(*columns.values(), strict=True)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
