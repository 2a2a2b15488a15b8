"""The manuscript as a PDF (pandoc, then Typst) and as one offline HTML page (pandoc)."""

import json
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import matplotlib
import pypandoc
import typst

from hw4.report.manuscript import TEMPLATES
from hw4.system.errors import Hw4Error

# Without the extensions that JupyterLab lacks, a notebook reads the same in both.
_READER = (
    "markdown+lists_without_preceding_blankline+autolink_bare_uris-citations-raw_tex-superscript"
    "-subscript-fancy_lists-example_lists-implicit_figures-yaml_metadata_block-simple_tables"
    "-multiline_tables-table_captions-definition_lists-line_blocks-pandoc_title_block"
)


def documents(manuscript: str, front: Mapping[str, str], folder: Path) -> dict[str, bytes]:
    """report.pdf and report.html. `front` fills the title page, and `folder` has the pictures."""
    (folder / "report.md").write_text(manuscript, "utf-8")
    (folder / "front.json").write_text(json.dumps(front), "utf-8")
    html = _pandoc(
        folder, "html", "html5", "--mathml", "--embed-resources", "--toc", "--toc-depth=2"
    )
    (folder / "report.typ").write_bytes(_pandoc(folder, "typ", "typst-smart"))
    # Typst brings its own text and maths fonts; Matplotlib's are those of the figures.
    fonts = Path(matplotlib.get_data_path(), "fonts", "ttf")
    try:
        pdf = typst.compile(folder / "report.typ", font_paths=[fonts])
    except typst.TypstError as error:
        raise Hw4Error(f"the PDF cannot be typeset: {error.diagnostic}") from None
    return {"report.pdf": pdf, "report.html": html}


def _pandoc(folder: Path, suffix: str, writer: str, *options: str) -> bytes:
    filters = [TEMPLATES / "structure.lua", TEMPLATES / f"{suffix}.lua"]
    command: list[str | Path] = [
        Path(pypandoc.__file__).parent / "files" / "pandoc",  # the pinned one, not the system's
        "report.md",
        f"--from={_READER}",
        f"--to={writer}",
        f"--template={TEMPLATES / f'report.{suffix}'}",
        *(f"--lua-filter={path}" for path in filters),
        "--metadata-file=front.json",
        "--data-dir=.",
        "--wrap=none",
        *options,
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    complaints = done.stderr.decode(errors="replace")
    if done.returncode:
        raise Hw4Error(f"pandoc cannot convert the report: {complaints}")
    if suffix == "typ":  # the other pass has the same warnings
        sys.stderr.write(complaints)
    return done.stdout
