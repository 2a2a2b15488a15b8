"""From the notebooks to report.pdf, report.html and results.json."""

import json
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import nbformat

from hw4 import treebanks
from hw4.beyond.encoder import Encoder
from hw4.report import execute, manuscript, typeset
from hw4.report.execute import Notebook
from hw4.report.settings import NOTEBOOKS, Settings, current
from hw4.system import files
from hw4.system.errors import Hw4Error
from hw4.treebanks import Treebank

KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}


def build(
    treebank: str | None = None,
    out: Path | None = None,
    *,
    homework: bool = False,
    publish: bool = False,
    settings: Path | None = None,
    encoder: str | None = None,
    notebooks: Sequence[Path] | None = None,
) -> Path:
    """Build the report, and return the path of its PDF. A failure changes no file.

    The report goes to `out`, or else build/<treebank>/, or its homework/ folder when `homework`
    leaves out the second part. `publish` builds on EWT into the checkout's report/, and stores
    the chapters' outputs. The file `settings` overrides keys of notebooks/settings.toml, and an
    `encoder` runs chapter 8. `notebooks` runs just those, unnumbered ones included.
    """
    if publish:
        if files.CHECKOUT is None:
            raise Hw4Error("publishing needs a checkout of the project")
        if treebank not in (None, "ewt") or out or homework or settings:
            raise Hw4Error("publishing puts the whole EWT report in report/: give only an encoder")
        treebank, out = "ewt", files.CHECKOUT / "report"
    if homework and encoder:
        raise Hw4Error("the homework has no chapter that uses an encoder")
    chosen = current(settings)
    data = treebanks.load(treebank)
    out = out or Path("build", data.name, "homework" if homework else "")
    _prepare(out, homework)
    if data.note:
        print(f"{data.name}: {data.note}", file=sys.stderr)

    found = _notebooks(homework, notebooks)
    chapters = [each for each in found if each.chapter is not None]
    if not chapters:
        raise Hw4Error("there is no chapter to build: name a notebook like 01-data.ipynb")
    _run(found, data, chosen, homework, encoder)

    report = _report(chapters, data, chosen, homework)
    # Only the chapters are stored: the playground shows a treebank's sentences.
    _write_together({out / name: report[name] for name in report}, chapters if publish else [])
    print(f"Report on {data.name}: {out / 'report.pdf'}")
    return out / "report.pdf"


def results(
    treebank: str | None = None, homework: bool = False, encoder: str | None = None
) -> dict[str, Any]:
    """What the chapters record, for the summary in Jupyter. Those that changed are run again."""
    chapters = [each for each in _notebooks(homework) if each.chapter]
    _run(chapters, treebanks.load(treebank), current(), homework, encoder)
    return manuscript.results(chapters)


def _notebooks(homework: bool, paths: Sequence[Path] | None = None) -> list[Notebook]:
    found = [Notebook.read(path) for path in paths or NOTEBOOKS.glob("[0-9]*.ipynb")]
    found.sort(key=lambda each: (each.chapter or 0, not each.beyond, each.path))
    return [each for each in found if not (homework and each.beyond)]


def _run(
    found: Sequence[Notebook], data: Treebank, chosen: Settings, homework: bool, encoder: str | None
) -> None:
    """The later chapters start first, as they take longest. The summary is given their results."""
    opened = Encoder.open(encoder) if encoder else None  # so a bad one is refused at once
    name, digest = (opened.name, opened.digest) if opened else (None, None)
    parameters = {"TREEBANK": data.source, "BEYOND": not homework, "ENCODER": name}
    runner = execute.Runner(chosen, [data, digest])
    runner.run([each for each in reversed(found) if each.chapter != 0], parameters)
    recorded = _agreed([each for each in found if each.chapter], chosen)
    summary = [each for each in found if each.chapter == 0]
    runner.run(summary, {**parameters, "RESULTS": recorded})
    _agreed(summary, chosen)


def _prepare(out: Path, homework: bool) -> None:
    """Refuse a folder now, rather than after minutes of work."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise Hw4Error(f"cannot write to {out}: {error.strerror}") from None
    holds_full_report = False
    with suppress(OSError, ValueError, LookupError, TypeError):
        holds_full_report = not json.loads((out / "results.json").read_bytes())["homework"]
    if homework and holds_full_report:
        raise Hw4Error(f"{out} holds a full report; remove it, or choose another folder")


def _agreed(chapters: Sequence[Notebook], chosen: Settings) -> dict[str, Any]:
    """What the chapters record, provided that the settings among it are the report's."""
    wanted = json.loads(json.dumps(asdict(chosen)))  # as a record has them, with lists for tuples
    faults = [
        f"{chapter.path.name} used {key} = {value}, but the settings say {wanted.get(key)}"
        for chapter in chapters
        for key, value in manuscript.results([chapter]).get("settings", {}).items()
        if value != wanted.get(key)
    ]
    if faults:
        advice = "set values in settings.toml, so that all the chapters use the same"
        raise Hw4Error("; ".join([*faults, advice]))
    return manuscript.results(chapters)


def _report(
    chapters: Sequence[Notebook], data: Treebank, chosen: Settings, homework: bool
) -> dict[str, bytes]:
    front = {
        "title": chosen.title
        or f"Maximum-entropy {'' if homework else 'tagging and '}dependency parsing",
        "subtitle": "Mark Johnson’s Homework 4, answered"
        + ("" if homework else " and taken further, with Ratnaparkhi’s tagger"),
        "treebank": data.title if data.title == data.name else f"{data.title} ({data.name})",
        "credit": data.credit,
        "licence": data.licence,
        "note": data.note,
        "author": chosen.author,
        "course": chosen.course,
        "date": chosen.date,
    }
    documents = typeset.documents(chapters, front)
    results = {"treebank": data.name, "homework": homework, **manuscript.results(chapters)}
    return {**documents, "results.json": f"{json.dumps(results, indent=2)}\n".encode()}


def _stored(notebook: Notebook) -> bytes:
    """The notebook as it is committed: with what a reader sees, and nothing of this machine."""
    private = [files.PACKAGE.parent, files.cache_folder(), Path(tempfile.gettempdir(), "hw4-")]
    manuscript.lighten(notebook)
    for cell in notebook.code_cells:
        cell.outputs = [output for output in cell.outputs if execute.is_shown(output)]
        cell.metadata.pop("execution", None)
        for path in private:
            if str(path) in str(cell.outputs):
                raise Hw4Error(f"{notebook.place(cell)} shows a path of this machine, {path}")
    notebook.content.metadata.kernelspec = KERNEL  # or JupyterLab would ask for one
    return f"{nbformat.writes(notebook.content)}\n".encode()


def _write_together(report: Mapping[Path, bytes], chapters: Sequence[Notebook]) -> None:
    """No file takes its place until all are written, or if that would undo an edit."""
    contents = {**report, **{chapter.path: _stored(chapter) for chapter in chapters}}
    with ExitStack() as stack:
        for path, content in contents.items():
            file = stack.enter_context(files.atomic_write(path))
            file.write(content)
            file.flush()
        for chapter in chapters:
            if not chapter.path.exists() or chapter.path.read_bytes() != chapter.saved:
                raise Hw4Error(
                    f"{chapter.path.name} changed during the build, so nothing was published; "
                    "publish again, which reruns only what changed"
                )
