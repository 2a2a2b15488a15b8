"""From the notebooks to report.pdf, report.html and results.json."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import nbformat

from hw4 import treebanks
from hw4.report import execute, manuscript, typeset, wording
from hw4.report.execute import Notebook
from hw4.system import files
from hw4.system.errors import Hw4Error
from hw4.treebanks import Treebank

NOTEBOOKS = (files.CHECKOUT or files.PACKAGE) / "notebooks"
KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}


def build(
    treebank: str | None = None,
    out: Path | None = None,
    *,
    homework: bool = False,
    publish: bool = False,
    notebooks: Sequence[Path] | None = None,
) -> Path:
    """Build the report, and return the path of its PDF. A failure changes no file.

    The report goes to `out`, or else build/<treebank>/, or its homework/ folder when `homework`
    leaves out the second part. `publish` builds on EWT into the checkout's report/, and stores
    the chapters' outputs. `notebooks` runs just those, unnumbered ones included.
    """
    if publish:
        if files.CHECKOUT is None:
            raise Hw4Error("publishing needs a checkout of the project")
        if treebank not in (None, "ewt") or out or homework:
            raise Hw4Error("publishing takes no options: it puts the whole EWT report in report/")
        treebank, out = "ewt", files.CHECKOUT / "report"
    data = treebanks.load(treebank)
    out = out or Path("build", data.name, "homework" if homework else "")
    _prepare(out, homework)

    found = [Notebook.read(path) for path in notebooks or sorted(NOTEBOOKS.glob("[!.]*.ipynb"))]
    chapters = [
        each
        for each in found
        if each.chapter is not None and not (homework and each.chapter >= manuscript.FIRST_BEYOND)
    ]
    if not chapters:
        raise Hw4Error("there is no chapter to build: name a notebook like 01-data.ipynb")
    parameters = {"TREEBANK": data.source, "BEYOND": not homework}
    execute.run(found if notebooks else chapters, parameters, data)

    contents = {out / name: content for name, content in _report(chapters, data, homework).items()}
    if publish:  # only the chapters: the playground shows a treebank's sentences
        contents |= {chapter.path: _stored(chapter) for chapter in chapters}
    _write_together(contents)
    print(f"Report on {data.name}: {out / 'report.pdf'}")
    return out / "report.pdf"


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


def _report(chapters: Sequence[Notebook], data: Treebank, homework: bool) -> dict[str, bytes]:
    for chapter in chapters:
        manuscript.number_captions(chapter)
    front = {
        "title": f"Maximum-entropy {'' if homework else 'tagging and '}dependency parsing",
        "subtitle": "Mark Johnson’s Homework 4, answered"
        + ("" if homework else " and taken further, with Ratnaparkhi’s tagger"),
        "treebank": data.title if data.title == data.name else f"{data.title} ({data.name})",
        "credit": data.credit,
        "licence": data.licence,
        "note": data.note,
    }
    with tempfile.TemporaryDirectory(prefix="hw4-") as name:
        folder, escaped = Path(name), {key: wording.text(value) for key, value in front.items()}
        documents = typeset.documents(manuscript.markdown(chapters, folder), escaped, folder)
    results = {"treebank": data.name, "homework": homework, **manuscript.results(chapters)}
    return {**documents, "results.json": f"{json.dumps(results, indent=2)}\n".encode()}


def _stored(notebook: Notebook) -> bytes:
    """The notebook as it is committed: with what a reader sees, and nothing of this machine."""
    private = [files.PACKAGE.parent, files.cache_folder(), Path(tempfile.gettempdir(), "hw4-")]
    for cell in notebook.code_cells:
        cell.outputs = [output for output in cell.outputs if execute.role(output) != "record"]
        cell.metadata.pop("execution", None)
        for path in private:
            if str(path) in str(cell.outputs):
                raise Hw4Error(f"{notebook.place(cell)} shows a path of this machine, {path}")
    notebook.content.metadata.kernelspec = KERNEL  # or JupyterLab would ask for one
    return f"{nbformat.writes(notebook.content)}\n".encode()


def _write_together(contents: Mapping[Path, bytes]) -> None:
    """No file takes its place until all are written."""
    with ExitStack() as stack:
        for path, content in contents.items():
            file = stack.enter_context(files.atomic_write(path))
            file.write(content)
            file.flush()
