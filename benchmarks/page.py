"""The results as Markdown tables."""

from jobs import GROUPS

START = "<!-- The tables below are written by benchmarks/run.py. -->"
END = "<!-- End of tables. -->"

SCORES = ("UPOS", "UFeats", "Lemmas", "LAS")
# UDPipe 1's published SCORES, then UDPipe 2's LAS. docs/benchmarks.md gives the sources.
PUBLISHED = {
    ("ewt", "gold tokens"): ("English-EWT", 94.4, 95.4, 96.4, 81.1, 91.52),
    ("ewt", "running text"): ("… running text", 93.3, None, None, 77.0, 89.14),
    ("french", "gold tokens"): ("French-Sequoia", 97.1, 95.9, 97.8, 84.1, 94.49),
    ("galician", "gold tokens"): ("Galician-TreeGal", 92.2, 90.4, 93.6, 69.1, 82.53),
    ("czech", "gold tokens"): ("Czech-CLTT", 97.6, 87.7, 96.4, 76.1, 90.11),
    ("uyghur", "gold tokens"): ("Uyghur-UDT", 88.2, 84.4, 92.2, 57.9, 66.34),
    ("wolof", "gold tokens"): ("Wolof-WTB", 92.6, 91.7, 93.9, 72.5, 80.86),
    ("vietnamese", "gold tokens"): ("Vietnamese-VTB", None, None, None, None, 65.85),
}


def markdown(results):
    """Accuracy, speed beside the peers, whole commands, and where they were measured."""
    scored = [row for job in GROUPS["accuracy"] if job in results for row in results[job]["rows"]]
    raced, alone = [], []
    for rows in (results[job]["rows"] for job in GROUPS["speed"] if job in results):
        peers = [row for row in rows if "peer" in row]
        for row in (row for row in rows if not row.keys() & {"peer", "unlisted"}):
            if peers:
                raced.append(_raced(row, peers))
            else:
                file = row.get("file_megabytes")
                size = {"model file": f"{_rounded(file)} MB" if file else ""}
                alone.append({"on two cores": row["name"], "time, memory": _cost(row), **size})
    setups, dates, commits = (
        dict.fromkeys(job[fact] for job in results.values()) for fact in ("setup", "date", "commit")
    )
    made = f"Measured on {', '.join(dates)}, at {', '.join(commits)}: {'; '.join(setups)}."
    tables = [_table(rows) for rows in (_accuracy(scored), raced, alone) if rows]
    return "\n\n".join([*tables, made] if results else ["No results are recorded."])


def rewrite(path, results):
    """Replace the tables in a page, and keep its prose."""
    before, rest = path.read_text("utf-8").split(START)
    path.write_text(f"{before}{START}\n\n{markdown(results)}\n\n{END}{rest.split(END)[1]}", "utf-8")


def _accuracy(rows):
    lines = []
    for key, (title, *first, second) in PUBLISHED.items():
        own = {row["encoder"]: row for row in rows if (row["treebank"], row["input"]) == key}
        plain = own.pop(None, {})
        line = {"`best`": title} | {
            name: _score(plain, name, figure) for name, figure in zip(SCORES, first, strict=True)
        }
        line["training"] = _cost(plain)
        for encoder, row in own.items() or [("", {})] * bool(plain):
            line |= {"encoder": encoder, "its LAS": _score(row, "LAS", second)}
            lines.append(line | {"its training": _cost(row)})
            line = dict.fromkeys(line, "")
    return lines


def _score(row, name, published):
    if name not in row.get("scores", {}):
        return ""
    return f"{row['scores'][name]:.1f}" + (f" ({published:.1f})" if published else "")


def _cost(row):
    if not row or row.get("input") == "running text":
        return ""
    return f"{_rounded(row['seconds'])} s, {_rounded(row['megabytes'] / 1e3, 2)} GB"


def _raced(row, peers):
    """Our row, and its lead over each peer that had as many threads."""

    def lead(peer):
        if "skipped" in peer:
            return f"{peer['name']} was not run"
        share = peer.get("feature_share")
        note = f" ({share:.0%} of whose time is our feature code)" if share else ""
        return f"{_rounded(peer['seconds'] / row['seconds'], 2)}× {peer['name']}{note}"

    speed = f"{_rounded(row['seconds'], 2)} s"
    return {
        "core for core": row["name"] + (f" ({row['note']})" if "note" in row else ""),
        "cores": str(row["threads"]),
        "hw4": f"{_rounded(row['words'] / row['seconds'])} words/s" if "words" in row else speed,
        "times as fast as": ", ".join(lead(p) for p in peers if p["threads"] == row["threads"]),
    }


def _rounded(value, figures=3):
    return f"{float(f'{value:.{figures}g}'):,.10g}"


def _table(rows):
    words = {next(iter(rows[0])), "encoder", "times as fast as"}
    rule = ["---" if name in words else "--:" for name in rows[0]]
    return "\n".join(f"| {' | '.join(line)} |" for line in [rows[0], rule, *map(dict.values, rows)])
